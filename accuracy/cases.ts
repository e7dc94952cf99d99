import type { ScoredFigures } from './observation.js';
import { type PlannedRun, type RunConf, splitOf } from './plan.js';

export const SET_NAMES = [
  'ordinary-blind',
  'growth-blind',
  'objects-blind',
  'python-blind',
  'streams-blind',
  'failures-blind',
  'ordinary-held-out',
  'ordinary-fitted',
  'growth-held-out',
  'growth-fitted',
  'percent-held-out',
  'percent-fitted',
  'settings-held-out',
  'history-held-out',
  'history-fitted',
  'objects-held-out',
  'objects-fitted',
  'failures-held-out',
  'failures-fitted',
  'failures-history-held-out',
  'failures-history-fitted',
  'sql-held-out',
  'sql-fitted',
  'sql-growth-held-out',
  'sql-growth-fitted',
  'streams-held-out',
  'streams-fitted',
  'streams-third-held-out',
  'streams-third-fitted',
  'laptop',
  'nightly',
  'python-held-out',
  'python-fitted',
  'python-from-kills',
  'resident',
  'reference',
  'fitted',
  'held-out',
  'any-base',
] as const;
export type SetName = (typeof SET_NAMES)[number];

export interface RecordedRun extends PlannedRun {
  observed: ScoredFigures;
  /** A second recording of the same run, where there is one. */
  repeat: ScoredFigures | undefined;
}

/** One question for the simulator: given the log of `base`, what does `target` do? */
export interface Case {
  base: RecordedRun;
  target: RecordedRun;
  /** Other runs that it is given too. */
  history?: RecordedRun[];
  /** Of a stream's log, it is given only the first third. */
  isFirstThird?: boolean;
}

const SMALL_SAMPLE = 0.05;
/** The nightly jobs' runs up to this day are their history, and the later ones their future. */
const TODAY = 10;

/** What a setting is in a run that does not name it. Undoes the changes of a base that is not the family's own. */
const UNSET: RunConf = {
  'spark.python.worker.reuse': 'true',
  'spark.executor.extraJavaOptions': '-XX:+UseG1GC',
  'spark.executor.pyspark.memory': '0',
  'spark.sql.execution.arrow.maxRecordsPerBatch': '10000',
  'spark.memory.fraction': '0.6',
  'spark.memory.storageFraction': '0.5',
  'spark.memory.offHeap.enabled': 'false',
  'spark.memory.offHeap.size': '0',
  'spark.sql.adaptive.enabled': 'false',
  'spark.sql.shuffle.partitions': '200',
  'spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes': '256m',
  'spark.sql.adaptive.advisoryPartitionSizeInBytes': '64m',
};

export function changedSettings({ base, target }: Case): RunConf {
  const undone = Object.keys(base.changes).map((key) => {
    const value = target.conf[key] ?? UNSET[key];
    if (value === undefined) throw new Error(`${base.id} changes ${key}: add its default to UNSET.`);
    return [key, value];
  });
  return { ...Object.fromEntries(undone), ...target.changes };
}

export function scaleOf({ base, target }: Case): number {
  return target.scale / base.scale;
}

/** A run that needed retries, or whose two recordings disagree on survival, is too close to call. */
function isClear({ observed, repeat }: RecordedRun): boolean {
  return observed.outcome !== 'retried' && (repeat ?? observed).outcome === observed.outcome;
}

/** The hardest logs to start from: every failed run, and the finished run that spilled most. */
function otherBases(family: RecordedRun[]): RecordedRun[] {
  const others = family.filter((run) => run.name !== 'base' && isClear(run));
  const bySpill = others
    .filter((run) => run.observed.outcome === 'ok')
    .toSorted((a, b) => b.observed.memory_spilled_bytes - a.observed.memory_spilled_bytes);
  return [...others.filter((run) => run.observed.outcome === 'failed'), ...bySpill.slice(0, 1)];
}

/** The set in which a run of an ordinary job is asked about, from one log. */
function setOfOrdinary({ family, scale, laptop }: PlannedRun): string {
  const split = splitOf(family);
  if (laptop) return 'laptop';
  if (family.topic === 'sql') return `${scale === 1 ? 'sql' : 'sql-growth'}-${split}`;
  if (scale !== 1) return `${scale < SMALL_SAMPLE ? 'percent' : 'growth'}-${split}`;
  return family.topic === 'growth' ? 'settings-held-out' : `ordinary-${split}`;
}

