import { MIN_BLAMED_HEAP_SHARE, REMEDY_VERDICT, TASK_SIZES } from '../../calibration/findings.js';
import { hasContainers } from '../../conf/managers.js';
import type { LimitName } from '../../engine/results.js';
import type { FailureKind } from '../../memory/failure.js';
import { NEAR_SHARE } from '../../memory/near-limit.js';
import type { UseName } from '../../memory/process-memory.js';
import { stageName } from '../../model/job/stage.js';
import { broadcastStagesOf, holdsInPython } from '../../model/job/tree.js';
import { heartbeatTimeoutMs } from '../../model/setup/platform.js';
import { UNKNOWNS } from '../../model/unknowns/table.js';
import { likeliestCause } from '../../model/unknowns/unknowns.js';
import { BATCH_MESSAGE } from '../../operators/parts/reader-batch.js';
import { about, formatBytes, formatCount, formatDuration } from '../../quantities/format.js';
import { startChanges } from './cannot-start.js';
import { type ChangeSeries, obvious, series } from './change.js';
import { containerKill, pythonLimit } from './container.js';
import {
  arrowForToPandas,
  finerGroups,
  largeStrings,
  moreDriverOverhead,
  moreRoomBesideHeap,
  smallerBatches,
} from './container-changes.js';
import type { Diagnosis } from './diagnosis.js';
import { type Explain, type Explanation, largestUse, skewExplanation } from './explanation.js';
import { fewerOpenFiles, smallerReaderBatches } from './file-changes.js';
import {
  lookupOffHeap,
  mergeJoinInstead,
  noCollect,
  shuffleJoinInstead,
  streamedInstead,
  swappedSides,
} from './job-changes.js';
import { repartitioned } from './partition-changes.js';
import * as changes from './setting-changes.js';
import { isSkewed, taskSizes } from './skew.js';
import { stateExplanation } from './state.js';
import { capsForEachTrigger, statefulStages } from './stream-changes.js';
import { type ExaminedStage, examinedStage, type Subject } from './subject.js';

const HEAP_USES: Readonly<Partial<Record<UseName, string>>> = {
  keyValues: "One key's rows",
  userObjects: 'Objects of user code',
  unseen: 'Objects that Spark does not track',
  broadcast: 'Broadcast values',
  buffers: 'Read and write buffers',
};

const smallerTasks = (subject: Subject, target: ExaminedStage): ChangeSeries =>
  obvious(...[4, 16, 64].map((factor) => repartitioned(subject, target, factor)));

const readerBatch: Explain = (_subject, target) => ({
  kind: 'memory',
  title: "The reader's batches are too large",
  text: 'The rows are so long that a batch of them passes what one array can hold. More memory does not change that.',
  candidates: [smallerReaderBatches(target)],
});

const heap: Explain = (subject, target, held) => {
  if (subject.result.failure_report?.spark_message === BATCH_MESSAGE) return readerBatch(subject, target, held);
  const ofState = stateExplanation('heap', subject, target, held);
  if (ofState) return ofState;
  const use = largestUse(held, HEAP_USES);
  const neededBytes = subject.result.margins.find(({ limit }) => limit === 'heap')?.peak ?? 0;
  const memory = obvious(...changes.moreMemory(subject, [2, 4, 8, 16, 32]));
  const pools = series(...changes.smallerPools(subject));
  const cores = series(...changes.fewerCores(subject));
  const isOneKey = use === 'keyValues' && target.summary.largest_key_bytes > 0;
  const buffer = series(...(use === 'keyValues' ? changes.spillingJoinBuffer(target) : []));
  const streaming = series(use === 'userObjects' && streamedInstead(subject, target));
  const againstSkew = [
    memory,
    buffer,
    streaming,
    series(swappedSides(subject, target)),
    pools,
    ...fewerOpenFiles(target),
    smallerReaderBatches(target),
  ];
  if (isOneKey) {
    const blamed = skewExplanation(subject, target, 'fills the heap', againstSkew);
    return { ...blamed, text: `${blamed.text} Rows take more room once they are held on the heap.` };
  }
  const cause = use === 'unseen' ? likeliestCause(subject.model) : undefined;
  const isAnyTask = use === 'broadcast' || (use === 'unseen' && !(cause && UNKNOWNS[cause.name].growsWithRows));
  if (isSkewed(target.summary) && !isAnyTask) {
    const blamed = skewExplanation(subject, target, 'fills the heap', againstSkew);
    if (use !== 'unseen' && use !== 'userObjects') return blamed;
    const text = `${blamed.text} ${HEAP_USES[use]} hold ${about(formatBytes(held[use] ?? 0))}.`;
    return { ...blamed, title: 'What an outsized task keeps for its rows fills the heap', text };
  }
  const pooledBytes = (held.execution ?? 0) + (held.cache ?? 0);
  const untracked =
    use && (held[use] ?? 0) > MIN_BLAMED_HEAP_SHARE * subject.layout.heapBytes
      ? `${HEAP_USES[use]} hold ${about(formatBytes(held[use] ?? 0))}, which Spark cannot spill. `
      : `The tasks need ${about(formatBytes(neededBytes))} at once, or more. `;
  return {
    kind: 'memory',
    title: 'The heap is too small for what cannot spill',
    text: `${untracked}The heap has ${formatBytes(subject.layout.maxHeapBytes)}, of which execution memory and cached blocks take ${pooledBytes > 0 ? about(formatBytes(pooledBytes)) : 'none'}.`,
    candidates: [
      ...fewerOpenFiles(target),
      smallerReaderBatches(target),
      memory,
      smallerTasks(subject, target),
      streaming,
      pools,
      cores,
      buffer,
      noBroadcast(subject, target),
      series(lookupOffHeap(subject, target)),
      series(changes.usualFileBuffers(subject)),
    ],
  };
};

