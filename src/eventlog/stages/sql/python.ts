import { PYTHON_FUNCTION } from '../../../calibration/python.js';
import { BOUNDS } from '../../../calibration/unknowns.js';
import { withoutBlanks } from '../../../kernel/objects.js';
import { largest, significant, sum } from '../../../kernel/statistics.js';
import type { PythonFunction } from '../../../operators/python.js';
import type { OperatorFields } from '../../../operators/table.js';
import { sourcesOf } from '../../../scenario/tree.js';
import type { SparkPlanNode } from '../../record/application.js';
import { roundRowBytes, roundShare } from '../../rounding.js';
import { append, combine, type Flow, reshape } from '../flow.js';
import type { Column } from './columns.js';
import { inputsOf, metricOf, type OutputHints, outputRows, type SqlContext } from './context.js';
import { orderedInput } from './order.js';
import { WORD_BYTES } from './plan-text.js';
import { rowsByTask } from './spans.js';

type PythonFields = OperatorFields<'python'>;
type RowFields = Pick<PythonFields, 'row_size' | 'strings' | 'string_size'>;

/** By the name of the plan's node, which has changed between versions of Spark. */
const FUNCTIONS: [RegExp, PythonFunction][] = [
  [/^BatchEvalPython/, 'udf'],
  [/^ArrowEvalPython/, 'pandas_udf'],
  [/^Map(Partitions)?InPandas$/, 'mapInPandas'],
  [/^(Python)?MapInArrow$/, 'mapInArrow'],
  [/^FlatMap(Co)?GroupsInPandas$/, 'applyInPandas'],
  [/^FlatMap(Co)?GroupsInArrow$/, 'applyInArrow'],
  [/^((Aggregate|Window)InPandas|Arrow(Aggregate|Window)Python)$/, 'grouped_agg'],
];

/** The code at the end of the node's text, for a plain function whose rows go through Arrow. */
const ARROW_BATCHED_UDF = /, 101$/;
/** Types of fixed width that are objects in pandas all the same. */
const OBJECT_TYPES = /^(decimal|date$)/;

/** One object for each row, but its values stay packed. */
const NUMBER_LIST = /^array<(float|double|\w*int)>$/;

export function pythonFunctionOf({ name }: SparkPlanNode): PythonFunction | undefined {
  return FUNCTIONS.find(([pattern]) => pattern.test(name))?.[1];
}

/** How much of a row of these columns becomes Python objects. */
export function stringsOf(columns: Column[] | undefined, rowBytes: number): RowFields {
  if (!columns) return {};
  const strings = columns.filter(({ variable, type }) => variable || OBJECT_TYPES.test(type)).length;
  const bytesOf = (some: Column[]): number => sum(some.map(({ variable }) => variable?.bytes ?? 0));
  const textShare = bytesOf(columns.filter(({ type }) => !NUMBER_LIST.test(type))) / bytesOf(columns) || 0;
  return { strings, string_size: Math.max(0, Math.round(textShare * (rowBytes - WORD_BYTES * columns.length))) };
}

