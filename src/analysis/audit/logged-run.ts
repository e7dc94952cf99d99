import type { Application } from '../../eventlog/record/application.js';
import { recordedTotals, startedAt } from '../../eventlog/recorded.js';
import { type Shape, shapeOf } from '../../fit/history/match.js';
import { namingOf, outlineOf } from '../../fit/history/naming.js';
import { isConclusive } from '../../fit/history/runs.js';
import { digest } from '../../kernel/draws.js';
import { sum } from '../../kernel/statistics.js';
import type { Job } from '../../model/job/job.js';
import { isHiddenName, isUnnamedTable } from '../../model/job/table-labels.js';
import { largestScans, scannedBytes } from '../../model/job/tables.js';
import type { Recorded } from '../../model/recording.js';
import { recordedRunOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { costOf } from '../cost.js';
import { idsIn, stableJobName } from './job-name.js';
import type { RunPoint } from './results.js';

/** The little that an audit holds in memory of each log. */
export interface LoggedRun extends Omit<RunPoint, 'log'> {
  name: string;
  /** What `name` lacks of the application's name, other than dates. */
  ids: string;
  /** What is said of its engine where that is not Spark's own, and else ''. */
  engine: string;
  /** The same for two runs under the same settings, however many executors they got. */
  settings: string;
  /** The bytes that it read of each table. */
  tableBytes: Record<string, number>;
  /** Its `costOf`. */
  cost: number;
  /** The same for two copies of one log. */
  identity: string;
  /** 0 where no model can be made of it. */
  stages: number;
  /** False for a run that is still going, and in which nothing has failed yet. */
  hasEnded: boolean;
  /** It shows how long the job takes, or that it runs out of memory. False for a run that failed for another reason. */
  isConclusive: boolean;
  shape: Shape;
  /** The same for plans that differ only in their names. */
  outlineKey: string;
  /** The names of its tables, where they are kept. */
  tables: string[];
}

const MAX_ID_LENGTH = 100;
const idOrNull = (id: string): string | null => id.slice(0, MAX_ID_LENGTH) || null;

const EXECUTOR_COUNT = /^spark\.(executor\.instances$|dynamicAllocation\.)/;

function settingsKeyOf({ conf = {} }: Recorded): string {
  return digest(
    JSON.stringify(
      Object.entries(conf)
        .filter(([key]) => !EXECUTOR_COUNT.test(key))
        .sort(),
    ),
  );
}

/** Sources with no name count as one table, as their stages' numbers differ between runs. */
function tableBytesOf(job: Job): Record<string, number> {
  const naming = namingOf(job);
  const bytes: Record<string, number> = {};
  for (const [table, { source }] of largestScans(job.stages)) {
    const key = isUnnamedTable(table) ? '' : naming.table(table);
    bytes[key] = (bytes[key] ?? 0) + scannedBytes(source);
  }
  return bytes;
}

export function loggedRunOf(application: string, applicationId: string, scenario: Scenario): LoggedRun {
  const recorded = scenario.recorded as Recorded;
  const { outcome, failure = null, started = null, duration_ms: durationMs = 0 } = recorded;
  const hasEnded = recorded.complete !== false || outcome === 'failed' || failure !== null;
  const { memory_gb_hours = 0, core_hours = 0 } = recorded;
  const run = recordedRunOf(scenario);
  const tableBytes = tableBytesOf(run.job);
  return {
    name: stableJobName(application),
    ids: idsIn(application),
    engine: scenario.unmodelled?.find(({ kind }) => kind === 'engine')?.text ?? '',
    settings: settingsKeyOf(recorded),
    tableBytes,
    cost: costOf({ memory_gb_hours, core_hours }),
    identity: [digest(application), started, durationMs, recorded.task_run_ms].join(),
    stages: scenario.stages.length,
    hasEnded,
    isConclusive: isConclusive(recorded),
    shape: shapeOf(run),
    outlineKey: digest(JSON.stringify(outlineOf(run.job))),
    tables: [...largestScans(run.job.stages).keys()].filter((table) => !isUnnamedTable(table) && !isHiddenName(table)),
    application_id: idOrNull(applicationId),
    started,
    outcome,
    failure,
    duration_ms: durationMs,
    input_bytes: Math.round(sum(Object.values(tableBytes))),
    memory_spilled_bytes: recorded.memory_spilled_bytes ?? 0,
    memory_gb_hours,
  };
}

/** A run of which no model can be made still counts if it failed. Undefined if it did not. */
export function failedRunOf(app: Application): LoggedRun | undefined {
  const { outcome, failure, duration_ms: durationMs } = recordedTotals(app);
  if (outcome !== 'failed') return undefined;
  const [firstJob] = app.jobs.values();
  const [firstQuery] = app.queries.values();
  const startMs = app.firstLaunchMs ?? firstJob?.submittedMs ?? firstQuery?.endedMs ?? 0;
  return {
    name: stableJobName(app.name),
    ids: idsIn(app.name),
    engine: '',
    settings: '',
    tableBytes: {},
    cost: 0,
    identity: [digest(app.name), startMs, durationMs].join(),
    stages: 0,
    hasEnded: true,
    isConclusive: false,
    shape: { steps: [], tables: [], isCutShort: true },
    outlineKey: '',
    tables: [],
    application_id: idOrNull(app.id),
    started: startedAt(startMs) ?? null,
    outcome,
    failure,
    duration_ms: durationMs,
    input_bytes: 0,
    memory_spilled_bytes: 0,
    memory_gb_hours: 0,
  };
}
