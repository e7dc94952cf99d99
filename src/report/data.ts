import type { Audit } from '../analysis/audit/results.js';
import type { Certainty } from '../analysis/certainty/doubt.js';
import type { Figures } from '../engine/results.js';
import type { Edit } from '../scenario/job-conf/edits.js';
import type { Overrides } from '../scenario/overrides.js';
import type { RunPage } from './run-data.js';

/** What a page shows at first. Every list in it is bounded, whatever the size of the work. */
export type PageData = RunPage | SweepPage | TunePage | AuditPage;

/** One simulation, and how to run it again. */
export interface PagePoint {
  /** Its number in the whole sweep, or among a tune's candidates. */
  point: number;
  /** Which of the page's scenarios it starts from. */
  scenario: number;
  overrides: Overrides;
  figures: Figures & { failure_chance?: number; certainty?: Certainty };
}

export interface SweepPoint extends PagePoint {
  /** For each axis, the position of its value, or -1 where this point leaves the key as it is. */
  at: number[];
}

export interface PageAxis {
  key: string;
  /** The key, shortened. */
  name: string;
  labels: string[];
  /** Today's value. Its position is fractional where that lies between two of the labels. */
  today?: { label: string; position: number };
}

export interface SweepPage {
  kind: 'sweep';
  title: string;
  verdict: string;
  warning?: string;
  /** The varied keys, then the scenarios, if there are several or no key is varied. */
  axes: PageAxis[];
  keyCount: number;
  /** All of them, or an even sample and the best. */
  points: SweepPoint[];
  pointCount: number;
  failedCount: number;
  /** The number of the best point of each job that has one. */
  best: number[];
  /** Points of different jobs are not compared. */
  jobCount: number;
  /** By scenario: under its present settings. */
  today: (PagePoint['figures'] | null)[];
  /** By scenario: what makes it of its input, where it is a variant. */
  variants: Overrides[];
}

export interface TunePoint extends PagePoint {
  /** Its changes, in brief. */
  label: string;
  cost: number;
  role: 'today' | 'chosen' | 'unproven' | 'other';
}

export interface TunePage {
  kind: 'tune';
  title: string;
  verdict: string;
  warning?: string;
  notes: string[];
  costUnit: string;
  changes: { key: string; before: string; after: string; reason: string }[];
  /** The changes as the job's definitions would have them, where it has any. */
  edits: Edit[];
  nextStep?: string;
  points: TunePoint[];
}

/** A job's scenario has the job's position. */
export interface AuditPage extends Pick<Audit, 'jobs' | 'skipped'> {
  kind: 'audit';
  title: string;
  verdict: string;
  jobCount: number;
  skippedCount: number;
}
