import { withoutBlanks } from '../../kernel/objects.js';
import { significant, sum } from '../../kernel/statistics.js';
import type { FileFormat } from '../../operators/parts/file-format.js';
import type { OperatorFields } from '../../operators/table.js';
import type { SparkPlanNode } from '../record/application.js';
import { roundBytes } from '../rounding.js';
import type { ImportContext } from './context.js';
import type { Planned } from './describe.js';
import { append, type Flow } from './flow.js';
import { driverMetricOf, inputsOf, unwrapped } from './sql/context.js';
import { leafCount, listAfter } from './sql/plan-text.js';

const WRITTEN_FILES = 'number of written files';
/** The path, the partition columns and the format come first in a write's line. */
const MAX_HEAD_LENGTH = 4096;
const INSERT =
  /^Execute InsertIntoHadoopFsRelationCommand (.*?), (?:true|false), (?:(\[[^\]]*\]), )?.*?\b(parquet|orc|csv|json|text|avro|xml)\b/i;

export function formatIn(name: string): FileFormat['format'] {
  const format = name.toLowerCase();
  if (format === 'parquet' || format === 'orc') return format;
  return /^(csv|json|text|avro|xml)$/.test(format) ? 'text' : undefined;
}

/** The files that the application's stages have written. */
export class Writes {
  private readonly byPath = new Map<string, { stage: string; files: number | undefined }>();

  /** The stage that wrote all the files of a scan, if their number follows its tasks. */
  writerOf(location: string, files: number | undefined): string | undefined {
    const written = this.byPath.get(/\[(.*)\]$/.exec(location)?.[1] ?? '');
    return files !== undefined && written?.files === files ? written.stage : undefined;
  }

  /** The stage's tree with its write, if it has one. */
  add(context: ImportContext, flow: Flow, planned: Planned | undefined): Flow {
    const { succeeded } = context.stage;
    const node = planned?.fragment.nodes.find(({ metricIds }) => metricIds[WRITTEN_FILES] !== undefined);
    const storedBytes = succeeded.sum('outputBytes') * context.growth;
    if (storedBytes === 0 && (!node || succeeded.length > 0)) return flow;
    const [, path, partitionColumns = '[]', name = ''] =
      INSERT.exec(node?.detail.slice(0, MAX_HEAD_LENGTH) ?? '') ?? [];
    const format = formatIn(name) ?? (context.isSql ? 'parquet' : 'text');
    const { input, key } = withoutPartitionSort(context, flow, node, listAfter(partitionColumns, '[').length);
    const files = node ? filesOf(context, node) : {};
    if (node && path && files.files === undefined)
      this.byPath.set(path, { stage: context.name, files: driverMetricOf(context, node, WRITTEN_FILES) });
    const columns = planned && format !== 'text' ? columnsOf(planned, node) : undefined;
    const fields = {
      table: context.tables.at(path),
      format,
      columns,
      stored_size: roundBytes(storedBytes) || undefined,
      partition_by: key,
      ...files,
    };
    return append(input, { write: withoutBlanks(fields) });
  }
}

/** As many files as values of the partition columns mean that each value was in one task. */
function filesOf(
  context: ImportContext,
  node: SparkPlanNode,
): Pick<OperatorFields<'write'>, 'files' | 'files_per_task'> {
  const files = driverMetricOf(context, node, WRITTEN_FILES) ?? 0;
  if (files > 1 && files === driverMetricOf(context, node, 'number of dynamic part')) return { files };
  const writers = context.stage.succeeded.column('outputBytes').filter((bytes) => bytes > 0).length;
  return writers > 0 && files > writers ? { files_per_task: Math.min(1e6, significant(files / writers)) } : {};
}

/** Without their types, the write's own list of names has to do. */
function columnsOf({ rowSizes, fragment }: Planned, node: SparkPlanNode | undefined): number | undefined {
  const columns = rowSizes.columns.of(fragment.root);
  const names = node ? listAfter(node.detail.slice(node.detail.lastIndexOf('[')), '[') : [];
  return (columns ? sum(columns.map(({ type }) => leafCount(type))) : names.length) || undefined;
}

/** A write sorts by its partition columns, unless its rows are in that order. From Spark 3.4 the plan shows that sort. */
function withoutPartitionSort(
  { settings }: ImportContext,
  flow: Flow,
  node: SparkPlanNode | undefined,
  partitionColumns: number,
): { input: Flow; key?: 'long' | 'other' } {
  if (!node || partitionColumns === 0) return { input: flow };
  const top = unwrapped(inputsOf(node)[0] ?? node);
  const showsSort = top.name === 'WriteFiles' && settings['spark.sql.maxConcurrentOutputFileWriters'] === 0;
  const below = top.name === 'WriteFiles' ? unwrapped(inputsOf(top)[0] ?? top) : top;
  const sort = flow.operators.at(-1)?.sort;
  if (below.name !== 'Sort' || !sort) return { input: flow, key: showsSort ? undefined : 'other' };
  const isOwn = listAfter(below.detail, '[').length === partitionColumns && /, false, \d+$/.test(below.detail);
  if (!isOwn) return { input: flow };
  return { input: { ...flow, operators: flow.operators.slice(0, -1) }, key: sort.key ?? 'other' };
}
