import type { ScoredFigure, ScoredFigures } from './observation.js';

export interface Pair {
  /** Null when the predictor gave no answer. */
  predicted: ScoredFigures | null;
  observed: ScoredFigures;
  /** Both recordings were made on a quiet machine. */
  isTimed: boolean;
  hasCache: boolean;
}

export interface Measure {
  name: string;
  /** Null where no run applies. */
  of: (pairs: Pair[]) => number | null;
  better?: 'lower' | 'higher';
  target?: number;
  /** How much worse than baseline.json it may get. */
  tolerance?: number;
}

export type Scores = Record<string, number | null>;

const dies = (run: ScoredFigures | null): boolean => run?.outcome === 'failed';
const died = (pairs: Pair[]): Pair[] => pairs.filter(({ observed }) => dies(observed));

/** The runs that finished. A false alarm counts as no answer, which is a 100% error in every figure. */
function lived(pairs: Pair[]): Pair[] {
  return pairs
    .filter(({ observed }) => !dies(observed))
    .map((pair) => (dies(pair.predicted) ? { ...pair, predicted: null } : pair));
}

function quantile(values: number[], share: number): number | null {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted.length === 0 ? null : Math.round(sorted[Math.floor(share * sorted.length)]);
}

function percentOff(name: string, quantity: ScoredFigure, share: number, target?: number): Measure {
  const errors = (pairs: Pair[]): number[] =>
    lived(pairs)
      .filter(({ observed }) => observed[quantity] > 0)
      .map(({ predicted, observed }) =>
        predicted ? 100 * Math.abs(predicted[quantity] / observed[quantity] - 1) : 100,
      );
  return { name, of: (pairs) => quantile(errors(pairs), share), better: 'lower', target, tolerance: 1 };
}

function percentOf(pairs: Pair[], holds: (pair: Pair) => boolean): number | null {
  return pairs.length === 0 ? null : Math.round((100 * pairs.filter(holds).length) / pairs.length);
}

function percentAgreeing(pairs: Pair[], quantity: ScoredFigure): number | null {
  return percentOf(lived(pairs), ({ predicted: p, observed: o }) => p !== null && p[quantity] > 0 === o[quantity] > 0);
}

function onTimedRuns(measure: Measure): Measure {
  return { ...measure, of: (pairs) => measure.of(pairs.filter(({ isTimed }) => isTimed)) };
}

export function gcPercent(run: ScoredFigures): number {
  return (100 * run.task_gc_ms) / Math.max(1, run.task_run_ms);
}

function gcPointsOff({ predicted, observed }: Pair): number {
  return predicted ? Math.abs(gcPercent(predicted) - gcPercent(observed)) : 100;
}

const isHealthy = (run: ScoredFigures | null): boolean => run?.outcome === 'ok';
const isDoubted = (run: ScoredFigures | null): boolean => run?.certainty !== 'high';
const troubled = (pairs: Pair[]): Pair[] => pairs.filter(({ observed }) => !isHealthy(observed));
const healthy = (pairs: Pair[]): Pair[] => pairs.filter(({ observed }) => isHealthy(observed));
const missed = (pairs: Pair[]): Pair[] => troubled(pairs).filter(({ predicted }) => !predicted || isHealthy(predicted));

/** A false alarm counts as no answer, also where it is only about lost attempts. */
function onHealthyRuns(measure: Measure): Measure {
  const withoutAlarm = (pair: Pair): Pair => (isHealthy(pair.predicted) ? pair : { ...pair, predicted: null });
  return { ...measure, of: (pairs) => measure.of(healthy(pairs).map(withoutAlarm)) };
}

/** An ordinary job spills a page here and there by chance, so less than this counts as nothing. */
const NEGLIGIBLE_BYTES = 16 * 2 ** 20;
const spills = (run: ScoredFigures): boolean => run.memory_spilled_bytes > NEGLIGIBLE_BYTES;

function ofSizeable(name: string, quantity: ScoredFigure, share: number, target: number): Measure {
  const measure = percentOff(name, quantity, share, target);
  return {
    ...measure,
    of: (pairs) => measure.of(pairs.filter(({ observed }) => observed[quantity] > NEGLIGIBLE_BYTES)),
  };
}

const ALARM_MEASURES: Measure[] = [
  {
    name: 'false alarms',
    of: (pairs) => pairs.filter(({ predicted }) => !predicted).length,
    better: 'lower',
    target: 1,
  },
  {
    name: 'healthy runs doubted, %',
    of: (pairs) => percentOf(pairs, ({ predicted }) => isDoubted(predicted)),
    better: 'lower',
    target: 25,
  },
];

/** On ordinary jobs a run that lost tasks for want of memory counts as one that ran out, even if it then finished. */
const OUTCOME_MEASURES: Measure[] = [
  { name: 'runs', of: (pairs) => pairs.length },
  { name: 'ran out of memory', of: (pairs) => troubled(pairs).length },
  { name: 'of those, missed', of: (pairs) => missed(pairs).length, better: 'lower', target: 1 },
  {
    name: 'missed, and with no doubt',
    of: (pairs) => missed(pairs).filter(({ predicted }) => !isDoubted(predicted)).length,
    better: 'lower',
    target: 0,
  },
  ...ALARM_MEASURES.map(onHealthyRuns),
];

