import type { Collector } from '../../conf/java-options.js';
import type { Manager, Vendor } from '../../conf/managers.js';
import type { Conf } from '../../conf/settings.js';

/** What a job runs on, and under which settings. docs/reference/scenario.md describes each field. */
export interface Setup {
  spark?: number;
  java?: number;
  language?: 'jvm' | 'python';
  cluster?: ClusterSetup;
  jvm?: JvmSetup;
  conf?: Conf;
}

export interface ClusterSetup {
  manager?: Manager;
  platform?: Vendor;
  min_allocation?: number;
  max_allocation?: number;
  enforced?: boolean;
  memory_limit?: number;
  nodes?: number;
  node?: { type?: string; memory?: number; cores?: number; reserve?: number; disk?: number; network?: number };
  node_price?: number | Record<string, number>;
  max_executors?: number;
  ready_executors?: number;
  arrivals?: number[];
  executor_startup?: number;
}

export interface JvmSetup {
  collector?: Collector;
  reported_heap?: number;
  own_memory?: number;
  cold_start?: number;
}
