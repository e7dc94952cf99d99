// Writes observed.csv: what Spark did in each recorded run.
// It shares no code with the simulator's log reader, so that a fault there cannot hide in both sides of the score.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { stringify } from 'csv-stringify/sync';
import { laboratoryRuns } from './laboratory.js';
import { ordinaryRuns } from './ordinary/plan.js';
import { accuracyPath, type PlannedRun } from './plan.js';

type Metrics = Record<string, number>;

/** The fields read here; each kind of event has only some of them. */
interface SparkEvent {
  Event: string;
  'Task End Reason': { Reason: string };
  'Task Info': { 'Launch Time': number };
  'Task Metrics': Metrics;
  'Job Result': { Result: string };
  'Completion Time': number;
  'Block Updated Info': { 'Block ID': string; 'Storage Level': { 'Use Memory': boolean } };
  'Executor ID'?: string;
  'Executor Metrics'?: Metrics;
  'Task Executor Metrics'?: Metrics;
  errorMessage?: string;
  ExitCode?: number;
  progress?: { batchId: number };
}

/** The first match counts: several of these messages are also an OutOfMemoryError. */
const FAILURE_SIGNS: [kind: string, sign: RegExp][] = [
  ['result_too_large', /spark\.driver\.maxResultSize/],
  ['broadcast_too_large', /Cannot broadcast the table/],
  ['driver_oom', /Not enough memory to build and broadcast/],
  ['unable_to_acquire', /SparkOutOfMemoryError|build hash relation/],
  ['direct_oom', /OutOfDirectMemoryError|direct buffer memory/i],
  ['container_killed', /exceeding (physical )?memory limits|OOMKilled|code 137/],
  ['heap_oom', /java\.lang\.OutOfMemoryError|code 52/],
  ['heartbeat_timeout', /heartbeat timed out/],
];

function failureKinds(reasons: unknown[]): string[] {
  return reasons.flatMap((reason) => FAILURE_SIGNS.find(([, sign]) => sign.test(JSON.stringify(reason)))?.[0] ?? []);
}

function commonest(kinds: string[]): string | undefined {
  const count = (kind: string): number => kinds.filter((other) => other === kind).length;
  return kinds.toSorted((a, b) => count(b) - count(a))[0];
}

function countEvictions(updates: SparkEvent[]): number {
  const inMemory = new Set<string>();
  let evictions = 0;
  for (const { 'Block Updated Info': block } of updates) {
    if (!block['Block ID'].startsWith('rdd_')) continue;
    if (block['Storage Level']['Use Memory']) inMemory.add(block['Block ID']);
    else if (inMemory.delete(block['Block ID'])) evictions++;
  }
  return evictions;
}

function largest(values: number[]): number {
  return values.reduce((a, b) => Math.max(a, b), 0);
}

/** Each part's peak is taken apart, so with Python workers the sum is an upper bound. */
function peakResidentBytes(events: SparkEvent[]): number {
  const samples = events
    .filter((event) => event['Executor ID'] !== 'driver')
    .map((event) => event['Executor Metrics'] ?? event['Task Executor Metrics'])
    .filter((peak) => peak !== undefined);
  return largest(samples.map((peak) => peak.ProcessTreeJVMRSSMemory + peak.ProcessTreePythonRSSMemory));
}

/** The recorder of the ordinary jobs measures the processes itself, and keeps the peak beside the log. */
function watchedResidentBytes(logPath: string): string {
  const path = logPath.replace(/zstd$/, 'resident');
  return existsSync(path) ? readFileSync(path, 'utf8').trim() : '';
}

/** In a stream: the number of the batch in which a task first ran out of memory. */
function failedBatch(events: SparkEvent[]): number | '' {
  const first = events.findIndex((event) => failureKinds([event['Task End Reason'] ?? '']).length > 0);
  const finished = events.slice(0, Math.max(0, first)).findLast(({ progress }) => progress)?.progress;
  return finished ? finished.batchId + 1 : '';
}

function observe({ logPath, cause, facts = [] }: PlannedRun): Record<string, string | number> {
  const text = execFileSync('zstd', ['-dc', logPath], { encoding: 'utf8', maxBuffer: Number.POSITIVE_INFINITY });
  const events: SparkEvent[] = text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const named = (name: string): SparkEvent[] => events.filter((event) => event.Event.endsWith(`SparkListener${name}`));
  const taskEnds = named('TaskEnd');
  const jobEnds = named('JobEnd');
  const good = taskEnds.filter((end) => end['Task End Reason'].Reason === 'Success').map((end) => end['Task Metrics']);
  const total = (metric: string): number => good.reduce((sum, task) => sum + task[metric], 0);

  const driverErrors = [
    ...jobEnds.map((end) => end['Job Result']).filter(({ Result }) => Result !== 'JobSucceeded'),
    ...named('SQLExecutionEnd').flatMap((end) => end.errorMessage || []),
  ];
  const taskFailure = commonest(failureKinds(taskEnds.map((end) => end['Task End Reason'])));
  // A heap that ran out while no task's did is the driver's.
  const driverFailure = commonest(failureKinds(driverErrors))?.replace('heap_oom', 'driver_oom');
  return {
    outcome: driverErrors.length > 0 ? 'failed' : taskFailure ? 'retried' : 'ok',
    failure: cause ?? taskFailure ?? driverFailure ?? '',
    duration_ms:
      largest(jobEnds.map((end) => end['Completion Time'])) - named('TaskStart')[0]['Task Info']['Launch Time'],
    tasks: good.length,
    memory_spilled_bytes: total('Memory Bytes Spilled'),
    disk_spilled_bytes: total('Disk Bytes Spilled'),
    peak_task_execution_bytes: largest(good.map((task) => task['Peak Execution Memory'])),
    task_gc_ms: total('JVM GC Time'),
    task_run_ms: total('Executor Run Time'),
    evicted_blocks: countEvictions(named('BlockUpdated')),
    peak_container_bytes: watchedResidentBytes(logPath) || peakResidentBytes(events) || '',
    facts: facts.filter((table) => text.includes(`/${table}]`)).join(' '),
    failed_batch: failedBatch(events),
  };
}

const rows = [...laboratoryRuns(), ...ordinaryRuns()]
  .filter((run) => existsSync(run.logPath))
  .map((run) => ({
    family: run.family.name,
    run: run.name,
    conf: Object.entries(run.changes)
      .map(([key, value]) => `${key}=${value}`)
      .join(' '),
    scale: run.scale,
    ...observe(run),
  }));
writeFileSync(accuracyPath('observed.csv'), stringify(rows, { header: true }));
