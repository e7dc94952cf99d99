import { fileURLToPath } from 'node:url';

export type RunConf = Record<string, string>;

/** What the jobs under `ordinary/` were recorded to check. The laboratory jobs have no topic. */
export const TOPICS = [
  'ordinary',
  'python',
  'resident',
  'growth',
  'nightly',
  'objects',
  'failures',
  'sql',
  'streams',
  'changes',
] as const;
export type Topic = (typeof TOPICS)[number];

/** How the recorder makes a run. */
export interface Recipe {
  /** Spark's major version. */
  spark: number;
  /** The source of the job, in Python, Scala or Java. */
  script: string;
  data: { name: string; script: string; shape: number[] };
  /** Settings that the run has beside its own, and that no question changes. */
  conf: RunConf;
}

/** One run of a plan, with its family's settings and data filled in. */
export interface PlannedRun {
  /** `FAMILY/RUN` */
  id: string;
  name: string;
  family: {
    name: string;
    job: string;
    /** No constant is fitted to it, though a rule may have come from studying it. */
    heldOut: boolean;
    /** It is held out, and nothing in the model has come from it. */
    blind?: boolean;
    reference?: boolean;
    topic?: Topic;
    /** The family whose job this one's is, after a change to its code. */
    changeOf?: string;
  };
  /** What differs from the family's settings. */
  changes: RunConf;
  conf: RunConf;
  /** Rows, as a multiple of the family's. */
  scale: number;
  /** The tables that `scale` is about. The others grow only between a sample and the whole. */
  facts?: string[];
  /** Each table's rows as a share of its usual ones, in a sample whose tables do not shrink alike. */
  tableShares?: Record<string, number>;
  /** The night that it stands for, from 1. The recorder dates its log so many days ahead. */
  day?: number;
  /** It runs under a local master, with the executor's heap and slots in the driver. */
  laptop?: boolean;
  /** The recorder kills an executor that passes its container, as YARN does. */
  enforced?: boolean;
  /** The kind of failure, from the executor's own output, where the event log holds only an exit code. */
  cause?: string;
  /** Other programs competed for the CPU during the recording, so its times say little. */
  disturbed: boolean;
  recipe: Recipe;
  logPath: string;
}

export function accuracyPath(relativePath: string): string {
  return fileURLToPath(new URL(relativePath, import.meta.url));
}

export const SPLITS = ['blind', 'held-out', 'fitted'] as const;

export function splitOf({ blind, heldOut }: PlannedRun['family']): (typeof SPLITS)[number] {
  return blind ? 'blind' : heldOut ? 'held-out' : 'fitted';
}
