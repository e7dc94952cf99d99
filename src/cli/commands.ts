import type { Options } from 'yargs';
import {
  AUDIT_FLAGS,
  CHECK_FLAGS,
  DIFF_FLAGS,
  EXPLAIN_FLAGS,
  IMPORT_FLAGS,
  INIT_FLAGS,
  LAYOUT_FLAGS,
  RUN_FLAGS,
  SWEEP_FLAGS,
  TUNE_FLAGS,
} from './command-flags.js';

export interface CommandSpec {
  /** How its operands are shown in the help, and how many it takes. */
  operands: { usage: string; min: number; max: number };
  describe: string;
  flags: Record<string, Options>;
  examples: [command: string, explanation: string][];
  /** Its code is loaded only when it is called. `main` returns the exit status. */
  load(): Promise<{ main(operands: string[], flags: never): Promise<number> }>;
}

export const COMMANDS: Readonly<Record<string, CommandSpec>> = {
  run: {
    operands: { usage: 'INPUT', min: 1, max: 1 },
    describe: 'Simulate a scenario or a Spark event log',
    flags: RUN_FLAGS,
    examples: [
      ['run job.yaml', 'What happens, and why'],
      ['run last-night.zstd --conf spark.sql.shuffle.partitions=800', 'A real run under another setting'],
      ['run failed.zstd --history last-week.zstd --error-log driver.log', 'A failure, with all that is known of it'],
      [
        'run http://history:18080/history/app-0042/jobs/ --history',
        "A History Server's log, with the job's other runs",
      ],
      ['run last-night.zstd --scale orders=3', 'Three times the orders, with the other tables unchanged'],
      ['run job.yaml --scale 2 --trials 20', 'The chance that twice the data breaks it'],
      ['run job.yaml --set stages.join.read.0.salt=16', 'A change to the job itself'],
    ],
    load: () => import('./run.js'),
  },
  explain: {
    operands: { usage: 'FILE...', min: 1, max: Infinity },
    describe: "Find the cause of a failure in an error message, or in a driver's or an executor's log",
    flags: EXPLAIN_FLAGS,
    examples: [
      ['explain driver.log.gz', 'The first cause, and what to change'],
      ['explain error.txt --properties-file submit.sh', "The same with the job's own values"],
      ['explain - --conf spark.executor.memory=8g', 'A message that you paste'],
    ],
    load: () => import('./explain.js'),
  },
  diff: {
    operands: { usage: 'BEFORE AFTER', min: 2, max: 2 },
    describe: 'Say what changed between two runs of a job, and what each change costs',
    flags: DIFF_FLAGS,
    examples: [
      ['diff monday.zstd tuesday.zstd --keep-names', 'Why it was slower, with the lines of code'],
      [
        'diff main.zstd branch.zstd --scale 100 --markdown comment.md',
        "A pull request's samples, at production's size",
      ],
    ],
    load: () => import('./diff.js'),
  },
  sweep: {
    operands: { usage: 'INPUT...', min: 1, max: Infinity },
    describe: 'Compare settings: every combination, one row each',
    flags: SWEEP_FLAGS,
    examples: [
      ['sweep job.yaml --vary spark.sql.shuffle.partitions=200,400,800', 'Which partition count is best'],
      ['sweep job.yaml --vary spark.executor.memory=2g..32g:x2 --vary scale=1..4', 'Memory against growth'],
      ['sweep job.yaml', "The scenario's own `sweep` block and variants, side by side"],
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
      ['tune job.yaml --set cluster.node=r6g.4xlarge', 'Executors that fit these nodes'],
      [
        "tune job.yaml --set cluster.node=r6g.4xlarge --set 'cluster.node_price={r6g.4xlarge: 0.8, m6g.4xlarge: 0.6}'",
        'The cheaper of two types, at your prices',
      ],
    ],
    load: () => import('./tune.js'),
  },
  audit: {
    operands: { usage: 'FOLDER', min: 1, max: Infinity },
    describe: 'Find the jobs that will fail, and the waste, in a folder of event logs or on a History Server',
    flags: AUDIT_FLAGS,
    examples: [
      ['audit spark-events/', 'Every job, the worst first'],
      ['audit s3://logs/spark-events/ --since 30d', 'The last month of a bucket, or of a History Server'],
      ['audit spark-events/ --shard 1/2', 'Half of the jobs'],
      ['audit --merge results/audit-1-of-2 results/audit-2-of-2', 'Both halves as one audit'],
    ],
    load: () => import('./audit.js'),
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
      ['init skewed-join', 'Copy a bundled scenario to skewed-join.yaml'],
    ],
    load: () => import('./init.js'),
  },
};
