import { digest } from '../../kernel/draws.js';
import { nameOf } from '../../operators/table.js';
import { tableLabel, tableOf } from '../../scenario/growth/tables.js';
import type { Scenario, Stage } from '../../scenario/schema.js';
import { dependenciesOf, operatorsOf, sourceKind, sourcesOf, stageName, writersFirst } from '../../scenario/tree.js';

/** Two logs are of one job where they have this share of their steps in common, and of their tables. */
const MIN_SHARE = { sameName: 0.5, otherName: 0.8 };

/** A source with no name goes by its stage's number, which differs between runs. */
export const isNamed = (table: string): boolean => !table.startsWith('stage-');

function tablesIn(stage: Stage): string[] {
  return sourcesOf(stage)
    .flatMap((entry) => tableOf(entry, stage) ?? [])
    .filter(isNamed)
    .map(tableLabel);
}

export function hasPlan({ stages }: Scenario): boolean {
  return stages.some((stage) => stage.plan || sourcesOf(stage).some(({ table }) => table));
}

/** What a run that was cut short never reached does not count against it. */
function sharedPart(runs: Scenario[], partsOf: (stage: Stage) => string[]): number {
  const [first, second] = runs.map(({ stages }) => new Set(stages.flatMap(partsOf)));
  const shared = [...first].filter((part) => second.has(part)).length;
  const own = [first.size - shared, second.size - shared];
  const isCutShort = runs.map(({ recorded }) => recorded?.outcome === 'failed' || recorded?.complete === false);
  const unshared = own.map((count, index) => (isCutShort[1 - index] && own[1 - index] === 0 ? 0 : count));
  return unshared[0] + unshared[1] === 0 ? 1 : shared / (shared + unshared[0] + unshared[1]);
}

/** The share of their steps that both have, or that of their tables where that is less. */
export function matchedShare(first: Scenario, second: Scenario): number {
  return Math.min(
    sharedPart([first, second], ({ plan = [] }) => plan),
    sharedPart([first, second], tablesIn),
  );
}

export function isSameJob(first: Scenario, second: Scenario): boolean {
  const isNamedAlike = first.recorded?.application === second.recorded?.application;
  // A run that ended before it showed any step would pass for any job.
  const showsSteps = [first, second].every(({ stages }) => stages.some(({ plan }) => plan));
  return (
    (isNamedAlike || showsSteps) &&
    matchedShare(first, second) >= (isNamedAlike ? MIN_SHARE.sameName : MIN_SHARE.otherName)
  );
}

/** Stage names by what each does, and to the rows of which tables. Like stages are numbered in their order. */
function stagesByWork({ stages }: Scenario): Map<string, string> {
  const inputs = dependenciesOf(stages.map((stage) => ({ ...stage, after: undefined })));
  // The tables under a stage are the same whatever the strategies of its joins.
  const under: Set<string>[] = [];
  for (const position of writersFirst(stages)) {
    const own = tablesIn(stages[position]);
    under[position] = new Set([...own, ...inputs[position].flatMap((input) => [...under[input]])]);
  }
  const counts = new Map<string, number>();
  const entries = stages.map((stage, position): [string, string] => {
    const operators = operatorsOf(stage)
      .map(nameOf)
      .filter((name) => name !== 'transform' && name !== 'collect');
    const kinds = sourcesOf(stage).map(sourceKind);
    const work = JSON.stringify([stage.plan, operators, kinds, digest([...under[position]].sort().join())]);
    counts.set(work, (counts.get(work) ?? 0) + 1);
    return [`${work} ${counts.get(work)}`, stageName(stage, position)];
  });
  return new Map(entries);
}

/** For each of the model's stages that the other run has too, its name there. */
export function matchStages(model: Scenario, other: Scenario): Map<string, string> {
  const theirs = stagesByWork(other);
  return new Map(
    [...stagesByWork(model)].flatMap(([work, name]) => (theirs.has(work) ? [[name, theirs.get(work) as string]] : [])),
  );
}
