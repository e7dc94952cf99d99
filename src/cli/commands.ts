import type { Options } from 'yargs';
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

export interface Command {
  /** How its operands are shown in the help, and how many it takes. */
  operands: { usage: string; min: number; max: number };
  describe: string;
  flags: Record<string, Options>;
  examples: [command: string, explanation: string][];
  /** Its code is loaded only when it is called. `main` returns the exit status. */
  load(): Promise<{ main(operands: string[], flags: never): Promise<number> }>;
}

export const RUN_FLAGS = {
  ...SETTING_FLAGS,
  ...DATA_FLAGS,
  ...TRIALS_FLAG,
  remedies: { type: 'boolean', describe: 'Try cures for what is found. --no-remedies skips that' },
  ...JSON_FLAG,
  out: { ...single, alias: 'o', describe: 'The folder for the files. Default: results/NAME, or none with --json' },
  ...OPEN_FLAG,
  ...LOG_FLAGS,
} as const;

export const SWEEP_FLAGS = {
  ...VARY_FLAG,
  best: { ...single, describe: 'The figure of which the least is best. Default: duration_ms' },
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
  baseline: { ...repeatable, describe: 'What `check --json` printed on the main branch. Only what is new then fails' },
  tolerance: { ...single, describe: 'How much worse than the baseline time and cost may get. Default: 10%' },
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
  'max-time': { ...single, describe: "How long it may take: 45min, 1.5x today's time, or any. Default: 1x" },
  'gb-hour-price': { ...single, describe: 'Default: 0.005' },
  'core-hour-price': { ...single, describe: 'Default: 0.04' },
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

export const LAYOUT_FLAGS = { ...SETTING_FLAGS, ...JSON_FLAG } as const;

export const IMPORT_FLAGS = {
  out: { ...single, alias: 'o', describe: 'The file to write. Default: standard output' },
  ...LOG_FLAGS,
} as const;

export const INIT_FLAGS = {
  out: { ...single, alias: 'o', describe: 'The file to write. Default: NAME.yaml' },
  ...JSON_FLAG,
} as const;

export const COMMANDS: Readonly<Record<string, Command>> = {
  run: {
    operands: { usage: 'INPUT', min: 1, max: 1 },
    describe: 'Simulate a scenario or a Spark event log',
    flags: RUN_FLAGS,
    examples: [
      ['run job.yaml', 'What happens, and why'],
      ['run last-night.zstd --conf spark.sql.shuffle.partitions=800', 'A real run under another setting'],
      ['run job.yaml --scale 2 --trials 20', 'The chance that twice the data breaks it'],
      ['run job.yaml --set stages.join.read.0.salt=16', 'A change to the job itself'],
    ],
    load: () => import('./run.js'),
  },
  sweep: {
    operands: { usage: 'INPUT...', min: 1, max: Infinity },
    describe: 'Compare settings: every combination, one row each',
    flags: SWEEP_FLAGS,
    examples: [
      ['sweep job.yaml --vary spark.sql.shuffle.partitions=200,400,800', 'Which partition count is best'],
      ['sweep job.yaml --vary spark.executor.memory=2g..32g:x2 --vary scale=1..4', 'Memory against growth'],
      ['sweep job.yaml', 'Its `sweep` block and its variants, side by side'],
    ],
    load: () => import('./sweep.js'),
  },
  check: {
    operands: { usage: 'INPUT...', min: 1, max: Infinity },
    describe: 'Test what scenarios expect, as a gate for CI',
    flags: CHECK_FLAGS,
    examples: [
      ['check jobs/', 'Every scenario in a folder'],
      ["check job.yaml --expect 'headroom >= 2'", 'Whether it survives twice the data'],
      ['check jobs/ --baseline main.json --markdown comment.md', 'Only what a pull request breaks'],
    ],
    load: () => import('./check.js'),
  },
  tune: {
    operands: { usage: 'INPUT', min: 1, max: 1 },
    describe: 'Find the cheapest settings that survive',
    flags: TUNE_FLAGS,
    examples: [
      ['tune last-night.zstd', 'No slower than today, and safe at 1.5 times the data'],
      ['tune job.yaml --max-time 45min --headroom 3', 'A deadline, and more growth'],
      ['tune job.yaml --set cluster.node.memory=64g --set cluster.node.cores=16', 'Executors that fit these nodes'],
    ],
    load: () => import('./tune.js'),
  },
  layout: {
    operands: { usage: '[INPUT]', min: 0, max: 1 },
    describe: "Show how an executor's memory is divided",
    flags: LAYOUT_FLAGS,
    examples: [
      ['layout --conf spark.executor.memory=16g --conf spark.executor.cores=4', "The container, and a task's share"],
      ['layout job.yaml --set cluster.node.memory=128g', 'How many executors fit on a node'],
      ['layout --set cluster.manager=kubernetes --set language=python', 'A PySpark pod'],
    ],
    load: () => import('./layout.js'),
  },
  import: {
    operands: { usage: 'LOG', min: 1, max: 1 },
    describe: 'Turn a Spark event log into a scenario file',
    flags: IMPORT_FLAGS,
    examples: [
      ['import last-night.zstd --out job.yaml', 'A file to read, edit and commit'],
      ['import last-night.zstd --execution 7', 'One query, by its number in the Spark UI'],
    ],
    load: () => import('./import.js'),
  },
  init: {
    operands: { usage: '[NAME]', min: 0, max: 1 },
    describe: 'List the bundled scenarios, or copy one',
    flags: INIT_FLAGS,
    examples: [
      ['init', 'List them'],
      ['init skewed-join', 'Copy one to skewed-join.yaml'],
    ],
    load: () => import('./init.js'),
  },
};
