import type { Conf } from '../conf/settings.js';
import type { FailureKind } from '../memory/failure.js';
import type { EditedStage } from './job/edits.js';
import type { FigureName, OUTCOMES } from './metrics.js';
import type { Parameters } from './parameters.js';
import type { Unknown } from './unknowns/unknown.js';

/** A job's parameters, with how well they explain its runs. */
export interface Fit extends Parameters {
  history?: History;
  replay?: ReplayReport;
  edited?: EditedStage[];
  changed?: ChangedField[];
  /** The values that `--set known.…` has put in place of unknowns. */
  given?: Unknown[];
}

/** A field that a file has changed since the recorded run. */
export interface ChangedField {
  /** As for `--set`. */
  path: string;
  /** What it was, or null where it was not stated. */
  recorded: unknown;
}

/** How the model, under the recorded settings, differs from the recording. */
export interface ReplayReport {
  contradiction?: { about: 'outcome' | 'figures'; text: string };
  errors: ReplayError[];
  /** The bytes of each memory setting, where the recorded run had no failed attempt. */
  survived_with?: Record<string, number>;
  /** What an executor's Python processes held in the model of that run. */
  survived_python_bytes?: number;
}

/** A measured figure of the job or of a stage, beside the model's. */
export interface ReplayError {
  stage?: string;
  figure: FigureName | 'max_task_ms';
  recorded: number;
  replayed: number;
}

/** What the other runs of the job showed. */
export interface History {
  /** With the recorded run. Of very many, `runs` has those that tell most. */
  logs: number;
  /** Files of its folders that could not be read, or are of other jobs. */
  skipped?: number;
  runs: PastRun[];
  /** The standard deviation of the logarithm of the time, between runs under the same settings. */
  noise?: number;
  trend?: Trend;
  /** A what-if has changed the job's stages or its machines since. */
  is_job_changed?: boolean;
}

export interface PastRun {
  log: string;
  started?: string;
  /** Its input, over that of the recorded run. */
  data: number;
  /** The settings in which it differs from that run. */
  other_settings: string[];
  /** Its values of those, where it set them. Missing where they are not known. */
  conf?: Conf;
  /** The share of its plan's steps and tables that the two have in common. */
  matched: number;
  recorded: RunFigures;
  /** From all the other runs. */
  predicted?: RunFigures;
  /** It ran out of memory, and no model that the other runs allow does so. */
  is_unexplained?: boolean;
}

export interface RunFigures {
  outcome: (typeof OUTCOMES)[number];
  failure: FailureKind | null;
  duration_ms: number;
  memory_spilled_bytes: number;
  peak_task_execution_bytes: number;
}

export interface Trend {
  /** When the latest run started. */
  latest: string;
  days: number;
  tables: TableTrend[];
}

/** Sizes are multiples of the table's in the recorded run. */
export interface TableTrend {
  table: string;
  /** On the day of the latest run. */
  size: number;
  /** What a day adds, as a share of that. */
  per_day: number;
  max_per_day: number;
  /** Each day's growth builds on the last. */
  compounds: boolean;
  /** The largest of its runs, over the trend. */
  peak: number;
}