const execution: Explain = (subject, target) => {
  const { layout } = subject;
  const candidates = [
    series(mergeJoinInstead(subject, target)),
    obvious(...changes.moreMemory(subject, [2, 4, 8])),
    series(...changes.fewerCores(subject)),
    series(...changes.moreOffHeap(subject)),
  ];
  if (isSkewed(target.summary)) return skewExplanation(subject, target, "does not fit a task's memory", candidates);
  return {
    kind: 'partitions',
    title: 'Tasks are too large for memory that cannot spill',
    text: `The largest task reads ${about(formatBytes(target.summary.max_task_input_bytes))}, and gets at most ${formatBytes(layout.taskMaxBytes)} of execution memory while all cores are busy.`,
    candidates: [smallerTasks(subject, target), ...candidates],
  };
};

const direct: Explain = (subject, target) => ({
  kind: 'memory',
  title: 'Direct buffers pass their limit',
  text: `An executor's tasks share ${formatBytes(subject.layout.directLimitBytes)} of direct buffers. The JVM sets that limit, so more overhead does not raise it.${holdsInPython(target.stage, 'group') ? ' A group passes through them on its way to Python.' : ''}`,
  candidates: [
    series(...changes.moreDirectMemory(subject)),
    series(...changes.smallerFetches(subject)),
    series(...changes.fewerCores(subject)),
    smallerBatches(target),
    finerGroups(subject, target),
    largeStrings(subject, target),
    obvious(hasContainers(subject.platform.manager) && moreRoomBesideHeap(subject).steps[0]),
  ],
});

const heartbeat: Explain = (subject, target, held) => {
  const pauseMs = subject.result.margins.find(({ limit }) => limit === 'heartbeat')?.peak ?? 0;
  return {
    kind: 'gc',
    title: 'A full collection outlasts the heartbeat',
    text: `The longest pause is ${about(formatDuration(pauseMs))}, and the driver waits only ${formatDuration(heartbeatTimeoutMs(subject.settings))} for an executor's heartbeat.`,
    candidates: [
      series(changes.g1Collector(subject)),
      ...heap(subject, target, held).candidates,
      obvious(...changes.longerTimeout(subject)),
    ],
  };
};

function onDriver(
  title: string,
  text: (subject: Subject) => string,
  own: (subject: Subject) => ChangeSeries[],
): Explain {
  return (subject, target) => ({
    kind: 'driver',
    title,
    text: text(subject),
    candidates: [
      ...own(subject),
      series(noCollect(subject, target)),
      series(
        ...(target.summary.partitions >= TASK_SIZES.manyForDriver ? [1 / 4, 1 / 16, 1 / 64] : []).map((factor) =>
          repartitioned(subject, target, factor),
        ),
      ),
      noBroadcast(subject, broadcastReader(subject, target)),
      obvious(changes.executorMemory(subject, 2 * subject.layout.maxHeapBytes, "twice the executors' memory")),
    ],
  });
}

/** The stage that joins with this one's output as a broadcast, or else this one. */
function broadcastReader(subject: Subject, target: ExaminedStage): ExaminedStage {
  const stages = subject.model.job.stages;
  const position = stages.findIndex((stage) => broadcastStagesOf(stage).includes(target.summary.stage));
  return (position >= 0 && examinedStage(subject, stageName(stages[position], position))) || target;
}

const driverHeap = onDriver(
  "The driver's heap is too small",
  ({ settings }) =>
    `Results and broadcasts pass through the driver, which also keeps track of each task and file. It has ${formatBytes(settings['spark.driver.memory'])}.`,
  (subject) => [obvious(...changes.moreDriverMemory(subject))],
);

