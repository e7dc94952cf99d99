import { PREDICTION_WAVES, type WaveRules } from '../calibration/waves.js';
import { jobValuesOf, stageValuesOf } from '../model/apply-parameters.js';
import type { Model } from '../model/model.js';
import { layoutOf } from '../model/setup/platform.js';
import { identityOf } from '../model/unknowns/unknown.js';
import { Planner } from '../plan/planner.js';
import { type PlayedRun, playedRunOf, resultUnder } from './played-run.js';
import type { Observer, RunResult, Simulation } from './results.js';
import { Run } from './run.js';
import { withResult } from './simulate.js';
import { RESIDENT_UNKNOWNS, residentRulesOf } from './usage-trace.js';

/** Enough for a run and its probes, and in all for so many stages. Only the latest few keep their traces. */
const KEPT = { runs: 16, stages: 20_000, traces: 5 };

interface Kept extends PlayedRun {
  /** The parts that what-ifs share, which go by their identity. */
  parts: unknown[];
  key: string;
  residentKey: string;
}

function finished(result: RunResult): Simulation {
  return { advance: () => true, progress: 1, skippedTasks: result.skipped_tasks, summary: () => result };
}

/** All that a simulation depends on. The bounds of unknowns do not count, and resident memory stands apart. */
function keysOf(model: Model, rules: WaveRules): Pick<Kept, 'parts' | 'key' | 'residentKey'> {
  const { job, setup, parameters, seed, isFull = false } = model;
  const { stages, assumptions, queries: _inMessages, unknowns: _valued, unmodelled: _inDoubts, ...ofJob } = job;
  const values = jobValuesOf(model);
  const residentKey = JSON.stringify(RESIDENT_UNKNOWNS.map((name) => values[name]));
  for (const name of RESIDENT_UNKNOWNS) delete values[name];
  const ofStages = stageValuesOf(model).map((unknown) => `${identityOf(unknown)}=${unknown.value}`);
  return {
    parts: [stages, assumptions, parameters.speeds, rules],
    key: JSON.stringify([
      ofJob,
      setup,
      seed,
      isFull,
      parameters.rejects_retries,
      Object.entries(values).sort(),
      ofStages.sort(),
    ]),
    residentKey,
  };
}

/**
 * Simulates what-ifs, of which no part may be changed afterwards, and shares work among them. A job is planned once for all
 * its settings and seeds. A run that was played lately is not played again, nor is one that differs from it only in what is
 * resident, unless a container is then killed. Each result is the same as that of a new `Run`.
 */
export class Simulator {
  private readonly planner = new Planner();
  private readonly keepsRuns: boolean;
  private kept: Kept[] = [];

  /** Where no run will be asked for twice, only plans need be kept. */
  constructor({ keepsRuns = true }: { keepsRuns?: boolean } = {}) {
    this.keepsRuns = keepsRuns;
  }

  /** Past a limit it throws an InputError. A run that is observed is always played. */
  start(model: Model, observer?: Observer, rules: WaveRules = PREDICTION_WAVES): Simulation {
    const known = observer ? undefined : this.known(model, rules);
    if (typeof known === 'object') return finished(known);
    const run = new Run(this.planner.plan(model), observer, rules);
    if (this.keepsRuns && !run.batches) run.cluster.trace.start();
    return withResult(run, (result) => {
      if (this.keepsRuns && run.isOver) this.keep({ ...keysOf(model, rules), ...playedRunOf(run, result) });
      return result;
    });
  }

  /** The result, where that takes no playing. Of a run in which a container is killed, only that may be known. */
  known(model: Model, rules: WaveRules = PREDICTION_WAVES): RunResult | 'killed' | undefined {
    if (this.kept.length === 0) return undefined;
    const { parts, key, residentKey } = keysOf(model, rules);
    const alike = this.kept.filter((one) => one.key === key && one.parts.every((part, at) => part === parts[at]));
    const same = alike.find((one) => one.residentKey === residentKey);
    const used = same ?? alike.find(({ trace }) => trace);
    if (!used) return undefined;
    this.keep(used);
    return (
      same?.result ??
      resultUnder(used, residentRulesOf(layoutOf(model.setup), model.setup, jobValuesOf(model))) ??
      'killed'
    );
  }

  private keep(latest: Kept): void {
    const room = Math.min(KEPT.runs, KEPT.stages / latest.result.stages.length);
    this.kept = [latest, ...this.kept.filter((other) => other !== latest)].slice(0, Math.max(1, room));
    for (const older of this.kept.slice(KEPT.traces)) older.trace = undefined;
  }
}
