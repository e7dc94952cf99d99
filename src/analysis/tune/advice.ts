import type { Runner } from '../../assess/runner.js';
import { roundFactor } from '../../model/growth/factor.js';
import { RUN_FOR } from '../../model/job/streaming.js';
import { spelled } from '../../scenario/text/spelling.js';
import type { Overrides } from '../../scenario/what-if/overrides.js';
import { causeText } from '../findings/cause-text.js';
import { flagList } from '../findings/change.js';
import { type Finding, type Remedy, works } from '../findings/finding.js';
import { examine } from '../findings/index.js';
import { NEW_CHECKPOINT } from '../findings/stream-changes.js';
import type { Evaluation, Evaluator } from './evaluator.js';
import type { Changes } from './search-space.js';

/** One run of a search that found no answer. */
export interface ExaminedRun extends Changes {
  /** How many times today's data it reads. */
  scale: number;
  /** Only where it is not today's. */
  seed?: number;
}

/** Its `flags` repeat the run that was examined, and then make the change. */
export type JobChange = Pick<Remedy, 'title' | 'change' | 'instruction' | 'flags' | 'effect'>;

/** Why no settings will do, and the changes to the job or its cluster that help. */
export interface Advice {
  /** The run that `causes` and `job_changes` are about. */
  examined: ExaminedRun | null;
  causes: string[];
  job_changes: JobChange[];
}

/** The `effect` of a change that there was no time to try. */
export const NOT_SIMULATED = 'not simulated';

export const NO_ADVICE: Advice = { examined: null, causes: [], job_changes: [] };

/**
 * The flags with which `spillway run` repeats the run. `--scale` may be given only once, so it includes one that `tune`
 * was given.
 */
function repeatFlags(
  { conf, set, scale, seed }: ExaminedRun,
  givenScale: number,
  later: Overrides['conf'] = {},
): string[] {
  const kept = Object.entries(conf).filter(([key]) => !(key in later));
  return [
    ...(scale === 1 ? [] : [`--scale ${roundFactor(scale * givenScale)}`]),
    ...(seed === undefined ? [] : [`--seed ${seed}`]),
    ...flagList({ conf: Object.fromEntries(kept), set }),
  ];
}

/** The changes that the search does not make itself: to the job, to the cluster, or to what a checkpoint keeps. */
function jobChangesOf(findings: Finding[], run: ExaminedRun, givenScale: number): JobChange[] {
  return findings
    .flatMap(({ remedies, untried }) => [
      ...remedies.filter(works),
      ...untried.map((change) => ({ ...change, effect: NOT_SIMULATED, overrides: { conf: {} } })),
    ])
    .filter(({ change, instruction }) => change !== 'setting' || instruction === NEW_CHECKPOINT)
    .map(({ title, change, instruction, flags, effect, overrides }) => ({
      title,
      change,
      instruction,
      flags: [...repeatFlags(run, givenScale, overrides.conf), flags].join(' '),
      effect,
    }));
}

/** These settings on the data of the headroom, under the seed that last made an answer fail. */
export function grownRun({ conf, set }: Changes, { seeds, goal }: Evaluator): ExaminedRun {
  return { conf, set, scale: goal.headroom, seed: seeds.slice(1).at(-1) };
}

/**
 * The findings of today's settings or, if no change to the job helps those, of the closest settings. Where the closest
 * settings fail only on more data, they are examined on that.
 */
export async function adviceFor(
  closest: Evaluation,
  evaluator: Evaluator,
  runner: Runner,
  givenScale = 1,
): Promise<Advice> {
  const isGrown = closest.trouble !== undefined && closest.figures.outcome === 'ok';
  let advice = NO_ADVICE;
  // If the closest settings are safe, today's failure is cured, and is not what prevents an answer.
  // A stream is examined on today's settings all the same: a watermark may help where more memory makes batches late.
  const isCured = closest.trouble === undefined && !evaluator.today.stream;
  for (const { conf, set } of isCured ? [closest] : [{ conf: {}, set: {} }, closest]) {
    const examined: ExaminedRun = isGrown ? grownRun({ conf, set }, evaluator) : { conf, set, scale: 1 };
    const scenario = evaluator.scenarioOf(examined, examined.seed ?? evaluator.today.seed, isGrown);
    const run = await runner.run(scenario);
    const findings = (await examine(scenario, run)).filter(({ severity }) => severity !== 'note');
    if (findings.length === 0) continue;
    const runForMs = scenario.stream?.run_for;
    const length: Changes['set'] = runForMs === undefined ? {} : { [RUN_FOR]: String(spelled('run_for', runForMs)) };
    const repeated = { ...examined, set: { ...length, ...examined.set } };
    advice = { examined, causes: findings.map(causeText), job_changes: jobChangesOf(findings, repeated, givenScale) };
    if (advice.job_changes.length > 0) break;
  }
  return advice;
}
