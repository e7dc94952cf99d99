import { significant, sum } from '../../../kernel/statistics.js';
import type { OperatorFields } from '../../../operators/table.js';
import type { SparkPlanNode } from '../../record/application.js';
import { roundRowBytes } from '../../rounding.js';
import type { Flow } from '../flow.js';
import type { Column } from './columns.js';
import { inputsOf, type SqlContext } from './context.js';
import { WORD_BYTES } from './plan-text.js';

type RowFields = Pick<OperatorFields<'python'>, 'row_size' | 'strings' | 'string_size'>;

/** The code at the end of the node's text, for a plain function whose rows go through Arrow. */
const ARROW_BATCHED_UDF = /, 101$/;
/** Types of fixed width that are objects in pandas all the same. */
const OBJECT_TYPES = /^(decimal|date$)/;

/** One object for each row, but its values stay packed. */
const NUMBER_LIST = /^array<(float|double|\w*int)>$/;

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
  // Each call ends in the id of its result, and an aggregate's keys stand before the first.
  const calls = node.detail
    .split(/\)#\d/)
    .slice(0, -1)
    .map((text) => text.slice(text.indexOf('(') + 1))
    .join(', ');
  if (calls.includes('more fields') || /Map/.test(node.name)) return columns;
  const names = new Set([...calls.matchAll(/\b(\w+)#\d/g)].map(([, name]) => name));
  const named = columns?.filter(({ name }) => names.has(name));
  return named?.length ? named : columns;
}

/** The mean row over all inputs. From Spark 3.4 the log has the bytes that were sent, where they went through Arrow. */
export function sentRow(
  context: SqlContext,
  node: SparkPlanNode,
  flows: Flow[],
  sentBytes: number | undefined,
): RowFields {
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
