import { resolveSettings, type SettingKey, type Settings } from '../conf/settings.js';
import { computeLayout, type Layout, type Platform } from '../memory/layout.js';
import { GIB } from '../quantities/units.js';
import type { Scenario } from './schema.js';

export const DEFAULT_SPARK = 3.5;

/** The part of a scenario that decides what an executor looks like. */
export type Setup = Pick<Scenario, 'spark' | 'java' | 'language' | 'cluster' | 'jvm' | 'conf'>;

export function platformOf({ spark = DEFAULT_SPARK, java, language, cluster, jvm }: Setup): Platform {
  const node = cluster?.node;
  return {
    spark,
    java: java ?? (spark < 3 ? 8 : 17),
    isPython: language === 'python',
    manager: cluster?.manager ?? 'yarn',
    isEnforced: cluster?.enforced ?? true,
    minAllocationBytes: Math.max(1, cluster?.min_allocation ?? GIB),
    maxAllocationBytes: cluster?.max_allocation,
    nodeBytes: node?.memory === undefined ? undefined : node.memory * (1 - (node.reserve ?? 0)),
    nodeCores: node?.cores,
    collector: jvm?.collector,
    reportedHeapShare: jvm?.reported_heap,
  };
}

export function settingsOf(setup: Setup): Settings {
  return resolveSettings(setup.conf ?? {}, setup.spark ?? DEFAULT_SPARK);
}

export function layoutOf(setup: Setup): Layout {
  return computeLayout(settingsOf(setup), platformOf(setup));
}

/** The bytes that the scenario gives to the heap, the overhead and the driver, by their settings. */
export function memorySizesOf(setup: Setup): Record<string, number> {
  const settings = settingsOf(setup);
  return {
    'spark.executor.memory': settings['spark.executor.memory'],
    'spark.executor.memoryOverhead': layoutOf(setup).overheadBytes,
    'spark.driver.memory': settings['spark.driver.memory'],
  };
}

/** The value that a setting has in the end, parsed. */
export function presentValue(scenario: Scenario, key: SettingKey): unknown {
  if (key === 'spark.executor.memoryOverhead') return layoutOf(scenario).overheadBytes;
  if (key === 'spark.executor.cores') return layoutOf(scenario).cores;
  return settingsOf(scenario)[key];
}
