import {
  HIGH_GC_SHARE,
  MIN_LOST_MS,
  MIN_LOST_SHARE,
  REMEDY_VERDICT,
  SKEW,
  TASK_SIZES,
} from '../../calibration/findings.js';
import type { RunResult, StageSummary } from '../../engine/results.js';
import { clamp, nextPowerOfTwo, sum } from '../../kernel/statistics.js';
import { about, formatBytes, formatCount, formatDuration, formatShare } from '../../quantities/format.js';
import { gcShareOf } from '../expectations.js';
import { obvious, series } from './change.js';
import { type Diagnosis, judgeRelief } from './diagnosis.js';
import { lookupOffHeap } from './job-changes.js';
import { repartitioned } from './partition-changes.js';
import * as changes from './setting-changes.js';
import { isSkewed, skewChanges, skewText, taskSizes, whyNoSalt } from './skew.js';
import { type ExaminedStage, examinedStage, type Subject } from './subject.js';

/** Something that makes stages slow. */
interface Rule {
  /** Roughly how much of the stage's time it costs. 0 where the stage does not have it. */
  lostMs(stage: StageSummary, subject: Subject): number;
  /** It is reported once it costs this share of the job's time. */
  minShare: number;
  /** What a cure has to shrink. */
  trouble(stage: StageSummary): number;
  /** Whether the job as a whole still has much of it, even if that costs too little time to be reported. */
  lingers?(before: RunResult, after: RunResult): boolean;
  explain(subject: Subject, target: ExaminedStage): Omit<Diagnosis, 'severity' | 'target' | 'judge'>;
}

const slotsOf = ({ result, layout }: Subject): number => result.peak_executors * layout.taskSlots;
const partOf = (stage: StageSummary, taskMs: number): number =>
  (stage.duration_ms * taskMs) / Math.max(1, stage.task_run_ms);
const stragglerMs = (stage: StageSummary): number => stage.max_task_ms - stage.median_task_ms;
const hasStraggler = (stage: StageSummary): boolean =>
  isSkewed(stage) &&
  stage.max_task_input_bytes > SKEW.straggler.minBytes &&
  stage.max_task_ms > SKEW.straggler.timeFactor * stage.median_task_ms;

const skew: Rule = {
  lostMs: (stage) => (hasStraggler(stage) ? stragglerMs(stage) : 0),
  minShare: MIN_LOST_SHARE.skew,
  trouble: stragglerMs,
  explain: (subject, target) => ({
    kind: 'skew',
    title: 'One task is far larger than the rest',
    text: `${skewText(target.summary)} It takes ${about(formatDuration(target.summary.max_task_ms))}, where the median task takes ${formatDuration(target.summary.median_task_ms)}.`,
    evidence: { median_task_ms: target.summary.median_task_ms, max_task_ms: target.summary.max_task_ms },
    caveats: whyNoSalt(subject, target),
    candidates: [...skewChanges(subject, target), obvious(...changes.moreMemory(subject, [2]))],
  }),
};

const spill: Rule = {
  // In a stage with a straggler, spill counts only where the other tasks spill too.
  lostMs: (stage) =>
    hasStraggler(stage) &&
    stage.memory_spilled_bytes <
      Math.max(
        SKEW.othersSpill.taskFactor * stage.max_task_input_bytes,
        SKEW.othersSpill.stageShare * stage.input_bytes,
      )
      ? 0
      : partOf(stage, stage.spill_ms + (stage.disk_spilled_bytes > 0 ? stage.wait_ms : 0)),
  minShare: MIN_LOST_SHARE.spill,
  trouble: (stage) => stage.disk_spilled_bytes,
  lingers: (before, after) => after.disk_spilled_bytes > REMEDY_VERDICT.cures.remaining * before.disk_spilled_bytes,
  explain(subject, target) {
    const { layout } = subject;
    const {
      median_task_input_bytes: taskBytes,
      disk_spilled_bytes,
      memory_spilled_bytes,
      spill_ms,
      wait_ms,
    } = target.summary;
    const waiting =
      wait_ms > spill_ms
        ? ` Tasks also wait ${about(formatDuration(wait_ms))} in all for memory that others hold.`
        : '';
    const factor = clamp(nextPowerOfTwo((3 * taskBytes) / layout.taskMaxBytes), 2, 64);
    const isLarge = taskBytes > TASK_SIZES.usualBytes || taskBytes > TASK_SIZES.largeMemoryShare * layout.taskMaxBytes;
    return {
      kind: isLarge ? 'partitions' : 'memory',
      title: isLarge ? 'Tasks are too large for their memory, and spill' : 'Tasks get too little memory, and spill',
      text: `The median task reads ${about(formatBytes(taskBytes))}, and gets at most ${formatBytes(layout.taskMaxBytes)} of execution memory while all cores are busy. The stage spills ${about(formatBytes(disk_spilled_bytes))} to disk.${waiting}`,
      evidence: { task_max_bytes: layout.taskMaxBytes, memory_spilled_bytes, disk_spilled_bytes, spill_ms, wait_ms },
      candidates: [
        obvious(repartitioned(subject, target, factor), repartitioned(subject, target, 4 * factor)),
        obvious(...changes.moreMemory(subject, [2, 4])),
        series(...changes.moreOffHeap(subject)),
      ],
    };
  },
};