export const RESIDENT_MEASURES: Measure[] = [
  percentOff('resident memory, median % off', 'peak_container_bytes', 0.5, 12),
  percentOff('resident memory, p90 % off', 'peak_container_bytes', 0.9),
].map(onHealthyRuns);

export const PYTHON_MEASURES: Measure[] = [...OUTCOME_MEASURES, ...RESIDENT_MEASURES];

/** Each sizeable figure of the runs, with its range. No range counts as one that is missed. */
function rangesIn(pairs: Pair[]): { real: number; low: number; high: number }[] {
  return pairs.flatMap(({ predicted, observed, isTimed }) =>
    (['duration_ms', 'memory_spilled_bytes', 'peak_task_execution_bytes'] as const)
      .filter((name) => (name === 'duration_ms' ? isTimed : observed[name] > NEGLIGIBLE_BYTES))
      .map((name) => ({ real: observed[name], low: 0, high: 0, ...predicted?.likely?.[name] })),
  );
}

const RANGE_WIDTH = 'its width, median % of real';

const RANGE_MEASURES: Measure[] = [
  {
    name: 'inside `likely`, %',
    of(pairs) {
      const inside = rangesIn(pairs).map(({ real, low, high }) => low <= real && real <= high);
      return inside.length === 0 ? null : Math.round((100 * inside.filter(Boolean).length) / inside.length);
    },
    better: 'higher',
    target: 80,
  },
  {
    name: RANGE_WIDTH,
    of: (pairs) =>
      quantile(
        rangesIn(pairs).flatMap(({ real, low, high }) => (high > 0 ? (100 * (high - low)) / real : [])),
        0.5,
      ),
    better: 'lower',
    target: 50,
    tolerance: 1,
  },
];

export const ORDINARY_MEASURES: Measure[] = [
  ...OUTCOME_MEASURES,
  ...(
    [
      {
        name: 'spills or not, % right',
        of: (pairs) => percentOf(pairs, ({ predicted: p, observed: o }) => p !== null && spills(p) === spills(o)),
        better: 'higher',
        target: 95,
      },
      ofSizeable('memory spill, median % off', 'memory_spilled_bytes', 0.5, 8),
      ofSizeable('memory spill, p90 % off', 'memory_spilled_bytes', 0.9, 40),
      ofSizeable('task peak, median % off', 'peak_task_execution_bytes', 0.5, 5),
      ofSizeable('task peak, p90 % off', 'peak_task_execution_bytes', 0.9, 35),
      percentOff('tasks, p90 % off', 'tasks', 0.9, 10),
      onTimedRuns({ name: 'finished runs with sound times', of: (pairs) => pairs.length }),
      onTimedRuns(percentOff('duration, median % off', 'duration_ms', 0.5, 7)),
      onTimedRuns(percentOff('duration, p90 % off', 'duration_ms', 0.9, 20)),
      ...RANGE_MEASURES,
    ] satisfies Measure[]
  ).map(onHealthyRuns),
  ...RESIDENT_MEASURES,
];

/** The ordinary measures with only these targets, beside those of the ranges. */
function withTargets(targets: Record<string, number>): Measure[] {
  const ranges = RANGE_MEASURES.map(({ name }) => name);
  return ORDINARY_MEASURES.map((measure) =>
    ranges.includes(measure.name) ? measure : { ...measure, target: targets[measure.name] },
  );
}

export const GROWTH_MEASURES = withTargets({
  'missed, and with no doubt': 0,
  'spills or not, % right': 90,
  'memory spill, median % off': 25,
  'task peak, median % off': 15,
  'tasks, p90 % off': 30,
  'duration, median % off': 15,
});

const SQL_TARGETS = {
  'of those, missed': 0,
  'false alarms': 0,
  'healthy runs doubted, %': 10,
  'memory spill, median % off': 6,
  'tasks, p90 % off': 10,
};

export const SQL_MEASURES = withTargets({ ...SQL_TARGETS, 'duration, median % off': 6, 'duration, p90 % off': 20 });
export const SQL_GROWTH_MEASURES = withTargets({ 'duration, median % off': 10, 'duration, p90 % off': 25 });

export const HISTORY_MEASURES = withTargets({
  'of those, missed': 0,
  'memory spill, median % off': 8,
  'duration, median % off': 7,
  'duration, p90 % off': 20,
});

export const OBJECT_MEASURES = withTargets({
  'of those, missed': 1,
  'missed, and with no doubt': 0,
  'false alarms': 1,
  'healthy runs doubted, %': 30,
  'spills or not, % right': 95,
  'memory spill, median % off': 10,
  'task peak, median % off': 10,
  'task peak, p90 % off': 50,
  'tasks, p90 % off': 15,
  'duration, median % off': 12,
  'duration, p90 % off': 30,
});

