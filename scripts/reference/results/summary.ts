import type { Forecast, Onset } from '../../../src/analysis/forecast.js';
import type { Lifetime } from '../../../src/analysis/lifetime.js';
import type { Likely } from '../../../src/analysis/likely.js';
import type { QuerySummary } from '../../../src/analysis/queries.js';
import type { IdleChange } from '../../../src/analysis/reach/idle-change.js';
import type { Summary } from '../../../src/analysis/summary.js';
import type { Range } from '../../../src/assess/trials.js';
import { PRICES } from '../../../src/calibration/tune.js';
import type {
  Assumption,
  BatchRow,
  FailureReport,
  Figures,
  LimitName,
  Margin,
  Outcome,
  StreamSummary,
} from '../../../src/engine/results.js';
import type { TableGrowth } from '../../../src/model/growth/table-growth.js';
import type { Cure } from '../../../src/output/doubts/cure-text.js';
import { fieldsOf, fieldTable, oneOf, type Slots } from '../markdown.js';

export const CONFIDENCE = {
  certainty: 'Its [certainty and doubts](unknowns.md).',
  unknowns: 'Its [certainty and doubts](unknowns.md).',
};

const failedSpill = 'What the attempts that did not succeed have spilled. The other figures of spill leave it out.';
export const FAILED_SPILL = { failed_memory_spilled_bytes: failedSpill, failed_disk_spilled_bytes: failedSpill };

function figures(): string {
  const spill = 'Spilled rows as they lay in memory and as written. Do not add them.';
  const times = 'The run time and the GC time of all successful attempts.';
  const hours = 'Containers and cores, for as long as their executors were up.';
  const ofStream = "The time of a stream's last batch, and whether that is late.";
  return fieldTable<Figures>({
    outcome: `It is ${oneOf<Outcome>({ ok: '', retried: 'finished after failed attempts', failed: '' })}.`,
    failure: 'The [kind](failures.md#kinds) that ended the job, or else failed its first attempt, or null.',
    duration_ms: "The time from the first task's launch to the end.",
    tasks: 'The successful attempts.',
    failed_tasks: 'All other attempts.',
    memory_spilled_bytes: spill,
    disk_spilled_bytes: spill,
    task_run_ms: times,
    task_gc_ms: times,
    peak_task_execution_bytes: 'The largest "Peak Execution Memory" of a task.',
    evicted_blocks: 'The cached blocks that were dropped from memory.',
    peak_container_bytes: 'The most resident memory of any executor.',
    memory_gb_hours: hours,
    core_hours: hours,
    cost: 'The money for whole nodes, where they have [a price](nodes.md#money).',
    batch_ms: ofStream,
    is_late: ofStream,
  });
}

