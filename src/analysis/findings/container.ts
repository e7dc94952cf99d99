import { MIN_FILLING_HEAP_SHARE } from '../../calibration/findings.js';
import { isContained } from '../../memory/layout.js';
import type { UseName } from '../../memory/process-memory.js';
import { hasTrait, holdsInPython } from '../../model/job/tree.js';
import { about, formatBytes } from '../../quantities/format.js';
import { isImported } from '../../scenario/model-of.js';
import { type ChangeSeries, obvious, series, setting } from './change.js';
import * as cures from './container-changes.js';
import { type Explain, type Explanation, largestUse, skewExplanation } from './explanation.js';
import { noLeak, streamedInstead } from './job-changes.js';
import { repartitioned } from './partition-changes.js';
import { moreMemory, smallerFetches } from './setting-changes.js';
import { isSkewed } from './skew.js';
import type { ExaminedStage, Subject } from './subject.js';

const OUTSIDE_USES: Readonly<Partial<Record<UseName, string>>> = {
  localFiles: 'Spill and shuffle files in tmpfs',
  python: 'Python workers',
  native: 'Native libraries',
  rocksdb: "RocksDB's caches and memtables",
  offHeap: "Spark's off-heap pools",
  direct: 'Direct buffers',
};

/** The changes that leave less data in each Python worker. Each is empty where the stage has no such function. */
function lessInPython(subject: Subject, target: ExaminedStage): ChangeSeries[] {
  return [cures.smallerBatches(target), cures.finerGroups(subject, target), cures.earlierPythonSpill(target)];
}

function withPythonCause(subject: Subject, target: ExaminedStage, found: Explanation): Explanation {
  const { stage, summary } = target;
  const add = (text: string): Explanation => ({ ...found, text: `${found.text} ${text}` });
  if (holdsInPython(stage, 'group')) {
    const largest =
      summary.largest_key_bytes > 0
        ? `, and the largest has ${about(formatBytes(summary.largest_key_bytes))} of rows`
        : '';
    return add(`Each worker loads a whole group${largest}, whatever the number of partitions.`);
  }
  if (holdsInPython(stage, 'batch'))
    return add('Each worker holds its libraries, a batch of rows, and what the function adds.');
  const mayGrowWithRows = !hasTrait(stage, 'python') || holdsInPython(stage, 'partition');
  if (!mayGrowWithRows) return found;
  return isSkewed(summary)
    ? skewExplanation(subject, target, 'swells a Python worker', found.candidates)
    : { ...found, candidates: [...found.candidates, series(repartitioned(subject, target, 4))] };
}

/** A heap that a function fills with its rows is all resident, so holding fewer of them is a cure too. */
function withHeldPartition(
  subject: Subject,
  target: ExaminedStage,
  heldBytes: number,
  found: Explanation,
): Explanation {
  const streaming = streamedInstead(subject, target);
  if (!streaming || heldBytes < MIN_FILLING_HEAP_SHARE * subject.layout.heapBytes) return found;
  return {
    ...found,
    text: `${found.text} The heap has grown because the job's function holds ${about(formatBytes(heldBytes))} of rows.`,
    candidates: [series(repartitioned(subject, target, 4)), series(streaming), ...found.candidates],
  };
}

export const containerKill: Explain = (subject, target, held) => {
  const { limitBytes = 0, maxHeapBytes } = subject.layout;
  const use = held.python && hasTrait(target.stage, 'python') ? 'python' : largestUse(held, OUTSIDE_USES);
  const holder = use
    ? ` ${OUTSIDE_USES[use]} hold ${about(formatBytes(held[use] ?? 0))}, beside the JVM's own memory.`
    : '';
  const found: Explanation = {
    kind: 'memory',
    title: 'Memory outside the heap overflows the container',
    text: `The container leaves ${formatBytes(Math.max(0, limitBytes - maxHeapBytes))} beside the heap.${holder}`,
    caveats: [
      ...(noLeak(target) ? ['A leak fills any room in time, so more room holds only for a job of this length.'] : []),
      ...(isImported(subject.scenario) && !isContained(subject.platform)
        ? [
            'No log shows the limit of a cluster without containers. Check `cluster.memory_limit` against your machines.',
          ]
        : []),
    ],
    candidates: [
      series(
        subject.layout.hasFilesInMemory &&
          setting('local folders on a disk', { 'spark.kubernetes.local.dirs.tmpfs': false }),
      ),
      cures.moreRoomBesideHeap(subject),
      ...lessInPython(subject, target),
      cures.halvedCores(subject),
      cures.smallerHeap(subject),
      obvious(...moreMemory(subject, [2])),
      series(noLeak(target)),
      series(...(use === 'direct' ? smallerFetches(subject) : [])),
    ],
  };
  return use === 'python'
    ? withPythonCause(subject, target, found)
    : withHeldPartition(subject, target, held.userObjects ?? 0, found);
};

export const pythonLimit: Explain = (subject, target) => {
  const { pythonBytes, cores } = subject.layout;
  return withPythonCause(subject, target, {
    kind: 'memory',
    title: 'A Python worker passes its limit',
    text: `spark.executor.pyspark.memory is ${formatBytes(pythonBytes)}, which leaves each core's worker ${formatBytes(pythonBytes / cores)} of address space.`,
    candidates: [
      cures.morePythonMemory(subject),
      ...lessInPython(subject, target),
      cures.halvedCores(subject),
      obvious(...moreMemory(subject, [2])),
    ],
  });
};
