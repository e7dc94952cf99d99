import { PYTHON_SHUFFLE } from '../../calibration/python.js';
import { clamp, largest, significant, sum } from '../../kernel/statistics.js';
import type { OperatorFields } from '../../operators/table.js';
import type { Rdd } from '../record/application.js';
import { isReducingCall } from '../record/rdd-kind.js';
import { roundRowBytes } from '../rounding.js';
import { append, type Flow, reshape } from '../stages/flow.js';
import { learnGroups, type PartialAggregate } from '../stages/partial-groups.js';
import { guessRowBytes } from '../stages/shuffles.js';
import type { StageFacts } from '../stages/stage-facts.js';

/** What a Python worker holds before an RDD's shuffle. A combiner holds a row for each key, and the other calls hold every row. */
export function withPythonMapSide(stage: StageFacts, rdd: Rdd, input: Flow): Flow {
  const bytes = stage.logged.succeeded.sum('shuffleWriteBytes') * stage.allTasksFactor;
  const holding = (rows: number): OperatorFields<'python'> => ({
    function: 'rdd_shuffle',
    row_size: roundRowBytes(guessRowBytes({ rows, bytes })),
  });
  const combined = isReducingCall(rdd.callSite) ? combinedIn(stage, input) : undefined;
  if (!combined) return append(input, { python: holding(input.rows) });
  const { rows, pairs, ...groups } = combined;
  return append(reshape(input, { rows }), { python: { ...holding(pairs), ...groups } });
}

/** The pairs that a combiner wrote, its keys, and the rows that it takes to meet those as fast as its tasks did. */
function combinedIn(
  stage: StageFacts,
  input: Flow,
): (PartialAggregate['fields'] & { rows: number; pairs: number }) | undefined {
  const [exponent, pairs] = [exponentOf(stage), fewestPairsWritten(stage)];
  if (exponent === undefined || pairs === 0) return undefined;
  const tasks = stage.logged.succeeded;
  const taskRows = tasks.rowsRead();
  const total = sum(taskRows);
  const fields: PartialAggregate['fields'] = { rows: pairs };
  let rows = Math.max(input.rows, pairs);
  const raiseInput = (factor: number): void => {
    rows *= factor;
  };
  const groups = pairs / sum(taskRows.map((own) => (own / total) ** exponent));
  learnGroups({ fields, inputRows: rows, tasks, raiseInput }, groups);
  return fields.groups === undefined ? undefined : { ...fields, rows, pairs };
}

/** The power of its rows with which a task's output grows. Only tasks of unlike sizes show it. */
function exponentOf({ logged: { succeeded }, allTasksFactor }: StageFacts): number | undefined {
  const [rows, bytes] = [succeeded.rowsRead(), succeeded.column('shuffleWriteBytes')];
  const most = largest(rows);
  const fewer = largest(rows.filter((own) => own * PYTHON_SHUFFLE.minTaskRatio <= most));
  // The rows of a Python shuffle are counted in batches, which say nothing of their keys.
  if (allTasksFactor !== 1 || succeeded.sum('shuffleReadRows') > 0 || fewer <= 0) return undefined;
  const exponent = Math.log(bytes[rows.indexOf(most)] / bytes[rows.indexOf(fewer)]) / Math.log(most / fewer);
  return Number.isFinite(exponent) ? significant(clamp(exponent, 0, 1)) : undefined;
}

/** Spark counts PySpark's batches. Each round writes one for each partition, and is larger than the round before. */
function fewestPairsWritten({ logged: { succeeded }, readerPartitions: partitions = Infinity }: StageFacts): number {
  const { firstPairsPerPartition, maxFirstPairs, roundGrowth, minPairBytes } = PYTHON_SHUFFLE;
  const firstPairs = Math.min(firstPairsPerPartition * partitions, maxFirstPairs);
  const fullRounds = succeeded.column('shuffleWriteRows').map((batches) => Math.max(0, batches / partitions - 1));
  const pairs = sum(fullRounds.map((rounds) => (firstPairs * (roundGrowth ** rounds - 1)) / (roundGrowth - 1)));
  // Rounds stop growing once their batches are large, or the worker is short of memory. They then count nothing.
  return pairs * minPairBytes <= succeeded.sum('shuffleWriteBytes') ? pairs : 0;
}
