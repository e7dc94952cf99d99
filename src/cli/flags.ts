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
  scale: { ...repeatable, describe: 'F grows every input F times, and TABLE=F one table. Repeatable' },
  seed: { ...single, describe: 'Picks task speeds and the placing of keys' },
} as const satisfies Record<string, Options>;

export const LOG_FLAGS = {
  execution: { ...single, describe: 'Take only this SQL execution from a log' },
  history: { ...repeatable, describe: 'Another log of the same job, or a folder of them. Repeatable' },
  'keep-names': { type: 'boolean', describe: "Keep a log's hosts, user names, paths and query text" },
} as const satisfies Record<string, Options>;

export const TRIALS_FLAG = {
  trials: { ...single, describe: 'Run this many seeds, for a chance of failure and ranges' },
} as const satisfies Record<string, Options>;

export const VARY_FLAG = {
  vary: { ...repeatable, describe: 'KEY=A,B,C or KEY=FROM..TO:STEP, for a Spark key, a scenario path or scale' },
} as const satisfies Record<string, Options>;

export const JOBS_FLAG = {
  jobs: { ...single, alias: 'j', describe: 'How many threads simulate. Default: one for each core' },
} as const satisfies Record<string, Options>;

export const SHARD_FLAG = {
  shard: { ...single, describe: 'Do only part I of N, as I/N, with I from 1' },
} as const satisfies Record<string, Options>;

export const EXPECT_FLAG = {
  expect: { ...repeatable, describe: "One more expectation, as 'NAME OP VALUE'" },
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
