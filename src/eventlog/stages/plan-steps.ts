import { digest } from '../../kernel/draws.js';
import type { Application, LoggedStage, SparkPlanNode } from '../record/application.js';
import type { Fragment } from './sql/fragments.js';
import { keysOpening, listAfter } from './sql/plan-text.js';

const MAX_STEPS = 40;
const MAX_CALL_LENGTH = 500;

/** Columns without their ids, and without the literals and dates that change from run to run. */
function columnsIn(expressions: string[]): string[] {
  const names = expressions.flatMap((text) => [...text.matchAll(/\b(\w+)#\d/g)].map(([, name]) => name));
  return [...new Set(names.map((name) => name.replace(/\d+/g, '').toLowerCase()))].sort();
}

/** What the job's code asks for at this node, whichever way Spark then does it. */
function stepOf({ name, detail }: SparkPlanNode): [kind: string, columns: string[]] | undefined {
  const after = (opening: string): string[] => columnsIn(listAfter(detail, opening));
  if (name.endsWith('Aggregate')) return ['group', after(keysOpening(detail))];
  if (name.includes('Join')) return ['join', columnsIn([...listAfter(detail, '['), ...listAfter(detail, '], [')])];
  if (name === 'Window') return ['window', after('], [')];
  if (name === 'Generate') return ['explode', after('(')];
  if (/Python|Pandas|InArrow|^Map(Groups|Partitions|Elements)/.test(name))
    return ['function', [/\b(\w+)\(/.exec(detail)?.[1] ?? '', ...after('(')]];
  if (name === 'Sort' && /, true, \d+$/.test(detail)) return ['sort', after('[')];
  return name === 'TakeOrderedAndProject' ? ['sort', after('orderBy=[')] : undefined;
}

/** The job's own calls on RDDs. Spark's work for a query or for a table's listing differs from run to run. */
function rddSteps(app: Application, stage: LoggedStage): string[] {
  const rdds = stage.rddIds.flatMap((id) => app.rdds.get(id) ?? []);
  const isOfQuery = app.jobs.get(stage.jobId ?? -1)?.queryId !== undefined;
  const hasRows = stage.writesShuffle || stage.failures.length > 0 || stage.succeeded.rowsRead().some(Boolean);
  const isOwn = rdds.some(({ name }) => name === 'PythonRDD') || (!isOfQuery && hasRows);
  return rdds.flatMap(({ scope, callSite }) =>
    isOwn && !/^[A-Z]/.test(scope)
      ? `rdd-${digest(`${scope} ${callSite}`.slice(0, MAX_CALL_LENGTH).replace(/\S*\/|\d+/g, ''))}`
      : [],
  );
}

/** The steps that a stage has in any run of its job, whatever the settings and the data. They hold no name. */
export function planSteps(app: Application, stage: LoggedStage, fragment: Fragment | undefined): string[] {
  const planned = (fragment?.nodes ?? []).flatMap((node) => {
    const [kind, columns] = stepOf(node) ?? [];
    return columns ? `${kind}-${digest(columns.join())}` : [];
  });
  return [...new Set([...planned, ...rddSteps(app, stage)])].sort().slice(0, MAX_STEPS);
}
