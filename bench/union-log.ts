/** The event log of one query that is a union, in the shape and key order that Spark writes. */

const SQL = 'org.apache.spark.sql.execution.ui.SparkListener';
const OUTPUT_ROWS = 'number of output rows';
const TASK_MS = 100;
const SLOTS = 4;
/** Each branch has this many ids for its metrics and its RDDs. */
const IDS_PER_BRANCH = 10;

export const ROWS_PER_BRANCH = 10_000;
export const BYTES_PER_BRANCH = 200_000;

type Update = [id: number, name: string, value: number];

interface Task {
  updates: Update[];
  metrics: object;
}

/** What one stage runs of a branch: its RDDs from the top, and its one task. */
interface Work {
  rdds: object[];
  task: Task;
}

interface Branch extends Work {
  plan: object;
  topRddId: number;
  driverUpdates: number[][];
  mapStage?: Work;
}

function node(nodeName: string, detail: string, metrics: Update[], children: object[], metadata = {}): object {
  const named = metrics.map(([accumulatorId, name]) => ({ name, accumulatorId }));
  return { nodeName, simpleString: `${nodeName} ${detail}`, children, metadata, metrics: named };
}

function rdd(id: number, name: string, scope: string, parentIds: number[], partitions = 1): object {
  return {
    'RDD ID': id,
    Name: name,
    Scope: JSON.stringify({ id: `${id}`, name: scope }),
    'Parent IDs': parentIds,
    'Number of Partitions': partitions,
  };
}

/** A table of one file, of which a filter keeps half. */
function scanBranch(id: number): Branch {
  const scanned: Update = [id, OUTPUT_ROWS, ROWS_PER_BRANCH];
  const kept: Update = [id + 1, OUTPUT_ROWS, ROWS_PER_BRANCH / 2];
  const files: Update[] = [
    [id + 2, 'number of files read', 1],
    [id + 3, 'size of files read', BYTES_PER_BRANCH],
  ];
  const columns = `[k#${id}L, v#${id + 1}]`;
  const scan = node('Scan parquet', columns, [scanned, ...files], [], {
    Location: `InMemoryFileIndex(1 paths)[s3://lake/table${id}]`,
    ReadSchema: 'struct<k:bigint,v:string>',
  });
  return {
    plan: node('Project', columns, [], [node('Filter', `isnotnull(k#${id}L)`, [kept], [scan])]),
    topRddId: id + 1,
    rdds: [rdd(id + 1, 'MapPartitionsRDD', 'Project', [id]), rdd(id, 'FileScanRDD', 'Scan parquet', [])],
    driverUpdates: files.map(([metricId, , value]) => [metricId, value]),
    task: {
      updates: [scanned, kept],
      metrics: { 'Input Metrics': { 'Bytes Read': BYTES_PER_BRANCH, 'Records Read': ROWS_PER_BRANCH } },
    },
  };
}

/** The same table, shuffled by a stage of its own and then counted by key. */
function shuffleBranch(id: number): Branch {
  const scan = scanBranch(id);
  const [rows, bytes] = [ROWS_PER_BRANCH / 2, BYTES_PER_BRANCH / 2];
  const written: Update = [id + 4, 'data size', 40 * rows];
  const read: Update[] = [
    [id + 5, 'records read', rows],
    [id + 6, 'local bytes read', bytes],
  ];
  const groups: Update = [id + 7, OUTPUT_ROWS, 100];
  const exchange = node('Exchange', `hashpartitioning(k#${id}L, 1)`, [written, ...read], [scan.plan]);
  return {
    plan: node('HashAggregate', `(keys=[k#${id}L], functions=[count(1)])`, [groups], [exchange]),
    topRddId: id + 3,
    rdds: [rdd(id + 3, 'ShuffledRowRDD', 'Exchange', [id + 2])],
    driverUpdates: scan.driverUpdates,
    task: {
      updates: [...read, groups],
      metrics: { 'Shuffle Read Metrics': { 'Local Bytes Read': bytes, 'Total Records Read': rows } },
    },
    mapStage: {
      rdds: [rdd(id + 2, 'MapPartitionsRDD', 'Exchange', [scan.topRddId]), ...scan.rdds],
      task: {
        updates: [...scan.task.updates, written],
        metrics: {
          'Shuffle Write Metrics': { 'Shuffle Bytes Written': bytes, 'Shuffle Records Written': rows },
          ...scan.task.metrics,
        },
      },
    },
  };
}

