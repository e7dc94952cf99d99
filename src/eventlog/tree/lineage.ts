import type { Rdd } from '../record/application.js';
import type { Caches } from '../stages/caches.js';
import type { StageFacts } from '../stages/stage-facts.js';
import { type DataSize, shuffleReads, totalOf } from '../stages/task-reads.js';

/** What a stage's RDDs read, all together. A task's figures do not tell its inputs apart, so those have to share them. */
export class Lineage {
  /** The RDDs with no parent that the stage computes. */
  readonly sources = new Set<Rdd>();
  sourcePartitions = 0;
  shuffleCount = 0;
  /** The RDDs that keep their rows in a map or a sort. */
  collectionCount = 0;
  /** The RDDs whose rows Python partitions for a shuffle. */
  readonly pairedRddIds: ReadonlySet<number>;
  readonly hasShuffledRdd: boolean;
  readonly readsCache: boolean;
  private shuffledBytes = 0;
  /** The branches of a wide union mostly have the same share, which is then summed over the tasks only once. */
  private readonly readByShare = new Map<number, DataSize>();

  constructor(
    private readonly stage: StageFacts,
    caches: Caches,
  ) {
    const { rdds } = stage;
    this.pairedRddIds = new Set(rdds.filter(({ type }) => type === 'pairwise').flatMap(({ parentIds }) => parentIds));
    this.hasShuffledRdd = rdds.some(({ type }) => type === 'shuffled');
    this.readsCache = rdds.some((rdd) => caches.read(stage, rdd));
  }

  addSource(rdd: Rdd): void {
    this.sources.add(rdd);
    this.sourcePartitions += rdd.partitions;
  }

  /** `written` is missing where the map stage is not in the scenario. */
  addShuffle(written: DataSize | undefined): void {
    this.shuffledBytes += written?.bytes ?? 0;
    this.shuffleCount++;
  }

  /** One shuffle's share of all that the tasks read from shuffles. */
  shareOf(written: DataSize | undefined): number {
    return this.shuffledBytes > 0 ? (written?.bytes ?? 0) / this.shuffledBytes : 1 / this.shuffleCount;
  }

  /** What the tasks read of a shuffle that has this share. */
  readOf(share: number): DataSize {
    const read = this.readByShare.get(share) ?? totalOf(shuffleReads(this.stage.logged.succeeded, share));
    this.readByShare.set(share, read);
    return read;
  }
}

/** The RDD that hands a query's rows on, where the stage's other RDDs get all their rows from it. `rdds` start at the top. */
export function queryRddOf(rdds: Rdd[]): Rdd | undefined {
  if (!rdds.some(({ type }) => type === 'sql_execution')) return undefined;
  const byId = new Map(rdds.map((rdd) => [rdd.id, rdd]));
  const above = new Set<Rdd | undefined>([rdds[0]]);
  const found: Rdd[] = [];
  for (const rdd of above) {
    if (!rdd?.parentIds.length || rdd.partitions !== rdds[0].partitions) return undefined;
    if (rdd.type === 'sql_execution') found.push(rdd);
    else for (const id of rdd.parentIds) above.add(byId.get(id));
  }
  return found.length === 1 ? found[0] : undefined;
}
