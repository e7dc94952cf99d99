import type { Scenario } from '../scenario/schema.js';

export function fitScenario(scenario: Scenario): Scenario {
  return scenario;
}
