import type { EventKind, EventRow, Observer, SkippedRow, TaskRow, TimelineRow } from '../../engine/results.js';
import { largest } from '../../kernel/statistics.js';
import { FAILURE_KINDS } from '../../memory/failure.js';
import { Timeline } from '../../output/timeline.js';
import {
  ATTEMPT_ENDINGS,
  type AttemptEnding,
  type Bar,
  type ExecutorHistory,
  type ExecutorTotals,
  type Mark,
  type MemoryPoint,
  type SizeRun,
} from '../run-data.js';
import { PartitionSizes } from './partition-sizes.js';
import { Tracks } from './tracks.js';

/** Kept for all executors while the run goes on, as the worst is known only at its end. */
const MAX_KEPT = { bars: 60_000, marks: 40_000 };
const MAX_SHOWN = { bars: 1500, marks: 300 };
const MARK_KINDS: Readonly<Partial<Record<EventKind, Mark['kind']>>> = {
  spill: 'spill',
  eviction: 'eviction',
  full_gc: 'pause',
  ...Object.fromEntries(FAILURE_KINDS.map((kind) => [kind, 'failure'])),
};

interface Course {
  totals: Omit<ExecutorTotals, 'peakHeapBytes'>;
  lanes: Bar[][];
  marks: Partial<Record<Mark['kind'], Mark[]>>;
  /** Once it is dead, its last sample before that. The timeline may drop it, as it is often no peak. */
  lastAlive?: TimelineRow;
  /** The attempt that met the latest failure. */
  culprit?: Pick<EventRow, 'stage' | 'task' | 'attempt'>;
}

const isAlive = (row: TimelineRow): boolean => row.container_bytes > 0;

function absorbBar(first: Bar, next: Bar): void {
  if (next.ending !== first.ending && ATTEMPT_ENDINGS.indexOf(next.ending) > ATTEMPT_ENDINGS.indexOf(first.ending)) {
    const { stage, task, attempt, status, ending } = next;
    Object.assign(first, { stage, task, attempt, status, ending });
  }
  first.inputBytes += next.inputBytes;
  first.ms.work += next.ms.work;
  first.ms.spill += next.ms.spill;
  first.ms.wait += next.ms.wait;
  first.ms.gc += next.ms.gc;
}

function attemptEndingOf({ stage, task, attempt, status }: TaskRow, { culprit }: Course): AttemptEnding {
  if (status === 'success' || status === 'killed' || status === 'fetch_failed') return status;
  return culprit?.stage === stage && culprit.task === task && culprit.attempt === attempt ? 'culprit' : 'bystander';
}

/** `Tracks` copies what it keeps, so one bar does for all attempts. */
const bar: Bar = {
  startMs: 0,
  endMs: 0,
  count: 1,
  stage: '',
  task: 0,
  attempt: 0,
  status: 'success',
  ending: 'success',
  inputBytes: 0,
  ms: { work: 0, spill: 0, wait: 0, gc: 0 },
};

function barOf(row: TaskRow, ending: AttemptEnding): Bar {
  bar.startMs = row.start_ms;
  bar.endMs = row.end_ms;
  bar.stage = row.stage;
  bar.task = row.task;
  bar.attempt = row.attempt;
  bar.status = row.status;
  bar.ending = ending;
  bar.inputBytes = row.input_bytes;
  bar.ms.work = Math.max(0, row.end_ms - row.start_ms - row.spill_ms - row.wait_ms - row.gc_ms);
  bar.ms.spill = row.spill_ms;
  bar.ms.wait = row.wait_ms;
  bar.ms.gc = row.gc_ms;
  return bar;
}

function memoryPoint(row: TimelineRow): MemoryPoint {
  const { execution_bytes: execution, storage_bytes: cache, user_bytes: user, container_bytes: resident } = row;
  const { state_bytes: state, rocksdb_bytes: rocksdb } = row;
  const spark = Math.max(0, row.heap_live_bytes + row.off_heap_bytes - execution - cache - user - state);
  const native = row.direct_bytes + row.native_bytes + row.python_bytes;
  return { timeMs: row.time_ms, bytes: { execution, cache, user, state, spark, native, rocksdb, resident } };
}

/** Watches a run, and keeps a bounded account of it for the page. */
export class Recorder implements Required<Observer> {
  private readonly courses = new Map<number, Course>();
  private readonly sizes = new Map<string, PartitionSizes>();
  private readonly bars = new Tracks(MAX_KEPT.bars, absorbBar, (one) => ({ ...one, ms: { ...one.ms } }));
  private readonly marks = new Tracks<Mark>(MAX_KEPT.marks, (first, next) => {
    first.bytes += next.bytes;
  });