/** The columns of one input that the node's functions are called with. A map function gets them all. */
function argumentsOf({ rowSizes }: SqlContext, node: SparkPlanNode, input: SparkPlanNode): Column[] | undefined {
  const columns = rowSizes.columns.of(input);
  const calls = [...node.detail.matchAll(/\((.*?)\)#\d/g)].map(([, text]) => text).join(', ');
  if (calls.includes('more fields') || /Map/.test(node.name)) return columns;
  const names = new Set([...calls.matchAll(/(\w+)#\d/g)].map(([, name]) => name));
  const named = columns?.filter(({ name }) => names.has(name));
  return named?.length ? named : columns;
}

/** The mean row over all inputs. From Spark 3.4 the log has the bytes that were sent, where they went through Arrow. */
function sentRow(context: SqlContext, node: SparkPlanNode, flows: Flow[], sentBytes: number | undefined): RowFields {
  const rows = sum(flows.map((flow) => flow.rows));
  const parts = inputsOf(node).map((input, index) => {
    const columns = argumentsOf(context, node, input);
    const bytes = columns
      ? sum(columns.map(({ variable }) => WORD_BYTES + (variable?.bytes ?? 0)))
      : flows[index].rowBytes;
    const { strings = 1, string_size: stringBytes = bytes / 2 } = stringsOf(columns, bytes);
    const isMeasured = context.rowSizes.measured(input) !== undefined;
    return { share: flows[index].rows / rows || 1 / flows.length, bytes, strings, stringBytes, isMeasured, columns };
  });
  const mean = (figure: 'bytes' | 'strings' | 'stringBytes'): number =>
    sum(parts.map((part) => part.share * part[figure]));
  // Each group is sent with its schema, which outweighs a few rows. So what was sent cannot raise a measured size.
  const most = parts.every(({ isMeasured }) => isMeasured) ? mean('bytes') : Infinity;
  const bytes = sentBytes && rows > 0 ? Math.min(most, sentBytes / rows) : mean('bytes');
  const stringBytes = mean('stringBytes') && Math.max(0, mean('stringBytes') + bytes - mean('bytes'));
  const strings = ARROW_BATCHED_UDF.test(node.detail) ? (parts[0].columns?.length ?? 1) : mean('strings');
  return { row_size: roundRowBytes(bytes), strings: significant(strings, 3), string_size: Math.round(stringBytes) };
}

/** A function that returns so little is taken to return a few rows for each group. */
const MAX_SUMMARY_SHARE = 0.001;
/** So is one whose tasks all return a multiple of this many rows or more. */
const MIN_ROWS_PER_GROUP = 10;

const commonDivisor = (a: number, b: number): number => (b === 0 ? a : commonDivisor(b, a % b));

/** For each task, a count in proportion to its groups, where the rows that it returned give one. */
function groupsByTask(context: SqlContext, node: SparkPlanNode): number[] | undefined {
  const counts = rowsByTask(context, node, 'number of output rows') ?? [];
  const perGroup = counts.reduce(commonDivisor, 0);
  const isSummary = sum(counts) <= MAX_SUMMARY_SHARE * context.stage.succeeded.sum('shuffleReadRows');
  return perGroup >= (isSummary ? 1 : MIN_ROWS_PER_GROUP) ? counts.map((count) => count / perGroup) : undefined;
}

/** Where nothing shows how many groups there are, each task may be one. Most functions return a row or more for each. */
function leaveGroupsOpen({ shuffles, leaveOpen }: SqlContext, flows: Flow[], returnedRows = Infinity): void {
  const uncounted = flows.flatMap(sourcesOf).filter(({ keys }) => keys === undefined);
  const share = largest(uncounted.map(({ stage }) => shuffles.writtenBy(stage)?.hiddenKeyShare ?? 0));
  if (share === 0) return;
  const max = roundShare(Math.min(share, BOUNDS.hiddenKeyShare));
  const value = roundShare(Math.min(max, 1 / returnedRows));
  leaveOpen({ name: 'group_share', ...(value > 0 && { value, min: 0 }), max });
}

export function pythonFlow(context: SqlContext, node: SparkPlanNode, hints: OutputHints): Flow {
  const kind = pythonFunctionOf(node) as PythonFunction;
  const children = inputsOf(node);
  const isGrouped = /^(apply|grouped)/.test(kind);
  const rows = outputRows(context, node) || undefined;
  const isWindow = node.name.includes('Window');
  const groups = kind === 'grouped_agg' && !isWindow ? rows : undefined;
  const looseSpans = isGrouped && !isWindow ? groupsByTask(context, node) : undefined;
  const inputs = children.map((child, index) =>
    isGrouped
      ? orderedInput(context, { ...node, children: [child] }, { sibling: children[1 - index], groups, looseSpans })
      : { input: context.build(child, {}), order: {} },
  );
  const flows = inputs.map(({ input }) => input);
  const [sent, returned] = ['sent to', 'returned from'].map(
    (way) => metricOf(context, node, `data ${way} Python workers`)?.total,
  );
  const fields: PythonFields = withoutBlanks({
    function: kind,
    ...sentRow(context, node, flows, sent && sent * context.growth),
    returned: sent && returned ? roundShare(returned / sent) : /^(map|apply)/.test(kind) ? undefined : 0,
  });
  if (isGrouped) leaveGroupsOpen(context, flows, rows);
  const isUnseen =
    context.stage.succeeded.length === 0 && children.some((child) => context.rowSizes.measured(child) === undefined);
  if (isUnseen && fields.string_size && kind !== 'udf') {
    const { min, max } = PYTHON_FUNCTION.dataFactor;
    context.leaveOpen({ name: 'python_data_factor', min, max: max * BOUNDS.unseenRowFactor });
  }
  const { order } = inputs.find((input) => 'key' in input.order) ?? inputs[0];
  const worked = isWindow
    ? append(append(flows[0], { window: order }), { python: { ...fields, sorted: true } })
    : flows.length > 1
      ? combine(flows, { python: { ...fields, ...order } })
      : append(flows[0], { python: { ...fields, ...order } });
  return reshape(worked, { rows, rowBytes: hints.rowBytes });
}
