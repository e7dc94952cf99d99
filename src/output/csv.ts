import type { NamedStageSummary } from '../analysis/summary.js';
import type { EventRow, TaskRow, TimelineRow } from '../engine/results.js';
import { FIGURE_NAMES } from '../model/metrics.js';

export interface CsvTable<Row> {
  file: string;
  columns: readonly (keyof Row & string)[];
}

export const TIMELINE_CSV: CsvTable<TimelineRow> = {
  file: 'timeline.csv',
  columns: [
    'time_ms',
    'executor',
    'running_tasks',
    'execution_bytes',
    'storage_bytes',
    'user_bytes',
    'heap_live_bytes',
    'off_heap_bytes',
    'direct_bytes',
    'container_bytes',
    'gc_ms',
    'native_bytes',
    'python_bytes',
    'state_bytes',
    'rocksdb_bytes',
  ],
};

export const EVENTS_CSV: CsvTable<EventRow> = {
  file: 'events.csv',
  columns: ['time_ms', 'kind', 'executor', 'stage', 'task', 'attempt', 'bytes', 'detail'],
};

export const TASKS_CSV: CsvTable<TaskRow> = {
  file: 'tasks.csv',
  columns: [
    'stage',
    'task',
    'attempt',
    'executor',
    'start_ms',
    'end_ms',
    'status',
    'input_bytes',
    'input_rows',
    'peak_execution_bytes',
    'memory_spilled_bytes',
    'disk_spilled_bytes',
    'gc_ms',
    'spill_ms',
    'wait_ms',
    'slot',
  ],
};

export const STAGES_CSV: CsvTable<NamedStageSummary> = {
  file: 'stages.csv',
  columns: [
    'stage',
    'outcome',
    'failure',
    ...FIGURE_NAMES,
    'execution',
    'start_ms',
    'partitions',
    'partitioning',
    'shuffle_writer',
    'input_rows',
    'input_bytes',
    'input_stored_bytes',
    'output_rows',
    'output_bytes',
    'median_task_input_bytes',
    'max_task_input_bytes',
    'largest_key_bytes',
    'median_task_ms',
    'max_task_ms',
    'spill_ms',
    'wait_ms',
    'peak_task_held_bytes',
    'warm_up_ms',
    'recomputed_tasks',
    'recomputed_ms',
    'peak_jvm_bytes',
    'peak_python_bytes',
    'end_ms',
    'label',
    'call_site',
    'tables',
    'key_columns',
    'peak_live_heap_bytes',
    'finished_input_bytes',
    'shuffle_read_bytes',
    'shuffle_write_bytes',
    'failed_memory_spilled_bytes',
    'failed_disk_spilled_bytes',
  ],
};
