import { STAGE_ORDER } from '../../calibration/import-times.js';
import { EventQueue, type Queued } from '../../kernel/event-queue.js';
import type { LoggedStage } from '../record/application.js';
import { finishMs, launchMs } from '../record/task-totals.js';
import { type ExecutorSet, executorsAt } from '../setup/executors.js';

interface StageSpan extends Queued {
  name: string;
  finishMs: number;
  waitedFor: StageSpan[];
  /** Its entry among the launches of the running stages. */
  launch: Queued;
  /** It has ended, and no later stage which has ended waited for it. */
  isFrontier: boolean;
}

export function submittedMs(stage: LoggedStage): number {
  return Math.min(stage.submittedMs ?? Number.POSITIVE_INFINITY, launchMs(stage));
}

/** Works out what each stage waited for, given the stages in the order of their submission. */
export class StageOrder {
  private readonly spans = new Map<string, StageSpan>();
  /** By their ends, and by their launches. A wide union has thousands of stages under way at once. */
  private readonly running = new EventQueue<StageSpan>();
  private readonly launches = new EventQueue<Queued>();
  /** Holds the whole frontier, with the latest last. */
  private readonly ended: StageSpan[] = [];

  constructor(private readonly executors: ExecutorSet) {}

  /** `inputs` names the stages whose data it reads. */
  place(stage: LoggedStage, name: string, inputs: string[]): { after: string[]; delay?: number } {
    const submitMs = submittedMs(stage);
    this.endStagesUpTo(submitMs);
    const lastEnd = (spans: StageSpan[]): number =>
      spans.reduce((last, span) => Math.max(last, span.finishMs), this.executors.startMs);
    const read = inputs.flatMap((input) => this.spans.get(input) ?? []);
    // With other work under way, what else ended just before this stage began is coincidence.
    const isPrompt =
      read.length > 0 && this.running.first !== undefined && submitMs - lastEnd(read) < STAGE_ORDER.promptStartMs;
    const others = isPrompt ? [] : this.latestOfFrontier().filter((span) => !read.includes(span));
    const waitedFor = [...read, ...others];
    const launch = { queueIndex: -1, sequence: 0 };
    const span = { name, finishMs: finishMs(stage), waitedFor, launch, isFrontier: false, queueIndex: -1, sequence: 0 };
    this.spans.set(name, span);
    this.running.schedule(span, span.finishMs);
    this.launches.schedule(launch, launchMs(stage));
    // Executors that stand idle are waiting for the driver. Waiting for a slot or a first executor is simulated.
    const busyMs = this.launches.firstTime;
    const readyMs = executorsAt(this.executors, submitMs) > 0 ? Math.max(submitMs, busyMs) : submitMs;
    return { after: others.map((other) => other.name), delay: Math.max(0, readyMs - lastEnd(waitedFor)) || undefined };
  }

  private endStagesUpTo(timeMs: number): void {
    const spans: StageSpan[] = [];
    for (let span = this.running.first; span && span.finishMs <= timeMs; span = this.running.first) {
      this.running.remove(span);
      this.launches.remove(span.launch);
      const { finishMs: endMs } = span;
      this.ended.splice(this.ended.findLastIndex((other) => other.finishMs < endMs) + 1, 0, span);
      spans.push(span);
    }
    for (const span of spans.sort((a, b) => a.sequence - b.sequence)) {
      for (const earlier of span.waitedFor) earlier.isFrontier = false;
      span.isFrontier = true;
    }
  }

  /** The latest first. Those that have left the frontier are dropped on the way. */
  private latestOfFrontier(): StageSpan[] {
    const latest: StageSpan[] = [];
    while (this.ended.length > 0 && latest.length < STAGE_ORDER.maxPredecessors) {
      const span = this.ended.pop() as StageSpan;
      if (span.isFrontier) latest.push(span);
    }
    this.ended.push(...latest.toReversed());
    return latest;
  }
}
