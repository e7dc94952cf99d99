import { KEY_ESTIMATE } from '../../calibration/row-estimates.js';
import { Bisection, geometricMean } from '../../kernel/bisection.js';
import { grouped } from '../../kernel/objects.js';
import { clamp } from '../../kernel/statistics.js';
import { distinctKeys } from '../../operators/parts/groups.js';
import { scannedTable } from '../tree/columns.js';
import type { TreeNode } from '../tree/nodes.js';
import { columnNamesIn, entriesOf, type ShortenedList } from '../tree/plan-text.js';
import type { Estimator, RowEstimate } from './row-estimate.js';

type GroupingNode = TreeNode & { keys: ShortenedList };

const HALVINGS = 30;

/** Only its name and its type say that a column which is never joined on identifies something. */
const ID_COLUMN = /(^|_)(id|key|sk|no|number|uuid)#|[a-z]I[dD]#|#\d+L$/;

/** One that holds what people write has far more values than a category. */
const NAME_COLUMN = /(name|mail|street|address|title|desc|description|text|url|phone)#/i;

/** The product of counts that are not independent: each counts to a lower power than the one above it. */
function backedOff(counts: number[], backoff: number): number {
  return counts.toSorted((a, b) => b - a).reduce((all, count, rank) => all * count ** (backoff ** rank), 1);
}

/** Spark's own column for the sets of a rollup, or for several distinct aggregates. */
const GROUPING_SET = /^(spark_grouping_id|gid)#/;

/** How many of so many equally common values come up among these rows. */
const drawn = (values: number, rows: number): number => values * -Math.expm1(-rows / values);

/** The fewest rows at any point from where these tables have been joined. No more combinations of theirs get further. */
function rowsWithAll(node: TreeNode, scans: TreeNode[], estimator: Estimator): number {
  const input =
    !['union', 'generate', 'expand'].includes(node.kind) &&
    node.inputs.find((one) => scans.every((scan) => estimator.of(one).scanned.has(scan)));
  return Math.min(estimator.of(node).rows, input ? rowsWithAll(input, scans, estimator) : Infinity);
}

/** The groups that the keys make, by the table that each comes from. */
function groupsOf(node: GroupingNode, input: RowEstimate, estimator: Estimator): number {
  // A computed column is taken to be one of the largest table.
  const scans = [...input.scanned.keys()].sort((a, b) => estimator.tableRows(b) - estimator.tableRows(a));
  const keys = entriesOf(node.keys)
    .filter((key) => !GROUPING_SET.test(key))
    .map((key) => {
      const source = estimator.sourceOf(key, node.inputs[0]);
      const { count, owner } = (source && estimator.keysOf(source)) ?? {};
      // A key that was joined with its own table stands for a row of that, whichever copy of it is named.
      const own = owner && scans.find((scan) => scannedTable(scan) === owner.table);
      return { key, joined: count, isOwnKey: own !== undefined, scan: own ?? source?.scan ?? scans[0] };
    });
  const counts = [...grouped(keys, ({ scan }) => scan)].map(([scan, own]) => {
    const tableRows = estimator.tableRows(scan);
    const rows = Math.min(input.rows, input.scanned.get(scan) ?? Infinity);
    if (own.some(({ isOwnKey }) => isOwnKey)) return Math.min(rows, ...own.map(({ joined }) => joined ?? Infinity));
    const ids = own.flatMap(
      ({ key, joined }) => joined ?? (ID_COLUMN.test(key) ? tableRows / KEY_ESTIMATE.rowsPerKey : []),
    );
    const others = own.filter(({ key, joined }) => joined === undefined && !ID_COLUMN.test(key));
    // Each column tells apart a share of what the others leave alike.
    const alike = others.reduce(
      (left, { key }) => left * (1 - KEY_ESTIMATE[NAME_COLUMN.test(key) ? 'nameExponent' : 'categoryExponent']),
      1,
    );
    const values = backedOff([...ids, rows ** (1 - alike)], KEY_ESTIMATE.idBackoff);
    return Math.max(1, drawn(values, rows));
  });
  const values = backedOff(counts, KEY_ESTIMATE.backoff);
  return counts.length === 1
    ? values
    : drawn(
        values,
        rowsWithAll(
          node.inputs[0],
          keys.map(({ scan }) => scan),
          estimator,
        ),
      );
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
  // Files that are sorted by the key give each task groups of its own, so there may be as many as were counted.
  const shown = (rows: number): number => {
    const fewest = groupsBehind(rows, input.rows, tasks);
    return geometricMean(fewest, clamp(estimated(), fewest, rows));
  };
  const groups = Math.min(input.rows, counted === undefined ? estimated() : shown(counted));
  return {
    rows: isGroupedAlready ? input.rows : tasks * distinctKeys(1 / tasks, input.rows, groups),
    keptShare: input.keptShare,
    scanned: input.scanned,
    ...(isPartial ? { groups } : { uniqueOn: names }),
  };
}
