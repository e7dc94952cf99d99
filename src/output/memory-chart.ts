import type { TimelineRow } from '../engine/results.js';
import { largest } from '../kernel/statistics.js';
import type { Layout } from '../memory/layout.js';
import { formatBytes, formatDuration } from '../quantities/format.js';
import { columns, type Style } from './text.js';
import type { Timeline } from './timeline.js';

const BARS = ' ▁▂▃▄▅▆▇█';
const LABELS_WIDTH = 34;

/** The most that any executor held in each of `steps` spans. A row holds until its executor's next. */
export function peaksOverTime(
  executors: TimelineRow[][],
  column: keyof TimelineRow,
  durationMs: number,
  steps: number,
): number[] {
  const peaks = new Array<number>(steps).fill(0);
  const stepOf = ({ time_ms: timeMs }: TimelineRow): number =>
    Math.min(steps - 1, Math.floor((steps * timeMs) / durationMs));
  for (const rows of executors) {
    for (const [index, row] of rows.entries()) {
      const end = stepOf(rows[index + 1] ?? row);
      for (let step = stepOf(row); step <= end; step++) peaks[step] = Math.max(peaks[step], row[column]);
    }
  }
  return peaks;
}

/** One line for each kind of memory in use. A full bar is its limit. */
export function memoryChart(timeline: Timeline, layout: Layout, durationMs: number, style: Style): string[] {
  if (durationMs <= 0) return [];
  const steps = Math.max(20, Math.min(60, style.width - LABELS_WIDTH));
  const executors = timeline.executors.map((executor) => timeline.rowsOf(executor));
  const poolBytes = layout.unifiedBytes + layout.offHeapBytes;
  const series: [label: string, column: keyof TimelineRow, limitBytes: number][] = [
    ['execution', 'execution_bytes', poolBytes],
    ['cache', 'storage_bytes', poolBytes],
    ['state', 'state_bytes', layout.heapBytes],
    ['RocksDB', 'rocksdb_bytes', layout.limitBytes ?? layout.containerBytes],
    ['live heap', 'heap_live_bytes', layout.heapBytes],
    ['container', 'container_bytes', layout.limitBytes ?? 0],
  ];
  const rows = series.flatMap(([label, column, limitBytes]) => {
    const peaks = peaksOverTime(executors, column, durationMs, steps);
    if (limitBytes === 0 || largest(peaks) === 0) return [];
    const bars = peaks.map(
      (bytes) => BARS[bytes > 0 ? Math.max(1, Math.min(8, Math.round((8 * bytes) / limitBytes))) : 0],
    );
    return [[label, bars.join(''), formatBytes(largest(peaks)), `of ${formatBytes(limitBytes)}`]];
  });
  if (rows.length === 0) return [];
  return [
    style.colors.bold(`Memory of the fullest executor over ${formatDuration(durationMs)}`),
    ...columns(rows, 'llrl'),
  ];
}
