import { COLUMN_GUESS } from '../../calibration/import-plans.js';
import { sum } from '../../kernel/statistics.js';
import { fixedRowBytes, WORD_BYTES } from '../../operators/parts/binary-row.js';
import { isFixedWidth } from './column-types.js';
import type { TreeNode } from './nodes.js';
import { columnNamesIn, type ShortenedList } from './plan-text.js';

/** The part of a string, an array or a struct that lies after a row's fixed part. Copies of a column share it. */
export interface VariablePart {
  bytes: number;
  isMeasured: boolean;
}

/** The column of a table that another is a copy of. */
export interface ColumnSource {
  scan: TreeNode;
  /** The same for all scans of one table. */
  table: string;
  name: string;
}

export function scannedTable({ scan, name }: TreeNode): string {
  return scan?.logged.location || name;
}

export interface Column {
  /** Empty for an aggregate's result, which the plan's text does not name. */
  name: string;
  /** Empty for one that is computed. */
  type: string;
  variable?: VariablePart;
  source?: ColumnSource;
}

const MAKES_TEXT = /concat|format|substr|md5|sha|uuid|json|array|struct|hex|lpad|as string/;

export function fixedColumn(name: string): Column {
  return { name, type: '' };
}

export function variableColumn(name: string, guessedBytes: number): Column {
  return { name, type: '', variable: { bytes: guessedBytes, isMeasured: false } };
}

export function attributeName(attribute: string): string {
  return attribute.replace(/#\d+L?( (ASC|DESC).*)?$/, '');
}

/** For an attribute whose type is not shown, except by the L of a long. */
export function untypedColumn(attribute: string): Column {
  const name = attributeName(attribute);
  return attribute.endsWith('L') ? fixedColumn(name) : variableColumn(name, COLUMN_GUESS.shortTextBytes);
}

export function variablePartsOf(columns: Column[]): VariablePart[] {
  return columns.flatMap(({ variable }) => variable ?? []);
}

export function variableBytesOf(columns: Column[]): number {
  return sum(columns.map(({ variable }) => variable?.bytes ?? 0));
}

export function rowBytesOf(columns: Column[]): number {
  return fixedRowBytes(columns.length) + variableBytesOf(columns);
}

/** Looks up the columns that a node's expressions refer to. */
export class ColumnScope {
  private readonly byName = new Map<string, Column>();
  private readonly unnamed: Column[];

  constructor(readonly columns: Column[]) {
    for (const column of columns.toReversed()) this.byName.set(column.name, column);
    this.unnamed = columns.filter(({ name }) => name === '');
  }

  columnOf(entry: string): Column {
    const at = entry.lastIndexOf(' AS ');
    const [expression, alias] = at < 0 ? [entry, entry] : [entry.slice(0, at), entry.slice(at + 4)];
    const name = attributeName(alias);
    const attribute = /^(?:empty2null\()?([^#]*)#\d+L?\)?$/.exec(expression)?.[1];
    const same = attribute === undefined ? undefined : this.byName.get(attribute);
    if (same) return { ...same, name };
    if (alias.endsWith('L')) return fixedColumn(name);
    if (at < 0 && attribute !== undefined) return { ...(this.unnamed.shift() ?? fixedColumn(name)), name };
    if (isFixedWidth(/^cast\(.* as ([\w(,)]+)\)$/.exec(expression)?.[1] ?? '')) return fixedColumn(name);
    const [argument] = this.variablesIn(expression);
    if (argument) return variableColumn(name, Math.max(WORD_BYTES, COLUMN_GUESS.derivedShare * argument.bytes));
    return MAKES_TEXT.test(expression) ? variableColumn(name, COLUMN_GUESS.shortTextBytes) : fixedColumn(name);
  }

  variablesIn(expression: string): VariablePart[] {
    return columnNamesIn(expression).flatMap((name) => this.byName.get(name)?.variable ?? []);
  }

  /** The columns that a shortened list leaves out are taken to be those of the input that it does not show. */
  select({ shown, more }: ShortenedList): Column[] {
    const columns = shown.map((entry) => this.columnOf(entry));
    const names = new Set(columns.map(({ name }) => name));
    const others = more > 0 ? this.columns.filter(({ name }) => !names.has(name)).slice(-more) : [];
    return [...columns, ...others, ...Array.from({ length: more - others.length }, () => fixedColumn('?'))];
  }
}