function summary(): string {
  const nodes = 'Whole nodes for as long as each held an executor, and the most at once, where nodes are known.';
  const chances =
    'The seeds that were run, and the shares that failed or needed retries. They come with `--trials`, near a limit, or where seeds disagree.';
  const ofStream = 'They tell of [a stream](#streams).';
  const ofScenario = "They are the scenario's.";
  const limits = oneOf<LimitName>({
    heap: '',
    container: '',
    direct: '',
    heartbeat: '',
    driver_heap: '',
    driver_container: '',
    result_size: '',
    execution: "memory that cannot spill, against a task's share",
  });
  return fieldTable<Omit<Summary, keyof Figures>>({
    name: ofScenario,
    seed: ofScenario,
    ...CONFIDENCE,
    findings: 'The [findings](#findings).',
    resource_cost: `The cost at ${PRICES.gbHour} for a GB-hour and ${PRICES.coreHour} for a core-hour. Commands rank by it where there is no \`cost\`.`,
    node_hours: nodes,
    peak_nodes: nodes,
    ...FAILED_SPILL,
    peak_executors: 'The most executors at once.',
    slot_use: "The share of their slots' time in which a task ran.",
    failure_report: `Null, or the failure's ${fieldsOf<FailureReport>({ kind: '', time_ms: '', batch: '', stage: '', task: '', executor: '', explanation: '', spark_message: '', held_bytes: 'by use' })}.`,
    margins: `Each has ${fieldsOf<Margin>({ limit: '', peak: '', allowed: '', unit: '', used_share: '', with_whole_heap: "a container's peak with all its heap resident" })}. A limit is ${limits}.`,
    trials: chances,
    failure_chance: chances,
    retry_chance: chances,
    ranges: `With \`--trials\`, each figure's ${fieldsOf<Range>({ min: '', median: '', max: '' })} over the trials that finished.`,
    may_race: 'Its tasks hold enough for other seeds to be tried.',
    skipped_tasks: 'The tasks that were counted and not played.',
    assumptions: `Each figure that was assumed, with its ${fieldsOf<Assumption>({ text: '', stages: '' })}.`,
    stages: 'The rows of [`stages.csv`](#stagescsv).',
    queries: `Each has ${fieldsOf<QuerySummary>({ execution: '', outcome: '', stage_count: '', start_ms: '', duration_ms: '', tasks: '', disk_spilled_bytes: '', description: '', call_site: '', writes: '' })}.`,
    no_effect: `The changes that reach nothing. Each has ${fieldsOf<IdleChange>({ change: 'the key or path', unchanged: oneOf<IdleChange['unchanged']>({ run: '', executors: '', later_stages: '' }), reason: '', scenario: 'in a sweep or a check, the input or variant that makes it' })}.`,
    table_growth: `With a scale, how the tables grew. Each has ${fieldsOf<TableGrowth>({ table: '', stage: '', factor: '', rows: '', bytes: 'both before it grew' })}.`,
    recorded: 'From a log, [what really happened](scenario.md#recorded), without `application` and `conf`.',
    replayed: 'The figures that the model gives under the recorded settings.',
    fitted: 'Those of them that were fitted, and so prove nothing.',
    contradiction: 'How `replayed` is at odds with `recorded`, or null.',
    likely: `From a log, a \`low\` and a \`high\` for ${fieldsOf<Likely>({ duration_ms: '', memory_spilled_bytes: '', peak_task_execution_bytes: '', peak_container_bytes: '' })}. Real Spark is meant to land inside four times in five.`,
    cure: `Whether a recorded memory failure is cured: ${fieldsOf<Cure>({ failure: '', text: '', risks: '', verdict: '' })}. That is ${oneOf<Cure['verdict']>({ sure: 'for every cause, bound and seed', likely: 'for the likeliest cause', no: '' })}.`,
    history: 'What [other runs](scenario.md#history) showed.',
    forecast: `With runs on three days: ${fieldsOf<Forecast>({ from: "the latest run's date", horizon_days: '', spills: '', misses_expect: '', fails: '' })}. The last three have ${fieldsOf<Onset>({ days: '', date: '', earliest_days: '', earliest_date: '' })}, which count from that run and are null past the horizon.`,
    stream: ofStream,
    lifetime: ofStream,
  });
}

function stream(): string {
  const lag = 'How far it is behind its input, at the end and at most.';
  const state = 'The state on all executors at the end.';
  return fieldTable<StreamSummary>({
    batches: 'How many batches finished.',
    played: `Those that were simulated one by one, each with ${fieldsOf<BatchRow>({ batch: '', start_ms: '', duration_ms: '', input: '', lag_ms: '', state_rows: '', state_data_bytes: '' })}.`,
    trigger_ms: 'The trigger, or null.',
    batch_ms: 'The time of the last whole batch.',
    late_from_ms: 'Since when the batches have been late, or null.',
    lag_ms: lag,
    max_lag_ms: lag,
    caught_up_ms: 'When a backlog is gone, or null.',
    state_store: 'It is `heap`, `rocksdb`, or null without state.',
    state_rows: state,
    state_data_bytes: state,
    peak_state_bytes: 'The most that it takes on one executor between batches.',
    needed_state_bytes: 'The most heap that it asks for during a batch.',
    levels_off: 'Ten times the input would leave it about as large.',
    first_failure: `Null, or its ${fieldsOf<NonNullable<StreamSummary['first_failure']>>({ kind: '', batch: '', time_ms: '', executor: '' })}.`,
  });
}

function lifetime(): string {
  const failure = "The first failure, from the stream's start. They are null past the horizon.";
  const earliest = 'The same with each unknown of the state at its worst.';
  const days = 'The likeliest and the earliest failure, from the end of the log.';
  return fieldTable<Lifetime>({
    horizon_days: 'How far it looks ahead.',
    failure,
    batch: failure,
    date: failure,
    after_ms: failure,
    earliest_after_ms: earliest,
    earliest_date: earliest,
    days,
    earliest_days: days,
    late_from_ms: 'From when the growing state makes the batches late.',
  });
}

export function summarySlots(): Slots {
  return { figures: figures(), summary: summary(), stream: stream(), lifetime: lifetime() };
}
