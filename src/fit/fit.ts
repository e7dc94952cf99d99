import { SPEEDS } from '../calibration/fit.js';
import { COSTS_VERSION } from '../calibration/time.js';
import { Simulator } from '../engine/simulator.js';
import { withoutBlanks } from '../kernel/objects.js';
import { isFarOff } from '../kernel/statistics.js';
import type { Model } from '../model/model.js';
import type { Parameters } from '../model/parameters.js';
import type { Recording } from '../model/recording.js';
import { unstatedUnknowns } from '../model/unknowns/unknowns.js';
import { Replay } from './replay.js';
import { applied } from './rule.js';
import { fitSpeeds } from './rules/speeds.js';
import { RULES } from './rules/table.js';
import { untimedStages } from './speeds/rounds.js';

/** Whether the model's parameters are a whole fit already, as those of an imported file are. */
export function isFitted(model: Model, recording: Recording): boolean {
  return model.parameters.unknowns !== undefined && untimedStages(model, recording).length === 0;
}

/** The parameters with which the model, under the recorded settings, does what the recording says as far as it can. */
export function fitParameters(model: Model, recording: Recording, simulator: Simulator = new Simulator()): Parameters {
  return storedParameters(applied(RULES, new Replay(model, recording, simulator)).model);
}

/** Speeds that were fitted to other costs. Those that no longer give their stage's recorded time are fitted again. */
export function refittedSpeeds(model: Model, recording: Recording): Pick<Parameters, 'speeds' | 'costs_version'> {
  const replay = new Replay(model, recording);
  const { factor, negligible } = SPEEDS.staleTolerance;
  const stale = replay.result.stages.filter(({ stage, outcome, task_run_ms: runMs }) => {
    const { task_run_ms: realMs = runMs, failure } = recording.stages.get(stage) ?? {};
    return outcome === 'ok' && !failure && isFarOff(runMs, realMs, factor, negligible);
  });
  const names = new Set(stale.map(({ stage }) => stage));
  const speeds = model.parameters.speeds?.filter(({ stage }) => !names.has(stage));
  const fitted = names.size > 0 ? fitSpeeds(replay.withParameters({ speeds })) : replay;
  return { speeds: fitted.model.parameters.speeds, costs_version: COSTS_VERSION };
}

/** Without what the job states itself. */
export function storedParameters(model: Model): Parameters {
  const { speeds, rejects_retries } = model.parameters;
  return withoutBlanks({
    speeds,
    costs_version: COSTS_VERSION,
    unknowns: unstatedUnknowns(model).map(withoutBlanks),
    rejects_retries,
  });
}
