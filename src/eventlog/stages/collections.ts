import { SKEWED_TASK_FACTOR } from '../../calibration/data.js';
import { NOTABLE, RDD_COLLECTION } from '../../calibration/import.js';
import { normalQuantile } from '../../kernel/draws.js';
import { grouped } from '../../kernel/objects.js';
import { largest, median, significant, sum } from '../../kernel/statistics.js';
import { untypedForm } from '../../operators/parts/row-form.js';
import type { TaskColumn } from '../record/task-table.js';
import { roundRowBytes } from '../rounding.js';
import type { Flow } from './flow.js';
import type { StageFacts, StageTasks } from './stage-facts.js';

/** A map or a sort of an RDD's rows. */
interface CollectionGuess {
  /** Those of its operator, which get the measured size. */
  fields: { heap_per_row?: number; estimate_spread?: number; sees_hot_keys?: boolean };
  /** Its entries are lists, which differ in size. */
  holdsLists?: boolean;
  /** In all the stage's tasks. */
  entries: number;
  /** A first guess. */
  entryBytes: number;
  /** What its entries in one task are in proportion to. */
  counter: 'rowsRead' | 'shuffleWriteRows';
}

/** What Spark SQL's operators in the stage added to its tasks' peaks and spill. They report that under metrics of their own. */
export function heldBySql({ logged }: StageTasks): { peakBytes: number; spilledBytes: number } {
  const totalOf = (wanted: string): number =>
    sum([...logged.metrics.values()].map(({ name, total }) => (name === wanted ? total : 0)));
  return { peakBytes: totalOf('peak memory'), spilledBytes: totalOf('spill size') };
}

/** A task reports one peak and one spill for all its operators. This shares them out among a stage's collections. */
export class ObjectCollections {
  private readonly collections: CollectionGuess[] = [];
  private heldByTask: Float64Array | undefined;

  constructor(private readonly stage: StageFacts) {}

  /** What all the collections of all tasks came to, by Spark's estimate. */
  get heldBytes(): number {
    return sum(this.held()) * this.stage.allTasksFactor;
  }

  /** What one of these rows is likely to take as objects. */
  objectBytesOf({ objectBytes, rowBytes }: Pick<Flow, 'objectBytes' | 'rowBytes'>): number {
    return objectBytes ?? untypedForm(this.stage.objects).heapBytes(rowBytes);
  }

  add(collection: CollectionGuess): void {
    this.collections.push(collection);
  }

  /** Scales all guesses by one factor. The median task gives it, which ignores a hot key, as Spark's estimate does. */
  shareOut(): void {
    const { collections, stage } = this;
    if (collections.length === 0) return;
    const { succeeded } = stage.logged;
    const guessed = new Float64Array(succeeded.length);
    for (const [counter, some] of grouped(collections, ({ counter }) => counter)) {
      const counts = counter === 'rowsRead' ? succeeded.rowsRead() : succeeded.column(counter);
      const bytes = sum(some.map(({ entries, entryBytes }) => entries * entryBytes)) / stage.allTasksFactor;
      const bytesPerCount = bytes / sum(counts) || 0;
      for (const [task, count] of counts.entries()) guessed[task] += count * bytesPerCount;
    }
    const ratios = [...this.held()].flatMap((bytes, task) =>
      bytes > 0 && guessed[task] > 0 ? bytes / guessed[task] : [],
    );
    const factor = median(ratios);
    if (!(factor > 0)) return;
    if (collections.length > 1 && this.heldBytes > NOTABLE.collectionBytes)
      stage.caveats.assume(
        "A task reports one peak for all its RDDs' maps and sorts, which are taken to share it by their rows.",
      );
    for (const { fields, entryBytes } of collections)
      fields.heap_per_row = roundRowBytes(Math.max(RDD_COLLECTION.minEntryBytes, factor * entryBytes));
    const lists = collections.filter(({ holdsLists }) => holdsLists);
    // The estimate took in a hot key if it grew with the rows of the task that had one.
    const top = guessed.indexOf(largest(guessed));
    const isSkewed = guessed[top] > SKEWED_TASK_FACTOR * median(guessed);
    if (isSkewed && this.held()[top] / guessed[top] > RDD_COLLECTION.minSeenShare * factor)
      for (const { fields } of lists) fields.sees_hot_keys = true;
    if (ratios.length < RDD_COLLECTION.minTasksForSpread) return;
    const spread = significant(
      Math.min(RDD_COLLECTION.maxSpread, Math.log(largest(ratios) / factor) / normalQuantile(1 - 0.5 / ratios.length)),
      2,
    );
    for (const { fields } of lists) fields.estimate_spread = spread;
  }

  private held(): Float64Array {
    if (this.heldByTask) return this.heldByTask;
    const { succeeded } = this.stage.logged;
    const ofSql = heldBySql(this.stage);
    const ownShare = (column: TaskColumn, sqlBytes: number): number =>
      Math.max(0, 1 - sqlBytes / succeeded.sum(column)) || 0;
    const [peakShare, spillShare] = [
      ownShare('peakExecutionBytes', ofSql.peakBytes),
      ownShare('memorySpilledBytes', ofSql.spilledBytes),
    ];
    const spilled = succeeded.column('memorySpilledBytes');
    this.heldByTask = succeeded.column('peakExecutionBytes').map((peak, task) => {
      const spilledBytes = spillShare * spilled[task];
      return spilledBytes + peakShare * peak * (spilledBytes > 0 ? RDD_COLLECTION.lastShareOfPeak : 1);
    });
    return this.heldByTask;
  }
}
