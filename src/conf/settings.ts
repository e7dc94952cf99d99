import { InputError } from '../input/input-error.js';
import { suggest } from '../input/suggest.js';
import { Memo } from '../kernel/memo.js';
import { PROVIDER_KEY, SETTINGS } from './settings-table.js';

export type SettingKey = keyof typeof SETTINGS;
export type ConfValue = string | number | boolean;
/** Spark settings as the user wrote them. */
export type Conf = Record<string, ConfValue>;
/** Every modelled setting, parsed, with its default filled in. */
export type Settings = { readonly [K in SettingKey]: ReturnType<(typeof SETTINGS)[K]['fallback']> };

export const SETTING_KEYS = Object.keys(SETTINGS) as SettingKey[];

export function isModelled(key: string): key is SettingKey {
  return Object.hasOwn(SETTINGS, key);
}

/** Whether a running application can change the key between queries, so that a stage may have its own value. */
export function isPerQuery(key: string): boolean {
  return /^spark\.(sql|databricks\.(adaptive|delta))\./.test(key);
}

/** A stream with state takes the key's value from its checkpoint, whatever it is started with. */
export function isKeptInCheckpoint(key: string): boolean {
  return key === 'spark.sql.shuffle.partitions' || key === PROVIDER_KEY;
}

/** The modelled key that this one is a near miss of, with or without its "spark.". */
export function suggestSetting(key: string): string | undefined {
  return suggest(key, SETTING_KEYS, 2) ?? suggest(`spark.${key}`, SETTING_KEYS, 2);
}

/** Throws an InputError for a value that Spark would refuse, or a key that is a near miss of a known one. */
export function checkSetting(key: string, value: ConfValue): void {
  if (isModelled(key)) {
    parseSetting(key, value);
    return;
  }
  const isSparkKey = key.startsWith('spark.');
  const meant = suggestSetting(key);
  if (meant) throw new InputError(`${key} is not a Spark setting.`, `Did you mean ${meant}?`);
  if (!isSparkKey) throw new InputError(`${key} is not a Spark setting.`, 'Spark\'s keys start with "spark.".');
}

export function parseSetting<K extends SettingKey>(key: K, value: ConfValue): Settings[K] {
  try {
    return SETTINGS[key].type.parse(String(value)) as Settings[K];
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${key}: ${error.message}`, error.hint) : error;
  }
}

/** Every question about a job asks for its settings many times over. */
const resolvedOn = new WeakMap<Settings, Memo<Settings>>();
const MAX_RESOLVED = 32;

/** `conf` on top of `base`, which is the defaults of that Spark version unless given. */
export function resolveSettings(conf: Conf, spark: number, base: Settings = defaultSettings(spark)): Settings {
  const given = Object.keys(conf)
    .filter(isModelled)
    .filter((key) => spark >= SETTINGS[key].since);
  if (given.length === 0) return base;
  const memo = resolvedOn.get(base) ?? new Memo(MAX_RESOLVED);
  resolvedOn.set(base, memo);
  return memo.get(JSON.stringify(given.map((key) => [key, String(conf[key])])), () => withGiven(base, conf, given));
}

function withGiven(base: Settings, conf: Conf, given: SettingKey[]): Settings {
  const parsed = given.map((key) => [key, parseSetting(key, conf[key])] as const);
  const underOtherNames = parsed.flatMap(([key, value]) =>
    SETTINGS[key].standsFor ? [[SETTINGS[key].standsFor, value]] : [],
  );
  return { ...base, ...Object.fromEntries([...underOtherNames, ...parsed]) };
}

const DEFAULTS = new Map<number, Settings>();

export function defaultSettings(spark: number): Settings {
  const settings =
    DEFAULTS.get(spark) ??
    ({ ...Object.fromEntries(SETTING_KEYS.map((key) => [key, SETTINGS[key].fallback(spark)])) } as Settings);
  DEFAULTS.set(spark, settings);
  return settings;
}

/** The most bytes of rows that adaptive execution broadcasts, or less than 0 where it broadcasts none. */
export function adaptiveThresholdOf(settings: Settings): number {
  if (!settings['spark.sql.adaptive.enabled']) return -1;
  return settings['spark.sql.adaptive.autoBroadcastJoinThreshold'] ?? settings['spark.sql.autoBroadcastJoinThreshold'];
}

/** Spark's default parallelism on executors with so many cores in all. */
export function defaultParallelismOf(settings: Settings, cores: number): number {
  return settings['spark.default.parallelism'] ?? Math.max(2, cores);
}

/** The modelled keys that are written differently in the two, in order. */
export function changedKeys(before: Conf, now: Conf): string[] {
  return Object.keys({ ...before, ...now })
    .filter((key) => isModelled(key) && String(before[key]) !== String(now[key]))
    .sort();
}
