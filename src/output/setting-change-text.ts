import type { SettingChange } from '../analysis/tune/setting-changes.js';
import type { SettingKey } from '../conf/settings.js';
import { SETTINGS } from '../conf/settings-table.js';
import { overheadKeyOf, presentValue } from '../model/setup/platform.js';
import { formatSparkSize } from '../quantities/format.js';
import type { Scenario } from '../scenario/schema/schema.js';

/** A setting's present value as Spark would take it, or undefined where nothing sets it. */
export function presentText(scenario: Scenario, key: SettingKey): string | undefined {
  const value = presentValue(scenario, key === overheadKeyOf(scenario) ? 'spark.executor.memoryOverhead' : key);
  if (value === undefined) return undefined;
  if (typeof value === 'object') return scenario.conf?.[key]?.toString();
  const { kind } = SETTINGS[key].type;
  if (kind === 'size' && Number(value) > 0) return formatSparkSize(Number(value));
  return kind === 'time' ? `${value}ms` : String(value);
}

export function beforeText({ before, is_default: isDefault }: SettingChange): string {
  return before === null ? 'not set' : `${before}${isDefault ? ' (default)' : ''}`;
}