const driverContainer = onDriver(
  "The driver's container is too small",
  () =>
    "The driver's Python process, with any rows of toPandas, and the JVM's own memory live in what the container has beside the heap.",
  (subject) => [moreDriverOverhead(subject), arrowForToPandas(subject)],
);

const isHeapFull = ({ result }: Subject): boolean =>
  result.margins.some(({ limit, used_share: share }) => limit === 'heap' && share >= NEAR_SHARE);

const EXPLANATIONS: Readonly<Record<Exclude<FailureKind, 'cannot_start'>, Explain>> = {
  heap_oom: heap,
  // A task gets no page where the state has left the heap no room for one.
  unable_to_acquire: (subject, ...rest) =>
    (isHeapFull(subject) && stateExplanation('heap', subject, ...rest)) || execution(subject, ...rest),
  direct_oom: direct,
  container_killed: (...given) => stateExplanation('container', ...given) ?? containerKill(...given),
  heartbeat_timeout: heartbeat,
  python_oom: pythonLimit,
  driver_oom: (subject, ...rest) => {
    const shareOf = (name: LimitName): number =>
      subject.result.margins.find(({ limit }) => limit === name)?.used_share ?? 0;
    return (shareOf('driver_container') > shareOf('driver_heap') ? driverContainer : driverHeap)(subject, ...rest);
  },
  result_too_large: onDriver(
    'Too much is sent to the driver',
    ({ settings }) =>
      `spark.driver.maxResultSize lets one stage send it ${formatBytes(settings['spark.driver.maxResultSize'])}.`,
    (subject) => [obvious(...changes.largerResults(subject))],
  ),
  broadcast_too_large: onDriver(
    'The table is too large to broadcast',
    ({ settings }) =>
      `Spark broadcasts less than ${formatBytes(settings['spark.sql.maxBroadcastTableSize'])} and ${formatCount(512e6)} rows, whatever the memory.`,
    (subject) => [obvious(changes.moreDriverMemory(subject)[0])],
  ),
  broadcast_timeout: onDriver(
    'The table to broadcast takes too long',
    ({ settings }) =>
      `The driver waits only ${formatDuration(settings['spark.sql.broadcastTimeout'])} for the table's rows.`,
    (subject) => [obvious(...changes.longerTimeout(subject, 'spark.sql.broadcastTimeout'))],
  ),
};

/** What to try against a failure of this kind, whether it has happened or is only near. */
export function changesAgainst(
  kind: keyof typeof EXPLANATIONS,
  subject: Subject,
  target: ExaminedStage,
): ChangeSeries[] {
  return EXPLANATIONS[kind](subject, target, {}).candidates;
}

export function diagnoseFailure(subject: Subject): Diagnosis | undefined {
  const { result, layout } = subject;
  const report = result.failure_report;
  if (!report) return undefined;
  const target = examinedStage(subject, report.stage);
  const cause: Explanation =
    report.kind === 'cannot_start' || !target
      ? { kind: 'setup', title: 'No executor can start', text: report.explanation, candidates: startChanges(subject) }
      : EXPLANATIONS[report.kind](subject, target, report.held_bytes);
  const snakeCase = (use: string): string => use.replace(/[A-Z]/, (letter) => `_${letter.toLowerCase()}`);
  return {
    ...cause,
    candidates: cause.kind === 'state' ? cause.candidates : [capsForEachTrigger(subject), ...cause.candidates],
    severity: 'failure',
    target: cause.kind === 'state' ? statefulStages(subject)[0] : target,
    evidence: {
      failed_tasks: result.failed_tasks,
      heap_bytes: layout.heapBytes,
      container_bytes: layout.containerBytes,
      ...(target && taskSizes(target.summary)),
      ...Object.fromEntries(
        Object.entries(report.held_bytes).map(([use, bytes]) => [`held_${snakeCase(use)}_bytes`, bytes]),
      ),
    },
    judge: ({ result: { outcome, failed_tasks: failedTasks, is_late: isLate } }) => {
      // A stream that now falls behind has only traded one trouble for another.
      const fallsBehind = isLate && !result.is_late;
      if (outcome === 'ok') return fallsBehind ? 'helps' : 'cures';
      return result.outcome === 'failed' || failedTasks <= REMEDY_VERDICT.helps.remaining * result.failed_tasks
        ? 'helps'
        : 'no_help';
    },
  };
}

function noBroadcast(subject: Subject, target: ExaminedStage): ChangeSeries {
  return series(changes.lowerBroadcastThreshold(target) || shuffleJoinInstead(subject, target));
}
