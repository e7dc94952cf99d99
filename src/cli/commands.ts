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
  /** How its operands are shown in the help, what they are, and how many it takes. */
  operands: { usage: string; describe: string; min: number; max: number };
  describe: string;
  /** Set where its exit status tells the answer. */
  exits?: string;
  flags: Record<string, Options>;
  examples: [command: string, explanation: string][];
  /** Its code is loaded only when it is called. `main` returns the exit status. */
  load(): Promise<{ main(operands: string[], flags: never): Promise<number> }>;
}

const INPUT =
  'INPUT is a Spark event log, by its path or URL, or a scenario: a job in YAML. Give - for standard input.';
const INPUTS = 'Each INPUT is a Spark event log, a scenario (a job in YAML), or a folder of them.';

export const COMMANDS: Readonly<Record<string, CommandSpec>> = {
  run: {
    operands: { usage: 'INPUT', describe: INPUT, min: 1, max: 1 },
    describe: 'Predict how a job runs, why it fails or spills, and what cures that',
    flags: RUN_FLAGS,
    examples: [
      ['run last-night.zstd', 'Why a real run failed or was slow, and what to change'],
      ['run last-night.zstd --conf spark.sql.shuffle.partitions=800', 'The same run under another setting'],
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
    operands: {
      usage: 'FILE...',
      describe:
        "Each FILE is a pasted message, a driver's or an executor's log, or a folder of them. Give - for standard input.",
      min: 1,
      max: Infinity,
    },
    describe: 'Find the cause of a failure from its error message, with no event log',
    flags: EXPLAIN_FLAGS,
    examples: [
      ['explain driver.log.gz', 'The first cause, and what to change'],
      ['explain error.txt --properties-file submit.sh', "The same with the job's own values"],
      ['explain - --conf spark.executor.memory=8g', 'A message that you paste'],
    ],
    load: () => import('./explain.js'),
  },
  diff: {
    operands: {
      usage: 'BEFORE AFTER',
      describe: 'BEFORE and AFTER are event logs, or files that import wrote.',
      min: 2,
      max: 2,
    },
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
    operands: { usage: 'INPUT...', describe: INPUTS, min: 1, max: Infinity },
    describe: 'Compare settings side by side, with a row for each combination',
    flags: SWEEP_FLAGS,
    examples: [
      ['sweep job.yaml --vary spark.sql.shuffle.partitions=200,400,800', 'Which partition count is best'],
      ['sweep job.yaml --vary spark.executor.memory=2g..32g:x2 --vary scale=1..4', 'Memory against growth'],
      ['sweep job.yaml', "The scenario's own `sweep` block and variants, side by side"],
    ],
    load: () => import('./sweep.js'),
  },
  check: {
    operands: { usage: 'INPUT...', describe: INPUTS, min: 1, max: Infinity },
    describe: 'Test that jobs finish and meet your expectations, as a gate for CI',
    exits: 'It exits with 0 if all hold, 1 if one broke, 2 for bad input, and 3 if it cannot tell.',
    flags: CHECK_FLAGS,
    examples: [
      ['check jobs/', 'Every scenario in a folder'],
      ["check job.yaml --expect 'headroom >= 2'", 'Whether it survives twice the data'],
      ['check jobs/ --baseline main.json --markdown comment.md', 'Only what a pull request breaks'],
    ],
    load: () => import('./check.js'),
  },
  tune: {
    operands: { usage: 'INPUT', describe: INPUT, min: 1, max: 1 },
    describe: 'Find the cheapest settings under which a job finishes safely',
    exits: 'It exits with 0 if it has an answer, 1 if it found none, 2 for bad input, and 3 if it cannot tell.',
    flags: TUNE_FLAGS,
    examples: [
      ['tune last-night.zstd', 'No slower than today, and safe as the data grow'],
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
    operands: {
      usage: 'FOLDER',
      describe: 'FOLDER holds event logs. It may be the URL of a bucket or a History Server.',
      min: 1,
      max: Infinity,
    },
    describe: 'Find which of many jobs will fail, and which waste money',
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
    operands: {
      usage: '[INPUT]',
      describe: 'INPUT is an event log or a scenario to take the settings from.',
      min: 0,
      max: 1,
    },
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
    operands: { usage: 'LOG', describe: 'LOG is a Spark event log, by its path or URL.', min: 1, max: 1 },
    describe: 'Turn an event log into a scenario that you can edit',
    flags: IMPORT_FLAGS,
    examples: [
      ['import last-night.zstd --out job.yaml', 'A file to read, edit and commit'],
      ['import last-night.zstd --execution 7', 'One query, by its number in the Spark UI'],
    ],
    load: () => import('./import.js'),
  },
  init: {
    operands: { usage: '[NAME]', describe: 'NAME is the scenario to copy. No file is overwritten.', min: 0, max: 1 },
    describe: 'List the example scenarios, or copy one to start from',
    flags: INIT_FLAGS,
    examples: [
      ['init', 'List them'],
      ['init skewed-join', 'With no log, copy an example to skewed-join.yaml'],
    ],
    load: () => import('./init.js'),
  },
};
