import { assess } from '../../assess/assess.js';
import { type RunMany, Runner } from '../../assess/runner.js';
import { OUTLOOK } from '../../calibration/audit.js';
import { NOISE_QUANTILE, SCATTER } from '../../calibration/likely.js';
import { withoutBlanks } from '../../kernel/objects.js';
import { significant } from '../../kernel/statistics.js';
import { confidenceIn } from '../../output/doubts/doubt-text.js';
import { asRecorded, recordedRunOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { headroomOf } from '../check/headroom.js';
import { amountsOf } from './amounts.js';
import { Changes } from './changes.js';
import { type DiffInput, refuseIncomparable } from './comparable.js';
import { notesOf } from './notes.js';
import type { ComparedRun, Diff } from './results.js';
import { areWhole } from './results.js';
import { Attribution } from './shares.js';
import { Side, type Sides } from './side.js';
import { stageCausesOf } from './stage-causes.js';
import { pathsBetween } from './steps.js';

export interface DiffOptions {
  runMany: RunMany;
  /** Changes both runs alike, such as to production's size. The figures are then predictions. */
  whatIf?(recorded: Scenario): Scenario;
}

async function comparedRun(side: Side, isPredicted: boolean, runner: Runner): Promise<ComparedRun> {
  const { scenario, run, log } = side;
  const { totals } = log.recording;
  const { outcome, failure, ...figures } = isPredicted ? run : { ...run, ...withoutBlanks(totals) };
  const confidence = confidenceIn(await assess(scenario, runner, { run }));
  const headroom =
    confidence.certainty === 'none'
      ? undefined
      : await headroomOf(scenario, run.outcome === 'failed', [], runner, OUTLOOK.maxHeadroom.searched);
  return {
    log: log.name,
    outcome,
    failure,
    // A what-if may finish all that the log of a failed run has, which is not the whole job.
    is_partial:
      outcome !== 'failed' && (totals.outcome === 'failed' || totals.complete === false || totals.gaps !== undefined),
    ...amountsOf({ outcome, failure, ...figures }),
    shuffles: run.stages.filter((stage) => stage.shuffle_writer !== null).length,
    headroom: headroom?.factor ?? null,
    headroom_is_lower_bound: headroom?.isLowerBound ?? false,
    ...confidence,
  };
}

/** What changed between two runs of a job, and how much of the difference each change makes. */
export async function diffRuns(earlier: DiffInput, later: DiffInput, { runMany, whatIf }: DiffOptions): Promise<Diff> {
  refuseIncomparable(earlier, later);
  const runner = Runner.on(runMany);
  const isPredicted = whatIf !== undefined;
  const sideOf = async ({ name, scenario }: DiffInput): Promise<Side> => {
    const recorded = asRecorded(scenario);
    const asked = whatIf?.(recorded) ?? recorded;
    return new Side({ name, ...recordedRunOf(scenario) }, asked, await runner.run(asked));
  };
  const sides: Sides = await Promise.all([sideOf(earlier), sideOf(later)]);
  const changes = new Changes(sides);
  const [paths, before, after] = await Promise.all([
    pathsBetween(sides, changes.pairs, changes.hasSimulatedSettings, runner),
    comparedRun(sides[0], isPredicted, runner),
    comparedRun(sides[1], isPredicted, runner),
  ]);
  const noise = Math.max(SCATTER.duration_ms.noise, NOISE_QUANTILE * (earlier.scenario.fit?.history?.noise ?? 0));
  return {
    is_predicted: isPredicted,
    before,
    after,
    noise: significant(Math.expm1(noise), 2),
    is_within_noise:
      areWhole({ before, after }) && Math.abs(Math.log((after.duration_ms + 1) / (before.duration_ms + 1))) <= noise,
    causes: new Attribution(sides, paths, stageCausesOf(sides, changes), isPredicted).between(before, after),
    settings: changes.settings,
    tables: changes.tables,
    joins: changes.joins,
    hot_keys: [...changes.keys.values()],
    stages: changes.pairs.map((pair) => ({
      change: changes.changeOf(pair),
      before: pair.before ? sides[0].figuresOf(pair.before.name, isPredicted) : null,
      after: pair.after ? sides[1].figuresOf(pair.after.name, isPredicted) : null,
    })),
    notes: notesOf([earlier.scenario, later.scenario], sides, changes, paths, areWhole({ before, after })),
  };
}
