import { digest } from '../../kernel/draws.js';
import type { Rdd, SparkPlanNode } from '../record/application.js';
import type { ImportContext } from './context.js';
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
function ownRdds({ app, stage, rdds }: ImportContext): Rdd[] {
  const isOfQuery = app.jobs.get(stage.jobId ?? -1)?.queryId !== undefined;
  const hasRows = stage.writesShuffle || stage.failures.length > 0 || stage.succeeded.rowsRead().some(Boolean);
  const isOwn = rdds.some(({ name }) => name === 'PythonRDD') || (!isOfQuery && hasRows);
  return isOwn ? rdds.filter(({ scope }) => !/^[A-Z]/.test(scope)) : [];
}

/** The steps that a stage has in any run of its job, whatever the settings and the data. They hold no name. */
export class PlanSteps {
  /** A loop makes the same few calls in thousands of stages. */
  private readonly byCall = new Map<string, string>();

  of(context: ImportContext, fragment: Fragment | undefined): string[] {
    const planned = (fragment?.nodes ?? []).flatMap((node) => {
      const [kind, columns] = stepOf(node) ?? [];
      return columns ? `${kind}-${digest(columns.join())}` : [];
    });
    const called = ownRdds(context).map((rdd) => this.ofRdd(rdd));
    return [...new Set([...planned, ...called])].sort().slice(0, MAX_STEPS);
  }

  private ofRdd({ scope, callSite }: Rdd): string {
    const call = `${scope} ${callSite}`.slice(0, MAX_CALL_LENGTH);
    const step = this.byCall.get(call) ?? `rdd-${digest(call.replace(/\S*\/|\d+/g, ''))}`;
    this.byCall.set(call, step);
    return step;
  }
}
