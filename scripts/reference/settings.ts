import { VENDORS } from '../../src/conf/managers.js';
import { defaultSettings, SETTING_KEYS, type SettingKey } from '../../src/conf/settings.js';
import { SETTINGS } from '../../src/conf/settings-table.js';
import { vendorDefaultsOf } from '../../src/conf/vendor-defaults.js';
import { DEFAULT_SPARK } from '../../src/model/setup/platform.js';
import { formatSparkSize } from '../../src/quantities/format.js';
import { code, described, type Slots, table } from './markdown.js';
import { SETTING_MEANINGS } from './setting-meanings.js';

const VERSIONS = [1.6, 2, 2.1, 2.2, 2.3, 2.4, 3, 3.1, 3.2, 3.3, 3.4, 3.5, 4, 4.1];

/** As one would write it in `conf`. */
function valueText(key: SettingKey, value: unknown): string {
  const { kind } = SETTINGS[key].type;
  if (typeof value !== 'number') return String(value ?? '');
  if (kind === 'size' && value > 0) return formatSparkSize(value);
  return kind === 'time' ? `${value / 1000}s` : String(value);
}

/** Such as "0.75; 0.6 from 2.0". */
function defaultText(key: SettingKey): string {
  const versions = VERSIONS.filter((spark) => spark >= SETTINGS[key].since);
  const values = versions.map((spark) => valueText(key, defaultSettings(spark)[key]));
  const changes = versions.flatMap((spark, at) =>
    at > 0 && values[at] !== values[at - 1] ? `${values[at]} from ${spark.toFixed(1)}` : [],
  );
  return [values[0], ...changes].join('; ');
}

export function settings(): Slots {
  const keys = SETTING_KEYS.toSorted();
  const rows = keys
    .filter((key) => !SETTINGS[key].standsFor)
    .map((key) => {
      const { type, since } = SETTINGS[key];
      const version = since > VERSIONS[0] ? since.toFixed(1) : '';
      return [code(key), type.kind, defaultText(key), version, described(key, SETTING_MEANINGS[key])];
    });
  const otherNames = keys.flatMap((key) => {
    const { standsFor } = SETTINGS[key];
    return standsFor ? [[code(key), code(standsFor)]] : [];
  });
  const ofVendors = VENDORS.flatMap((vendor) =>
    Object.entries(vendorDefaultsOf(vendor, DEFAULT_SPARK) ?? {}).map(([key, value]) => [
      code(vendor),
      code(key),
      valueText(key as SettingKey, value),
    ]),
  );
  return {
    settings: table(['Key', 'Type', 'Default', 'Since', 'Meaning'], rows),
    otherNames: table(['Key', 'Stands for'], otherNames),
    vendorDefaults: table(['`cluster.platform`', 'Key', 'Default'], ofVendors),
  };
}
