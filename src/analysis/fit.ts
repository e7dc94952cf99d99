import type { Scenario } from '../scenario/schema.js';
import { fitFailure } from './fitting/failure.js';
import { fitRowSizes } from './fitting/row-sizes.js';
import { fitSurvival } from './fitting/survival.js';
import { fitTimes, needsTimes } from './fitting/times.js';

/**
 * Fills in what a scenario leaves out, so that under its own settings it does what its stages' `observed` figures say.
 * The result states every fitted figure, so fitting it again changes nothing.
 */
export function fitScenario(scenario: Scenario): Scenario {
  if (!scenario.stages.some(needsTimes)) return scenario;
  const sized = fitRowSizes(scenario);
  const timed = fitTimes(sized);
  const { outcome, failure } = timed.result;
  const seen =
    scenario.stages.findLast((stage) => stage.observed?.failure)?.observed?.failure ??
    scenario.recorded?.failure ??
    null;
  const hasDied = scenario.recorded ? scenario.recorded.outcome === 'failed' && seen !== null : seen !== null;
  if (failure === seen && hasDied === (outcome === 'failed')) return timed.scenario;
  // Whether a job dies hardly depends on its times, but stages after a false failure have none fitted yet.
  const survives = fitSurvival(sized, seen);
  return fitTimes(hasDied ? fitFailure(survives) : survives).scenario;
}
