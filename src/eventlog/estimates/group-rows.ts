import { KEY_ESTIMATE } from '../../calibration/row-estimates.js';
import { Bisection } from '../../kernel/bisection.js';
import { grouped } from '../../kernel/objects.js';
import { distinctKeys } from '../../operators/parts/groups.js';
import type { TreeNode } from '../tree/nodes.js';
import { columnNamesIn, entriesOf, type ShortenedList } from '../tree/plan-text.js';
import type { Estimator, RowEstimate } from './row-estimate.js';

type GroupingNode = TreeNode & { keys: ShortenedList };

const HALVINGS = 30;

/** Only its name and its type say that a column which is never joined on identifies something. */
const ID_COLUMN = /(^|_)(id|key|sk|no|number|uuid)#|[a-z]I[dD]#|#\d+L$/;

/** Spark's own column for the sets of a rollup, or for several distinct aggregates. */
const GROUPING_SET = /^(spark_grouping_id|gid)#/;

/** How many of so many equally common values come up among these rows. */
const drawn = (values: number, rows: number): number => values * -Math.expm1(-rows / values);

/** The groups that the keys make, by the table that each comes from. */
function groupsOf(node: GroupingNode, input: RowEstimate, estimator: Estimator): number {
  const keys = entriesOf(node.keys)
    .filter((key) => !GROUPING_SET.test(key))
    .map((key) => ({ key, source: estimator.sourceOf(key, node.inputs[0]) }));
  const counts = [...grouped(keys, ({ source }) => source?.scan)].map(([scan, own]) => {
    const tableRows = scan ? estimator.tableRows(scan) : input.rows / input.keptShare;
    const rows = Math.min(input.rows, (scan && input.scanned.get(scan)) ?? Infinity);
    const ids = own.flatMap(({ key, source }) => {
      const joined = source && estimator.keysOf(source);
      return joined ?? (ID_COLUMN.test(key) ? tableRows / KEY_ESTIMATE.rowsPerKey : []);
    });
    const categories = rows ** (1 - (1 - KEY_ESTIMATE.categoryExponent) ** (own.length - ids.length));
    const values = ids.reduce((all, count) => all * count, categories);
    return Math.max(1, ids.includes(tableRows) ? rows : drawn(values, rows));
  });
  const values = counts
    .sort((a, b) => b - a)
    .reduce((all, count, rank) => all * count ** (KEY_ESTIMATE.backoff ** rank), 1);
  return counts.length === 1 ? values : drawn(values, input.rows);
}

/** The groups over all tasks, where each task has made `rows / tasks` of them from its own rows. */
function groupsBehind(rows: number, inputRows: number, tasks: number): number {
  const givesFewer = (groups: number): boolean => tasks * distinctKeys(1 / tasks, inputRows, groups) < rows;
  return new Bisection(rows, rows / tasks).search(givesFewer, HALVINGS);
}

/** The rows of a node that gives one for each key. `counted` is its output, where its stage ran. */
export function groupRows(
  node: GroupingNode,
  isPartial: boolean,
  estimator: Estimator,
  counted: number | undefined,
): RowEstimate {
  const input = estimator.of(node.inputs[0]);
  const names = node.keys.shown.flatMap(columnNamesIn);
  const tasks = isPartial ? estimator.tasksOf(node) : 1;
  const isGroupedAlready = input.uniqueOn?.every((name) => names.includes(name));
  const estimated = (): number => {
    if (names.length === 0) return 1;
    if (isGroupedAlready) return input.rows;
    return !isPartial && input.groups !== undefined ? input.groups : groupsOf(node, input, estimator);
  };
  const groups = Math.min(input.rows, counted === undefined ? estimated() : groupsBehind(counted, input.rows, tasks));
  return {
    rows: isGroupedAlready ? input.rows : tasks * distinctKeys(1 / tasks, input.rows, groups),
    keptShare: input.keptShare,
    scanned: input.scanned,
    ...(isPartial ? { groups } : { uniqueOn: names }),
  };
}
