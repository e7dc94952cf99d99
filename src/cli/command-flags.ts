import { BASELINE_TOLERANCE } from '../calibration/check.js';
import { GOAL, PRICES } from '../calibration/tune.js';
import {
  DATA_FLAGS,
  EXPECT_FLAG,
  GROUPS,
  JOBS_FLAG,
  JSON_FLAG,
  LOG_FLAGS,
  MARKDOWN_FLAG,
  OPEN_FLAG,
  outFlag,
  repeatable,
  SETTING_FLAGS,
  SHARD_FLAG,
  single,
  TRIALS_FLAG,
  toggle,
  VARY_FLAG,
} from './flags.js';

export const RUN_FLAGS = {
  remedies: toggle('Simulate remedies for each finding, which --no-remedies skips. Default: on'),
  ...TRIALS_FLAG,
  ...SETTING_FLAGS,
  ...DATA_FLAGS,
  ...LOG_FLAGS,
  ...JSON_FLAG,
  ...outFlag('The folder for the report and the CSV files. Default: results/NAME, or none with --json'),
  ...OPEN_FLAG,
} as const;

export const SWEEP_FLAGS = {
  ...VARY_FLAG,
  best: single('Choose the best row by this figure, such as duration_ms. Default: time and cost together'),
  ...TRIALS_FLAG,
  ...SETTING_FLAGS,
  ...DATA_FLAGS,
  ...JOBS_FLAG,
  ...SHARD_FLAG,
  ...LOG_FLAGS,
  ...JSON_FLAG,
  ...outFlag('The folder for the report and sweep.csv. Default: results/NAME/sweep'),
  ...MARKDOWN_FLAG,
  ...OPEN_FLAG,
} as const;

export const CHECK_FLAGS = {
  ...EXPECT_FLAG,
  ...VARY_FLAG,
  baseline: repeatable('A file with what check --json printed on the main branch. Only new breakage then fails'),
  tolerance: single(`How far a figure may rise above the baseline's. Default: ${BASELINE_TOLERANCE}`),
  ...TRIALS_FLAG,
  ...SETTING_FLAGS,
  ...DATA_FLAGS,
  ...JOBS_FLAG,
  ...SHARD_FLAG,
  ...LOG_FLAGS,
  ...JSON_FLAG,
  junit: single('Write the result to this file, as JUnit XML', GROUPS.output),
  ...MARKDOWN_FLAG,
} as const;

const { written, log } = GOAL.sameTimeFactor;

export const TUNE_FLAGS = {
  headroom: single(`The job must also finish on this many times the data. Default: ${GOAL.headroom}`),
  'max-time': single(
    `How long the job may take: 45min, 1.5x today's time, or any. Default: ${written}x, and ${log}x for a log`,
  ),
  ...EXPECT_FLAG,
  trials: single(`The job must finish under this many seeds. Default: up to ${GOAL.trials}`),
  'gb-hour-price': single(`The price of 1 GB of executor memory for an hour. Default: ${PRICES.gbHour}`),
  'core-hour-price': single(`The price of one core for an hour. Default: ${PRICES.coreHour}`),
  ...SETTING_FLAGS,
  ...DATA_FLAGS,
  ...JOBS_FLAG,
  ...LOG_FLAGS,
  ...JSON_FLAG,
  ...outFlag('The folder for the report. Default: results/NAME/tune, or none with --json'),
  ...OPEN_FLAG,
} as const;

export const DIFF_FLAGS = {
  ...JOBS_FLAG,
  scale: DATA_FLAGS.scale,
  ...SETTING_FLAGS,
  history: repeatable("Another log of BEFORE's job, or a folder of them, to show how much runs vary", GROUPS.input),
  since: LOG_FLAGS.since,
  'allow-url': LOG_FLAGS['allow-url'],
  'keep-names': LOG_FLAGS['keep-names'],
  ...JSON_FLAG,
  ...outFlag('The folder for the report, diff.md and diff.json. Default: results/diff, or none with --json'),
  ...MARKDOWN_FLAG,
  ...OPEN_FLAG,
} as const;

export const AUDIT_FLAGS = {
  ...JOBS_FLAG,
  ...SHARD_FLAG,
  merge: toggle('Put together the results of shards, given their folders in place of FOLDER'),
  since: LOG_FLAGS.since,
  cache: single("The folder that caches what was read from each log. Default: the user's cache folder", GROUPS.input),
  'keep-names': LOG_FLAGS['keep-names'],
  ...JSON_FLAG,
  ...outFlag('The folder for the report, audit.csv, audit.md and audit.json. Default: results/audit'),
  ...OPEN_FLAG,
} as const;

export const LAYOUT_FLAGS = { ...SETTING_FLAGS, ...JSON_FLAG } as const;

export const EXPLAIN_FLAGS = LAYOUT_FLAGS;

export const IMPORT_FLAGS = { ...LOG_FLAGS, ...outFlag('The file to write. Default: standard output') } as const;

export const INIT_FLAGS = { ...outFlag('The file to write. Default: NAME.yaml'), ...JSON_FLAG } as const;
