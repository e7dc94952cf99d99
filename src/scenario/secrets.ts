import { namesSecret } from '../conf/harmless-settings.js';
import { javaOptions, plainOptionsIn } from '../conf/java-options.js';
import { HIDDEN, quotable } from '../conf/quotable.js';
import { type Conf, type ConfValue, isModelled } from '../conf/settings.js';
import { SETTINGS } from '../conf/settings-table.js';
import { hasUnmodelledEffect, isPlainValue } from '../conf/unmodelled-settings.js';
import { isMap } from './mistake.js';
import type { Scenario } from './schema/schema.js';
import type { Overrides } from './what-if/overrides.js';

// Results are passed around, and settings hold passwords. So they get only the values that the simulation reads, and
// those of Spark's other keys that cannot be secrets.

/** Stands for a new value that is hidden. It must differ from a scenario's `HIDDEN`, or it would pass for no change. */
const HIDDEN_CHANGE = `new ${HIDDEN}`;

type Publisher = (key: string, value: ConfValue) => ConfValue;

/** Its kind decides the cluster manager, and its address nothing. */
function publicMaster(master: string): string {
  if (/^(yarn(-client|-cluster)?|local(-cluster)?(\[[\d*, ]+\])?|jes|dataproc)$/.test(master)) return master;
  return `${/^((k8s|spark|mesos):\/\/|custom:)/.exec(master)?.[0] ?? ''}${HIDDEN}`;
}

const hasJavaOptions = (key: string): boolean => isModelled(key) && SETTINGS[key].type === javaOptions;

function publicValue(key: string, value: ConfValue): ConfValue {
  if (key === 'spark.master') return publicMaster(String(value).trim());
  if (hasJavaOptions(key)) return plainOptionsIn(String(value)).join(' ');
  return isModelled(key) || (hasUnmodelledEffect(key) && isPlainValue(value)) ? value : HIDDEN;
}

/** A value that has lost anything contains `HIDDEN`, so that nobody takes its flag for the whole. */
function publicChange(key: string, value: ConfValue): ConfValue {
  const shown = publicValue(key, value);
  if (shown === HIDDEN) return HIDDEN_CHANGE;
  const isCut = hasJavaOptions(key) && shown !== String(value).trim().replace(/\s+/g, ' ');
  return isCut ? `${shown} ${HIDDEN}`.trim() : shown;
}

function published(conf: Conf, publish: Publisher): Conf {
  return Object.fromEntries(Object.entries(conf).map(([key, value]) => [key, publish(key, value)]));
}

export function publicConf(conf: Conf): Conf {
  return published(conf, publicValue);
}

/** The Spark key that a key or a scenario path, such as `stages.join.conf.spark.task.cpus`, ends in. */
const settingIn = (path: string): string | undefined => /(?:^|(?:^|\.)conf\.)(spark\..*)$/.exec(path)?.[1];

/** The value at a Spark key or a scenario path, such as `stages.join.conf`, with any settings in it made public. */
function publicField(path: string, value: unknown, publish: Publisher): unknown {
  if (Array.isArray(value)) return value.map((entry) => publicField(path, entry, publish));
  if (isMap(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, entry]) => [key, publicField(`${path}.${key}`, entry, publish)]),
    );
  const key = settingIn(path);
  return key === undefined || value === null ? value : publish(key, value as ConfValue);
}

/** A varied value as it was typed. One for a field may spell out a whole map of settings. */
export function publicVaried(key: string, value: ConfValue): ConfValue {
  if (typeof value !== 'string' && !namesSecret(settingIn(key) ?? '')) return value;
  if (!key.startsWith('spark.') && quotable(String(value)) !== String(value)) return HIDDEN;
  return publicField(key, value, publicValue) as ConfValue;
}

export function publicLabel(key: string, value: ConfValue): string {
  return String(publicVaried(key, value));
}

export function publicOverrides({ conf, set, ...numbers }: Overrides): Overrides {
  const fields = Object.entries(set ?? {}).map(([path, value]) => [path, publicField(path, value, publicChange)]);
  return {
    ...numbers,
    ...(conf && { conf: published(conf, publicChange) }),
    ...(set && { set: Object.fromEntries(fields) }),
  };
}

/** It simulates as the scenario does. Variants and the sweep block go, as they hold settings too. */
export function publicScenario({ variants: _variants, sweep: _sweep, ...scenario }: Scenario): Scenario {
  const withPublicConf = <T extends { conf?: Conf }>(owner: T): T =>
    owner.conf ? { ...owner, conf: publicConf(owner.conf) } : owner;
  const { stages, recorded } = scenario;
  return {
    ...withPublicConf(scenario),
    stages: stages.map(withPublicConf),
    ...(recorded && { recorded: withPublicConf(recorded) }),
  };
}
