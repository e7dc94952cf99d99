import { RECOMPUTED_BYTES_FACTOR } from '../../calibration/import.js';
import { withoutBlanks } from '../../kernel/objects.js';
import { isFarOff, sum } from '../../kernel/statistics.js';
import { isScan } from '../../model/job/source.js';
import { sourcesOf } from '../../model/job/tree.js';
import type { Observed } from '../../model/recording.js';
import { untypedForm } from '../../operators/parts/row-form.js';
import type { OperatorFields } from '../../operators/table.js';
import { type Application, type LoggedStage, type Rdd, rddsOf } from '../record/application.js';
import { roundBytes } from '../rounding.js';
import { append, type Flow } from './flow.js';
import type { StageFacts } from './stage-facts.js';

/** A persisted RDD, with the stage that computed and stored it. */
interface StoredRdd {
  name: string;
  writer: LoggedStage;
  readyMs: number;
  flow: Flow;
  fields: OperatorFields<'cache'>;
}

interface TaskRead {
  partition: number;
  rows: number;
  bytes: number;
  runMs: number;
}

function readsOf({ succeeded }: LoggedStage): TaskRead[] {
  const [partitions, bytes, runMs] = (['partition', 'inputBytes', 'runMs'] as const).map((column) =>
    succeeded.column(column),
  );
  const rows = succeeded.rowsRead();
  return Array.from(partitions, (partition, task) => ({
    partition,
    rows: rows[task],
    bytes: bytes[task],
    runMs: runMs[task],
  }));
}

type CachingStage = Pick<StageFacts, 'logged' | 'name' | 'isDetached' | 'launchMs' | 'finishMs'>;

interface PersistedInputs {
  /** From left to right. */
  persisted: Rdd[];
  /** How many sources and shuffles lie under none of them. */
  otherSources: number;
}

/** The RDD itself if it is persisted, and else the nearest such ones below it. */
export function nearestPersisted(inStage: ReadonlyMap<number, Rdd>, rdd: Rdd): PersistedInputs {
  return rdd.level ? { persisted: [rdd], otherSources: 0 } : persistedBelow(inStage, rdd);
}

/** The persisted RDDs nearest below `rdd`, among those of a stage. */
export function persistedBelow(inStage: ReadonlyMap<number, Rdd>, rdd: Rdd): PersistedInputs {
  const seen = new Set<number>();
  const persisted: Rdd[] = [];
  let otherSources = 0;
  for (const pending = rdd.parentIds.toReversed(); pending.length > 0; ) {
    const id = pending.pop() as number;
    const parent = inStage.get(id);
    if (parent?.level) persisted.push(parent);
    else if (!parent?.parentIds.length) otherSources++;
    else if (!seen.has(id)) for (const below of parent.parentIds.toReversed()) pending.push(below);
    seen.add(id);
  }
  return { persisted, otherSources };
}

/** Which stage keeps each persisted RDD, as the stages are described in order. */
export class Caches {
  private readonly kept = new Map<number, StoredRdd>();
  private readonly names = new Set<string>();
  /** What stages read from a cache when they read nothing else. */
  private readonly sizesRead = new Map<number, { bytes: number; rows: number }>();
  private readonly recomputed = new Map<LoggedStage, { recomputed_tasks: number; recomputed_ms: number }>();

  constructor(private readonly app: Application) {
    const computedBy = new Map<number, LoggedStage>();
    for (const stage of app.stages.values()) {
      const rdds = rddsOf(app, stage);
      if (!rdds.some(({ level }) => level)) continue;
      const [top] = rdds;
      const below = nearestPersisted(new Map(rdds.map((rdd) => [rdd.id, rdd])), top);
      const [only] = below.persisted.length === 1 && below.otherSources === 0 ? below.persisted : [];
      const writer = only && computedBy.get(only.id);
      if (writer) this.noteReader(only, stage, writer);
      if (stage.succeeded.length < top.partitions) continue;
      for (const id of stage.rddIds) if (!computedBy.has(id)) computedBy.set(id, stage);
    }
  }

  /** The stage's tasks that found their block gone, and computed it again. */
  recomputedIn(stage: LoggedStage): Observed {
    return this.recomputed.get(stage) ?? {};
  }

  /** The flow of a stage that finds the RDD cached already. */
  read({ logged, isDetached, launchMs }: CachingStage, rdd: Rdd): Flow | undefined {
    const kept = this.kept.get(rdd.id);
    if (!kept || isDetached || kept.writer === logged || kept.readyMs > launchMs) return undefined;
    const { flow, fields } = kept;
    const objectBytes = (fields.size ?? 0) / flow.rows || flow.objectBytes;
    return { ...flow, read: [{ cache: kept.name }], operators: [], objectBytes };
  }

  /** A stage that scans nothing read all its input bytes from its caches. Those that have no size yet share them. */
  measure(stage: StageFacts): void {
    const { succeeded } = stage.logged;
    const reads = stage.isSql || this.isEmpty || succeeded.min('inputBytes') === 0 ? undefined : this.readsIn(stage);
    if (!reads) return;
    const guessOf = ({ flow }: StoredRdd): number => flow.rows * untypedForm(stage.objects).heapBytes(flow.rowBytes);
    const open = reads.filter(([{ fields }]) => fields.size === undefined);
    const knownBytes = sum(reads.map(([{ fields }, times]) => times * (fields.size ?? 0)));
    const guessedBytes = sum(open.map(([stored, times]) => times * guessOf(stored)));
    const factor = (succeeded.sum('inputBytes') * stage.allTasksFactor - knownBytes) / guessedBytes;
    if (factor > 0 && factor < Infinity)
      for (const [stored] of open) stored.fields.size = roundBytes(factor * guessOf(stored));
  }

