import { openMachineCores } from '../assess/unread.js';
import type { Manager } from '../conf/managers.js';
import { isPerQuery } from '../conf/settings.js';
import { type Layout, RESERVED_BYTES } from '../memory/layout.js';
import { formatBytes, formatCount } from '../quantities/format.js';
import { MIB } from '../quantities/units.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { openPlaces } from '../scenario/unread.js';
import { columns, paragraphs, type Style, wrap } from './text.js';

const MANAGER_NAMES: Readonly<Record<Manager, string>> = {
  yarn: 'YARN',
  kubernetes: 'Kubernetes',
  standalone: 'a standalone worker',
  serverless: 'a serverless platform',
  local: 'one machine, in local mode',
};
const COLLECTOR_NAMES = { g1: 'G1', parallel: 'Parallel', serial: 'Serial' };

/** What `layout --json` prints. */
export function layoutRecord(layout: Layout): Record<string, number | string | null> {
  return {
    heap_bytes: layout.heapBytes,
    unified_bytes: layout.unifiedBytes,
    storage_region_bytes: layout.storageRegionBytes,
    user_bytes: layout.userBytes,
    overhead_bytes: layout.overheadBytes,
    requested_bytes: layout.requestedBytes,
    container_bytes: layout.containerBytes,
    task_slots: layout.taskSlots,
    task_min_bytes: layout.taskMinBytes,
    task_max_bytes: layout.taskMaxBytes,
    executors_per_node: layout.executorsPerNode ?? null,
    off_heap_bytes: layout.offHeapBytes,
    python_bytes: layout.pythonBytes,
    direct_limit_bytes: layout.directLimitBytes,
    page_bytes: layout.pageBytes,
    collector: layout.collector,
    cannot_start: layout.refusal?.explanation ?? null,
  };
}

/** A layout is not simulated, so it names each place that was not read and that could change it. */
export function unreadNotes(scenario: Scenario): string[] {
  const ofPlaces = openPlaces(scenario).flatMap(({ subject, settings }) => {
    const keys = settings.map(({ key }) => key).filter((key) => !isPerQuery(key));
    return keys.length > 0 ? `The layout depends on ${subject}. State ${keys.join(', ')} to settle it.` : [];
  });
  const ofMachine = 'One core stands in for all those of the machine. Give them as cluster.node.cores.';
  return openMachineCores(scenario) ? [ofMachine, ...ofPlaces] : ofPlaces;
}

/** The container, and what it is divided into: a name, a size and a note for each part. */
export function regionRows(layout: Layout, manager: Manager): string[][] {
  const { requestedBytes, containerBytes, maxHeapBytes, heapBytes, offHeapBytes } = layout;
  const isOffHeapRequested = requestedBytes > maxHeapBytes + layout.overheadBytes + layout.pythonBytes;
  const rounded = containerBytes > requestedBytes ? `, rounded up from ${formatCount(requestedBytes / MIB)} MiB` : '';
  const reported =
    heapBytes === maxHeapBytes ? '' : `; ${COLLECTOR_NAMES[layout.collector]} reports ${formatBytes(heapBytes)}`;
  const regions: [name: string, bytes: number, note: string][] = [
    ['Container', containerBytes, `${formatCount(containerBytes / MIB)} MiB on ${MANAGER_NAMES[manager]}${rounded}`],
    ['  Heap', maxHeapBytes, `spark.executor.memory${reported}`],
    ['    Unified', layout.unifiedBytes, 'shared by execution and cache: spark.memory.fraction'],
    ['      Storage region', layout.storageRegionBytes, 'cache that execution cannot evict'],
    ['    User', layout.userBytes, 'what is left for objects that Spark does not track'],
    ['    Reserved', RESERVED_BYTES, 'a fixed amount that Spark keeps for itself'],
    ['  Overhead', layout.overheadBytes, "the JVM's own memory, direct buffers, native code"],
    [
      '  Off-heap',
      offHeapBytes,
      isOffHeapRequested ? 'spark.memory.offHeap.size' : 'not in the request: the overhead has to cover it',
    ],
    ['  Python', layout.pythonBytes, 'spark.executor.pyspark.memory'],
    ['  Rounding', containerBytes - requestedBytes, 'YARN rounds up to a multiple of cluster.min_allocation'],
  ];
  return regions.filter(([, bytes]) => bytes > 0).map(([name, bytes, note]) => [name, formatBytes(bytes), note]);
}

function verdictLines(layout: Layout, style: Style): string[] {
  const { refusal, containerBytes, taskSlots, taskMaxBytes } = layout;
  if (refusal)
    return [
      ...wrap(`Cannot start. ${refusal.explanation}`, style).map(style.colors.red),
      ...wrap(refusal.sparkMessage, style, 'Spark says: '),
    ];
  const tasks = taskSlots === 1 ? 'Its one task' : `With ${formatCount(taskSlots)} tasks running, each`;
  return wrap(
    `An executor takes ${formatBytes(containerBytes)}. ${tasks} gets up to ${formatBytes(taskMaxBytes)} of execution memory.`,
    style,
  ).map(style.colors.bold);
}

export function layoutText(layout: Layout, manager: Manager, style: Style, notes: string[] = []): string {
  const { taskSlots, executorsPerNode } = layout;
  const rows = regionRows(layout, manager);
  const lines = columns(
    [
      ...rows,
      ['Tasks at once', formatCount(taskSlots), 'spark.executor.cores divided by spark.task.cpus'],
      [
        "A task's share",
        formatBytes(layout.taskMaxBytes),
        `with all slots busy and no cache; it is guaranteed ${formatBytes(layout.taskMinBytes)}`,
      ],
      executorsPerNode === undefined
        ? ['Executors per node', '?', 'needs cluster.node: a type, or its memory or cores']
        : ['Executors per node', formatCount(executorsPerNode), ''],
    ],
    'lrl',
  );
  return paragraphs([
    verdictLines(layout, style),
    lines.slice(0, rows.length),
    lines.slice(rows.length),
    notes.flatMap((note) => wrap(note, style)),
  ]);
}
