import { HELD_OBJECTS } from '../../calibration/fit.js';
import type { StageSummary } from '../../engine/results.js';
import { grouped, withoutBlanks } from '../../kernel/objects.js';
import { largest, weightedMedian } from '../../kernel/statistics.js';
import type { Layout } from '../../memory/layout.js';
import type { Observed } from '../../model/recording.js';
import { layoutOf } from '../../model/setup/platform.js';
import { UNKNOWNS } from '../../model/unknowns/table.js';
import type { Unknown } from '../../model/unknowns/unknown.js';
import { likeliestValue } from '../../model/unknowns/unknown.js';
import { unknownsOf } from '../../model/unknowns/unknowns.js';
import type { Replay } from '../replay.js';
import { rounded } from '../search.js';

/** A stage of the recording, beside the model of it with none of the objects and with a `share` of them. */
interface Evidence {
  observed: Observed;
  without: StageSummary;
  some: StageSummary;
  share: number;
}

/**
 * Objects that stay are copied by each young collection, and they fill the heap. So a stage's GC time and its live heap
 * bound how many the job's code keeps, and a GC time far above that of garbage alone shows that it keeps them.
 */
export function fitHeldObjects(given: Replay): Replay | undefined {
  const { recording } = given;
  const hasTimes = (stage: string): boolean =>
    Boolean(recording.stages.get(stage)?.task_run_ms) && !recording.stages.get(stage)?.failure;
  const open = unknownsOf(given.model).filter(
    ({ name, stages, min, max, explains }) =>
      UNKNOWNS[name].showsInCollections && (min ?? max) !== undefined && !explains && stages?.some(hasTimes),
  );
  if (open.length === 0) return undefined;
  const speeds = given.model.parameters.speeds?.map((own) => ({ ...own, gc_factor: 1 }));
  const bare = given
    .withParameters({ speeds })
    .withoutLimits()
    .withUnknowns(open.map((unknown) => ({ ...unknown, value: 0 })));
  const without = finishedStages(bare);
  const layout = layoutOf(given.model.setup);
  const gcFactor = otherGcFactor(given, open);
  const fitted = [...grouped(open, ({ name }) => name).values()].flatMap((unknowns) => {
    const { share, stages } = mostThatFits(bare, unknowns, without.size);
    return unknowns.flatMap((unknown) => {
      const evidence = (unknown.stages ?? []).filter(hasTimes).flatMap((stage): Evidence | [] => {
        const [before, after] = [without.get(stage), stages.get(stage)];
        return before && after
          ? { observed: recording.stages.get(stage) as Observed, without: before, some: after, share }
          : [];
      });
      const most = evidence.reduce((least, one) => Math.min(least, mostShare(one)), 1);
      return judged(unknown, most, largest(evidence.map((one) => shownShare(one, layout, gcFactor)))) ?? [];
    });
  });
  return fitted.length > 0 ? given.withUnknowns(fitted) : undefined;
}

function finishedStages({ result }: Replay): Map<string, StageSummary> {
  return new Map(result.stages.flatMap((stage) => (stage.outcome === 'ok' ? [[stage.stage, stage]] : [])));
}

/** The stages with all of the objects, or with as many halvings of them as it takes to get through. */
function mostThatFits(
  bare: Replay,
  unknowns: Unknown[],
  count: number,
): { share: number; stages: Map<string, StageSummary> } {
  for (let share = 1; ; share /= 2) {
    const stages = finishedStages(bare.withUnknowns(unknowns.map((unknown) => ({ ...unknown, value: share }))));
    if (stages.size >= count || share <= HELD_OBJECTS.leastTriedShare) return { share, stages };
  }
}

/** What a figure gains with all of the objects. */
function gainOf({ without, some, share }: Evidence, figure: 'task_gc_ms' | 'peak_live_heap_bytes'): number {
  return Math.max(0, some[figure] - without[figure]) / share;
}

function mostShare(evidence: Evidence): number {
  const { task_gc_ms: gcMs = Infinity, max_added_heap_bytes: addedBytes = Infinity } = evidence.observed;
  const { gcSpread, negligibleGcMs, negligibleBytes } = HELD_OBJECTS;
  const byTime =
    Math.max(negligibleGcMs, gcSpread * gcMs - evidence.without.task_gc_ms) / gainOf(evidence, 'task_gc_ms');
  const byHeap = Math.max(negligibleBytes, addedBytes) / gainOf(evidence, 'peak_live_heap_bytes');
  return Math.min(1, byTime, byHeap);
}

/** How slow the collector was in the stages where the job's code holds nothing. */
function otherGcFactor({ model, recording }: Replay, open: Unknown[]): number {
  const isOpen = new Set(open.flatMap(({ stages = [] }) => stages));
  const factors = (model.parameters.speeds ?? []).flatMap(({ stage, gc_factor: value }) => {
    const weight = recording.stages.get(stage)?.task_run_ms;
    return value === undefined || !weight || isOpen.has(stage) ? [] : { value, weight };
  });
  return factors.length > 0 ? Math.max(1, weightedMedian(factors)) : 1;
}

/** The share that the stage shows to be held, as far as garbage cannot explain its collections. It may pass 1. */
function shownShare(evidence: Evidence, { collector, heapBytes }: Layout, gcFactor: number): number {
  const { observed, without } = evidence;
  const { garbageSpread, minGainFactor, negligibleGcMs, fullShare } = HELD_OBJECTS;
  const lackingBytes = fullShare * heapBytes - without.peak_live_heap_bytes;
  // G1 collects the whole heap only when that is nearly full. The others do so now and then in any job.
  const filledHeap = collector === 'g1' && observed.major_collections && lackingBytes > 0;
  const byHeap = filledHeap ? lackingBytes / gainOf(evidence, 'peak_live_heap_bytes') : 0;
  const excessMs = (observed.task_gc_ms ?? 0) - Math.max(garbageSpread, gcFactor) * without.task_gc_ms;
  const gainMs = gainOf(evidence, 'task_gc_ms');
  const isTelling = excessMs > negligibleGcMs && gainMs > Math.max(negligibleGcMs, minGainFactor * without.task_gc_ms);
  return Math.max(byHeap <= 1 ? byHeap : 0, isTelling ? excessMs / gainMs : 0);
}

/** A function mostly holds all of its rows or none, so the likeliest share is one of those, as far as the bounds allow. */
function judged(unknown: Unknown, most: number, shown: number): Unknown | undefined {
  const { minShownShare, minLikelyShare, gcSpread } = HELD_OBJECTS;
  const max = rounded(Math.min(most, unknown.max ?? 1));
  const isShown = shown >= minShownShare;
  const value = max >= minLikelyShare && (isShown || likeliestValue(unknown) > 0) ? max : 0;
  const least = Math.max(unknown.min ?? 0, isShown ? rounded(shown / gcSpread) : 0);
  const min = isShown || unknown.min !== undefined ? Math.min(value, least) : undefined;
  if (value === likeliestValue(unknown) && max === (unknown.max ?? 1) && min === unknown.min) return undefined;
  return withoutBlanks({ ...unknown, value: value === UNKNOWNS[unknown.name].neutral ? undefined : value, min, max });
}
