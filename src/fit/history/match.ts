import { HISTORY } from '../../calibration/history.js';
import { digest } from '../../kernel/draws.js';
import type { Job } from '../../model/job/job.js';
import { hashOf, stepsOf } from '../../model/job/name-hashes.js';
import { hasVolume, sourceKind } from '../../model/job/source.js';
import { type Stage, stageName } from '../../model/job/stage.js';
import { isUnnamedTable } from '../../model/job/table-labels.js';
import { tableOf } from '../../model/job/tables.js';
import { dependenciesOf, operatorsOf, sourcesOf, writersFirst } from '../../model/job/tree.js';
import type { RecordedRun } from '../../model/model.js';
import { nameOf } from '../../operators/table.js';
import { isNameless, type Naming, namingOf, namingsOf } from './naming.js';

export function tablesIn(stage: Stage, naming: Naming): string[] {
  return sourcesOf(stage)
    .flatMap((entry) => tableOf(entry, stage) ?? [])
    .filter((table) => !isUnnamedTable(table))
    .map(naming.table);
}

export function hasPlan({ stages }: Job): boolean {
  return stages.some((stage) => stage.plan || sourcesOf(stage).some((source) => hasVolume(source) && source.table));
}

/** What a run's job is known by. */
export interface Shape {
  steps: string[];
  tables: string[];
  isCutShort: boolean;
}

export function shapeOf({ job, recording: { totals } }: RecordedRun, naming: Naming = namingOf(job)): Shape {
  return {
    steps: naming.allSteps(),
    tables: [...new Set(job.stages.flatMap((stage) => tablesIn(stage, naming)))].sort(),
    // One batch of a stream shows its whole plan.
    isCutShort: !totals.stream && (totals.outcome === 'failed' || totals.complete === false),
  };
}

/** What a run that was cut short never reached does not count against it. */
function overlapIn(shapes: Shape[], part: 'steps' | 'tables'): number {
  const second = new Set(shapes[1][part]);
  const shared = shapes[0][part].filter((one) => second.has(one)).length;
  const own = shapes.map((shape) => shape[part].length - shared);
  const unshared = own.map((count, index) => (shapes[1 - index].isCutShort && own[1 - index] === 0 ? 0 : count));
  return unshared[0] + unshared[1] === 0 ? 1 : shared / (shared + unshared[0] + unshared[1]);
}

/** The share of their steps that both have, or that of their tables where that is less. */
export function sharedShare(first: Shape, second: Shape): number {
  return Math.min(overlapIn([first, second], 'steps'), overlapIn([first, second], 'tables'));
}

export function matchedShare(first: RecordedRun, second: RecordedRun): number {
  const namings = namingsOf(first.job, second.job);
  return sharedShare(shapeOf(first, namings[0]), shapeOf(second, namings[1]));
}

export function isSameJob(first: RecordedRun, second: RecordedRun): boolean {
  const runs = [first, second];
  const [name, otherName] = runs.map(({ recording }) => hashOf(recording.totals.application ?? ''));
  const isNamedAlike = name === otherName;
  // A run that ended before it showed any step would pass for any job.
  const [showsSteps, otherShowsSteps] = runs.map(({ job }) => job.stages.some((stage) => stepsOf(stage).length > 0));
  if ((name === '') !== (otherName === '') || runs.some(({ job }) => isNameless(job)))
    return showsSteps === otherShowsSteps && matchedShare(first, second) >= HISTORY.minSharedSteps.otherName;
  return (
    (isNamedAlike || (showsSteps && otherShowsSteps)) &&
    matchedShare(first, second) >= (isNamedAlike ? HISTORY.minSharedSteps.sameName : HISTORY.minSharedSteps.otherName)
  );
}

/** For each stage, the positions of those whose rows it takes. */
export function inputsOf(stages: Stage[]): number[][] {
  return dependenciesOf(stages.map((stage) => ({ ...stage, after: undefined })));
}

/** For each stage, the tables that its rows come from. They are the same whatever the strategies of its joins. */
export function tablesUnder(stages: Stage[], naming: Naming): Set<string>[] {
  const inputs = inputsOf(stages);
  const under: Set<string>[] = [];
  for (const position of writersFirst(stages)) {
    const own = tablesIn(stages[position], naming);
    under[position] = new Set([...own, ...inputs[position].flatMap((input) => [...under[input]])]);
  }
  return under;
}

/** The operators that a stage has in any run. The others depend on what its log happens to show. */
export function plannedOperatorsOf(stage: Stage): string[] {
  return operatorsOf(stage)
    .map(nameOf)
    .filter((name) => !['transform', 'collect', 'user_code'].includes(name));
}

/** Stage names by what each does, and to the rows of which tables. Like stages are numbered in their order. */
function stagesByWork({ stages }: Job, naming: Naming): Map<string, string> {
  const under = tablesUnder(stages, naming);
  const counts = new Map<string, number>();
  const entries = stages.map((stage, position): [string, string] => {
    const operators = plannedOperatorsOf(stage);
    const kinds = sourcesOf(stage).map(sourceKind);
    const work = JSON.stringify([naming.steps(stage), operators, kinds, digest([...under[position]].sort().join())]);
    counts.set(work, (counts.get(work) ?? 0) + 1);
    return [`${work} ${counts.get(work)}`, stageName(stage, position)];
  });
  return new Map(entries);
}

/** For each of the model's stages that the other run has too, its name there. */
export function matchStages(model: Job, other: Job): Map<string, string> {
  const namings = namingsOf(model, other);
  const theirs = stagesByWork(other, namings[1]);
  return new Map(
    [...stagesByWork(model, namings[0])].flatMap(([work, name]) =>
      theirs.has(work) ? [[name, theirs.get(work) as string]] : [],
    ),
  );
}
