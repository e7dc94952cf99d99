import { HISTORY } from '../../calibration/history.js';
import type { RunResult } from '../../engine/results.js';
import { simulateModel } from '../../engine/simulate.js';
import { LIMITS } from '../../input/limits.js';
import { withoutBlanks } from '../../kernel/objects.js';
import { clamp, significant, sum } from '../../kernel/statistics.js';
import type { Fit, History, PastRun, RunFigures } from '../../model/fit-report.js';
import type { Recorded } from '../../model/recording.js';
import { fitParameters, isFitted, storedParameters } from '../fit.js';
import { PooledModel } from './pooled-model.js';
import { asRun, isConclusive, type Log, type MatchedRun, matchRun } from './runs.js';
import { trendOf } from './trend.js';
import { isUnexplained } from './values.js';

/**
 * One fit to all the runs of a job. The rules are applied to the first, whose stages the model has, and then to each of
 * the others as a what-if on it. `skipped` counts the files that were left out.
 */
export function fitHistory([first, ...logs]: Log[], skipped: number): Fit {
  const own = fittedLog(first);
  const ownRun = matchRun(own, own);
  const all = logs.map((log) => matchRun(own, log));
  const { tasks, minRuns } = HISTORY.budget;
  const runs = runsToFit(all, clamp(Math.floor(tasks / (own.recording.totals.tasks || 1)), minRuns, LIMITS.fittedRuns));
  const pooled = new PooledModel(own, runs);
  const model = pooled.narrowed();
  const past = [ownRun, ...runs]
    .sort((a, b) => startOf(a) - startOf(b))
    .map((run) =>
      run === ownRun
        ? pastRunOf(run, predictOwn(own, runs), false)
        : pastRunOf(run, pooled.predict(run), isUnexplained(model, run)),
    );
  const history: History = withoutBlanks({
    logs: all.length + 1,
    skipped: skipped || undefined,
    runs: past,
    noise: noiseOf(past),
    trend: trendOf([ownRun, ...all]),
  });
  // Even an empty list of unknowns marks the fit as whole, so that it is kept when its file is loaded.
  const { speeds, unknowns = [], ...rest } = storedParameters(model);
  return { speeds, unknowns, ...rest, history };
}

export function fittedLog(log: Log): Log {
  return isFitted(log, log.recording) ? log : { ...log, parameters: fitParameters(log, log.recording) };
}

const startOf = ({ recording }: MatchedRun): number => Date.parse(recording.totals.started ?? '') || 0;

/** Of too many runs: the latest of each outcome under each set of settings, the largest and smallest, and the latest others. */
function runsToFit(all: MatchedRun[], count: number): MatchedRun[] {
  const runs = all
    .filter(({ recording }) => isConclusive(recording.totals))
    .sort((a, b) => startOf(b) - startOf(a) || (a.log.name < b.log.name ? -1 : 1));
  const kindOf = ({ recording: { totals } }: MatchedRun): string => JSON.stringify([totals.failure, totals.conf]);
  const kinds = new Map(runs.toReversed().map((run) => [kindOf(run), run]));
  const latestOfKind = runs.filter((run) => kinds.get(kindOf(run)) === run);
  const bySize = runs.toSorted((a, b) => a.data - b.data);
  const ranked = [
    ...latestOfKind.filter(({ recording }) => recording.totals.failure),
    ...bySize.slice(-1),
    ...bySize.slice(0, 1),
    ...latestOfKind,
    ...runs,
  ];
  const chosen = new Set([...new Set(ranked)].slice(0, count));
  return runs.filter((run) => chosen.has(run));
}

function pastRunOf(run: MatchedRun, predicted: RunResult | undefined, unexplained: boolean): PastRun {
  const { totals } = run.recording;
  const own = Object.entries(run.log.setup.conf ?? {}).filter(([key]) => run.otherSettings.includes(key));
  return {
    ...withoutBlanks({ log: run.log.name, started: totals.started }),
    data: significant(run.data, 3),
    other_settings: run.otherSettings,
    ...(run.otherSettings.length > 0 && { conf: Object.fromEntries(own) }),
    matched: significant(run.matched, 2),
    recorded: figuresIn(totals),
    ...(predicted && { predicted: figuresIn(predicted) }),
    ...(unexplained && { is_unexplained: true }),
  };
}

function figuresIn(run: Recorded | RunResult): RunFigures {
  return {
    outcome: run.outcome,
    failure: run.failure ?? null,
    duration_ms: Math.round(run.duration_ms ?? 0),
    memory_spilled_bytes: Math.round(run.memory_spilled_bytes ?? 0),
    peak_task_execution_bytes: Math.round(run.peak_task_execution_bytes ?? 0),
  };
}

/** The model is made of its own log, so that run can only be predicted by one that is made of another. */
function predictOwn(own: Log, runs: MatchedRun[]): RunResult | undefined {
  const distance = ({ data, otherSettings, matched }: MatchedRun): number =>
    Math.abs(Math.log(data)) + otherSettings.length + HISTORY.planDistance * (1 - matched);
  const healthy = runs.filter(({ recording }) => recording.totals.outcome === 'ok');
  const [nearest] = healthy.sort((a, b) => distance(a) - distance(b));
  if (!nearest) return undefined;
  const base = fittedLog(nearest.log);
  const others = runs.filter((run) => run !== nearest).map(({ log }) => matchRun(base, log));
  return simulateModel(asRun(new PooledModel(base, others).model, matchRun(base, own)));
}

function noiseOf(runs: PastRun[]): number | undefined {
  const errors = runs
    .flatMap(({ recorded, predicted, other_settings: others }) =>
      others.length === 0 && recorded.outcome === 'ok' && predicted?.outcome === 'ok'
        ? Math.log(recorded.duration_ms / predicted.duration_ms)
        : [],
    )
    .filter(Number.isFinite);
  if (errors.length < HISTORY.minRunsForNoise) return undefined;
  return significant(Math.sqrt(sum(errors.map((error) => error ** 2)) / errors.length), 2);
}