const BRANCHES = { scans: scanBranch, shuffles: shuffleBranch };

/** When the task at this place in a queue starts. */
const turnMs = (place: number): number => Math.floor(place / SLOTS) * TASK_MS;

function taskEnd(stageId: number, type: string, index: number, launchMs: number, { updates, metrics }: Task): object {
  return {
    Event: 'SparkListenerTaskEnd',
    'Stage ID': stageId,
    'Stage Attempt ID': 0,
    'Task Type': type,
    'Task End Reason': { Reason: 'Success' },
    'Task Info': {
      'Task ID': stageId + index,
      Index: index,
      Attempt: 0,
      'Launch Time': launchMs,
      'Executor ID': '1',
      'Finish Time': launchMs + TASK_MS,
      Accumulables: updates.map(([ID, Name, value]) => ({ ID, Name, Update: `${value}` })),
    },
    'Task Metrics': { 'Executor Run Time': TASK_MS, ...metrics },
  };
}

function stageEvent(kind: 'Submitted' | 'Completed', id: number, atMs: number, tasks: number, rdds: object[]): object {
  const info = { 'Stage ID': id, 'Number of Tasks': tasks, 'RDD Info': rdds, 'Submission Time': atMs };
  return { Event: `SparkListenerStage${kind}`, 'Stage Info': info };
}

/** Its lines. All map stages are submitted at once, and the union runs when they are done. */
export function unionLog(kind: keyof typeof BRANCHES, count: number): string[] {
  const branches = Array.from({ length: count }, (_, index) => BRANCHES[kind]((index + 1) * IDS_PER_BRANCH));
  const maps = branches.flatMap(({ mapStage }) => mapStage ?? []);
  const [unionId, unionMs] = [maps.length, turnMs(maps.length) + TASK_MS];
  const topRddIds = branches.map(({ topRddId }) => topRddId);
  const rdds = [rdd(0, 'UnionRDD', 'Union', topRddIds, count), ...branches.flatMap((branch) => branch.rdds)];
  const plans = branches.map(({ plan }) => plan);
  const settings = {
    'spark.master': 'yarn',
    'spark.executor.memory': '8g',
    'spark.sql.adaptive.enabled': 'false',
    'spark.sql.shuffle.partitions': '1',
  };
  return [
    { Event: 'SparkListenerLogStart', 'Spark Version': '3.5.1' },
    { Event: 'SparkListenerEnvironmentUpdate', 'Spark Properties': settings },
    {
      Event: 'SparkListenerExecutorAdded',
      Timestamp: 0,
      'Executor ID': '1',
      'Executor Info': { 'Total Cores': SLOTS },
    },
    { Event: `${SQL}SQLExecutionStart`, executionId: 0, sparkPlanInfo: node('Union', '', [], plans) },
    { Event: `${SQL}DriverAccumUpdates`, accumUpdates: branches.flatMap(({ driverUpdates }) => driverUpdates) },
    {
      Event: 'SparkListenerJobStart',
      'Job ID': 0,
      'Stage IDs': [...maps.keys(), unionId],
      Properties: { 'spark.sql.execution.id': '0' },
    },
    ...maps.map((map, id) => stageEvent('Submitted', id, 0, 1, map.rdds)),
    ...maps.flatMap((map, id) => [
      taskEnd(id, 'ShuffleMapTask', 0, turnMs(id), map.task),
      stageEvent('Completed', id, 0, 1, map.rdds),
    ]),
    stageEvent('Submitted', unionId, unionMs, count, rdds),
    ...branches.map(({ task }, index) => taskEnd(unionId, 'ResultTask', index, unionMs + turnMs(index), task)),
    stageEvent('Completed', unionId, unionMs, count, rdds),
    {
      Event: 'SparkListenerJobEnd',
      'Job ID': 0,
      'Completion Time': unionMs + turnMs(count - 1) + TASK_MS,
      'Job Result': { Result: 'JobSucceeded' },
    },
    { Event: 'SparkListenerApplicationEnd' },
  ].map((event) => JSON.stringify(event));
}
