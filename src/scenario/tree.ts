import type { PythonUnit, PythonUse, ShuffleJoin, Traits } from '../operators/parts/traits.js';
import { type OperatorEntry, traitsOf, unpack } from '../operators/table.js';
import type { ReadEntry } from './read-schema.js';
import type { Stage } from './schema.js';

/** A stage, or a `read` entry with inputs of its own. */
export interface Tree {
  read: ReadEntry[];
  operators?: OperatorEntry[];
  partitions?: number;
  coalesce?: number;
}

export type SourceKind = 'tree' | 'cache' | 'scan' | 'shuffle';

export function sourceKind(entry: ReadEntry): SourceKind {
  if (entry.read) return 'tree';
  if (entry.cache !== undefined) return 'cache';
  return entry.files !== undefined || entry.splits !== undefined ? 'scan' : 'shuffle';
}

export function stageName(stage: Stage, position: number): string {
  return stage.name ?? String(position);
}

/** A stage that feeds two different shuffles runs again as "NAME (2)", and a new shuffle cuts off "NAME (part 1)". */
export function declaredName(simulated: string, declared: ReadonlySet<string>): string {
  return declared.has(simulated) ? simulated : simulated.replace(/( \((part )?\d+\))+$/, '');
}

/** Every entry under the tree that is a source of rows, from left to right. */
export function sourcesOf(tree: Tree): ReadEntry[] {
  return tree.read.flatMap((entry) => (entry.read ? sourcesOf(entry as Tree) : [entry]));
}

/** Every operator in the tree, inputs first. */
export function operatorsOf(tree: Partial<Tree>): OperatorEntry[] {
  return [...(tree.read ?? []).flatMap(operatorsOf), ...(tree.operators ?? [])];
}

/** Whether any operator in the tree has the trait. */
export function hasTrait(tree: Partial<Tree>, trait: keyof Traits): boolean {
  return operatorsOf(tree).some((entry) => (traitsOf(entry)[trait] ?? false) !== false);
}

export function pythonUsesOf(tree: Partial<Tree>): PythonUse[] {
  return operatorsOf(tree).flatMap((entry) => traitsOf(entry).python ?? []);
}

/** Whether a Python function in the tree gets this much at once. */
export function holdsInPython(tree: Partial<Tree>, unit: PythonUnit): boolean {
  return pythonUsesOf(tree).some((use) => use.unit === unit);
}

export function isUnion(tree: Partial<Tree>): boolean {
  return traitsOf(tree.operators?.[0]).concatenates ?? false;
}

/** The join of the tree's own two inputs, if it starts with one. */
export function shuffleJoinOf(tree: Partial<Tree>): ShuffleJoin | undefined {
  return traitsOf(tree.operators?.[0]).join;
}

export function isRddStage(stage: Stage): boolean {
  return stage.api ? stage.api === 'rdd' : operatorsOf(stage).some((entry) => unpack(entry).operator.isRdd);
}

/** Stages whose output the tree broadcasts. */
export function broadcastStagesOf(tree: Tree): string[] {
  return operatorsOf(tree).flatMap((entry) => traitsOf(entry).broadcast?.from ?? []);
}

/** Stages whose shuffles, files or broadcasts the tree reads, once for each use. */
export function stagesReadBy(tree: Tree): string[] {
  return [...sourcesOf(tree).flatMap((source) => source.stage ?? source.written_by ?? []), ...broadcastStagesOf(tree)];
}

/** The tree's source, where that is one shuffle and nothing else. */
export function onlyShuffleOf(tree: Tree): ReadEntry | undefined {
  const [source, other] = sourcesOf(tree);
  return source && !other && sourceKind(source) === 'shuffle' ? source : undefined;
}

/** The sizes by which Spark's planner chooses the strategies of the tree's joins. */
export function estimatesOf({ read = [], operators = [] }: Partial<Tree>): number[] {
  return [
    ...read.flatMap((entry) => [
      ...(entry.estimated_size === undefined ? [] : [entry.estimated_size]),
      ...estimatesOf(entry),
    ]),
    ...operators.flatMap((entry) => traitsOf(entry).broadcast?.estimatedBytes ?? []),
  ];
}

export function cachesKeptBy(tree: Tree): string[] {
  return operatorsOf(tree).flatMap((entry) => traitsOf(entry).cache ?? []);
}

/** For each stage, the positions of the stages that must be done before it. Unknown names are left out. */
export function dependenciesOf(stages: Stage[]): number[][] {
  const positions = new Map(stages.map((stage, position) => [stageName(stage, position), position]));
  const keepers = new Map(
    stages.flatMap((stage, position) => cachesKeptBy(stage).map((name) => [name, position] as const)),
  );
  return stages.map((stage, position) => {
    const named = [...stagesReadBy(stage), ...(stage.after ?? [])];
    const keeping = sourcesOf(stage).flatMap((source) =>
      source.cache === undefined ? [] : (keepers.get(source.cache) ?? []),
    );
    return [
      ...new Set([
        ...named.flatMap((name) => positions.get(name) ?? []),
        ...keeping.filter((keeper) => keeper !== position),
      ]),
    ];
  });
}

/** The stages' positions, each after those that it depends on. */
export function writersFirst(stages: Stage[]): number[] {
  const dependencies = dependenciesOf(stages);
  const ordered = new Set<number>();
  for (const pending = [...stages.keys()].reverse(); pending.length > 0; ) {
    const position = pending.pop() as number;
    const earlier = dependencies[position].filter((other) => !ordered.has(other));
    if (earlier.length > 0) pending.push(position, ...earlier);
    else ordered.add(position);
  }
  return [...ordered];
}
