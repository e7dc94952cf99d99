import type { Certainty, Doubt } from '../../src/assess/doubt.js';
import { NEAR_SHARE } from '../../src/memory/near-limit.js';
import type { Descriptor } from '../../src/model/unknowns/descriptor.js';
import { UNKNOWN_NAMES, UNKNOWNS, type UnknownName } from '../../src/model/unknowns/table.js';
import { capitalized, formatBytes, formatShare } from '../../src/quantities/format.js';
import { code, described, fieldTable, type Meanings, meaningTable, type Slots, table } from './markdown.js';

/** A descriptor has this only as code. */
const OPEN_WHERE: Meanings<UnknownName> = {
  expansion: 'only `stored_size` is given',
  row_size_factor: 'a log lacks it',
  row_count_factor: 'an input is `guessed`',
  buffers_per_task: 'always',
  buffer_factor: 'the job is from a log',
  inferred_factor: 'there is such memory',
  spill_file_factor: 'a stage has two windows',
  heap_per_task: "a log has the job's own functions, or a full heap",
  heap_per_row: "a log has the job's own functions, or a full heap",
  held_partition_share: '`held_share` is not given',
  held_group_share: 'a log has `mapGroups`',
  broadcast_share: 'a `broadcast` is `guessed`',
  object_size_factor: 'a log does not measure them',
  open_files: 'a fan-out `write` does not count them',
  writer_factor: 'a `write` has a `table_format`',
  heap_overshoot: 'the job is from a log, or runs Python',
  native_per_executor: 'a container was killed',
  native_per_task: 'a container was killed',
  direct_per_task: 'they ran out',
  touched_heap_factor: 'samples give it a value',
  sampled_native: 'samples give it a value',
  resident_factor: 'the model would not end as the log did',
  python_data_factor: '`data_factor` is not given',
  python_per_task: '`memory_per_task` is not given, or a container was killed',
  python_per_row: 'a container was killed outside a `python` operator',
  udtf_held_share: 'there is such a function',
  one_key: 'only task sizes are known',
  hot_key_share: 'merged partitions, a failure or a join hide it',
  group_share: "a log does not count a Python function's groups",
  overestimate_factor: 'it is near the broadcast threshold',
  join_key_share: 'the merge join buffers that side',
  file_growth: "a log's scan of several files grows",
  group_growth: 'the input of a grouping or a join grows',
  key_heap_factor: "a recording needs it, or a log's hot key gets more rows or less heap",
  driver_factor: 'the model would not end as the log did, or a log has `toPandas`',
  result_per_task: 'a written stage has no `result_size`',
  machine_pace: 'a local run is asked about a cluster',
  state_growth: 'a state is from a log',
  state_factor: 'a stream has state',
  rocksdb_factor: 'a stream has state',
};

/** For those whose subject and measure do not say what a value means. */
const VALUES: Partial<Meanings<UnknownName>> = {
  expansion: 'bytes for each stored byte',
  open_files: 'count',
  heap_overshoot: '0 where it touches the usual heap, 1 for the most',
  native_per_executor: 'size of its native memory, beside a heap that is all resident',
  one_key: '1 for one key, 0 for many',
  file_growth: '1 for more files, 0 for larger',
  group_growth: '0 for new keys, 1 for the same',
  machine_pace: 'factor on time',
  state_growth: '0 if it levels off, 1 if not',
};

function boundsText({ measure, bounds, neutral }: Descriptor): string {
  const format = measure === 'size' ? formatBytes : String;
  return bounds ? `${format(bounds.min ?? neutral)} to ${format(bounds.max ?? neutral)}` : '';
}

export function unknowns(): Slots {
  const rows = UNKNOWN_NAMES.map((name) => {
    const descriptor = UNKNOWNS[name];
    return [
      code(name),
      `${capitalized(described(name, descriptor.subject))}.`,
      VALUES[name] ?? descriptor.measure.replace('rowSize', 'size'),
      boundsText(descriptor),
      OPEN_WHERE[name],
    ];
  });
  return {
    certainties: meaningTable<Certainty>(['`certainty`', 'Meaning'], {
      high: 'Every bound and seed that was tried gives this outcome. That is no guarantee, as unknowns are tried one at a time.',
      low: 'The outcome depends on an unknown or on luck, or a limit is close.',
      none: 'The model contradicts the recording, or what decides is not modelled. `check` and `tune` exit with 3.',
    }),
    doubt: fieldTable<Doubt>({
      kind: 'One of the kinds below.',
      certainty: 'The highest certainty that it leaves.',
      text: 'What is not known.',
      stages: 'The stages that it is about, or none for the whole job.',
      settle_with: 'How to find out.',
      quantity: "An unknown's `name`, and the `value` that the text tells of.",
    }),
    doubtKinds: meaningTable<Doubt['kind']>(['`kind`', 'Meaning, and the certainty that it leaves'], {
      failed_recording:
        'A recorded run ran out of memory, so later work or the cause is not known: `low`. It failed for another reason: `none`.',
      partial_recording: 'The log ends early, is damaged or lacks parts: `none`.',
      unmodelled: 'Something is [not modelled](#what-is-not-modelled): `none`.',
      contradiction: 'Under the recorded settings, the model ends otherwise or its figures are far off: `none`.',
      not_fitted: 'A program ran a scenario with measured figures without `fitScenario`: `none`.',
      quantity: 'An unknown at a bound gives another outcome: `low`. It only moves time or spill: `high`.',
      unread: 'A setting that [was not read](definitions.md#what-was-not-read) gives another outcome: `low`.',
      small_tables: "The outcome differs if a scaled log's small tables do not grow: `low`. Only figures do: `high`.",
      past_run: 'A run of the history had these settings, and ended otherwise: `low`.',
      close_limit: `The run uses ${formatShare(NEAR_SHARE)} of a limit, needs retries, or ends otherwise under other seeds: \`low\`.`,
      unknown_limit: "Python workers grow large where no limit is known, or a node type's heap is not known: `low`.",
      less_data: 'The job finishes at this scale, but not at scale 1: `low`.',
      less_memory: 'The job fails with more memory than its recorded run survived on: `low`.',
      given_value:
        '`--set known.NAME=VALUE` gave an unknown its value, and the result holds only if that is right: `high`.',
      short_recording: 'The recorded run is too small to tell what a row costs: `high`.',
      skipped_waves: 'A check would have to play every task of a job that is too large for that: `high`.',
    }),
    unknowns: table(['`name`', 'What is not known', 'Value', 'First bounds', 'Open where'], rows),
  };
}
