import { DATA } from '../../calibration/data.js';
import { BOUNDS } from '../../calibration/unknowns.js';
import { sum } from '../../kernel/statistics.js';
import type { ReadEntry } from '../../scenario/read-schema.js';
import type { SparkPlanNode } from '../record/application.js';
import { persistedBelow } from './caches.js';
import { type Flow, reshape } from './flow.js';
import { exchangeId, isShuffle } from './fragments.js';
import { scanRowBytes } from './plan-text.js';
import { readScan, scannedRows } from './scans.js';
import { detachedShuffle, guessRowBytes, leaveRowSizeOpen, readShuffle, type WrittenShuffle } from './shuffles.js';
import type { Volume } from './skew.js';
import {
  driverMetricOf,
  inputsOf,
  metricOf,
  type OutputHints,
  outputRows,
  ran,
  type SqlContext,
  shuffleUnder,
} from './sql-context.js';
import { byPartition, completed, shuffleReads, type TaskReads, unsplit } from './volumes.js';

/** Whether each task reads the same partition of every input. */
function isAligned({ fragment }: SqlContext): boolean {
  return !fragment.nodes.some((node) => /^(Union|Coalesce|CartesianProduct)/.test(node.name));
}

function taskReads(context: SqlContext, exchange: SparkPlanNode): TaskReads {
  if (exchange.metricIds['records read'] === undefined) {
    // Spark 2 does not say which shuffle a task read.
    const writtenBytes = (input: SparkPlanNode): number =>
      context.shuffles.byExchange.get(exchangeId(input))?.bytes ?? 1;
    return shuffleReads(
      context,
      writtenBytes(exchange) / (sum(context.fragment.inputs.filter(isShuffle).map(writtenBytes)) || 1),
    );
  }
  const [rows, local, remote] = ['records read', 'local bytes read', 'remote bytes read'].map(
    (name) => metricOf(context, exchange, name)?.perTask ?? [],
  );
  return {
    rows,
    bytes: Array.from({ length: context.stage.succeeded.length }, (_, row) => (local[row] ?? 0) + (remote[row] ?? 0)),
  };
}

function writtenTo(context: SqlContext, exchange: SparkPlanNode): WrittenShuffle {
  const written = context.shuffles.byExchange.get(exchangeId(exchange));
  if (written && !context.isDetached) return written;
  const reads = taskReads(context, exchange);
  const [rows, bytes] = [reads.rows, reads.bytes].map((values) => sum(Array.from(values, (value) => value ?? 0)));
  return { stage: '', tasks: 1, rows, bytes, rowBytes: written?.rowBytes ?? guessRowBytes({ rows, bytes }) };
}

function volumesOf(context: SqlContext, exchange: SparkPlanNode): Volume[] {
  return completed(context, byPartition(context, taskReads(context, exchange)), writtenTo(context, exchange));
}

function placementOf(detail: string): ReadEntry['by'] {
  if (detail.includes('SinglePartition')) return 'single';
  if (detail.includes('RoundRobinPartitioning')) return 'round_robin';
  return detail.includes('rangepartitioning') ? 'range' : undefined;
}

