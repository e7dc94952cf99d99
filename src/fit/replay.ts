import { SPEEDS } from '../calibration/fit.js';
import { FIT_WAVES, PREDICTION_WAVES, type WaveRules } from '../calibration/waves.js';
import type { RunResult } from '../engine/results.js';
import { resultOf } from '../engine/simulate.js';
import { Simulator } from '../engine/simulator.js';
import type { Model } from '../model/model.js';
import type { Parameters } from '../model/parameters.js';
import type { Recording } from '../model/recording.js';
import type { Setup } from '../model/setup/setup.js';
import type { Unknown } from '../model/unknowns/unknown.js';
import { withUnknown } from '../model/unknowns/unknowns.js';
import { compare, type Discrepancy } from './compare.js';

/** How a replay's speeds were fitted. */
export interface Timing {
  /** The speeds that it had before, which another try starts from. */
  before: Parameters['speeds'];
  /** The values that the unknowns had. Undefined where that run failed, so that later stages have no times. */
  values: Unknown[] | undefined;
}

function waveRulesFor({ totals }: Recording): WaveRules {
  return (totals?.tasks ?? 0) > SPEEDS.taskBudget ? FIT_WAVES : PREDICTION_WAVES;
}

function simulateForFit(model: Model, recording: Recording, simulator: Simulator): RunResult {
  const rules = waveRulesFor(recording);
  const under = (setup: Setup): RunResult =>
    resultOf(simulator.start({ ...model, setup, isFull: false }, undefined, rules));
  const result = under(model.setup);
  if (result.failure !== 'broadcast_timeout') return result;
  // Speeds that are not yet fitted have run into a timeout that the real job never met.
  return under({ ...model.setup, conf: { ...model.setup.conf, 'spark.sql.broadcastTimeout': -1 } });
}

/** A model under the conditions of one real run, beside what that run did. It is simulated once, when first asked. */
export class Replay {
  private simulated: RunResult | undefined;
  private found: Discrepancy[] | undefined;

  constructor(
    readonly model: Model,
    readonly recording: Recording,
    readonly simulator: Simulator = new Simulator({ keepsRuns: false }),
    readonly timing?: Timing,
  ) {}

  get result(): RunResult {
    this.simulated ??= simulateForFit(this.model, this.recording, this.simulator);
    return this.simulated;
  }

  /** True only where an earlier run shows that a container is killed, so that this one need not be played to tell. */
  get isKnownToBeKilled(): boolean {
    return this.simulator.known({ ...this.model, isFull: false }, waveRulesFor(this.recording)) === 'killed';
  }

  /** Its first discrepancy of this kind. */
  find<Kind extends Discrepancy['kind']>(kind: Kind): Extract<Discrepancy, { kind: Kind }> | undefined {
    this.found ??= compare(this.recording, this.result);
    return this.found.find((one): one is Extract<Discrepancy, { kind: Kind }> => one.kind === kind);
  }

  has(...kinds: Discrepancy['kind'][]): boolean {
    return kinds.some((kind) => this.find(kind));
  }

  /** Another model against the same recording. */
  withModel(model: Model): Replay {
    return model === this.model ? this : new Replay(model, this.recording, this.simulator, this.timing);
  }

  withTiming(timing: Timing): Replay {
    return Object.assign(new Replay(this.model, this.recording, this.simulator, timing), { simulated: this.simulated });
  }

  withParameters(changes: Parameters): Replay {
    return this.withModel({ ...this.model, parameters: { ...this.model.parameters, ...changes } });
  }

  withUnknowns(unknowns: Unknown[]): Replay {
    return this.withModel(unknowns.reduce(withUnknown, this.model));
  }

  /** With nothing to stop an executor or a Python worker that grows. */
  withoutLimits(): Replay {
    const { setup } = this.model;
    return this.withModel({
      ...this.model,
      setup: {
        ...setup,
        cluster: { ...setup.cluster, enforced: false, memory_limit: undefined },
        conf: { ...setup.conf, 'spark.executor.pyspark.memory': 0 },
      },
    });
  }
}
