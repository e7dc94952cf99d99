import { DATA } from '../../../calibration/data.js';
import { ROW_COST } from '../../../calibration/time.js';
import { merged } from '../../../kernel/objects.js';
import { evenGrowth, multiplied } from '../../../operators/parts/growth.js';
import { costMs } from '../../../operators/parts/operator.js';
import { type OperatorEntry, traitsOf, unpack } from '../../../operators/table.js';
import { hasVolume, lacksSize, type Scan, type Shuffle } from '../../job/source.js';
import { sourcesOf, withOperators } from '../../job/tree.js';
import type { Descriptor } from '../descriptor.js';
import { times } from './shared.js';

/** Bytes in memory per stored byte. */
const EXPANSION = { min: 1.5, max: 5 };

/** A row's size, over an estimate from its compressed bytes or its columns. */
export const ROW_SIZE_FACTOR = { min: 0.5, max: 2 };

const rowCostAt = (factor: number): number => costMs(ROW_COST.shuffleRead, 1, factor * DATA.rowBytes);

/** A plan says far less about groups than about rows, so their estimates may be further off. */
const keyFactorOf = (factor: number): number => factor ** 2;

/** The operator with so many times the rows and groups that it states. A table that it broadcasts stays as it is. */
function withMoreOutput(entry: OperatorEntry, factor: number): OperatorEntry {
  const { name, operator, fields } = unpack(entry);
  const context = { keysAfter: (keys: number): number => keys * keyFactorOf(factor), growthOf: () => evenGrowth(1, 0) };
  const inputs = [evenGrowth(factor, 1), evenGrowth(factor, 1)];
  return traitsOf(entry).broadcast ? entry : { [name]: operator.grow?.(fields, inputs, context).fields ?? fields };
}

/** How many rows there are, and how large they are in memory. */
export const ROW_UNKNOWNS = {
  expansion: {
    measure: 'factor',
    neutral: 1 / DATA.compression,
    bounds: EXPANSION,
    subject: 'the size of the stored data in memory',
    clause: (factor) => `the rows take ${times(factor)} their stored size`,
    settleWith: 'Give `size`, which is "data size" of the Exchange in the SQL tab.',
    movesFigures: true,
    sizesRows: true,
    openInStage: ({ stage }) => (sourcesOf(stage).some(lacksSize) ? [EXPANSION] : []),
    changeSource(source, factor) {
      if (!lacksSize(source)) return source;
      const inMemory = (storedBytes: number): number => Math.round(storedBytes * factor);
      const { skew } = source;
      return {
        ...source,
        size: inMemory(source.stored_size),
        // Task sizes are in the measure of the source's size, which changes here.
        skew: skew && {
          ...skew,
          quantiles: skew.quantiles?.map(inMemory),
          partitions: skew.partitions?.map(({ count, size }) => ({ count, size: inMemory(size) })),
        },
      };
    },
    lowerFor: { heap_oom: 3, heartbeat_timeout: 2, unable_to_acquire: 1 },
  },

  row_size_factor: {
    measure: 'factor',
    neutral: 1,
    bounds: ROW_SIZE_FACTOR,
    subject: 'the size of a row, which the log does not show',
    clause: (factor) => `rows are ${times(factor)} as large as estimated`,
    settleWith: 'Record a run in which the stage spills, or set its `row_size`.',
    movesFigures: true,
    sizesRows: true,
    changeSource: (source, factor) =>
      hasVolume(source) && source.row_size !== undefined ? { ...source, row_size: source.row_size * factor } : source,
    // The stage took as long as it did, however large its rows are.
    changeStage: (stage, factor) =>
      merged(stage, { cpu_factor: stage.cpu_factor && stage.cpu_factor / (rowCostAt(factor) / rowCostAt(1)) }),
  },

  row_count_factor: {
    measure: 'factor',
    neutral: 1,
    subject: 'the number of rows in work that never finished',
    clause: (factor) => `there are ${times(factor)} as many rows as estimated`,
    settleWith: 'Add the log of a run that finished with --history.',
    movesFigures: true,
    isOfOneRun: true,
    isEstimate: true,
    changeSource: (source, factor) =>
      hasVolume(source) && source.guessed
        ? multiplied<Scan | Shuffle>(source, { rows: factor, keys: keyFactorOf(factor) })
        : source,
    changeStage: (stage, factor) => withOperators(stage, (entry) => withMoreOutput(entry, factor)),
  },
} satisfies Record<string, Descriptor>;
