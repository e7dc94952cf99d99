import type { InferredOptionTypes, Options } from 'yargs';

/** The headings of a command's help, beside its own options. */
export const GROUPS = { job: 'The job and its settings:', input: 'Reading logs:', output: 'Output:' };

/** A flag that may be given several times. It takes one value each time, so that it cannot swallow INPUT. */
export function repeatable(
  describe: string,
  group?: string,
): { type: 'string'; array: true; nargs: 1; describe: string; group?: string } {
  return { type: 'string', array: true, nargs: 1, describe: `${describe}. Repeatable`, group };
}

/** Numbers are taken as text too, since yargs would turn a typo into NaN. */
export function single(
  describe: string,
  group?: string,
): { type: 'string'; requiresArg: true; describe: string; group?: string } {
  return { type: 'string', requiresArg: true, describe, group };
}

export function toggle(describe: string, group?: string): { type: 'boolean'; describe: string; group?: string } {
  return { type: 'boolean', describe, group };
}

export function outFlag(describe: string): { out: ReturnType<typeof single> & { alias: 'o' } } {
  return { out: { ...single(describe, GROUPS.output), alias: 'o' } };
}

export const SETTING_FLAGS = {
  conf: { ...repeatable("A Spark setting as KEY=VALUE, which wins over the job's own", GROUPS.job), alias: 'c' },
  'properties-file': single(
    'A properties file, submit script, DAG or manifest to take settings from. --conf wins over it',
    GROUPS.job,
  ),
  set: repeatable('A scenario field as PATH=VALUE, such as cluster.nodes=10. null removes it', GROUPS.job),
} as const;

export const DATA_FLAGS = {
  scale: repeatable('Multiply the data: 2 doubles every table, and TABLE=2 one of them', GROUPS.job),
  'run-for': single('How long a stream goes on from its start, such as 12h or 30d', GROUPS.job),
  seed: single('The number that decides task speeds and where keys land. One seed always gives the same result'),
  full: toggle('Simulate every task of a large job. Otherwise tasks that are alike are only counted'),
};

export const LOG_FLAGS = {
  execution: single("Take only the query with this ID in the Spark UI's SQL tab", GROUPS.input),
  history: repeatable(
    "Another log of the job, or a folder or History Server of them. With no value, the log's own server",
    GROUPS.input,
  ),
  since: single('Of a folder or a server, take only the runs since then, such as 30d or 2026-11-01', GROUPS.input),
  'allow-url': repeatable('Let a scenario read logs from this URL, and from all under it', GROUPS.input),
  'gc-log': repeatable("An executor's GC log from the same run, or a folder of them", GROUPS.input),
  'error-log': repeatable(
    "The driver's or an executor's log from a run that failed, or a folder of them",
    GROUPS.input,
  ),
  'keep-names': toggle(
    'Show the names of the application, its tables and keys, its queries and its lines of code',
    GROUPS.input,
  ),
};

export const TRIALS_FLAG = {
  trials: single('Simulate this many seeds, for the chance of failure and the range of each figure'),
};

export const VARY_FLAG = {
  vary: repeatable('Values to try, as KEY=A,B,C or KEY=FROM..TO:STEP. KEY is a setting, a scenario field or scale'),
};

export const JOBS_FLAG = {
  jobs: { ...single('The number of threads, which changes no result. Default: one for each core'), alias: 'j' },
} as const;

export const SHARD_FLAG = { shard: single('Do only one part of the work: 2/4 is the second of four') };

export const EXPECT_FLAG = {
  expect: repeatable("An expectation to meet, such as 'duration_ms < 30min' or 'headroom >= 2'"),
};

export const MARKDOWN_FLAG = {
  markdown: single('Write the result to this file, as a pull-request comment', GROUPS.output),
};

export const OPEN_FLAG = { open: toggle('Open report.html in the browser', GROUPS.output) };

export const JSON_FLAG = { json: toggle('Print one JSON document and nothing else', GROUPS.output) };

/** What a command's flags were given as. */
export type Given<Flags extends Record<string, Options>> = Partial<InferredOptionTypes<Flags>>;

export type OverrideFlags = Given<typeof SETTING_FLAGS & typeof DATA_FLAGS>;
export type LogFlags = Given<typeof LOG_FLAGS & Pick<typeof DATA_FLAGS, 'scale'>>;
