import { sum } from '../../kernel/statistics.js';
import { stageValuesOf } from '../../model/apply-parameters.js';
import { type Stage, stageName } from '../../model/job/stage.js';
import { survivedKill } from '../../model/recording.js';
import { Replay } from '../replay.js';
import { speedsByRounds } from '../speeds/rounds.js';

/** Fits the speeds of each observed stage that lacks them. Speeds that this rule fitted earlier are fitted anew. */
export function fitSpeeds(given: Replay): Replay {
  const before = given.timing ? given.timing.before : given.model.parameters.speeds;
  const untimed = given.withParameters({ speeds: before });
  // The real job went on after a kill, where the model of it may not.
  const unlimited = survivedKill(given.recording.failure) ? untimed.withoutLimits() : untimed;
  const timed = untimed.withParameters({ speeds: speedsByRounds(withoutStragglers(unlimited)) });
  return timed.withTiming({ before, values: timed.result.failure ? undefined : stageValuesOf(timed.model) });
}

/** The time of stragglers is stated, so the speeds have to give the rest. */
function withoutStragglers(replay: Replay): Replay {
  const { model, recording } = replay;
  if (!model.job.stages.some(({ stragglers }) => stragglers)) return replay;
  const figures = new Map(recording.stages);
  const stages = model.job.stages.map(({ stragglers = [], ...stage }, position): Stage => {
    const name = stageName(stage, position);
    const whole = figures.get(name);
    const extraMs = sum(stragglers.map(({ extra = 0, overtaken }) => (overtaken ? 0 : extra)));
    if (whole?.task_run_ms === undefined || extraMs === 0) return stage;
    const observed = { ...whole, task_run_ms: Math.max(0, whole.task_run_ms - extraMs), max_task_ms: undefined };
    figures.set(name, observed);
    return { ...stage, observed };
  });
  return new Replay({ ...model, job: { ...model.job, stages } }, { ...recording, stages: figures }, replay.simulator);
}
