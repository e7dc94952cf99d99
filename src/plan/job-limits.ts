import type { Settings } from '../conf/settings.js';
import { LIMITS, refuseOver } from '../input/limits.js';
import { largest } from '../kernel/statistics.js';
import { isShuffle } from '../model/job/source.js';
import { sourcesOf } from '../model/job/tree.js';
import { isCoalescing, shufflePartitions } from './partition-count.js';
import type { RunState } from './stage-context.js';
import { coalescesOutput, type JobStage, type SourceLink, type StageGraph } from './stage-graph.js';

export function refuseTooManyTasks(count: number): void {
  refuseOver(LIMITS.tasks, count, 'tasks', 'Use fewer partitions, or simulate fewer stages.');
}

/** Refuses at once what would otherwise pass a limit only after a long simulation. */
export function refuseOversized(run: Pick<RunState, 'graph' | 'settingsOf'>): void {
  const { graph } = run;
  refuseTooManyTasks(graph.stages.reduce((count, stage) => count + minTasks(graph, stage, run.settingsOf(stage)), 0));
  const hint = 'Simulate fewer rounds, or put a shuffle between them.';
  refuseOver(LIMITS.cacheChain, largest(graph.cacheChains.values()), 'caches that are computed from one another', hint);
}

/** Before the run, only the count of a lone shuffle that nothing merges is known. */
function minTasks(graph: StageGraph, stage: JobStage, settings: Settings): number {
  const [entry, ...others] = sourcesOf(stage.stage);
  const source = graph.sources.get(entry) as SourceLink;
  if (others.length > 0 || !isShuffle(entry) || source.coalesced !== undefined) return 1;
  if (source.pinned === undefined && (source.isRdd || isCoalescing(settings))) return 1;
  if (stage.stage.read.some(coalescesOutput)) return 1;
  return shufflePartitions([source], { settings, isPython: false }, undefined)[0];
}
