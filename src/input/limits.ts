import { formatCount } from '../quantities/format.js';
import { InputError } from './input-error.js';

/** The most that a simulation takes on. Past these it would run for minutes or exhaust memory. */
export const LIMITS = {
  /** In all stages together. */
  tasks: 10_000_000,
  executors: 20_000,
  /** Task slots of all executors together. */
  slots: 200_000,
  coresPerExecutor: 1024,
  stages: 50_000,
  files: 1_000_000_000,
  salt: 10_000,
  hotKeys: 1000,
  /** Rows or distinct keys of one input. */
  rows: 1e15,
  bytes: 2 ** 60,
  cachedBlocks: 2_000_000,
  /** Caches that are computed from one another with no shuffle between them. */
  cacheChain: 1000,
  /** Of one task. */
  attempts: 1000,
  events: 200_000_000,
  /** How long a stream runs: a hundred years. */
  streamMs: 36_525 * 86_400_000,
  /** How deep `read` entries nest within a stage. */
  treeDepth: 100,
  /** Of a scenario or a file of settings. */
  fileBytes: 16 * 2 ** 20,
  /** Of a file that `import` wrote, to which the limit on tokens does not apply either. */
  importBytes: 128 * 2 ** 20,
  /** Words, marks and runs of space in a YAML file. The parser needs some 400 bytes for each. */
  yamlTokens: 2_000_000,
  aliases: 10_000,
  /** Fields and list entries of a scenario, with its aliases written out. */
  values: 5_000_000,
  extendsDepth: 20,
  /** Other runs of one job, and those of them that are simulated. */
  historyLogs: 2000,
  fittedRuns: 20,
  /** Beside today's, for `tune` to choose among. */
  nodeTypes: 50,
  auditFiles: 1_000_000,
  /** Of a server's list of applications or files. */
  listingBytes: 256 * 2 ** 20,
  trials: 10_000,
  /** Rows of one sweep or check, over all its shards. */
  points: 1_000_000,
  threads: 256,
} as const;

export function refuseOver(limit: number, count: number, what: string, hint: string): void {
  if (count > limit)
    throw new InputError(`${formatCount(count)} ${what} are over the limit of ${formatCount(limit)}.`, hint);
}
