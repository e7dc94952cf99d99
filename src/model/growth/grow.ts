import { DATA } from '../../calibration/data.js';
import { merged } from '../../kernel/objects.js';
import { sum, weightedMean } from '../../kernel/statistics.js';
import {
  combinedGrowth,
  evenGrowth,
  type Growth,
  type GrowthContext,
  multiplied,
  rowSizeFactor,
} from '../../operators/parts/growth.js';
import { type OperatorEntry, traitsOf, unpack } from '../../operators/table.js';
import { editsOf, recordedStages, type StageEdit, withSide } from '../job/edits.js';
import type { Figures } from '../job/figures.js';
import type { FittedJob, FittedStage } from '../job/fitted-job.js';
import type { Job, Scaling } from '../job/job.js';
import {
  hasVolume,
  isScan,
  type Leaf,
  mapStageOf,
  type Shuffle,
  type Source,
  type Tree,
  type Volume,
  volumeOf,
} from '../job/source.js';
import { type Stage, stageName } from '../job/stage.js';
import { type Inflow, inflowOf } from '../job/streaming.js';
import { largestScans, resolveTables, scannedBytes, tableOf } from '../job/tables.js';
import { writersFirst } from '../job/tree.js';
import { editedGrowth, type PlacedEdit, placedEdits, timesRows } from './edited-growth.js';
import { roundFactor } from './factor.js';
import { grownScan } from './files.js';
import { groupGrowthOf, groupingOf, joinGrowthOf, keysAt } from './keys.js';
import { speedsAfter } from './speeds.js';

/** Whether any stage gets other data than it states. */
export function isScaled(job: Scaling & Pick<Job, 'edited'>): boolean {
  return job.edited !== undefined || hasFactor(job);
}

function hasFactor({ scale = 1, table_scale: tables = {} }: Scaling): boolean {
  return scale !== 1 || Object.values(tables).some((factor) => factor !== 1);
}

export function hasMoreData({ scale = 1, table_scale: tables = {} }: Scaling): boolean {
  return [1, ...Object.values(tables)].some((factor) => scale * factor > 1);
}

/** How many times the bytes of all its tables together grow. */
export function inputGrowth(job: Job): number {
  const { scale = 1, table_scale: factors = {} } = job;
  const named = resolveTables(job.stages, factors);
  const { stages } = withEditsCarried(job);
  const tables = [...largestScans(stages)].map(([table, { source }]) => ({
    value: Object.hasOwn(named, table) ? named[table] : 1,
    weight: scannedBytes(source),
  }));
  const recordedBytes = job.edited ? tableBytes(recordedStages(job)) : 0;
  const byEdits = recordedBytes > 0 ? tableBytes(stages) / recordedBytes : 1;
  return scale * (weightedMean(tables) || 1) * (byEdits || 1);
}

function tableBytes(stages: Stage[]): number {
  return sum([...largestScans(stages).values()].map(({ source }) => scannedBytes(source)));
}

/**
 * The job with the sizes that its edits, `scale` and `table_scale` give, in place of those. Paths keep their
 * meaning. `counted` has the real growth of some stages' output, where another run shows that.
 */
export function grown(job: FittedJob, counted?: ReadonlyMap<string, number>): FittedJob {
  const inflow = inflowIn(job);
  return inflow ? grownBatch(job, inflow, inflow.usualBatch) : grownOnce(job, counted);
}

/** Undefined unless the job is a stream. Its input grows as the tables that arrive do. */
export function inflowIn({ stream, stages, scale = 1, table_scale: factors }: Job): Inflow | undefined {
  if (!stream) return undefined;
  const named = new Map(Object.entries(factors ? resolveTables(stages, factors) : {}));
  const arriving = [...(named.size > 0 ? largestScans(stages) : [])]
    .filter(([, { source, position }]) => !isStatic(source, stages[position]))
    .map(([table, { source }]) => ({ value: named.get(table) ?? 1, weight: scannedBytes(source) }));
  return inflowOf(stream, scale * (weightedMean(arriving) || 1));
}

