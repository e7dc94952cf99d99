import { MAX_LOGGED_TASKS, MAX_UNREADABLE_LINES } from '../../src/eventlog/record/log-reader.js';
import { MAX_PLAN_DEPTH } from '../../src/eventlog/record/sql-events.js';
import { LIMITS } from '../../src/input/limits.js';
import { MAX_BUNDLED_FILES } from '../../src/node/logs/archives.js';
import { LOG_LIMITS } from '../../src/node/logs/limits.js';
import { formatBytes, formatCount } from '../../src/quantities/format.js';
import { code, type Meanings, type Slots, table } from './markdown.js';

const LIMITED: Meanings<keyof typeof LIMITS> = {
  tasks: 'Tasks of all stages',
  stages: 'Stages, with repeats written out',
  executors: 'Executors',
  coresPerExecutor: 'Cores of an executor',
  slots: 'Task slots of all executors',
  files: 'Files of one scan',
  rows: 'Rows or keys of one input or operator',
  bytes: 'Any size',
  hotKeys: 'Hot keys of one input',
  salt: 'Salt',
  treeDepth: 'Depth of `read` entries',
  cachedBlocks: 'Blocks of one cache',
  cacheChain: 'Caches computed from one another with no shuffle between',
  attempts: 'Attempts of one task',
  events: 'Simulated events, as estimated while the job runs',
  streamMs: 'Milliseconds that a stream runs',
  fileBytes: 'A scenario or a definition, with its variables expanded',
  importBytes: 'A file that `import` wrote',
  yamlTokens: 'Words, marks and runs of space in any other YAML file',
  aliases: 'YAML aliases',
  values: 'Fields and list entries, with aliases written out',
  extendsDepth: 'Files that extend one another',
  points: 'Rows of a sweep or a check, over all shards',
  historyLogs: 'Logs in a history',
  fittedRuns: "Those that are simulated; the others give only their tables' sizes",
  auditFiles: 'Files or applications in an audit',
  listingBytes: "A server's list of those",
  nodeTypes: 'Other types of node for `tune`',
  trials: '`--trials`',
  threads: '`--jobs`',
};

export function limits(): Slots {
  const rows = Object.entries(LIMITED).map(([name, what]) => {
    const format = /bytes$/i.test(name) ? formatBytes : formatCount;
    return [what, format(LIMITS[name as keyof typeof LIMITS]), code(name)];
  });
  const { lineBytes, expansionRatio, expandedBytes } = LOG_LIMITS;
  const ofLogs = [
    ['One line', formatBytes(lineBytes)],
    ['Expansion', `${formatCount(expansionRatio)} times the stored size, once past ${formatBytes(expandedBytes)}`],
    ['Task attempts', formatCount(MAX_LOGGED_TASKS)],
    ['Lines that are no event', formatCount(MAX_UNREADABLE_LINES)],
    ['Files in a folder, a tar or a zip', formatCount(MAX_BUNDLED_FILES)],
    ['Depth of a query plan', formatCount(MAX_PLAN_DEPTH)],
  ];
  return { limits: table(['What', 'Limit', 'Name'], rows), logLimits: table(['What', 'Limit'], ofLogs) };
}
