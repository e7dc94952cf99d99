import type * as z from 'zod';
import { TABLE_FORMATS } from '../../calibration/memory.js';
import type { Settings } from '../../conf/settings.js';
import { DISTRIBUTIONS } from '../../conf/settings-table.js';
import { choice, count, yesOrNo } from '../../input/fields.js';
import type { PlanContext } from './operator.js';

export type Distribution = (typeof DISTRIBUTIONS)[number];

export const tableFormatFields = {
  table_format: choice(['delta', 'iceberg', 'hudi']).optional().describe('The table format whose writer it is.'),
  writer: choice(['clustered', 'fanout'])
    .optional()
    .describe(
      '`clustered` sorts by partition first, and `fanout` keeps a file open for each. Default: `fanout` for Iceberg without `range`, and for a bulk insert of Hudi; else `clustered`. In the Spark UI: a Sort under the write.',
    ),
  partition_values: count.optional().describe('How many partitions of the table get rows.'),
  distribution: choice(DISTRIBUTIONS)
    .optional()
    .describe(
      'How the format shuffles the rows first. For Delta, `hash` is an optimised write. Default: `hash` for a partitioned Iceberg table, else `none`.',
    ),
  distributed: yesOrNo.optional().describe("The stage's input is that shuffle already."),
  merge: yesOrNo.optional().describe('It writes the result of a MERGE or an upsert.'),
};

export type TableFormatFields = z.output<z.ZodObject<typeof tableFormatFields>>;

/** Iceberg sorts only for a table with a sort order. Hudi's bulk insert sorts only when told to, and its upsert writes file by file. */
export function fansOut({ table_format: format, writer, distribution, merge }: TableFormatFields): boolean {
  if (writer) return writer === 'fanout';
  return format === 'iceberg' ? distribution !== 'range' : format === 'hudi' && !merge;
}

/** A setting of the session wins over the table's property. */
export function distributionOf(fields: TableFormatFields, settings: Settings): Distribution {
  const { table_format: format, distribution, distributed } = fields;
  const isPartitioned = (fields.partition_values ?? 1) > 1;
  const own = distribution ?? (distributed || (format === 'iceberg' && isPartitioned) ? 'hash' : 'none');
  if (format === 'iceberg') return settings['spark.sql.iceberg.distribution-mode'] ?? own;
  const isOptimised = format === 'delta' ? settings['spark.databricks.delta.optimizeWrite.enabled'] : undefined;
  return isOptimised === undefined ? own : isOptimised ? 'hash' : 'none';
}

/** The heap that a MERGE holds beside its files, after so many rows. */
export function mergeBytes(fields: TableFormatFields, rows: number, rowBytes: number, context: PlanContext): number {
  if (!fields.merge || fields.table_format === 'delta') return 0;
  if (fields.table_format !== 'hudi') return rows * TABLE_FORMATS.matchedRowBytes;
  const { layout, settings } = context;
  const { hudiMap, hudiRecordBytes, hudiRowGroupBytes } = TABLE_FORMATS;
  const userBytes = (layout.maxHeapBytes * (1 - settings['spark.memory.fraction'])) / layout.cores;
  const mapBytes = Math.min(rows * (rowBytes + hudiRecordBytes), Math.max(hudiMap.minBytes, hudiMap.share * userBytes));
  // The file that it rewrites is read a row group at a time.
  return mapBytes + hudiRowGroupBytes;
}
