import { grouped } from '../../kernel/objects.js';
import type { Job } from '../../model/job/job.js';
import { isNumbered, stepsOf, tableHashesOf } from '../../model/job/name-hashes.js';
import { isShuffle, type Scan, type Shuffle } from '../../model/job/source.js';
import type { Stage } from '../../model/job/stage.js';
import { isUnnamedTable, tableLabel } from '../../model/job/table-labels.js';
import { largestScans, scannedBytes } from '../../model/job/tables.js';

/** What a job's tables and steps are called when it is compared with another. */
export interface Naming {
  table(label: string): string;
  /** Those of one stage. */
  steps(stage: Stage): string[];
  /** Those of the whole job, each once. */
  allSteps(): string[];
}

interface Table {
  label: string;
  /** What stays the same from run to run. */
  kind: string;
  bytes: number;
}

const actionOf = (step: string): string => step.split('-')[0];
const distinctSteps = ({ stages }: Job): string[] => [...new Set(stages.flatMap(stepsOf))].sort();

/** By the hashes of the names, which any two jobs can be compared by if both have them. */
export function namingOf(job: Job): Naming {
  const hashes = tableHashesOf(job.stages);
  return {
    table: (label) => hashes.get(label) ?? tableLabel(label),
    steps: (stage) => stepsOf(stage).sort(),
    allSteps: () => distinctSteps(job),
  };
}

function kindOf(source: Scan | Shuffle): string {
  return isShuffle(source) ? 'shuffle' : [source.format, source.columns].join();
}

function tablesOf({ stages }: Job): Table[] {
  return [...largestScans(stages)].flatMap(([label, { source }]) =>
    isUnnamedTable(label) ? [] : { label, kind: kindOf(source), bytes: scannedBytes(source) },
  );
}

/** What a job does and reads, without any name: the action of each step, and the kind of each table. */
export function outlineOf(job: Job): { actions: string[]; tables: string[] } {
  return {
    actions: distinctSteps(job).map(actionOf),
    tables: tablesOf(job)
      .map(({ kind }) => kind)
      .sort(),
  };
}

/** Whether it was imported without names, so that it has only numbers for its tables and steps. */
export function isNameless(job: Job): boolean {
  const hashes = tableHashesOf(job.stages);
  const hasBareTable = tablesOf(job).some(({ label }) => isNumbered(label) && !hashes.has(label));
  return hasBareTable || job.stages.some((stage) => stepsOf(stage).some(isNumbered));
}

/** Pairs tables of one kind: in their order where there are as many on each side, and else each with the nearest in size. */
function pairs(own: Table[], theirs: Table[]): [Table, Table][] {
  if (own.length > theirs.length) return pairs(theirs, own).map(([first, second]) => [second, first]);
  if (own.length === theirs.length) {
    const haveNumbers = [...own, ...theirs].every(({ label }) => isNumbered(label));
    const placeOf = ({ label, bytes }: Table): number => (haveNumbers ? Number(label.split('-')[1]) : bytes);
    const [first, second] = [own, theirs].map((tables) => tables.toSorted((a, b) => placeOf(a) - placeOf(b)));
    return first.map((table, index) => [table, second[index]]);
  }
  const free = [...theirs];
  return own.map((table) => {
    const distance = ({ bytes }: Table): number => Math.abs(Math.log1p(bytes) - Math.log1p(table.bytes));
    return [table, free.sort((a, b) => distance(a) - distance(b)).shift() as Table];
  });
}

/** A step goes by what it does, whatever its keys. */
function byAction(job: Job, table: Naming['table']): Naming {
  return {
    table,
    steps: (stage) => stepsOf(stage).map(actionOf).sort(),
    allSteps: () =>
      [...grouped(distinctSteps(job), actionOf)].flatMap(([action, steps]) =>
        steps.map((_, index) => `${action} ${index}`),
      ),
  };
}

/** The namings of two jobs. Where one has no names, tables go by their formats, columns and order. */
export function namingsOf(own: Job, other: Job): [Naming, Naming] {
  if (!isNameless(own) && !isNameless(other)) return [namingOf(own), namingOf(other)];
  const [ownKinds, theirKinds] = [own, other].map((job) => grouped(tablesOf(job), ({ kind }) => kind));
  const paired = [...ownKinds].flatMap(([kind, tables]) => pairs(tables, theirKinds.get(kind) ?? []));
  const taken = new Set(paired.flat());
  // A job that now reads other columns of a table still finds the same bytes there.
  const ownLeft = grouped(
    [...ownKinds.values()].flat().filter((table) => !taken.has(table)),
    ({ bytes }) => bytes,
  );
  for (const table of [...theirKinds.values()].flat()) {
    const same = taken.has(table) || table.bytes === 0 ? undefined : ownLeft.get(table.bytes)?.pop();
    if (same) paired.push([same, table]);
  }
  const ownLabels = new Map(paired.map(([first, second]) => [second.label, first.label]));
  return [byAction(own, (label) => label), byAction(other, (label) => ownLabels.get(label) ?? `other ${label}`)];
}
