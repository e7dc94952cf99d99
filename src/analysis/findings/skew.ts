import type { StageSummary } from '../../engine/results.js';
import { formatBytes } from '../../quantities/format.js';
import { isRddStage } from '../../scenario/tree.js';
import { type Cure, cure, obvious } from './change.js';
import { broadcastSmallSide, reducedInstead, saltedJoin, saltedReduction } from './job-changes.js';
import { repartitioned } from './partition-changes.js';
import { skewSplit } from './setting-changes.js';
import { hasOperator, type Site, type Subject } from './subject.js';

/** Spark's own test for a skewed partition. */
const SKEW_FACTOR = 5;

export function isSkewed(stage: StageSummary): boolean {
  return stage.max_task_input_bytes > SKEW_FACTOR * stage.median_task_input_bytes;
}

export function taskSizes(stage: StageSummary): Record<string, number> {
  const { partitions, median_task_input_bytes, max_task_input_bytes, largest_key_bytes } = stage;
  return { partitions, median_task_input_bytes, max_task_input_bytes, largest_key_bytes };
}

export function skewText(stage: StageSummary): string {
  const key = stage.largest_key_bytes > 0 ? `, ${formatBytes(stage.largest_key_bytes)} of it one key` : '';
  return `The median task reads ${formatBytes(stage.median_task_input_bytes)} and the largest ${formatBytes(stage.max_task_input_bytes)}${key}.`;
}

export function skewCures(subject: Subject, site: Site): Cure[] {
  const isShuffled = site.summary.partitioning === 'spark.sql.shuffle.partitions' && !isRddStage(site.stage);
  const splits = isShuffled ? skewSplit(subject, site) : [];
  const isJoin = hasOperator(site, 'sort_merge_join', 'shuffled_hash_join');
  return [
    cure(...saltedJoin(subject, site)),
    // Only a join is ever split, but people expect adaptive execution to cure any skew.
    obvious(...(isJoin ? splits : splits.slice(0, -1))),
    cure(broadcastSmallSide(subject, site)),
    cure(...saltedReduction(subject, site)),
    cure(reducedInstead(subject, site)),
    obvious(repartitioned(subject, site, 4)),
  ];
}

/** Why salt, the usual advice, is not among the cures. */
export function whyNoSalt(subject: Subject, site: Site): string[] {
  const isSalted = saltedJoin(subject, site).length + saltedReduction(subject, site).length > 0;
  if (isSalted || site.summary.largest_key_bytes === 0) return [];
  if (hasOperator(site, 'window'))
    return ['A window cannot be salted. It needs a finer PARTITION BY, or the hot key handled apart.'];
  if (hasOperator(site, 'collect_list', 'group_by_key'))
    return ["Salt is no cure for a list: the key's values are gathered again in the second step."];
  return hasOperator(site, 'sort') && !hasOperator(site, 'user_code') && site.stage.read.length === 1
    ? ['Rows with the same key stay in one task. Where the order allows, add a second column to the key.']
    : [];
}