function isInSet(run: PlannedRun, set: SetName): boolean {
  const { family, name, scale, laptop } = run;
  const split = splitOf(family);
  if (family.topic === 'changes' || (split === 'blind') !== set.endsWith('blind')) return false;
  if (family.topic === 'resident' || family.topic === 'nightly') return set === family.topic;
  if (family.topic === 'streams' || set.startsWith('streams'))
    return family.topic === 'streams' && set.startsWith('streams') && set.endsWith(split);
  if (family.topic === 'sql') return name === 'base' || set === setOfOrdinary(run);
  if (set.startsWith('failures'))
    return (
      !laptop &&
      family.topic !== undefined &&
      (family.topic === 'failures' && family.heldOut) === set.endsWith('held-out')
    );
  if (family.topic === 'failures') return false;
  if (family.topic === 'objects') return set === `objects-${split}`;
  if (family.topic === 'python') return set === 'python-from-kills' || set === `python-${split}`;
  if (family.topic && set.startsWith('history')) return !laptop && scale >= SMALL_SAMPLE && set === `history-${split}`;
  if (family.topic) return name === 'base' || set === setOfOrdinary(run);
  if (family.reference) return set === 'reference' || set === 'any-base';
  return set === split;
}

/** People ask what a sample says about the whole data, and not the other way round. A run with retries counts. */
function ordinaryCases(runs: RecordedRun[]): Case[] {
  const base = runs.find((run) => run.name === 'base') as RecordedRun;
  return runs
    .filter((run) => run !== base)
    .map((run) => (run.scale < base.scale ? { base: run, target: base } : { base, target: run }));
}

/** The same questions with all the job's other runs, for the jobs that ran on several amounts of data. */
function casesWithHistory(runs: RecordedRun[]): Case[] {
  if (runs.every(({ scale }) => scale === 1)) return [];
  return ordinaryCases(runs).map((question) => ({
    ...question,
    history: runs.filter((run) => run !== question.base && run !== question.target),
  }));
}

/** The base run's own end is a question too. */
function casesFromFirstThird(runs: RecordedRun[]): Case[] {
  const base = runs.find((run) => run.name === 'base') as RecordedRun;
  return runs.map((target) => ({ base, target, isFirstThird: true }));
}

function nightlyCases(runs: RecordedRun[]): Case[] {
  const base = runs.find(({ day }) => day === TODAY) as RecordedRun;
  const history = runs.filter(({ day = 0 }) => day < TODAY);
  return runs.filter(({ day = 0 }) => day > TODAY).map((target) => ({ base, target, history }));
}

/** What people have in hand is the log of the night that failed. */
function casesFromKill(runs: RecordedRun[]): Case[] {
  const base = runs.find(({ observed }) => observed.failure === 'container_killed');
  return base ? runs.filter((run) => run !== base).map((target) => ({ base, target })) : [];
}

/** From each run that ran out of memory, the others on its data. The history is one healthy run, on any data. */
function casesFromFailures(runs: RecordedRun[], hasHistory: boolean): Case[] {
  const healthy = runs.filter(({ observed }) => observed.outcome === 'ok');
  return runs
    .filter((run) => !healthy.includes(run))
    .flatMap((base) =>
      runs.filter((run) => run !== base && run.scale === base.scale).map((target) => ({ base, target })),
    )
    .flatMap((question) => {
      if (!hasHistory) return question;
      const past = healthy.find((run) => run !== question.target && run.scale === 1);
      return past ? { ...question, history: [past] } : [];
    });
}

export function casesOf(set: SetName, recordings: RecordedRun[]): Case[] {
  const families = new Set(recordings.filter((run) => isInSet(run, set)).map((run) => run.family.name));
  return [...families].flatMap((family) => {
    const runs = recordings.filter((run) => run.family.name === family && isInSet(run, set));
    if (set === 'python-from-kills') return casesFromKill(runs);
    if (set.startsWith('failures')) return casesFromFailures(runs, set.includes('history'));
    if (set.startsWith('streams-third')) return casesFromFirstThird(runs);
    if (set === 'nightly') return nightlyCases(runs);
    if (set.startsWith('history')) return casesWithHistory(runs);
    if (runs[0].family.topic) return ordinaryCases(runs);
    const bases = set === 'any-base' ? otherBases(runs) : runs.filter((run) => run.name === 'base');
    return bases.flatMap((base) =>
      runs.filter((run) => run !== base && isClear(run)).map((target) => ({ base, target })),
    );
  });
}
