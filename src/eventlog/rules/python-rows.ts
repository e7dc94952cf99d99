import { COLUMN_GUESS } from '../../calibration/import-plans.js';
import { significant, sum } from '../../kernel/statistics.js';
import { WORD_BYTES } from '../../operators/parts/binary-row.js';
import type { OperatorFields } from '../../operators/table.js';
import { roundRowBytes } from '../rounding.js';
import type { Flow } from '../stages/flow.js';
import { type Column, variableBytesOf } from '../tree/columns.js';
import type { TreeNode } from '../tree/nodes.js';
import { columnNamesIn } from '../tree/plan-text.js';
import type { RowSizes } from '../tree/row-sizes.js';

type RowFields = Pick<OperatorFields<'python'>, 'row_size' | 'strings' | 'string_size'>;

/** What a node's Python functions are called with. */
export interface PythonArguments {
  /** Empty where they get all columns, or the text does not show which. */
  argumentNames: Set<string>;
  /** A plain function whose rows go through Arrow, and all of whose values become objects. */
  isArrowBatched: boolean;
}

/** Spark's code for such a function, at the end of the node's text. */
const ARROW_BATCHED_UDF = /, 101$/;
/** Types of fixed width that are objects in pandas all the same. */
const OBJECT_TYPES = /^(decimal|date$)/;
/** One object for each row, but its values stay packed. */
const NUMBER_LIST = /^array<(float|double|\w*int)>$/;

export function parseArguments(detail: string, takesWholeRows: boolean): PythonArguments {
  // Each call ends in the id of its result, and an aggregate's keys stand before the first.
  const calls = detail
    .split(/\)#\d/)
    .slice(0, -1)
    .map((text) => text.slice(text.indexOf('(') + 1))
    .join(', ');
  return {
    argumentNames: new Set(takesWholeRows || calls.includes('more fields') ? [] : columnNamesIn(calls)),
    isArrowBatched: ARROW_BATCHED_UDF.test(detail),
  };
}

/** How much of a row of these columns becomes Python objects. */
export function stringsOf(columns: Column[] | undefined, rowBytes: number): RowFields {
  if (!columns) return {};
  const strings = columns.filter(({ variable, type }) => variable || OBJECT_TYPES.test(type)).length;
  const textColumns = columns.filter(({ type }) => !NUMBER_LIST.test(type));
  const textShare = variableBytesOf(textColumns) / variableBytesOf(columns) || 0;
  return { strings, string_size: Math.max(0, Math.round(textShare * (rowBytes - WORD_BYTES * columns.length))) };
}

/** The mean row over all inputs. From Spark 3.4 the log has the bytes that were sent, where they went through Arrow. */
export function sentRow(
  rowSizes: RowSizes,
  node: TreeNode & PythonArguments,
  flows: Flow[],
  sentBytes: number | undefined,
): RowFields {
  const rows = sum(flows.map((flow) => flow.rows));
  const parts = node.inputs.map((input, index) => {
    const all = rowSizes.columnsOf(input);
    const named = all?.filter(({ name }) => node.argumentNames.has(name));
    const columns = named?.length ? named : all;
    const bytes = columns
      ? sum(columns.map(({ variable }) => WORD_BYTES + (variable?.bytes ?? 0)))
      : flows[index].rowBytes;
    const { strings = 1, string_size: stringBytes = COLUMN_GUESS.textShare * bytes } = stringsOf(columns, bytes);
    const isMeasured = rowSizes.measured(input) !== undefined;
    return { share: flows[index].rows / rows || 1 / flows.length, bytes, strings, stringBytes, isMeasured, columns };
  });
  const mean = (figure: 'bytes' | 'strings' | 'stringBytes'): number =>
    sum(parts.map((part) => part.share * part[figure]));
  // Each group is sent with its schema, which outweighs a few rows. So what was sent cannot raise a measured size.
  const maxBytes = parts.every(({ isMeasured }) => isMeasured) ? mean('bytes') : Infinity;
  const bytes = sentBytes && rows > 0 ? Math.min(maxBytes, sentBytes / rows) : mean('bytes');
  const stringBytes = mean('stringBytes') && Math.max(0, mean('stringBytes') + bytes - mean('bytes'));
  const strings = node.isArrowBatched ? (parts[0].columns?.length ?? 1) : mean('strings');
  return { row_size: roundRowBytes(bytes), strings: significant(strings, 3), string_size: Math.round(stringBytes) };
}
