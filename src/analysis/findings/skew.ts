import { SKEW } from '../../calibration/findings.js';
import type { StageSummary } from '../../engine/results.js';
import { hasTrait, isRddStage, operatorsOf } from '../../model/job/tree.js';
import { traitsOf } from '../../operators/table.js';
import { about, formatBytes, formatShare } from '../../quantities/format.js';
import { type ChangeSeries, obvious, series } from './change.js';
import { broadcastSmallSide, reducedInstead, saltedJoin, saltedReduction } from './job-changes.js';
import { repartitioned } from './partition-changes.js';
import { skewSplit } from './setting-changes.js';
import type { ExaminedStage, Subject } from './subject.js';

export function isSkewed(stage: StageSummary): boolean {
  return stage.max_task_input_bytes > SKEW.sizeFactor * stage.median_task_input_bytes;
}

export function taskSizes(stage: StageSummary): Record<string, number> {
  const { partitions, median_task_input_bytes, max_task_input_bytes, largest_key_bytes } = stage;
  return { partitions, median_task_input_bytes, max_task_input_bytes, largest_key_bytes };
}

export function skewText(stage: StageSummary): string {
  const { median_task_input_bytes: medianBytes, max_task_input_bytes: maxBytes, largest_key_bytes: keyBytes } = stage;
  const key = keyBytes > 0 ? ` One key has ${formatShare(Math.min(1, keyBytes / maxBytes))} of that task's rows.` : '';
  return `The median task reads ${about(formatBytes(medianBytes))}, and the largest ${about(formatBytes(maxBytes))}.${key}`;
}

export function skewChanges(subject: Subject, target: ExaminedStage): ChangeSeries[] {
  const isShuffled = target.summary.partitioning === 'spark.sql.shuffle.partitions' && !isRddStage(target.stage);
  const splits = isShuffled ? skewSplit(subject, target) : [];
  const isJoin = hasTrait(target.stage, 'join');
  return [
    series(...saltedJoin(subject, target)),
    // Only a join is ever split, but people expect adaptive execution to cure any skew.
    obvious(...(isJoin ? splits : splits.slice(0, -1))),
    series(broadcastSmallSide(subject, target)),
    series(...saltedReduction(subject, target)),
    series(reducedInstead(subject, target)),
    obvious(repartitioned(subject, target, 4)),
  ];
}

/** Why salt, the usual advice, is not among the cures. */
export function whyNoSalt(subject: Subject, target: ExaminedStage): string[] {
  const isSalted = saltedJoin(subject, target).length + saltedReduction(subject, target).length > 0;
  if (isSalted || target.summary.largest_key_bytes === 0) return [];
  const { stage } = target;
  const reasons = operatorsOf(stage)
    .map(traitsOf)
    .filter(({ whyNoSalt }) => whyNoSalt);
  // A sort may only serve a join or the job's own code, and then its key is not the one to change.
  const isAlone = stage.read.length === 1 && !hasTrait(stage, 'runsUserCode');
  const traits =
    reasons.find(({ groupsByKey, gathersInput }) => groupsByKey || gathersInput !== undefined) ??
    (isAlone ? reasons[0] : undefined);
  return traits?.whyNoSalt ? [traits.whyNoSalt] : [];
}
