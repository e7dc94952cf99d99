import {
  DATA_FLAGS,
  EXPECT_FLAG,
  JOBS_FLAG,
  JSON_FLAG,
  LOG_FLAGS,
  MARKDOWN_FLAG,
  OPEN_FLAG,
  repeatable,
  SETTING_FLAGS,
  SHARD_FLAG,
  single,
  TRIALS_FLAG,
  VARY_FLAG,
} from './flags.js';

export const RUN_FLAGS = {
  ...SETTING_FLAGS,
  ...DATA_FLAGS,
  ...TRIALS_FLAG,
  remedies: { type: 'boolean', describe: 'Simulate remedies for each finding. --no-remedies skips that' },
  ...JSON_FLAG,
  out: { ...single, alias: 'o', describe: 'The folder for the files. Default: results/NAME, or none with --json' },
  ...OPEN_FLAG,
  ...LOG_FLAGS,
} as const;

export const SWEEP_FLAGS = {
  ...VARY_FLAG,
  best: {
    ...single,
    describe: 'The figure to minimise, such as duration_ms. Default: the cheapest of the rows that are about as fast',
  },
  ...SETTING_FLAGS,
  ...DATA_FLAGS,
  ...TRIALS_FLAG,
  ...JOBS_FLAG,
  ...SHARD_FLAG,
  ...JSON_FLAG,
  out: { ...single, alias: 'o', describe: 'The folder for the files. Default: results/NAME/sweep' },
  ...MARKDOWN_FLAG,
  ...OPEN_FLAG,
  ...LOG_FLAGS,
} as const;

export const CHECK_FLAGS = {
  ...EXPECT_FLAG,
  ...VARY_FLAG,
  baseline: { ...repeatable, describe: 'What `check --json` printed on the main branch. Only new breakage then fails' },
  tolerance: { ...single, describe: "How far time and cost may rise above the baseline's. Default: 10%" },
  ...SETTING_FLAGS,
  ...DATA_FLAGS,
  ...TRIALS_FLAG,
  ...JOBS_FLAG,
  ...SHARD_FLAG,
  ...JSON_FLAG,
  junit: { ...single, describe: 'Write the result to this file, as JUnit XML' },
  ...MARKDOWN_FLAG,
  ...LOG_FLAGS,
} as const;

export const TUNE_FLAGS = {
  headroom: { ...single, describe: 'The answer must also survive this many times the data. Default: 1.5' },
  'max-time': {
    ...single,
    describe: "How long it may take: 45min, 1.5x today's time, or any. Default: 1.01x, and 1.03x for a log",
  },
  'gb-hour-price': { ...single, describe: 'The price of 1 GB of executor memory for an hour. Default: 0.005' },
  'core-hour-price': { ...single, describe: 'The price of one core for an hour. Default: 0.04' },
  ...EXPECT_FLAG,
  ...SETTING_FLAGS,
  ...DATA_FLAGS,
  trials: { ...single, describe: 'The answer must survive this many seeds. Default: 20' },
  ...JOBS_FLAG,
  ...JSON_FLAG,
  out: {
    ...single,
    alias: 'o',
    describe: 'The folder for report.html. Default: results/NAME/tune, or none with --json',
  },
  ...OPEN_FLAG,
  ...LOG_FLAGS,
} as const;

export const DIFF_FLAGS = {
  scale: { ...DATA_FLAGS.scale, describe: 'Compare at this many times the data, or TABLE=F for one table. Repeatable' },
  ...SETTING_FLAGS,
  ...JOBS_FLAG,
  ...JSON_FLAG,
  out: { ...single, alias: 'o', describe: 'The folder for the files. Default: results/diff, or none with --json' },
  ...MARKDOWN_FLAG,
  ...OPEN_FLAG,
  history: { ...LOG_FLAGS.history, describe: "Other runs of BEFORE's job, which show how noisy it is. Repeatable" },
  since: LOG_FLAGS.since,
  'allow-url': LOG_FLAGS['allow-url'],
  'keep-names': LOG_FLAGS['keep-names'],
} as const;

export const AUDIT_FLAGS = {
  since: LOG_FLAGS.since,
  ...JOBS_FLAG,
  ...SHARD_FLAG,
  merge: { type: 'boolean', describe: 'Put together the folders that the shards of an audit wrote' },
  cache: {
    ...single,
    describe: "The folder that caches what was read from each log. Default: the user's cache folder",
  },
  ...JSON_FLAG,
  out: { ...single, alias: 'o', describe: 'The folder for the files. Default: results/audit' },
  ...OPEN_FLAG,
  'keep-names': LOG_FLAGS['keep-names'],
} as const;

export const LAYOUT_FLAGS = { ...SETTING_FLAGS, ...JSON_FLAG } as const;

export const EXPLAIN_FLAGS = LAYOUT_FLAGS;

export const IMPORT_FLAGS = {
  out: { ...single, alias: 'o', describe: 'The file to write. Default: standard output' },
  ...LOG_FLAGS,
} as const;

export const INIT_FLAGS = {
  out: { ...single, alias: 'o', describe: 'The file to write. Default: NAME.yaml' },
  ...JSON_FLAG,
} as const;