/** One batch of a stream, with `size` times the input that its stages state. */
export function grownBatch(job: FittedJob, { scale }: Inflow, size: number): FittedJob {
  return grownOnce({ ...job, scale: roundFactor((size * (job.scale ?? 1)) / scale) });
}

function isStatic(source: Leaf, { once }: Stage): boolean {
  return once === true || (isScan(source) && source.static === true);
}

function grownOnce(job: FittedJob, counted?: ReadonlyMap<string, number>): FittedJob {
  const carried = withEditsCarried(job);
  if (!hasFactor(job) && !counted) return carried;
  return {
    ...carried,
    scale: undefined,
    table_scale: undefined,
    stages: new RowFlow(carried, [], counted).grownStages(),
  };
}

/** The figures that a log recorded follow an edit before them, as they follow a table that grows. What was edited stays. */
function withEditsCarried(job: FittedJob): FittedJob {
  if (!job.edited) return job;
  const edits = editsOf(job.stages, job.edited);
  const recorded = {
    ...job,
    scale: undefined,
    table_scale: undefined,
    stages: withSide(job.stages, edits, 'recorded'),
  };
  return { ...job, edited: undefined, stages: withSide(new RowFlow(recorded, edits).grownStages(), edits, 'written') };
}

interface StageGrowth extends GrowthContext {
  stage: FittedStage;
  /** Of those that have been met so far. */
  sources: Growth[];
  /** By the input or the operator's entry. */
  edits?: Map<object, PlacedEdit | undefined>;
}

/** Follows the rows from the tables through the stages. */
class RowFlow {
  private readonly tables: Map<string, number>;
  private readonly outputs = new Map<string, Growth>();
  private readonly caches = new Map<string, Growth>();
  private readonly written = new Map<string, Growth>();

  constructor(
    private readonly job: FittedJob,
    private readonly edits: (StageEdit | undefined)[] = [],
    private readonly counted?: ReadonlyMap<string, number>,
  ) {
    this.tables = new Map(Object.entries(job.table_scale ? resolveTables(job.stages, job.table_scale) : {}));
  }

  grownStages(): FittedStage[] {
    const stages = [...this.job.stages];
    for (const position of writersFirst(stages)) stages[position] = this.grow(stages[position], position);
    return stages;
  }

  private grow(stage: FittedStage, position: number): FittedStage {
    const edit = this.edits[position];
    const grouping = groupingOf(stage);
    const context: StageGrowth = {
      stage,
      sources: [],
      isOfEdit: this.edits.length > 0,
      edits: edit && placedEdits(stage, edit),
      keysAfter: (keys, input, repeatOnBothSides) =>
        keysAt((repeatOnBothSides ? joinGrowthOf : groupGrowthOf)(this.job, grouping, keys, input), keys, input),
      growthOf: ({ from, name, rows }) => {
        const growth =
          this.outputs.get(from ?? '') ?? evenGrowth(this.factorOf(name, this.job.stream !== undefined), 0);
        return { ...growth, statedRows: rows ?? growth.statedRows };
      },
    };
    const { output, read, operators } = this.growTree(stage, context);
    const name = stageName(stage, position);
    const factor = edit ? 1 / edit.removedKeep : (this.counted?.get(name) ?? output.rows) / output.rows;
    this.outputs.set(name, factor === 1 || !Number.isFinite(factor) ? output : timesRows(output, factor));
    const growth = combinedGrowth(context.sources).bytes;
    const stragglers = stage.stragglers?.map((straggler) => multiplied(straggler, { extra: growth }));
    return merged(stage, {
      read,
      operators,
      stragglers,
      growth: growth * (stage.growth ?? 1),
      ...speedsAfter(stage, growth),
    });
  }

  /** What a stream reads beside its input grows only by its own name. */
  private factorOf(table: string | undefined, isFixed = false): number {
    return (isFixed ? 1 : (this.job.scale ?? 1)) * (this.tables.get(table ?? '') ?? 1);
  }