const FAILURE_TARGETS = withTargets({
  'missed, and with no doubt': 0,
  'spills or not, % right': 85,
  'memory spill, median % off': 25,
  'task peak, median % off': 20,
  'tasks, p90 % off': 40,
});

/** From the log of a failed run. Its ranges have to be wide, so their width has no target. */
export const FAILURE_MEASURES: Measure[] = [
  ...FAILURE_TARGETS.map((measure) => (measure.name === RANGE_WIDTH ? { ...measure, target: undefined } : measure)),
  {
    name: 'false alarms with no doubt',
    of: (pairs) => healthy(pairs).filter(({ predicted: p }) => !isHealthy(p) && !isDoubted(p)).length,
    better: 'lower',
    target: 0,
  },
  {
    name: 'not to be relied on, %',
    of: (pairs) => percentOf(pairs, ({ predicted }) => (predicted?.certainty ?? 'none') === 'none'),
    better: 'lower',
    target: 5,
  },
];

/** A failure that is missed counts as a 100% error in its batch. */
export const STREAM_MEASURES: Measure[] = [
  ...OUTCOME_MEASURES.map((measure) =>
    measure.name.includes('doubted') ? { ...measure, target: undefined } : measure,
  ),
  {
    name: 'not to be relied on',
    of: (pairs) => pairs.filter(({ predicted }) => (predicted?.certainty ?? 'none') === 'none').length,
    better: 'lower',
    target: 0,
  },
  {
    name: 'batch of the first failure, median % off',
    of: (pairs) =>
      quantile(
        troubled(pairs).map(
          ({ predicted, observed }) => 100 * Math.abs((predicted?.failed_batch ?? 0) / observed.failed_batch - 1),
        ),
        0.5,
      ),
    better: 'lower',
    target: 25,
    tolerance: 1,
  },
  onHealthyRuns(percentOff('duration, median % off', 'duration_ms', 0.5, 15)),
  onHealthyRuns(percentOff('duration, p90 % off', 'duration_ms', 0.9)),
  onHealthyRuns(percentOff('resident memory, median % off', 'peak_container_bytes', 0.5)),
];

export const LABORATORY_MEASURES: Measure[] = [
  { name: 'runs', of: (pairs) => pairs.length },
  { name: 'real failures', of: (pairs) => died(pairs).length },
  {
    name: 'failures missed',
    of: (pairs) => died(pairs).filter(({ predicted }) => !dies(predicted)).length,
    better: 'lower',
    target: 0,
  },
  {
    name: 'failures of the wrong kind',
    of: (pairs) => died(pairs).filter(({ predicted: p, observed: o }) => dies(p) && p?.failure !== o.failure).length,
    better: 'lower',
    target: 0,
  },
  {
    name: 'false alarms',
    of: (pairs) => lived(pairs).filter(({ predicted }) => predicted === null).length,
    better: 'lower',
    target: 1,
  },
  {
    name: 'spills or not, % right',
    of: (pairs) => percentAgreeing(pairs, 'memory_spilled_bytes'),
    better: 'higher',
    target: 95,
  },
  percentOff('memory spill, median % off', 'memory_spilled_bytes', 0.5, 5),
  percentOff('memory spill, p90 % off', 'memory_spilled_bytes', 0.9, 35),
  percentOff('disk spill, median % off', 'disk_spilled_bytes', 0.5, 15),
  percentOff('task peak, median % off', 'peak_task_execution_bytes', 0.5, 5),
  onTimedRuns({ name: 'finished runs with sound times', of: (pairs) => lived(pairs).length }),
  onTimedRuns(percentOff('duration, median % off', 'duration_ms', 0.5, 6)),
  onTimedRuns(percentOff('duration, p90 % off', 'duration_ms', 0.9, 18)),
  {
    name: 'GC share, p90 points off',
    of: (pairs) => quantile(lived(pairs).map(gcPointsOff), 0.9),
    better: 'lower',
    target: 2,
    tolerance: 1,
  },
  {
    name: 'evicts or not, % right',
    of: (pairs) =>
      percentAgreeing(
        pairs.filter(({ hasCache }) => hasCache),
        'evicted_blocks',
      ),
    better: 'higher',
    target: 85,
  },
  percentOff('resident memory, median % off', 'peak_container_bytes', 0.5),
];

export function score(measures: Measure[], pairs: Pair[]): Scores {
  return Object.fromEntries(measures.map((measure) => [measure.name, measure.of(pairs)]));
}

/** How much worse `value` is than `standard`; negative when it is better. */
export function shortfall({ better }: Measure, value: number, standard: number): number {
  return better === 'higher' ? standard - value : value - standard;
}

/** Describes each figure that is worse than the baseline's by more than its tolerance. */
export function regressions(measures: Measure[], scores: Scores, baseline: Scores): string[] {
  return measures
    .filter((measure) => measure.better)
    .flatMap((measure) => {
      const [now, before] = [scores[measure.name], baseline[measure.name]];
      const isWorse = now !== null && before !== null && shortfall(measure, now, before) > (measure.tolerance ?? 0);
      return isWorse ? [`${measure.name}: ${now}, was ${before}`] : [];
    });
}
