import { tablesIn, tablesUnder } from '../../fit/history/match.js';
import { type Naming, namingsOf } from '../../fit/history/naming.js';
import { grouped } from '../../kernel/objects.js';
import { mapStageOf, type Source, type Tree } from '../../model/job/source.js';
import { cachesKeptBy, sourcesOf } from '../../model/job/tree.js';
import { traitsOf, unpack } from '../../operators/table.js';
import type { ChangedJoin } from './results.js';
import type { Side, Sides } from './side.js';

interface Join {
  stage: string;
  strategy: string;
  /** The tables of each side that could be broadcast. A broadcast join has only the one that is. */
  inputs: string[];
  isHinted: boolean;
  /** Its run ended before adaptive execution could make a broadcast of it. */
  isUndecided: boolean;
}

export type StrategyChange = Omit<ChangedJoin, 'cause'> & { isOfHint: boolean };

/** The joins as they are planned at the run's size and under its settings. */
function joinsOf(run: Side, naming: Naming): Join[] {
  const { running: stages } = run.names;
  const under = tablesUnder(stages, naming);
  const written = new Map(stages.map(({ name }, position) => [name, under[position]]));
  const cached = new Map(
    stages.flatMap((stage, position) => cachesKeptBy(stage).map((name) => [name, under[position]])),
  );
  const keyOf = (tables: Iterable<string> = []): string => [...new Set(tables)].sort().join();
  const tablesOf = (source: Source): string => {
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
      const inputs = join ? read.map(tablesOf) : [keyOf(written.get(broadcast?.from ?? ''))];
      return {
        stage,
        strategy: operator.label?.(fields) ?? '',
        inputs,
        isHinted: Boolean((join ?? broadcast)?.hinted),
        isUndecided: Boolean(join) && !run.log.recording.stages.has(stage),
      };
    }),
  ];
  return stages.flatMap((stage) => joinsIn(stage, run.loggedNameOf(stage.name)));
}

/** The joins of one run that the other does not have in the same way. */
function unmatched(own: Join[], others: Join[]): Join[] {
  const keyOf = ({ strategy, inputs }: Join): string => JSON.stringify([strategy, inputs.toSorted()]);
  const left = grouped(others, keyOf);
  return own.filter((join) => !left.get(keyOf(join))?.pop());
}

/** The joins of the same tables that the two runs carry out in different ways. */
export function changedJoins([before, after]: Sides): StrategyChange[] {
  const namings = namingsOf(before.log.job, after.log.job);
  const [earlier, later] = [joinsOf(before, namings[0]), joinsOf(after, namings[1])];
  const open = unmatched(earlier, later);
  return unmatched(later, earlier).flatMap((join) => {
    const index = open.findIndex(
      ({ strategy, inputs }) => strategy !== join.strategy && inputs.some((tables) => join.inputs.includes(tables)),
    );
    if (index < 0) return [];
    const [old] = open.splice(index, 1);
    if (old.isUndecided || join.isUndecided) return [];
    const isOfHint = old.isHinted !== join.isHinted;
    return { ...after.placeOf(join.stage), before: old.strategy, after: join.strategy, isOfHint };
  });
}
