import type { NamedStageSummary } from '../../../src/analysis/summary.js';
import type { EventKind, EventRow, Figures, TaskRow, TimelineRow } from '../../../src/engine/results.js';
import type { FailureKind } from '../../../src/memory/failure.js';
import type { ShuffleWriter } from '../../../src/operators/shuffle-write.js';
import { EVENTS_CSV, STAGES_CSV, TASKS_CSV, TIMELINE_CSV } from '../../../src/output/csv.js';
import { type Meanings, meaningTable, oneOf, paragraphs, type Slots } from '../markdown.js';
import { FAILED_SPILL } from './summary.js';

export const headerOf = (columns: readonly string[]): string => `\`\`\`csv\n${columns.join(',')}\n\`\`\``;

function csvText<Row>({ columns }: { columns: readonly string[] }, meanings: Meanings<keyof Row>): string {
  return paragraphs(headerOf(columns), meaningTable(['Column', 'Meaning'], meanings));
}

function stages(): string {
  const code = 'Where it is in your code. The summary has lists where the file has semicolons.';
  const span = 'Its first launch, and the end of its last attempt.';
  const count = 'Its task count, and what decides that.';
  const data = 'What it reads and puts out.';
  const shuffled = 'Its compressed shuffle bytes, as in the Spark UI.';
  const sizes = 'The input of its tasks, also of those that never finished.';
  const times = 'The times of its tasks.';
  const parts = 'The parts of `task_run_ms` for spilling, waiting for memory and compiling.';
  const recomputed = 'The tasks that computed a cached block again, and their time.';
  const resident = "The most resident memory of one executor's JVM, and of its Python processes.";
  return csvText<Omit<NamedStageSummary, keyof Figures>>(STAGES_CSV, {
    stage: 'Its name.',
    label: 'What it does, such as "merge join, then window".',
    execution: 'Its query.',
    call_site: code,
    tables: code,
    key_columns: code,
    start_ms: span,
    end_ms: span,
    partitions: count,
    partitioning: count,
    shuffle_writer: `It is ${oneOf<ShuffleWriter>({ bypass: '', serialised: '', general: '' })}.`,
    input_rows: data,
    input_bytes: data,
    input_stored_bytes: data,
    output_rows: data,
    output_bytes: data,
    finished_input_bytes: 'What its successful attempts read.',
    shuffle_read_bytes: shuffled,
    shuffle_write_bytes: shuffled,
    median_task_input_bytes: sizes,
    max_task_input_bytes: sizes,
    largest_key_bytes: 'The rows of the heaviest key in one task.',
    median_task_ms: times,
    max_task_ms: times,
    spill_ms: parts,
    wait_ms: parts,
    warm_up_ms: parts,
    recomputed_tasks: recomputed,
    recomputed_ms: recomputed,
    ...FAILED_SPILL,
    peak_task_held_bytes: 'The most execution memory that one task really held at once.',
    peak_live_heap_bytes: "The most live data on an executor's heap.",
    peak_jvm_bytes: resident,
    peak_python_bytes: resident,
  });
}

function tasks(): string {
  const attempt = 'Which attempt it is, and where and when it ran.';
  const input = 'Its input, as rows in memory.';
  const metrics = 'They are as in the Spark UI.';
  const times = 'Its time for spilling, and for waiting for memory.';
  return csvText<TaskRow>(TASKS_CSV, {
    stage: attempt,
    task: attempt,
    attempt,
    executor: attempt,
    slot: attempt,
    start_ms: attempt,
    end_ms: attempt,
    status: `It is a kind of failure, ${oneOf<Exclude<TaskRow['status'], FailureKind>>({ success: '', fetch_failed: '', killed: 'its twin won, or the job ended' })}.`,
    input_bytes: input,
    input_rows: input,
    peak_execution_bytes: metrics,
    memory_spilled_bytes: metrics,
    disk_spilled_bytes: metrics,
    gc_ms: metrics,
    spill_ms: times,
    wait_ms: times,
  });
}

function events(): string {
  const place = 'When and where it happened.';
  const kinds = oneOf<Exclude<EventKind, FailureKind>>({
    spill: '',
    eviction: '',
    memory_wait: '',
    full_gc: '',
    fetch_failed: '',
    executor_added: '',
    executor_lost: '',
    executor_removed: '',
  });
  return csvText<EventRow>(EVENTS_CSV, {
    kind: `It is a kind of failure, ${kinds}.`,
    time_ms: place,
    executor: place,
    stage: place,
    task: place,
    attempt: place,
    bytes: 'The size that it concerns.',
    detail: 'What happened, in words.',
  });
}

function timeline(): string {
  const moment = 'The moment, the executor and its tasks.';
  const pools = "What Spark's pools have granted, on and off the heap.";
  const state = "A stream's state on the heap, and in RocksDB's native memory.";
  const outside = 'Memory outside the heap. Files in a tmpfs count as native.';
  return csvText<TimelineRow>(TIMELINE_CSV, {
    time_ms: moment,
    executor: moment,
    running_tasks: moment,
    execution_bytes: pools,
    storage_bytes: pools,
    user_bytes: "Heap that Spark does not count: the job's objects, one key's values, buffers.",
    state_bytes: state,
    rocksdb_bytes: state,
    heap_live_bytes: 'All that is live on the heap.',
    off_heap_bytes: outside,
    direct_bytes: outside,
    native_bytes: outside,
    python_bytes: outside,
    container_bytes: 'The resident memory of the whole container.',
    gc_ms: "The executor's pauses so far.",
  });
}

export function csvSlots(): Slots {
  return { stagesCsv: stages(), tasksCsv: tasks(), eventsCsv: events(), timelineCsv: timeline() };
}
