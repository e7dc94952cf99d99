import { DIFF } from '../../calibration/diff.js';
import { inputsOf, matchStages, plannedOperatorsOf, tablesIn, tablesUnder } from '../../fit/history/match.js';
import { type Naming, namingsOf } from '../../fit/history/naming.js';
import { grouped } from '../../kernel/objects.js';
import { clamp } from '../../kernel/statistics.js';
import type { Job } from '../../model/job/job.js';
import { isShuffle, mapStageOf, sourceKind } from '../../model/job/source.js';
import { type Stage, stageName } from '../../model/job/stage.js';
import { cachesKeptBy, sourcesOf } from '../../model/job/tree.js';

/** A stage of one run, with what it is known by in the other. */
export interface KnownStage {
  name: string;
  stage: Stage;
  position: number;
  /** Its steps, operators and sources. Like ones are numbered. */
  work: Set<string>;
  tables: Set<string>;
  /** The names of the stages whose rows it takes. */
  inputs: string[];
  writesShuffle: boolean;
}

/** A stage in both runs, or in one of them. */
export interface StagePair {
  before?: KnownStage;
  after?: KnownStage;
}

function knownStages({ stages }: Job, naming: Naming): KnownStage[] {
  const [under, inputs] = [tablesUnder(stages, naming), inputsOf(stages)];
  const writers = new Set(stages.flatMap((stage) => sourcesOf(stage).map(mapStageOf)));
  return stages.map((stage, position) => {
    const sources = sourcesOf(stage);
    const keepers = inputs[position]
      .map((input) => stages[input])
      .filter((input) => cachesKeptBy(input).some((name) => sources.some(({ cache }) => cache === name)));
    // The plan of a cache's reader also has all the steps that fill the cache.
    const steps = keepers.length > 0 ? [] : naming.steps(stage);
    const kinds = sources.map((source) => (isShuffle(source) ? `shuffle ${source.by ?? 'hash'}` : sourceKind(source)));
    const parts = grouped([...steps, ...plannedOperatorsOf(stage), ...kinds, ...tablesIn(stage, naming)], String);
    return {
      name: stageName(stage, position),
      stage,
      position,
      work: new Set([...parts].flatMap(([part, alike]) => alike.map((_, index) => `${part} ${index}`))),
      tables: under[position],
      writesShuffle: writers.has(stageName(stage, position)),
      inputs: inputs[position].map((input) => stageName(stages[input], input)),
    };
  });
}

function overlapOf(first: Set<string>, second: Set<string>): number {
  let shared = 0;
  for (const part of first) if (second.has(part)) shared++;
  return shared === first.size && shared === second.size ? 1 : shared / (first.size + second.size - shared);
}

/** Whether only one run has the stage, or it does something else in each. */
export function isReworked({ before, after }: StagePair): boolean {
  return !before || !after || overlapOf(before.work, after.work) < 1;
}

/** The stages that do much the same to some of the same tables, the most alike first. */
function nearMatches(before: KnownStage[], after: KnownStage[]): Required<StagePair>[] {
  const candidates = after.flatMap((own, index) => {
    const middle = Math.round((index * before.length) / after.length);
    const first = clamp(middle - DIFF.maxCandidates / 2, 0, Math.max(0, before.length - DIFF.maxCandidates));
    return before.slice(first, first + DIFF.maxCandidates).flatMap((other, offset) => {
      const [work, tables] = [overlapOf(other.work, own.work), overlapOf(other.tables, own.tables)];
      const isEndingAlike = other.writesShuffle === own.writesShuffle;
      const distance = Math.abs(first + offset - middle) + (isEndingAlike ? 0 : DIFF.maxCandidates);
      return work >= DIFF.minSharedWork && tables > 0 ? { before: other, after: own, work, tables, distance } : [];
    });
  });
  return candidates.sort((a, b) => b.work - a.work || b.tables - a.tables || a.distance - b.distance);
}

/**
 * All stages of two runs in the later one's order, each with its counterpart: first as a history matches them, and
 * then by likeness.
 */
export function pairStages(beforeJob: Job, afterJob: Job): StagePair[] {
  const namings = namingsOf(beforeJob, afterJob);
  const [before, after] = [knownStages(beforeJob, namings[0]), knownStages(afterJob, namings[1])];
  const later = new Map(after.map((one) => [one.name, one]));
  const matched = matchStages(beforeJob, afterJob);
  const earlier = new Map<string, KnownStage>();
  // A stage that samples the keys for a sort does the same work as the one that then shuffles them.
  for (const one of before) {
    const other = later.get(matched.get(one.name) ?? '');
    if (other?.writesShuffle === one.writesShuffle) earlier.set(other.name, one);
  }
  const taken = new Set(earlier.values());
  const near = nearMatches(
    before.filter((one) => !taken.has(one)),
    after.filter(({ name }) => !earlier.has(name)),
  );
  for (const match of near) {
    if (taken.has(match.before) || earlier.has(match.after.name)) continue;
    earlier.set(match.after.name, match.before);
    taken.add(match.before);
  }
  // A stage that has gone stands behind the one that came before it.
  let previous: KnownStage | undefined;
  const goneAfter = grouped(before, (one) => {
    if (!taken.has(one)) return previous;
    previous = one;
    return null;
  });
  const gone = (one: KnownStage | undefined): StagePair[] => (goneAfter.get(one) ?? []).map((old) => ({ before: old }));
  return [
    ...gone(undefined),
    ...after.flatMap((one) => {
      const old = earlier.get(one.name);
      return [{ before: old, after: one }, ...(old ? gone(old) : [])];
    }),
  ];
}
