import { type Conf, isModelled, type SettingKey } from '../../conf/settings.js';
import { SETTINGS } from '../../conf/settings-table.js';
import { stageName } from '../../model/job/stage.js';
import { labelOf } from '../../model/job/stage-label.js';
import { stageTitle } from '../../model/job/stage-title.js';
import { overheadKeyOf, platformOf } from '../../model/setup/platform.js';
import { presentText } from '../../output/setting-change-text.js';
import { stagesOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import type { SettingLine } from '../run-data.js';

/** Listed even where they are left at their defaults. */
const MAIN_KEYS: readonly SettingKey[] = [
  'spark.executor.cores',
  'spark.executor.memory',
  'spark.memory.fraction',
  'spark.memory.storageFraction',
  'spark.sql.adaptive.enabled',
  'spark.sql.shuffle.partitions',
];

/** Takes a public scenario. What is modelled comes first. */
export function settingLines(scenario: Scenario): SettingLine[] {
  const { conf = {} } = scenario;
  const { spark } = platformOf(scenario);
  const linesOf = (given: Conf, origin: string): SettingLine[] =>
    Object.entries(given).map(([key, value]) => {
      if (!isModelled(key)) return { key, value: null, origin: 'not modelled' };
      return {
        key,
        value: String(value),
        origin: spark < SETTINGS[key].since ? 'ignored, as this Spark is older' : origin,
      };
    });
  const defaults = [...MAIN_KEYS, overheadKeyOf(scenario)]
    .filter((key) => !(key in conf))
    .map((key) => ({
      key,
      value: presentText(scenario, key) ?? '',
      origin: 'default',
    }));
  const ofJob = [...linesOf(conf, 'the job'), ...defaults].sort((a, b) => (a.key < b.key ? -1 : 1));
  const ofStages = stagesOf(scenario).flatMap((stage, position) =>
    linesOf(stage.conf ?? {}, stageTitle({ stage: stageName(stage, position), label: labelOf(stage) })),
  );
  return [...ofJob, ...ofStages].sort((a, b) => Number(a.value === null) - Number(b.value === null));
}
