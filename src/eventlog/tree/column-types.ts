import { COLUMN_GUESS } from '../../calibration/import-plans.js';
import { sum } from '../../kernel/statistics.js';
import { fixedRowBytes, WORD_BYTES } from '../../operators/parts/binary-row.js';
import type { TreeNode } from './nodes.js';

const INTEGRAL_BYTES: Record<string, number> = { tinyint: 1, smallint: 2, int: 4, bigint: 8 };

export function isFixedWidth(type: string): boolean {
  return /^(tinyint|smallint|int|bigint|boolean|float|double|date|timestamp|decimal\((1?[0-8]|9),)/.test(type);
}

/** The columns that a file stores for one of this type. */
export function leafCount(type: string): number {
  return type.replace(/\(\d+,\d+\)/g, '').split(',').length;
}

/** The types of a query's columns, by name, where its scans and casts show them. */
export class ColumnTypes {
  private readonly byName = new Map<string, string>();

  /** Each node has to come after those below it. */
  constructor(nodes: TreeNode[]) {
    for (const { scan, namedColumns = [] } of nodes) {
      for (const [name, type] of scan?.schema ?? []) this.byName.set(name, type);
      for (const column of namedColumns) {
        const at = column.lastIndexOf(' AS ');
        if (at > 0) this.byName.set(column.slice(at + 4).replace(/#.*/, ''), this.typeOf(column.slice(0, at)));
      }
    }
  }

  isDecimal(column: string): boolean {
    return this.byName.get(column)?.startsWith('decimal') ?? false;
  }

  /** Spark sorts by radix where there is one key, and that is a number or a time. */
  sortKey(order: string[]): 'long' | 'other' {
    return order.length === 1 && isFixedWidth(this.typeOf(order[0])) ? 'long' : 'other';
  }

  /** A hash join packs integral keys of up to 8 bytes in all into one long. */
  hashKey(keys: string[]): 'long' | 'other' {
    return sum(keys.map((key) => INTEGRAL_BYTES[this.typeOf(key)] ?? Number.NaN)) <= WORD_BYTES ? 'long' : 'other';
  }

  /** The size of a row of these columns, if none has a variable part. */
  exactRowBytes(columns: string[]): number | undefined {
    const isFixed = (column: string): boolean => isFixedWidth(this.typeOf(column.replace(/^.* AS /, '')));
    return columns.length > 0 && columns.every(isFixed) ? fixedRowBytes(columns.length) : undefined;
  }

  /** A key as a row of its own. */
  keyRowBytes(keys: string[]): number {
    const strings = keys.filter((key) => !isFixedWidth(this.typeOf(key))).length;
    return fixedRowBytes(keys.length) + COLUMN_GUESS.shortTextBytes * strings;
  }

  /** Spark prints a column of type long with an L after its id. */
  private typeOf(expression: string): string {
    if (/^[^(]*#\d+L( (ASC|DESC).*)?$/.test(expression)) return 'bigint';
    const stated = /^cast\(.* as (\w+)\)( (ASC|DESC).*)?$/.exec(expression) ?? /^input\[\d+, (\w+)/.exec(expression);
    return stated?.[1] ?? this.byName.get(/^(\w+)#\d+( (ASC|DESC).*)?$/.exec(expression)?.[1] ?? '') ?? '';
  }
}
