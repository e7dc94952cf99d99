import type { InferredOptionTypes, Options } from 'yargs';

/** A flag that may be given several times. It takes one value each time, so that it cannot swallow INPUT. */
export const repeatable = { type: 'string', array: true, nargs: 1 } as const;
/** Numbers are taken as text too, since yargs would turn a typo into NaN. */
export const single = { type: 'string', requiresArg: true } as const;

export const SETTING_FLAGS = {
  conf: { ...repeatable, alias: 'c', describe: "A Spark setting as KEY=VALUE. It wins over the scenario's" },
  'properties-file': {
    ...single,
    describe: 'Spark settings from a properties file, script, DAG or manifest. --conf wins over them',
  },
  set: { ...repeatable, describe: 'A scenario field as PATH=VALUE. null removes it' },
} as const satisfies Record<string, Options>;

export const DATA_FLAGS = {
  scale: { ...repeatable, describe: 'Multiply the data: 2 doubles every input, and TABLE=2 one table. Repeatable' },
  'run-for': { ...single, describe: 'How long a stream goes on at its rate, such as 12h or 30d' },
  seed: { ...single, describe: 'The random seed, which decides task speeds and the partition of each key' },
  full: { type: 'boolean', describe: 'Play every task of a large job, and give each its row in tasks.csv' },
} as const satisfies Record<string, Options>;

export const LOG_FLAGS = {
  execution: { ...single, describe: 'Take only this SQL execution from a log' },
  history: {
    ...repeatable,
    describe:
      "Another log of the same job, or a folder or a History Server of them. Alone, it means the log's own server. Repeatable",
  },
  since: { ...single, describe: 'Of a folder or a server, take only the runs since then, such as 30d or 2026-11-01' },
  'allow-url': { ...repeatable, describe: 'Follow the URLs in a scenario that lie under this one. Repeatable' },
  'gc-log': { ...repeatable, describe: "The GC log of one of that run's executors, or a folder of them. Repeatable" },
  'error-log': {
    ...repeatable,
    describe: "That run's error message, or its driver's or an executor's log, to say why it failed. Repeatable",
  },
  'keep-names': {
    type: 'boolean',
    describe:
      "Keep a log's application and table names, join and grouping keys, query text and lines of code. Hosts and user names are never kept",
  },
} as const satisfies Record<string, Options>;

export const TRIALS_FLAG = {
  trials: { ...single, describe: 'Simulate with this many seeds, to estimate ranges and the chance of failure' },
} as const satisfies Record<string, Options>;

export const VARY_FLAG = {
  vary: {
    ...repeatable,
    describe: 'Values to try, as KEY=A,B,C or KEY=FROM..TO:STEP. KEY is a Spark setting, a scenario field or scale',
  },
} as const satisfies Record<string, Options>;

export const JOBS_FLAG = {
  jobs: { ...single, alias: 'j', describe: 'How many threads simulate. Default: one for each core' },
} as const satisfies Record<string, Options>;

export const SHARD_FLAG = {
  shard: { ...single, describe: 'Do only one part of the work: 2/4 is the second of four' },
} as const satisfies Record<string, Options>;

export const EXPECT_FLAG = {
  expect: { ...repeatable, describe: "One more expectation, as 'NAME OP VALUE', such as 'duration_ms < 30min'" },
} as const satisfies Record<string, Options>;

export const MARKDOWN_FLAG = {
  markdown: { ...single, describe: 'Write the result to this file, as a pull-request comment' },
} as const satisfies Record<string, Options>;

export const OPEN_FLAG = {
  open: { type: 'boolean', describe: 'Open report.html in the browser' },
} as const satisfies Record<string, Options>;

export const JSON_FLAG = {
  json: { type: 'boolean', describe: 'Print one JSON document and nothing else' },
} as const satisfies Record<string, Options>;

/** What a command's flags were given as. */
export type Given<Flags extends Record<string, Options>> = Partial<InferredOptionTypes<Flags>>;
export type OverrideFlags = Given<typeof SETTING_FLAGS & typeof DATA_FLAGS>;
export type LogFlags = Given<typeof LOG_FLAGS & Pick<typeof DATA_FLAGS, 'scale'>>;
