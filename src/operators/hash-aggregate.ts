import * as z from 'zod';
import { ROW_COST, type RowCost } from '../calibration/time.js';
import { count, decimalNumber, rowSize, yesOrNo } from '../input/fields.js';
import { Consumer, type Steps } from '../memory/task-memory.js';
import { distinctKeys, emitGroups, growGrouping, planGrouping, shareForKeys } from './parts/groups.js';
import { HashTable } from './parts/hash-table.js';
import {
  block,
  charge,
  chargeFirstPage,
  defineOperator,
  derive,
  type PlanContext,
  type PlanNode,
  type TaskContext,
  tailRows,
} from './parts/operator.js';
import type { Phase } from './parts/phase.js';
import { SpillFiles } from './parts/spill-files.js';
import type { Traits } from './parts/traits.js';

/** Key and buffer are two rows with a null word each, and an entry has two lengths and a link. */
const ENTRY_OVERHEAD_BYTES = 24;
export const FAST_MAP_KEYS = 65_536;

export const groupingFields = {
  groups: count
    .optional()
    .describe(
      'The distinct groups. Default: the input\'s `keys`. In the Spark UI: "number of output rows" of the final aggregate.',
    ),
  partial: yesOrNo
    .optional()
    .describe('It runs on the map side, before the shuffle. In the Spark UI: `partial_` in the plan.'),
  rows: count
    .optional()
    .describe('The output rows of all tasks. Default: worked out. In the Spark UI: "number of output rows".'),
  row_size: rowSize
    .optional()
    .describe(
      'The bytes of a result row. Default: as its input; for a list, worked out. In the Spark UI: the next Exchange.',
    ),
};

/** Of an aggregate whose rows keep their size, so that fewer rows are fewer bytes. */
export const combiningFields = {
  ...groupingFields,
  group_exponent: decimalNumber(0, 1)
    .optional()
    .describe(
      'On the map side, a share s of the rows holds at most s to this power of the groups. It is 1 for sorted rows. Default: 0.',
    ),
};

/** The generated first-level map of a partial aggregate: one page that never grows or spills. */
class FastMap extends Consumer {
  override spill(): undefined {
    return undefined;
  }
}

/** When refused memory it writes its entries as one sorted file and starts again. Having done so once, it spills all. */
class AggregateMap extends HashTable {
  private readingIn: Phase | undefined = undefined;
  private fastMap: FastMap | undefined = undefined;
  private readonly files: SpillFiles;
  private readonly entryBytes: number;

  constructor(
    private readonly task: TaskContext,
    private readonly context: PlanContext,
    rowBytes: number,
    compression: number,
    sortCost: RowCost,
  ) {
    const [name, entryBytes] = ['hash aggregate', rowBytes + ENTRY_OVERHEAD_BYTES];
    super(task, { name, entryBytes, keysPerEntry: 1, initialBuckets: 16_384, pageBytes: context.layout.pageBytes });
    this.entryBytes = entryBytes;
    const extraNsPerRow = sortCost.perRowNs;
    this.files = new SpillFiles(task, context, {
      consumer: name,
      rowBytes: entryBytes - 8,
      compression,
      extraNsPerRow,
    });
  }

  *aggregate(rows: number, spreadRows: number, allGroups: number, exponent: number, hasFastMap: boolean): Steps {
    const fastKeys = hasFastMap ? yield* this.openFastMap() : 0;
    const groups = Math.max(0, allGroups - fastKeys);
    const groupRows = allGroups > 0 ? (spreadRows * groups) / allGroups : 0;
    for (let start = 0; ; ) {
      const rowOfEntry = (entries: number): number => start + rows * shareForKeys(entries, groupRows, groups, exponent);
      const coming = rows > 0 ? Math.round(distinctKeys(1 - start / rows, groupRows, groups, exponent)) : 0;
      if (yield* this.fill(coming, rowOfEntry)) break;
      if (this.entries === 0) throw this.memory.refusal(this, this.shortfall.wantedBytes, this.shortfall.grantedBytes);
      start = rowOfEntry(this.entries);
      yield* this.fallBack();
    }
    yield rows;
    if (this.files.count > 0) yield* this.fallBack();
    this.task.reportPeak(this.peakBytes);
  }

