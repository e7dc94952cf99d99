import type { Audit, JobStatus } from '../analysis/audit/results.js';
import type { Diff } from '../analysis/diff/results.js';
import type { Certainty } from '../assess/doubt.js';
import type { Edit } from '../definitions/edits.js';
import type { Figures } from '../engine/results.js';
import type { ChangeList } from '../output/diff-words.js';
import type { SweepDiagnosis } from '../output/sweep-failure.js';
import type { Overrides } from '../scenario/what-if/overrides.js';
import type { RunCommand } from './command.js';
import type { PackedNumbers, PackedTexts } from './packing.js';
import type { RunPage } from './run-data.js';

/** What a page shows at first. It is bounded or packed, so that it stays small whatever the size of the work. */
export type PageData = RunPage | SweepPage | TunePage | AuditPage | DiffPage;

/** The figures by which points are compared. */
export const MEASURE_NAMES = ['duration_ms', 'disk_spilled_bytes', 'cost'] as const;
export type MeasureName = (typeof MEASURE_NAMES)[number];

/** How a simulation ends, and how sure that is. */
export interface PointOutcome extends Pick<Figures, 'outcome' | 'failure'> {
  failure_chance?: number;
  retry_chance?: number;
  certainty?: Certainty;
}

export type PointFigures = PointOutcome & Record<MeasureName, number>;

/** One simulation, and how to run it again. */
export interface PagePoint {
  /** Its number in the whole sweep, or among a tune's candidates. */
  point: number;
  /** Which of the page's scenarios it starts from. */
  scenario: number;
  overrides: Overrides;
  figures: PointFigures;
}

export interface CostedFigures {
  figures: PointFigures;
  gbHours: number;
  coreHours: number;
}

/** A value that need not be among an axis's labels. */
export interface AxisValue {
  label: string;
  /** Fractional where it lies between two of the labels, or outside them. Undefined where it has no place among them. */
  position?: number;
}

export interface PageAxis {
  key: string;
  /** The key, shortened. */
  name: string;
  /** It describes the data, and is no setting. */
  isData: boolean;
  /** It changes nothing, so none of its values is recommended. */
  isIdle?: boolean;
  labels: string[];
  /** Today's value, where it has a place. */
  today?: Required<AxisValue>;
}

export interface PackedAxis extends Omit<PageAxis, 'labels'> {
  labels: PackedTexts;
  /** For each label, the overrides that set its value, as JSON. */
  overrides: PackedTexts;
  /** For each value in the order of the sweep, the position of its label, as differences. */
  positions: number[];
}

/** Every point of a sweep, in the order of their numbers. */
export interface PackedPoints {
  endings: PointOutcome[];
  /** Each point's ending, counted from 1. It is 0 for a point of another shard. */
  endingCodes: number[];
  /** In the order of `MEASURE_NAMES`, each of only the points that have figures. */
  measures: PackedNumbers[];
}

/** Those of a point that failed are never shown. */
export const hasFigures = (ending: PointOutcome | undefined): boolean =>
  ending !== undefined && ending.outcome !== 'failed';

/** An input or one of its variants. It has the position of its scenario. */
export interface PageSeries {
  name: string;
  firstPoint: number;
  /** For each axis of its job, the value that it has without varying that key. The job's first series has none. */
  values: AxisValue[];
  /** As its job does today. */
  readsSameData: boolean;
}

export interface SweepJob {
  verdict: string;
  hasCaveat: boolean;
  /** The first has today's settings, and the axes. Each of the others is one point. */
  series: number[];
  axes: PackedAxis[];
  /** Today's settings, at positions on the axes of the data. No positions stand for the data as it is. */
  presents: { at: number[]; figures: PointFigures }[];
  /** With today's settings on its data. */
  best?: CostedFigures & { point: number; present?: CostedFigures };
  ties: number[];
  /** Where every point fails: why one of them does. */
  diagnosis?: SweepDiagnosis;
}

export interface SweepPage {
  kind: 'sweep';
  title: string;
  verdict: string;
  warnings: string[];
  /** What a cost is, as a sentence. */
  costNote: string;
  series: PageSeries[];
  /** For each of the series. */
  commands: RunCommand[];
  jobs: SweepJob[];
  points: PackedPoints;
}

export interface TunePoint extends PagePoint, CostedFigures {
  /** Its changes, in brief. */
  label: string;
  /** How much it reads, in words. */
  data: string;
  role: 'today' | 'chosen' | 'closest' | 'unproven' | 'other';
  /** Its role in the words of the terminal's table. */
  tag?: string;
}

export interface TunePage {
  kind: 'tune';
  title: string;
  verdict: string;
  certainty: Certainty;
  /** The unknowns that decide the outcome. */
  warnings: string[];
  /** Those that move only the figures. */
  unknowns: string[];
  /** Where real Spark is likely to land, as a sentence. */
  ranges?: string;
  notes: string[];
  costNote: string;
  commands: RunCommand[];
  changes: { key: string; before: string; after: string; reason: string }[];
  /** Why there are more flags than changes. */
  extraFlags?: string;
  /** The changes as the job's definitions would have them, where it has any. */
  edits: Edit[];
  /** Why a cheaper candidate is not the one to take. */
  slower?: string;
  nextStep?: string;
  /** Where nothing was found: which run the causes are about, as a sentence. */
  examined?: string;
  causes: string[];
  jobChanges: { text: string; flags: string }[];
  points: TunePoint[];
}

/** A job's scenario has the job's position. */
export interface AuditPage extends Pick<Audit, 'jobs' | 'skipped'> {
  kind: 'audit';
  title: string;
  verdict: string;
  keepsNames: boolean;
  /** Of the whole audit, which may have more jobs than the page. */
  jobCounts: Record<JobStatus, number>;
  skippedCount: number;
}

/** Its two scenarios are the earlier run and the later one, under the what-if that they were compared under. */
export interface DiffPage {
  kind: 'diff';
  title: string;
  verdict: string;
  doubts: string[];
  changes: ChangeList[];
  /** Without the changes that are in words above. Of very many stages, it has those that matter. */
  diff: Diff;
  stageCount: number;
  commands: RunCommand[];
}