  /** The caches that a stage reads, each with how often. Undefined where its tasks may have read files too. */
  private readsIn(stage: StageFacts): [StoredRdd, number][] | undefined {
    const reads: [StoredRdd, number][] = [];
    const uses = new Map([[stage.rdds[0]?.id, 1]]);
    // An RDD's id is above those of its parents.
    for (const rdd of stage.rdds.toSorted((a, b) => b.id - a.id)) {
      const times = uses.get(rdd.id);
      if (!times) continue;
      const stored = this.read(stage, rdd) && this.kept.get(rdd.id);
      // A task that finds a block gone reads the files beneath it instead.
      if (stored ? !rdd.level?.includes('DISK') && sourcesOf(stored.flow).some(isScan) : rdd.parentIds.length === 0)
        return undefined;
      if (stored) reads.push([stored, times]);
      else for (const id of rdd.parentIds) uses.set(id, (uses.get(id) ?? 0) + (rdd.level ? 1 : times));
    }
    return reads;
  }

  /** Caches the flow, unless another stage has. */
  keep(stage: CachingStage, rdd: Rdd, flow: Flow): Flow {
    if (stage.isDetached || this.kept.has(rdd.id)) return flow;
    const name = this.names.has(`rdd-${rdd.id}`) ? `rdd-${rdd.id}-${stage.name}` : `rdd-${rdd.id}`;
    const bytes = this.bytesOf(rdd);
    const level = rdd.level as OperatorFields<'cache'>['level'];
    const fields = withoutBlanks({ name, level, size: bytes && roundBytes(bytes) });
    this.kept.set(rdd.id, { name, writer: stage.logged, readyMs: stage.finishMs, flow, fields });
    this.names.add(name);
    return append(flow, { cache: fields });
  }

  get isEmpty(): boolean {
    return this.kept.size === 0;
  }

  /** How many elements a reader found in it. */
  rowsOf(rdd: Rdd): number | undefined {
    return this.sizesRead.get(rdd.id)?.rows || undefined;
  }

  /** Returns the names of those that were kept. */
  drop(rddIds: number[]): string[] {
    return rddIds.flatMap((id) => {
      const name = this.kept.get(id)?.name;
      this.kept.delete(id);
      return name ?? [];
    });
  }

  /** Forgets what a discarded description of the stage kept. */
  forget(stage: LoggedStage): void {
    for (const id of stage.rddIds) if (this.kept.get(id)?.writer === stage) this.kept.delete(id);
  }

  /** A task that computes a block again reads just what the first one did. One that finds it reads the block. */
  private noteReader(rdd: Rdd, reader: LoggedStage, writer: LoggedStage): void {
    const first = new Map(readsOf(writer).map((read) => [read.partition, read]));
    const reads = readsOf(reader);
    // A dataset that is generated reads nothing. That marks a task as computing only where others read their block.
    const minRows = reads.some(({ bytes }) => bytes > 0) ? 0 : 1;
    const isRepeat = (read: TaskRead): boolean => {
      const { rows, bytes } = first.get(read.partition) ?? { rows: -1, bytes: 0 };
      return rows >= minRows && read.rows === rows && !isFarOff(read.bytes, bytes, RECOMPUTED_BYTES_FACTOR, 0);
    };
    const [misses, hits] = [reads.filter(isRepeat), reads.filter((read) => !isRepeat(read))];
    if (misses.length > 0)
      this.recomputed.set(reader, {
        recomputed_tasks: misses.length,
        recomputed_ms: sum(misses.map(({ runMs }) => runMs)),
      });
    if (this.sizesRead.has(rdd.id) || !hits.some(({ bytes }) => bytes > 0)) return;
    // The small blocks are the ones that fit, so the others are weighed by their rows.
    const weightOf = (some: TaskRead[]): number => sum(some.map(({ partition }) => first.get(partition)?.rows ?? 0));
    const toAllBlocks =
      weightOf(hits) > 0 ? weightOf([...first.values()]) / weightOf(hits) : rdd.partitions / hits.length;
    const [bytes, rows] = (['bytes', 'rows'] as const).map(
      (measure) => toAllBlocks * sum(hits.map((read) => read[measure])),
    );
    this.sizesRead.set(rdd.id, { bytes, rows });
  }

  bytesOf(rdd: Rdd): number | undefined {
    const blocks = [...(this.app.cachedBlocks.get(rdd.id)?.values() ?? [])];
    const inMemory = blocks.flatMap((block) => block.memoryBytes || []);
    const sizes = inMemory.length > 0 ? inMemory : blocks.flatMap((block) => block.diskBytes || []);
    return sizes.length > 0 ? (sum(sizes) / sizes.length) * rdd.partitions : this.sizesRead.get(rdd.id)?.bytes;
  }
}
