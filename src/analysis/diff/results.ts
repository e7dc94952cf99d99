import type { Confidence } from '../../assess/doubt.js';
import type { ConfValue } from '../../conf/settings.js';
import type { Figures, StageSummary } from '../../engine/results.js';
import type { StageNames } from '../job-names.js';

export const CAUSES = ['data', 'settings', 'plan', 'unexplained'] as const;
export type Cause = (typeof CAUSES)[number];

/** The figures whose difference is shared among the causes. `cost` is set where the nodes have a price. */
export interface Amounts extends Pick<Figures, 'duration_ms' | 'memory_spilled_bytes' | 'disk_spilled_bytes' | 'cost'> {
  resource_cost: number;
}

export interface CauseShare extends Amounts {
  cause: Cause;
}

/** One of the two runs. */
export interface ComparedRun extends Amounts, Confidence, Pick<Figures, 'outcome' | 'failure'> {
  /** What its log is called. */
  log: string;
  /** Its log lacks a part of the run. */
  is_partial: boolean;
  shuffles: number;
  /** null where the model of this run cannot be relied on. */
  headroom: number | null;
  headroom_is_lower_bound: boolean;
}

export interface ChangedSetting {
  /** A Spark key, or a scenario field such as `cluster.node.type`. */
  key: string;
  /** null where it is not set. */
  before: ConfValue | null;
  after: ConfValue | null;
  /** The effect of a setting that is not simulated stays unexplained. */
  is_simulated: boolean;
}

/** Where a change is: in a stage of the later run, or of the earlier one for what has gone. */
export interface Place extends Pick<StageSummary, 'stage' | 'label'>, Pick<StageNames, 'call_site'> {}

export interface TableSize {
  bytes: number;
  files: number | null;
}

export interface ChangedTable extends Place {
  table: string;
  /** null for a table that only one run reads. */
  factor: number | null;
  before: TableSize | null;
  after: TableSize | null;
}

export interface ChangedJoin extends Place {
  /** The strategies, such as `broadcast join` and `merge join`. */
  before: string;
  after: string;
  cause: Cause;
}

export interface ChangedKey extends Place {
  key_columns: string[];
  /** The hottest key's share of the rows of its shuffle. null where only the other run has that stage's work. */
  before: number | null;
  after: number;
}

export type ComparedStage = Place &
  StageNames &
  Pick<
    StageSummary,
    'execution' | 'tasks' | 'duration_ms' | 'disk_spilled_bytes' | 'shuffle_read_bytes' | 'shuffle_write_bytes'
  >;

export interface StageChange {
  /** `changed`: it has other steps, another strategy for a join, or another hot key. Its figures alone do not count. */
  change: 'added' | 'removed' | 'changed' | 'same';
  before: ComparedStage | null;
  after: ComparedStage | null;
}

/** What `diff --json` prints after its verdict. */
export interface Diff {
  /** The figures are simulated, at another size or under other settings than the runs had. */
  is_predicted: boolean;
  before: ComparedRun;
  after: ComparedRun;
  /** The share by which two runs with nothing changed may differ in time. */
  noise: number;
  is_within_noise: boolean;
  /** All four, the main one first. They add up to the difference between the runs. */
  causes: CauseShare[];
  settings: ChangedSetting[];
  tables: ChangedTable[];
  joins: ChangedJoin[];
  hot_keys: ChangedKey[];
  stages: StageChange[];
  notes: string[];
}

/** Whether the two have figures for the whole job. */
export function areWhole({ before, after }: Pick<Diff, 'before' | 'after'>): boolean {
  return [before, after].every((run) => run.outcome !== 'failed' && !run.is_partial);
}
