import { NATIVE } from '../../calibration/memory.js';
import type { FailureReport } from '../../engine/results.js';
import { simulate } from '../../engine/simulate.js';
import type { FailureKind } from '../../memory/failure.js';
import { formatBytes, formatSparkSize } from '../../quantities/format.js';
import { MIB } from '../../quantities/units.js';
import { settingsOf } from '../../scenario/platform.js';
import type { Scenario } from '../../scenario/schema.js';
import { stageName } from '../../scenario/tree.js';
import { nearestThatHolds, rounded, withAssumption, withStage } from './edits.js';

const MAX_CORRECTIONS = 8;
const MIN_KEY_HEAP_FACTOR = 0.01;
/** A run that got through had some room, though nobody knows how much. */
const ROOM = 0.95;

/** That a real run got through is evidence too. This takes back assumptions that make the model fail where it did not. */
export function fitSurvival(given: Scenario, seen: FailureKind | null): Scenario {
  let scenario = given;
  for (let count = 0; count < MAX_CORRECTIONS && given.recorded; count++) {
    const report = simulate(scenario).failure_report;
    const corrected = report && report.kind !== seen ? correct(scenario, report) : undefined;
    if (!corrected) break;
    scenario = corrected;
  }
  return scenario;
}

function correct(scenario: Scenario, report: FailureReport): Scenario | undefined {
  const passes = (candidate: Scenario): boolean => {
    const next = simulate(candidate).failure_report;
    return next?.kind !== report.kind || next.stage !== report.stage;
  };
  if (report.kind === 'container_killed') {
    const at = (bytes: number): Scenario => ({ ...scenario, jvm: { ...scenario.jvm, own_memory: bytes } });
    if (!passes(at(MIB))) {
      const text =
        'The cluster does not enforce container limits: the recorded run should have passed them, and was not killed.';
      return withAssumption({ ...scenario, cluster: { ...scenario.cluster, enforced: false } }, text);
    }
    const bytes = Math.round(ROOM * nearestThatHolds(NATIVE.jvmBytes, MIB, (value) => passes(at(value))));
    return withAssumption(
      at(bytes),
      `The JVM's own memory is at most ${formatBytes(bytes)}, or the recorded run would have been killed.`,
    );
  }
  if (report.kind === 'driver_oom') {
    const at = (bytes: number): Scenario => ({
      ...scenario,
      conf: { ...scenario.conf, 'spark.driver.memory': formatSparkSize(Math.ceil(bytes / MIB) * MIB) },
    });
    const givenBytes = settingsOf(scenario)['spark.driver.memory'];
    const bytes = nearestThatHolds(givenBytes, 256 * givenBytes, (value) => passes(at(value))) / ROOM;
    return withAssumption(
      at(bytes),
      `The driver counts as having ${formatBytes(bytes)}, since the recorded run got through what needs that much.`,
    );
  }
  const position = scenario.stages.findIndex((stage, index) => stageName(stage, index) === report.stage);
  if (report.kind !== 'heap_oom' || position < 0) return undefined;
  const at = (factor: number): Scenario => withStage(scenario, position, { key_heap_factor: factor });
  if (!passes(at(MIN_KEY_HEAP_FACTOR))) return undefined;
  const factor = rounded(ROOM * nearestThatHolds(1, MIN_KEY_HEAP_FACTOR, (value) => passes(at(value))));
  return withAssumption(
    at(factor),
    `In stage ${report.stage} one key's values take at most ${factor} of the usual heap, or the recorded run would have failed.`,
  );
}
