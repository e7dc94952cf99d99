import { availableParallelism } from 'node:os';
import { Piscina } from 'piscina';
import type { Overrides } from '../src/index.js';
import { grouped } from '../src/kernel/objects.js';
import { type Case, changedSettings, scaleOf } from './cases.js';
import { figuresSchema, type ScoredFigures } from './observation.js';
import { accuracyPath } from './plan.js';
import type { Answer, Batch } from './simulate.js';

/** For one fit and all its what-ifs. */
const TIME_LIMIT_MS = 120_000;
export const AS_YARN = { 'cluster.manager': 'yarn', 'cluster.min_allocation': '1m' };
const AS_CLUSTER = { 'spark.master': 'spark://master:7077', 'spark.executor.instances': '1' };

/** A standalone cluster gives a job all that it has, whatever number of executors is asked for. */
const ON_ALL_EXECUTORS = { 'cluster.max_executors': 2 };

/** The laptop and the cluster were recorded on one machine. */
const ON_SAME_MACHINE = { 'known.machine_pace': '1' };

/** The simulator's summary of each case, or null where it gave no answer. */
export type Predictions = Map<Case, ScoredFigures | null>;

/** A sample has less of every table. Beyond the usual data, only the facts grow. */
function scalingOf(question: Case): Overrides {
  const { base, target } = question;
  const scale = scaleOf(question);
  const { tableShares: shares } = base;
  const read = base.observed.facts.split(' ').filter(Boolean);
  if (shares) return { table_scale: Object.fromEntries(read.map((table) => [table, 1 / shares[table]])) };
  const tables = Math.min(base.scale, target.scale) < 1 ? [] : read;
  if (scale === 1 || tables.length === 0) return { scale };
  return { table_scale: Object.fromEntries(tables.map((table) => [table, scale])) };
}

function whatIfOf(question: Case): Overrides {
  const { base, target } = question;
  return {
    conf: { ...changedSettings(question), ...(base.laptop && { ...target.conf, ...AS_CLUSTER }) },
    set: {
      ...(target.changes['spark.executor.instances'] && base.family.topic === 'streams' && ON_ALL_EXECUTORS),
      ...(base.enforced && AS_YARN),
      ...(base.laptop && ON_SAME_MACHINE),
    },
    ...scalingOf(question),
  };
}

const logsOf = ({ base, history = [] }: Case): string[] => [base, ...history].map(({ logPath }) => logPath);

/** Cases that start from the same logs share one fit, whatever set they are in. */
function groupedByLogs(cases: Case[]): Case[][] {
  return [...grouped(cases, (question) => [...logsOf(question), question.isFirstThird].join('\n')).values()];
}

function answersTo(group: Case[], threads: Piscina<Batch, Answer[]>): Promise<Answer[]> {
  const [log, ...history] = logsOf(group[0]);
  return threads
    .run(
      { log, history, isFirstThird: group[0].isFirstThird, whatIfs: group.map(whatIfOf) },
      { signal: AbortSignal.timeout(TIME_LIMIT_MS) },
    )
    .catch(({ message }: Error) => group.map(() => ({ error: message })));
}

function predictionFrom(answer: Answer, { base, target }: Case): ScoredFigures | null {
  if ('summary' in answer)
    return figuresSchema.parse({ ...answer.summary, failed_batch: answer.summary.stream?.first_failure?.batch });
  console.error(`No answer for ${target.id} from ${base.name}: ${answer.error}`);
  return null;
}

export async function predictAll(cases: Case[]): Promise<Predictions> {
  const count = availableParallelism();
  const threads = new Piscina<Batch, Answer[]>({
    filename: accuracyPath('thread.js'),
    minThreads: count,
    maxThreads: count,
  });
  const predictions: Predictions = new Map();
  const pending = groupedByLogs(cases).values();
  // A group is sent only when a thread is free, so that its time limit does not run while it waits.
  const work = async (): Promise<void> => {
    for (const group of pending) {
      const answers = await answersTo(group, threads);
      for (const [index, question] of group.entries())
        predictions.set(question, predictionFrom(answers[index], question));
    }
  };
  try {
    await Promise.all(Array.from({ length: count }, work));
  } finally {
    await threads.destroy();
  }
  return predictions;
}

/** The baseline: settings change nothing, and every figure of the work grows with the data. */
export function guessNoChange(question: Case): ScoredFigures {
  const base = question.base.observed;
  const scale = scaleOf(question);
  return {
    ...base,
    duration_ms: base.duration_ms * scale,
    tasks: base.tasks * scale,
    memory_spilled_bytes: base.memory_spilled_bytes * scale,
    disk_spilled_bytes: base.disk_spilled_bytes * scale,
    peak_task_execution_bytes: base.peak_task_execution_bytes * scale,
    task_gc_ms: base.task_gc_ms * scale,
    task_run_ms: base.task_run_ms * scale,
    evicted_blocks: base.evicted_blocks * scale,
  };
}