export function shuffleFlow(context: SqlContext, top: SparkPlanNode, hints: OutputHints): Flow | undefined {
  const { exchange, reader } = shuffleUnder(top) ?? {};
  if (!exchange) return undefined;
  const written = writtenTo(context, exchange);
  leaveRowSizeOpen(context, context.shuffles.byExchange.get(exchangeId(exchange)));
  if (context.isDetached) return detachedShuffle(context, written, written.rowBytes);
  const { settings } = context;
  const by = placementOf(exchange.detail);
  const logged = Number(
    /(?:, |Partitioning\()(\d{1,7})\)(?:, (?:[A-Z_]+|true|false|\[.*|coordinator.*))*$/.exec(exchange.detail)?.[1],
  );
  const planned =
    by === 'single' ? 1 : driverMetricOf(context, exchange, 'number of partitions') || logged || context.tasks;
  const aligned = isAligned(context);
  const tasks =
    (reader && driverMetricOf(context, reader, 'number of partitions')) ||
    (aligned && reader ? context.tasks : planned);
  // A join that became a broadcast reads each map task's output where it lies, whatever its keys.
  if (reader && /local/i.test(reader.name + reader.detail)) {
    return readShuffle(written, { by, partitions: tasks, followsSetting: false }, tasks);
  }
  const initial = settings['spark.sql.adaptive.enabled']
    ? settings['spark.sql.adaptive.coalescePartitions.initialPartitionNum']
    : undefined;
  const followsSetting =
    !exchange.detail.includes('REPARTITION_BY_NUM') &&
    planned === (initial ?? settings['spark.sql.shuffle.partitions']);
  let volumes = aligned && tasks === context.tasks ? volumesOf(context, exchange) : undefined;
  const other = hints.sibling && shuffleUnder(hints.sibling);
  const splits = { own: /skew/.test(reader?.detail ?? ''), other: /skew/.test(other?.reader?.detail ?? '') };
  if (volumes && other && (splits.own || splits.other))
    volumes = unsplit(volumes, volumesOf(context, other.exchange), splits);
  const partitions = followsSetting ? planned : tasks;
  if (volumes && volumes.length > partitions) volumes = undefined;
  return readShuffle(written, { by, partitions, followsSetting, volumes, keys: hints.keys }, tasks);
}

/** A leaf of the plan: files, a range, an RDD or some other source. */
export function scanFlow(context: SqlContext, node: SparkPlanNode, hints: OutputHints): Flow {
  const { app, stage, fragment } = context;
  const isAlone =
    !fragment.inputs.some(isShuffle) &&
    !fragment.nodes.some((other) => inputsOf(other).length > 1 && !other.name.includes('Broadcast'));

  const [count, bytes] = ['number of files read', 'size of files read'].map((name) =>
    driverMetricOf(context, node, name),
  );
  const files = count && bytes ? { count, bytes } : undefined;
  let rows = outputRows(context, node) ?? (isAlone ? scannedRows(context) : 0);
  if (rows === 0 && files && stage.succeeded.length === 0) {
    context.assume("No task finished its scan, so its rows are estimated from the files' size.");
    rows = files.bytes / DATA.compression / scanRowBytes(node, DATA.rowBytes * DATA.compression);
  }
  const estimate = scanRowBytes(node, files && rows > 0 ? files.bytes / rows : 0);
  const rowBytes = hints.rowBytes ?? hints.likelyRowBytes ?? estimate;
  if (
    rowBytes === estimate &&
    !hints.rowBytes &&
    node.name !== 'Range' &&
    fragment.nodes.some(({ name }) => /^(Sort|Window)$/.test(name))
  ) {
    context.assume("No shuffle shows the size of the scan's rows; it is estimated from their columns.");
    context.leaveOpen({ name: 'row_size_factor', ...BOUNDS.rowSizeFactor });
  }
  let tasks = context.tasks;
  if (!isAligned(context) && !context.isDetached) {
    const leaves = stage.rddIds.flatMap((id) =>
      app.rdds.get(id)?.parentIds.length === 0 ? (app.rdds.get(id) ?? []) : [],
    );
    const reporting = metricOf(context, node, 'number of output rows')?.tasks;
    const counts = leaves.map((leaf) => leaf.partitions).filter((partitions) => partitions >= (reporting ?? 0));
    // Tasks with no rows do not report, so the nearest count above theirs is the scan's.
    tasks = Math.max(1, counts.sort((a, b) => a - b)[0] ?? reporting ?? 1);
  }
  return readScan(context, { tasks, rows, rowBytes, files, isAlone: isAlone && tasks === context.tasks });
}

/** Its child is the plan that fills the cache, which only the first stage to need it runs. */
export function cacheFlow(context: SqlContext, node: SparkPlanNode, hints: OutputHints): Flow {
  const rdd = context.persisted.shift();
  const [child] = inputsOf(node);
  let flow = rdd && context.caches.read(context, rdd);
  if (!flow && child && (ran(context, child) || context.stage.succeeded.length === 0)) {
    const outer = context.persisted;
    context.persisted = rdd ? persistedBelow(context.app, context.stage, rdd).persisted : [];
    const computed = context.build(child, {});
    context.persisted = outer;
    flow = rdd ? context.caches.keep(context, rdd, computed) : computed;
  }
  if (!flow) return scanFlow(context, node, hints);
  return reshape(flow, {
    rows: outputRows(context, node) || undefined,
    rowBytes: hints.rowBytes ?? hints.likelyRowBytes,
  });
}
