import { tablesIn, tablesUnder } from '../../fit/history/match.js';
import { type Naming, namingsOf } from '../../fit/history/naming.js';
import { grouped } from '../../kernel/objects.js';
import { mapStageOf, type Source, type Tree } from '../../model/job/source.js';
import { declaredName, stageName } from '../../model/job/stage.js';
import { cachesKeptBy, sourcesOf } from '../../model/job/tree.js';
import { traitsOf, unpack } from '../../operators/table.js';
import type { ChangedJoin } from './results.js';
import type { Side, Sides } from './side.js';

interface Join {
  stage: string;
  strategy: string;
  /** The tables of each side that could be broadcast. A broadcast join has only the one that is. */
  sides: string[];
  isHinted: boolean;
  /** Its run ended before adaptive execution could make a broadcast of it. */
  isUndecided: boolean;
}

export type Restrategised = Omit<ChangedJoin, 'cause'> & { isOfHint: boolean };

/** The joins as they are planned at the run's size and under its settings. */
function joinsOf({ names, scenario, log }: Side, naming: Naming): Join[] {
  const { running: stages } = names;
  const under = tablesUnder(stages, naming);
  const written = new Map(stages.map(({ name }, position) => [name, under[position]]));
  const cached = new Map(
    stages.flatMap((stage, position) => cachesKeptBy(stage).map((name) => [name, under[position]])),
  );
  const logged = new Set(scenario.stages.map(stageName));
  const keyOf = (tables: Iterable<string> = []): string => [...new Set(tables)].sort().join();
  const sideOf = (source: Source): string => {
    const tree = { read: [source] };
    const fed = sourcesOf(tree).flatMap((leaf) => [
      ...(written.get(mapStageOf(leaf) ?? '') ?? cached.get(leaf.cache ?? '') ?? []),
    ]);
    return keyOf([...fed, ...tablesIn(tree, naming)]);
  };
  const joinsIn = ({ read, operators = [] }: Tree, stage: string): Join[] => [
    ...read.flatMap((source) => (source.read ? joinsIn(source, stage) : [])),
    ...operators.flatMap((entry): Join | [] => {
      const { join, broadcast } = traitsOf(entry);
      if (!join && !broadcast?.isJoin) return [];
      const { operator, fields } = unpack(entry);
      const sides = join ? read.map(sideOf) : [keyOf(written.get(broadcast?.from ?? ''))];
      return {
        stage,
        strategy: operator.label?.(fields) ?? '',
        sides,
        isHinted: Boolean((join ?? broadcast)?.hinted),
        isUndecided: Boolean(join) && !log.recording.stages.has(stage),
      };
    }),
  ];
  return stages.flatMap((stage) => joinsIn(stage, declaredName(stage.name, logged)));
}

/** The joins of one run that the other does not have in the same way. */
function without(own: Join[], others: Join[]): Join[] {
  const keyOf = ({ strategy, sides }: Join): string => JSON.stringify([strategy, sides.toSorted()]);
  const left = grouped(others, keyOf);
  return own.filter((join) => !left.get(keyOf(join))?.pop());
}

/** The joins of the same tables that the two runs carry out in different ways. */
export function changedJoins([before, after]: Sides): Restrategised[] {
  const namings = namingsOf(before.log.job, after.log.job);
  const [earlier, later] = [joinsOf(before, namings[0]), joinsOf(after, namings[1])];
  const open = without(earlier, later);
  return without(later, earlier).flatMap((join) => {
    const index = open.findIndex(
      ({ strategy, sides }) => strategy !== join.strategy && sides.some((side) => join.sides.includes(side)),
    );
    if (index < 0) return [];
    const [old] = open.splice(index, 1);
    if (old.isUndecided || join.isUndecided) return [];
    const isOfHint = old.isHinted !== join.isHinted;
    return { ...after.placeOf(join.stage), before: old.strategy, after: join.strategy, isOfHint };
  });
}
