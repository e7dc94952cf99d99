import { jobPartitionsKey, whyNoEffect } from '../../analysis/no-effect.js';
import { whyNoMoreExecutors } from '../../analysis/reach/executor-limits.js';
import type { SettingKey } from '../../conf/settings.js';
import type { RunResult } from '../../engine/results.js';
import { holdsInPython, isRddStage } from '../../model/job/tree.js';
import { heapKeyOf, layoutOf, overheadKeyOf, settingsOf, takesAllGranted } from '../../model/setup/platform.js';
import { presentText } from '../../output/setting-change-text.js';
import { stagesOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import type { Control } from '../run-data.js';

const stopsOf = (list: string): string[] => list.split(' ');
const STOPS = {
  partitions: stopsOf('1 2 4 8 16 32 50 100 200 300 400 600 800 1200 1600 2000 3000 4000 6000 8000 12000 20000'),
  memory: stopsOf('512m 768m 1g 1536m 2g 3g 4g 6g 8g 10g 12g 16g 20g 24g 32g 48g 64g 96g 128g'),
  cores: stopsOf('1 2 3 4 5 6 8 12 16 24 32'),
  executors: stopsOf('1 2 3 4 6 8 10 15 20 30 40 50 75 100 150 200 300 500 1000'),
  overhead: stopsOf('128m 256m 384m 512m 768m 1g 1536m 2g 3g 4g 6g 8g 12g 16g 24g 32g'),
  batch: stopsOf('100 200 500 1000 2000 5000 10000 20000 50000 100000 200000'),
  fraction: stopsOf('0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9'),
};

/** `derived` is the value to show where the scenario does not state the key, if that is not a fixed default. */
function settingControl(
  scenario: Scenario,
  label: string,
  key: SettingKey,
  stops: string[],
  derived?: string,
): Control {
  const reason = whyNoEffect(scenario, key);
  const cap = whyNoMoreExecutors(scenario, key);
  const isDerived = derived !== undefined && scenario.conf?.[key] === undefined;
  return {
    id: key,
    label,
    target: { kind: 'setting', key },
    value: isDerived ? derived : (presentText(scenario, key) ?? ''),
    isDerived,
    stops,
    note: reason ? `This has no effect, because ${reason}.` : cap && `A higher value adds no executor, because ${cap}.`,
  };
}

/** The setting that decides this job's partition counts. */
function partitionsKeyOf(scenario: Scenario): SettingKey {
  if (!whyNoEffect(scenario, 'spark.sql.shuffle.partitions')) return 'spark.sql.shuffle.partitions';
  return stagesOf(scenario).every(isRddStage) ? 'spark.default.parallelism' : jobPartitionsKey(scenario);
}

function partitionsControl(scenario: Scenario, { stages }: RunResult, keyedStage: string | undefined): Control {
  const key = partitionsKeyOf(scenario);
  const seen = stages.find(({ stage }) => stage === keyedStage) ?? stages.at(0);
  const derived = presentText(scenario, key) === undefined ? String(seen?.partitions || '') : undefined;
  return settingControl(scenario, 'Partitions', key, STOPS.partitions, derived);
}

function coresControl(scenario: Scenario): Control {
  const control = settingControl(scenario, 'Cores each', 'spark.executor.cores', STOPS.cores);
  if (scenario.cluster?.manager !== 'local') return control;
  return { ...control, target: { kind: 'threads', attempts: settingsOf(scenario)['spark.task.maxFailures'] } };
}

function executorsControl(scenario: Scenario, { peak_executors: peak }: RunResult): Control {
  if (settingsOf(scenario)['spark.dynamicAllocation.enabled']) {
    const key = 'spark.dynamicAllocation.maxExecutors';
    const cap = settingControl(scenario, 'Most executors', key, STOPS.executors, String(peak));
    return cap.isDerived && !cap.note ? { ...cap, note: 'The job sets no cap. This is the most that it gets.' } : cap;
  }
  if (!takesAllGranted(scenario))
    return settingControl(scenario, 'Executors', 'spark.executor.instances', STOPS.executors, String(peak));
  const { cores } = layoutOf(scenario);
  const stops = STOPS.executors.map((stop) => String(Number(stop) * cores));
  return settingControl(scenario, 'Cores in all', 'spark.cores.max', stops, String(peak * cores));
}

/** The controls of Spark's settings, at this scenario's values. */
export function settingControls(scenario: Scenario, result: RunResult, keyedStage: string | undefined): Control[] {
  const overheadKey = overheadKeyOf(scenario);
  return [
    partitionsControl(scenario, result, keyedStage),
    settingControl(scenario, 'Executor memory', heapKeyOf(scenario), STOPS.memory),
    settingControl(scenario, 'Overhead', overheadKey, STOPS.overhead, presentText(scenario, overheadKey)),
    coresControl(scenario),
    ...(stagesOf(scenario).some((stage) => holdsInPython(stage, 'batch'))
      ? [settingControl(scenario, 'Rows per batch', 'spark.sql.execution.arrow.maxRecordsPerBatch', STOPS.batch)]
      : []),
    executorsControl(scenario, result),
    settingControl(scenario, 'Memory fraction', 'spark.memory.fraction', STOPS.fraction),
    settingControl(scenario, 'Storage fraction', 'spark.memory.storageFraction', STOPS.fraction),
    ...(scenario.stream ? [] : [settingControl(scenario, 'Adaptive execution', 'spark.sql.adaptive.enabled', [])]),
  ];
}
