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
  const combined = isReducingCall(rdd.callSite) ? withCombiner(stage, input) : undefined;
  return combined ?? append(input, { python: mapSideFields(stage, input.rows) });
}

function mapSideFields({ logged, allTasksFactor }: StageFacts, writtenRows: number): OperatorFields<'python'> {
  const bytes = logged.succeeded.sum('shuffleWriteBytes') * allTasksFactor;
  return { function: 'rdd_shuffle', row_size: roundRowBytes(guessRowBytes({ rows: writtenRows, bytes })) };
}

/** Undefined where the log does not show its keys. It gets more rows than were read if its keys need that many. */
function withCombiner(stage: StageFacts, input: Flow): Flow | undefined {
  const [exponent, pairs] = [exponentOf(stage), fewestPairsWritten(stage)];
  if (exponent === undefined || pairs === 0) return undefined;
  const tasks = stage.logged.succeeded;
  const taskRows = tasks.rowsRead();
  const total = sum(taskRows);
  const groups = pairs / sum(taskRows.map((own) => (own / total) ** exponent));
  const fields: PartialAggregate['fields'] = { rows: pairs };
  let rows = Math.max(input.rows, pairs);
  const raiseInput = (factor: number): void => {
    rows *= factor;
  };
  learnGroups({ fields, inputRows: rows, tasks, raiseInput }, groups);
  if (fields.groups === undefined) return undefined;
  return append(reshape(input, { rows }), { python: { ...mapSideFields(stage, pairs), ...fields } });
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

/** Spark counts batches, not pairs. PySpark writes them in rounds of growing size, with one batch for each partition. */
function fewestPairsWritten({ logged: { succeeded }, readerPartitions: partitions = Infinity }: StageFacts): number {
  const { firstPairsPerPartition, maxFirstPairs, roundGrowth, minPairBytes } = PYTHON_SHUFFLE;
  const firstPairs = Math.min(firstPairsPerPartition * partitions, maxFirstPairs);
  const fullRounds = succeeded.column('shuffleWriteRows').map((batches) => Math.max(0, batches / partitions - 1));
  const pairs = sum(fullRounds.map((rounds) => (firstPairs * (roundGrowth ** rounds - 1)) / (roundGrowth - 1)));
  // Rounds stop growing once their batches are large, or the worker is short of memory. They then count nothing.
  return pairs * minPairBytes <= succeeded.sum('shuffleWriteBytes') ? pairs : 0;
}