  constructor(
    /** It is fed from here. */
    private readonly timeline: Timeline = new Timeline(),
    /** Watches this executor alone, which keeps more of its detail. */
    private readonly only?: number,
  ) {}

  task(row: TaskRow): void {
    if (!this.watches(row.executor)) return;
    const course = this.courseOf(row.executor);
    const { totals, lanes } = course;
    totals.tasks++;
    while (lanes.length <= row.slot) lanes.push(this.bars.open());
    this.bars.add(lanes[row.slot], barOf(row, attemptEndingOf(row, course)));
    if (row.attempt === 0) this.addSize(row);
  }

  skipped(row: SkippedRow): void {
    if (!this.watches(row.executor)) return;
    const { totals } = this.courseOf(row.executor);
    totals.tasks++;
    totals.spilledBytes += row.memory_spilled_bytes;
    this.addSize(row);
  }

  event({ kind: event, executor, time_ms: timeMs, stage, task, attempt, bytes, detail }: EventRow): void {
    const kind = MARK_KINDS[event];
    if (!kind || executor === null || !this.watches(executor)) return;
    const course = this.courseOf(executor);
    const { totals, marks } = course;
    const mark: Mark = { startMs: timeMs, endMs: timeMs, count: 1, kind, event, bytes, detail, stage, task };
    if (kind === 'spill') totals.spilledBytes += bytes;
    if (kind === 'eviction') totals.evictions++;
    if (kind === 'failure') {
      totals.failures++;
      course.culprit = { stage, task, attempt };
      const lastAlive = this.lastAliveOf(executor);
      mark.held = lastAlive && memoryPoint(lastAlive).bytes;
    }
    marks[kind] ??= this.marks.open();
    this.marks.add(marks[kind], mark);
  }

  sample(row: TimelineRow): void {
    if (!this.watches(row.executor)) return;
    if (!isAlive(row)) this.courseOf(row.executor).lastAlive = this.lastAliveOf(row.executor);
    this.timeline.add(row);
  }

  /** The one that fared worst first. */
  executors(): ExecutorTotals[] {
    return this.timeline.executors
      .map((id) => this.totalsOf(id))
      .sort(
        (a, b) =>
          b.failures - a.failures ||
          b.spilledBytes - a.spilledBytes ||
          b.evictions - a.evictions ||
          b.peakHeapBytes - a.peakHeapBytes ||
          a.id - b.id,
      );
  }

  historyOf(executor: number): ExecutorHistory | undefined {
    if (!this.timeline.executors.includes(executor)) return undefined;
    const course = this.courseOf(executor);
    const { failure = [], ...others } = course.marks;
    const rows = this.timeline
      .rowsOf(executor)
      .map((row) => (isAlive(row) ? row : { ...(course.lastAlive ?? row), time_ms: row.time_ms }));
    return {
      ...this.totalsOf(executor),
      memory: rows.map(memoryPoint),
      // Thinned apart, so that many spills do not make one mark of two failures.
      marks: [[failure], Object.values(others)].flatMap((some) => this.marks.thinned(some, MAX_SHOWN.marks).flat()),
      lanes: this.bars.thinned(course.lanes, MAX_SHOWN.bars),
    };
  }

  sizesOf(stage: string): SizeRun[] {
    return this.sizes.get(stage)?.runs() ?? [];
  }

  private lastAliveOf(executor: number): TimelineRow | undefined {
    const latest = this.timeline.latestOf(executor);
    return latest && isAlive(latest) ? latest : this.courseOf(executor).lastAlive;
  }

  private addSize({ stage, input_bytes: bytes }: SkippedRow): void {
    let sizes = this.sizes.get(stage);
    if (!sizes) {
      sizes = new PartitionSizes();
      this.sizes.set(stage, sizes);
    }
    sizes.add(bytes);
  }

  private totalsOf(id: number): ExecutorTotals {
    const peakHeapBytes = largest(this.timeline.rowsOf(id).map((row) => row.heap_live_bytes));
    return { ...this.courseOf(id).totals, peakHeapBytes };
  }

  private watches(executor: number): boolean {
    return this.only === undefined || this.only === executor;
  }

  private courseOf(id: number): Course {
    let course = this.courses.get(id);
    if (!course) {
      const totals = { id, tasks: 0, failures: 0, spilledBytes: 0, evictions: 0 };
      course = { totals, lanes: [], marks: {} };
      this.courses.set(id, course);
    }
    return course;
  }
}
