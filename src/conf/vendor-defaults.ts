import { MIB } from '../quantities/units.js';
import type { Vendor } from './managers.js';
import type { Settings } from './settings.js';

/**
 * Where a vendor's Spark differs from Apache's without being told to. EMR's default is from its release guide. Those of
 * Databricks are from public notebooks that quote its docs, and how it merges partitions from one public log.
 */
export function vendorDefaultsOf(vendor: Vendor | undefined, spark: number): Partial<Settings> | undefined {
  if (vendor === 'emr') return { 'spark.yarn.executor.memoryOverheadFactor': 0.1875 };
  if (vendor !== 'databricks' || spark < 3) return undefined;
  return {
    'spark.sql.adaptive.enabled': true,
    'spark.sql.adaptive.autoBroadcastJoinThreshold': 30 * MIB,
    'spark.sql.adaptive.coalescePartitions.minPartitionSize': MIB,
  };
}
