import { FAILURE_KINDS } from '../memory/failure.js';
import { counted, formatBytes, formatCost, formatCount, formatDuration, formatShare } from '../quantities/format.js';
import { parseCount, parseDuration, parseMoney, parseNumber, parseShare, parseSize } from '../quantities/units.js';

/** How a figure is written and shown: a number with its unit, or one of a few words. */
export type Unit =
  | { example: string; parse(written: unknown): number | undefined; format(value: number): string }
  | { words: readonly string[] };

const bytes: Unit = { example: '50g', parse: parseSize, format: formatBytes };
const ms: Unit = { example: '30min', parse: parseDuration, format: formatDuration };
const count: Unit = { example: '200', parse: parseCount, format: formatCount };
const number: Unit = {
  example: '1.5',
  parse: parseNumber,
  format: (value: number): string => (value >= 100 ? formatCount(value) : String(Number(value.toPrecision(3)))),
};
const money: Unit = { example: '2.50', parse: parseMoney, format: formatCost };
const share: Unit = {
  example: '10%',
  parse(written: unknown): number | undefined {
    const value = parseShare(written);
    // A bare 5 is far more likely meant as 5% than as a bound that always holds.
    return value !== undefined && value <= 1 ? value : undefined;
  },
  format: formatShare,
};

const DAYS_IN: Readonly<Record<string, number>> = { d: 1, w: 7, m: 30, y: 365 };
const days: Unit = {
  example: '90 days',
  parse(written: unknown): number | undefined {
    const [, amount, unit = 'd'] =
      /^(\d{1,5}(?:\.\d+)?)\s*(d|days?|w|weeks?|months?|y|years?)?$/.exec(String(written)) ?? [];
    return amount === undefined ? undefined : Math.ceil(Number(amount) * DAYS_IN[unit[0]]);
  },
  format: (value: number): string => counted(value, 'day'),
};

/** The numbers that a run and each of its stages report, in the order of every table. */
export const FIGURE_UNITS = {
  duration_ms: ms,
  tasks: count,
  failed_tasks: count,
  memory_spilled_bytes: bytes,
  disk_spilled_bytes: bytes,
  task_run_ms: ms,
  task_gc_ms: ms,
  peak_task_execution_bytes: bytes,
  evicted_blocks: count,
  peak_container_bytes: bytes,
  memory_gb_hours: number,
  core_hours: number,
};
export type FigureName = keyof typeof FIGURE_UNITS;
export const FIGURE_NAMES = Object.keys(FIGURE_UNITS) as FigureName[];

/** The best first. */
export const OUTCOMES = ['ok', 'retried', 'failed'] as const;
const shared = { failure: { words: ['none', ...FAILURE_KINDS] }, ...FIGURE_UNITS, gc_share: share };

/** What `expect` can bound for a whole job. `gc_share` is task_gc_ms over task_run_ms. */
export const JOB_METRICS: Readonly<Record<string, Unit>> = {
  outcome: { words: OUTCOMES },
  ...shared,
  cost: money,
  node_hours: number,
  peak_nodes: count,
  peak_executors: count,
  slot_use: share,
  failure_chance: share,
  headroom: number,
  survives: days,
  batch_ms: ms,
  lag_ms: ms,
};

/** The metrics that no single run has. */
export const NEEDS_MANY_RUNS: readonly string[] = ['failure_chance', 'headroom', 'survives'];

export const STAGE_METRICS: Readonly<Record<string, Unit>> = {
  outcome: { words: [...OUTCOMES, 'not_run'] },
  ...shared,
  partitions: count,
  input_rows: count,
  input_bytes: bytes,
  output_rows: count,
  output_bytes: bytes,
  shuffle_read_bytes: bytes,
  shuffle_write_bytes: bytes,
  median_task_input_bytes: bytes,
  max_task_input_bytes: bytes,
  largest_key_bytes: bytes,
  median_task_ms: ms,
  max_task_ms: ms,
  spill_ms: ms,
  wait_ms: ms,
  peak_task_held_bytes: bytes,
  peak_live_heap_bytes: bytes,
  peak_jvm_bytes: bytes,
  peak_python_bytes: bytes,
};

/** A value of any metric, with its unit. */
export function formatMetric(metric: string, value: number | string | null): string {
  const unit = JOB_METRICS[metric] ?? STAGE_METRICS[metric];
  return typeof value === 'number' && 'format' in unit ? unit.format(value) : String(value ?? 'none');
}

/** How many steps worse than `run` the other ends, from `ok` over `retried` to `failed`. */
export function worseningOf(
  other: { outcome: (typeof OUTCOMES)[number] },
  run: { outcome: (typeof OUTCOMES)[number] },
): number {
  return OUTCOMES.indexOf(other.outcome) - OUTCOMES.indexOf(run.outcome);
}