const idleSlots: Rule = {
  lostMs: (stage, subject) =>
    stage.partitions <= TASK_SIZES.tooFew.maxSlotShare * slotsOf(subject) &&
    stage.median_task_input_bytes > TASK_SIZES.tooFew.minBytes
      ? stage.median_task_ms * (1 - stage.partitions / slotsOf(subject))
      : 0,
  minShare: MIN_LOST_SHARE.idleSlots,
  trouble: (stage) => stage.duration_ms,
  explain: (subject, target) => ({
    kind: 'partitions',
    title: 'Too few tasks leave cores idle',
    text: `The executors can run ${formatCount(slotsOf(subject))} tasks at once, and the stage has only ${formatCount(target.summary.partitions)}. The median one reads ${about(formatBytes(target.summary.median_task_input_bytes))}.`,
    evidence: { slots: slotsOf(subject) },
    candidates: [obvious(repartitioned(subject, target, (2 * slotsOf(subject)) / target.summary.partitions))],
  }),
};

const tinyTasks: Rule = {
  lostMs: (stage, subject) =>
    stage.partitions >= Math.max(TASK_SIZES.tiny.minTasks, TASK_SIZES.tiny.minWaves * slotsOf(subject)) &&
    stage.median_task_ms < TASK_SIZES.tiny.maxMs
      ? stage.duration_ms * Math.max(0, 1 - stage.input_bytes / stage.partitions / TASK_SIZES.tiny.maxBytes)
      : 0,
  minShare: MIN_LOST_SHARE.tinyTasks,
  trouble: (stage) => stage.partitions,
  explain(subject, target) {
    const { partitions, input_bytes: bytes, median_task_ms } = target.summary;
    const count = Math.max(2 * slotsOf(subject), bytes / Math.min(TASK_SIZES.usualBytes, subject.layout.taskMinBytes));
    return {
      kind: 'partitions',
      title: 'Tasks are too small for their overhead',
      text: `Each of ${formatCount(partitions)} tasks reads ${about(formatBytes(bytes / partitions))}, and takes ${about(formatDuration(median_task_ms))}.`,
      evidence: { median_task_ms },
      candidates: [obvious(repartitioned(subject, target, count / partitions))],
    };
  },
};

const gc: Rule = {
  lostMs: (stage) => (gcShareOf(stage) >= HIGH_GC_SHARE ? partOf(stage, stage.task_gc_ms) : 0),
  minShare: MIN_LOST_SHARE.gc,
  trouble: (stage) => stage.task_gc_ms,
  explain(subject, target) {
    const { task_gc_ms, task_run_ms } = target.summary;
    const liveBytes = subject.result.margins.find(({ limit }) => limit === 'heap')?.peak ?? 0;
    return {
      kind: 'gc',
      title: 'Garbage collection is slow',
      text: `It takes about ${formatShare(gcShareOf(target.summary))} of the tasks' time. At their peak, live objects fill ${about(formatBytes(liveBytes))} of the ${formatBytes(subject.layout.maxHeapBytes)} heap.`,
      evidence: { task_gc_ms, task_run_ms, heap_live_bytes: liveBytes, heap_bytes: subject.layout.heapBytes },
      shows: (after) => `GC ${formatShare(gcShareOf(after))}`,
      candidates: [
        obvious(...changes.moreMemory(subject, [2])),
        series(changes.g1Collector(subject)),
        series(lookupOffHeap(subject, target)),
        series(repartitioned(subject, target, 4)),
        series(changes.smallerPools(subject)[0]),
        series(changes.fewerCores(subject)[0]),
      ],
    };
  },
};

/** The stages that lose time to a rule, the worst first. There are none where that is too little to report. */
function lossesTo(rule: Rule, subject: Subject): { name: string; ms: number }[] {
  const { stages, duration_ms: durationMs } = subject.result;
  const losses = stages
    .filter(({ outcome }) => outcome === 'ok')
    .map((stage) => ({ name: stage.stage, ms: rule.lostMs(stage, subject) }))
    .filter(({ ms }) => ms > 0)
    .sort((a, b) => b.ms - a.ms);
  return sum(losses.map(({ ms }) => ms)) < Math.max(MIN_LOST_MS, rule.minShare * durationMs) ? [] : losses;
}

/** One finding for a rule, at the stage that loses most to it. */
function apply(rule: Rule, subject: Subject): Diagnosis[] {
  const { result } = subject;
  const losses = lossesTo(rule, subject);
  if (losses.length === 0) return [];
  const target = examinedStage(subject, losses[0].name) as ExaminedStage;
  const diagnosis = rule.explain(subject, target);
  const names = new Set(losses.map(({ name }) => name));
  const troubleIn = (run: RunResult): number =>
    sum(run.stages.filter(({ stage }) => names.has(stage)).map(rule.trouble));
  const isGone = (after: Subject): boolean =>
    lossesTo(rule, after).length === 0 && !rule.lingers?.(result, after.result);
  const others = names.size > 1 ? ` It happens in ${formatCount(names.size)} stages, and costs most in this one.` : '';
  return [
    {
      ...diagnosis,
      severity: 'warning',
      target,
      text: diagnosis.text + others,
      evidence: { ...taskSizes(target.summary), ...diagnosis.evidence, stages_affected: names.size },
      judge: (after) => judgeRelief(result, after.result, troubleIn(after.result) / troubleIn(result), isGone(after)),
    },
  ];
}

/** For a run that finished. A stage with failed attempts has a finding of its own. */
export function diagnoseSlowdowns(subject: Subject): Diagnosis[] {
  return [skew, spill, idleSlots, tinyTasks, gc].flatMap((rule) => apply(rule, subject));
}