  private growTree(tree: Tree, context: StageGrowth): Tree & { output: Growth } {
    const inputs = tree.read.map((entry): [Source, Growth] => {
      if (entry.read) {
        const { output, ...subtree } = this.growTree(entry, context);
        return [multiplied({ ...entry, ...subtree }, { estimated_size: output.estimate }), output];
      }
      const growth = this.editedSourceGrowth(entry, context);
      context.sources.push(growth);
      return [this.grownSource(entry, growth, context), growth];
    });
    let read = inputs.map(([entry]) => entry);
    let flows = inputs.map(([, growth]) => growth);
    const operators = tree.operators?.map((entry): OperatorEntry => {
      const { name, operator, fields } = unpack(entry);
      const step = operator.grow?.(fields, flows, context) ?? { fields, output: combinedGrowth(flows) };
      const { keyFactor } = step;
      const edit = context.edits?.get(entry);
      const output = edit ? editedGrowth(step.output, step.fields as Figures, edit) : step.output;
      if (keyFactor !== undefined)
        read = read.map((input, side) =>
          multiplied({ ...input, keys: volumeOf(tree.read[side]).keys }, { keys: keyFactor }),
        );
      const { cache, writesTable } = traitsOf(entry);
      if (cache !== undefined) this.caches.set(cache, output);
      if (writesTable !== undefined) this.written.set(writesTable, evenGrowth(output.bytes, output.statedRows));
      const addsRows = flows.length === 1 && output.statedRows > flows[0].statedRows;
      flows = [addsRows && !output.isJoined && tree.read.every(isScan) ? { ...output, isExploded: true } : output];
      return { [name]: step.fields };
    });
    return { read, operators, output: flows[0] };
  }

  private editedSourceGrowth(entry: Leaf, context: StageGrowth): Growth {
    const growth = this.sourceGrowth(entry, context.stage);
    const edit = context.edits?.get(entry);
    if (!edit) return growth;
    // A shuffle's stored size alone says how well it compresses. A table's is how people know its size.
    const expected = this.grownSource(entry, growth, context);
    return editedGrowth(growth, expected, edit, isScan(entry) ? ['size', 'stored_size'] : ['size']);
  }

  private sourceGrowth(entry: Leaf, stage: FittedStage): Growth {
    if (!hasVolume(entry)) return this.caches.get(entry.cache) ?? evenGrowth(this.factorOf(undefined), 0);
    const fed = this.outputs.get(mapStageOf(entry) ?? '');
    const { size = (entry.stored_size ?? 0) / DATA.compression, row_size: rowBytes = DATA.rowBytes } = entry;
    // A combined shuffle has fewer rows than drew its keys.
    if (fed) return { ...fed, statedRows: Math.max(fed.statedRows, entry.rows ?? 0) };
    const statedRows = entry.rows ?? size / rowBytes;
    const table = tableOf(entry, stage) ?? '';
    const written = this.written.get(table) ?? this.outputs.get((isScan(entry) && entry.written_by) || '');
    if (written && !this.tables.has(table)) return evenGrowth(written.bytes, statedRows);
    // One task that reads no row, as for a table's schema, has nothing to grow with.
    return evenGrowth(
      statedRows === 0 && entry.splits === 1 ? 1 : this.factorOf(table, isStatic(entry, stage)),
      statedRows,
    );
  }

  private grownSource(entry: Leaf, growth: Growth, context: StageGrowth): Leaf {
    const { rows, bytes, estimate } = growth;
    const factors = {
      rows,
      size: bytes,
      stored_size: bytes,
      row_size: rowSizeFactor(growth),
      estimated_size: estimate,
    };
    const sized = merged(multiplied<Leaf & Volume & Pick<Shuffle, 'estimated_size'>>(entry, factors), {
      keys: entry.keys && context.keysAfter(entry.keys, growth),
      skew: entry.skew && {
        ...entry.skew,
        quantiles: entry.skew.quantiles?.map((size) => size * bytes),
        partitions: entry.skew.partitions?.map((run) => multiplied(run, { size: bytes })),
      },
    });
    // A stream's source has its partitions, as a topic does, however much a batch takes.
    if (this.job.stream && sized.splits !== undefined) return sized;
    return isScan(sized) ? grownScan(sized, rows, context.stage.unknownValues?.file_growth, this.job.growth) : sized;
  }
}
