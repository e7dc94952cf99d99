import { HELD_OBJECTS } from '../../calibration/fit.js';
import { HEAP } from '../../calibration/memory.js';
import type { StageSummary } from '../../engine/results.js';
import { grouped, withoutBlanks } from '../../kernel/objects.js';
import { largest } from '../../kernel/statistics.js';
import type { Layout } from '../../memory/layout.js';
import type { Observed } from '../../model/recording.js';
import { layoutOf } from '../../model/setup/platform.js';
import { UNKNOWNS } from '../../model/unknowns/table.js';
import type { Unknown } from '../../model/unknowns/unknown.js';
import { likeliestValue } from '../../model/unknowns/unknown.js';
import { unknownsOf } from '../../model/unknowns/unknowns.js';
import { MIB } from '../../quantities/units.js';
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
  const fitted = [...grouped(open, ({ name }) => name).values()].flatMap((unknowns) => {
    const { share, stages } = mostThatFits(bare, unknowns, without.size);
    return unknowns.flatMap((unknown) => {
      const evidence = (unknown.stages ?? []).filter(hasTimes).flatMap((stage): Evidence | [] => {
        const [before, after] = [without.get(stage), stages.get(stage)];
        return before && after
          ? { observed: recording.stages.get(stage) as Observed, without: before, some: after, share }
          : [];
      });
      return judged(unknown, evidence, layout) ?? [];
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
  const { observed, without } = evidence;
  const { task_gc_ms: gcMs = Infinity, max_live_heap_bytes: liveBytes = Infinity } = observed;
  const { gcSpread, negligibleGcMs, leastOtherShare } = HELD_OBJECTS;
  const byTime = Math.max(negligibleGcMs, gcSpread * gcMs - without.task_gc_ms) / gainOf(evidence, 'task_gc_ms');
  const otherBytes = HEAP.idleBytes + leastOtherShare * (without.peak_live_heap_bytes - HEAP.idleBytes);
  const byHeap = Math.max(MIB, liveBytes - otherBytes) / gainOf(evidence, 'peak_live_heap_bytes');
  return Math.min(1, byTime, byHeap);
}

/** The share that the stage shows to be held, as far as garbage cannot explain its collections. */
function shownShare(evidence: Evidence, { collector, heapBytes }: Layout): number {
  const { observed, without } = evidence;
  const { usualGcFactor, minGainFactor, negligibleGcMs, fullShare } = HELD_OBJECTS;
  const lackingBytes = fullShare * heapBytes - without.peak_live_heap_bytes;
  // G1 collects the whole heap only when that is nearly full. The others do so now and then in any job.
  const filledHeap = collector === 'g1' && observed.major_collections && lackingBytes > 0;
  const byHeap = filledHeap ? lackingBytes / gainOf(evidence, 'peak_live_heap_bytes') : 0;
  const excessMs = (observed.task_gc_ms ?? 0) - usualGcFactor * without.task_gc_ms;
  const gainMs = gainOf(evidence, 'task_gc_ms');
  const byTime =
    excessMs > negligibleGcMs && gainMs > Math.max(negligibleGcMs, minGainFactor * without.task_gc_ms)
      ? excessMs / gainMs
      : 0;
  return Math.max(byHeap <= 1 ? byHeap : 0, Math.min(1, byTime));
}

/** A function mostly holds all of its rows or none, so the likeliest share is one of those, as far as the bounds allow. */
function judged(unknown: Unknown, evidence: Evidence[], layout: Layout): Unknown | undefined {
  const max = rounded(evidence.map(mostShare).reduce((a, b) => Math.min(a, b), unknown.max ?? 1));
  const shown = largest(evidence.map((one) => shownShare(one, layout)));
  const isShown = shown >= HELD_OBJECTS.shownShare;
  const holds = max >= HELD_OBJECTS.minLikelyShare && (isShown || likeliestValue(unknown) > 0);
  const value = holds ? max : 0;
  const min =
    holds && isShown ? rounded(Math.min(max, Math.max(unknown.min ?? 0, shown / HELD_OBJECTS.gcSpread))) : unknown.min;
  const isSame = value === likeliestValue(unknown) && max === (unknown.max ?? 1) && min === unknown.min;
  return isSame
    ? undefined
    : withoutBlanks({ ...unknown, value: value === UNKNOWNS[unknown.name].neutral ? undefined : value, min, max });
}
