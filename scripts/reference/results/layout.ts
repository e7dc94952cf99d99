import { layoutOf } from '../../../src/model/setup/platform.js';
import { layoutRecord } from '../../../src/output/layout-text.js';
import { described, type Meanings, meaningTable, type Slots } from '../markdown.js';

const MEANINGS: Meanings<string> = {
  heap_bytes: 'The heap as the JVM reports it.',
  unified_bytes: 'The pool for execution and cache.',
  storage_region_bytes: 'The cache that execution cannot evict.',
  user_bytes: "The heap less that pool and Spark's reserve.",
  overhead_bytes: 'The overhead.',
  requested_bytes: 'The container that Spark asks for.',
  container_bytes: 'What it gets after rounding.',
  task_slots: 'The tasks at once.',
  task_min_bytes: 'What a task waits for, with all slots busy and no cache.',
  task_max_bytes: 'The most that it then gets.',
  executors_per_node: 'How many fit, or null without `cluster.node`.',
  off_heap_bytes: 'The off-heap pool.',
  python_bytes: 'What is requested for Python.',
  direct_limit_bytes: 'The limit on direct buffers.',
  page_bytes: "Spark's page size.",
  collector: 'The garbage collector.',
  cannot_start: 'Why no such executor would start, or null.',
};

/** The record's type does not name its fields, so they are taken from a real one. */
export function layoutSlots(): Slots {
  const fields = Object.keys(layoutRecord(layoutOf({}))).map((name) => [name, described(name, MEANINGS[name])]);
  return { layout: meaningTable(['Field', 'Meaning'], Object.fromEntries(fields)) };
}