  *drain(phase: Phase): Steps {
    if (this.files.count > 0) {
      this.files.openReaders();
      this.files.read(phase, this.files.rows);
    }
    // Rows of the fast map come out first.
    if (this.fastMap) this.memory.freePage(this.fastMap, this.fastMap.heldBytes);
    this.freeIndex();
    this.readingIn = phase;
    const pageCount = this.pages.length;
    for (let read = 1; read < pageCount && this.pages.length > 1; read++) {
      yield read / pageCount;
      this.freePages(Math.max(1, pageCount - read));
    }
    yield 1;
    this.readingIn = undefined;
    this.clear();
    this.files.close();
  }

  override spill(trigger: Consumer): Steps | undefined {
    return trigger !== this && this.readingIn && this.pages.length > 1 ? this.spillUnread(this.readingIn) : undefined;
  }

  private *spillUnread(phase: Phase): Steps {
    const unread = this.entries * (1 - phase.progress);
    yield this.files.write(unread, undefined);
    this.freePages(1);
    this.files.read(phase, unread);
  }

  private *fallBack(): Steps {
    if (this.entries > 0) yield this.files.write(this.entries, this.heldBytes);
    this.clear();
  }

  private *openFastMap(): Steps<number> {
    const { pageBytes } = this.context.layout;
    this.fastMap = new FastMap('first-level map', this.memory);
    const isGranted = this.memory.tryAllocatePage(this.fastMap, pageBytes);
    const bytes = isGranted ? pageBytes : yield* this.memory.allocatePage(this.fastMap, pageBytes, pageBytes);
    return bytes < pageBytes ? 0 : Math.min(FAST_MAP_KEYS, Math.floor(bytes / this.entryBytes));
  }
}

export const hashAggregate = defineOperator({
  schema: z.strictObject({
    ...combiningFields,
    composite_key: yesOrNo
      .optional()
      .describe('It groups by several columns whose first often repeats, which makes a spill slower to sort.'),
    fast_map: yesOrNo
      .optional()
      .describe('It is false where a partial aggregate has no first-level map, as with wide decimals. Default: true.'),
  }),
  inputs: 'one',
  label: ({ partial }) => (partial ? 'partial aggregate' : 'aggregate'),
  traits: ({ partial, groups, row_size, composite_key: hasCompositeKey }): Traits => ({
    hasCompositeKey,
    groups,
    groupsByKey: !partial,
    spills: true,
    saltedFields: partial ? undefined : { row_size },
  }),
  grow: growGrouping,
  plan(fields, [input], context): PlanNode {
    const grouping = planGrouping(fields, input, context);
    const rowBytes = fields.row_size ?? input.rowBytes;
    const totals = { ...grouping.totals, rowBytes };
    const hasFastMap =
      fields.partial === true && fields.fast_map !== false && context.settings['spark.sql.codegen.wholeStage'];
    const fullSortCost = fields.composite_key ? ROW_COST.compositeMapSort : ROW_COST.mapSort;
    const sortCost = input.isInSortedRuns ? ROW_COST.presortedMapSort : fullSortCost;
    // What a partial aggregate spills is what it goes on to shuffle.
    const writtenCompression = fields.partial ? context.writtenCompression : undefined;
    return derive(input, totals, (task, stream) => {
      const groups = grouping.groupsIn(stream);
      stream.phase.isFused = true;
      // With no grouping key there is no map.
      if (fields.groups === 1) charge(stream, ROW_COST.emit, context);
      else {
        const map = new AggregateMap(task, context, rowBytes, writtenCompression ?? stream.compression, sortCost);
        charge(stream, ROW_COST.hashInsert, context);
        chargeFirstPage(stream, context);
        stream.phase.run(
          stream.rows,
          map.aggregate(stream.rows, tailRows(stream), groups, fields.group_exponent ?? 0, hasFastMap),
        );
        const output = block(task, stream);
        output.run(1, map.drain(output));
      }
      emitGroups(stream, groups, rowBytes);
      charge(stream, ROW_COST.emit, context);
    });
  },
});
