import { type ComponentChildren, Fragment, type VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { formatCount } from '../../../quantities/format.js';

const MORE_ROWS = 100;

export interface TableColumn<Row> {
  label: string;
  cell(row: Row): ComponentChildren;
  /** The value that the cell shows, never negated. Without it, the column does not sort. Rows with none go last, either way. */
  order?(row: Row): number | string | undefined;
  /** The first click sorts the largest first. */
  isLargestFirst?: boolean;
  /** Without it, a number. */
  kind?: 'text' | 'barred';
  /** A class for its cells. */
  className?: string;
}

interface TableProps<Row> {
  rows: Row[];
  columns: TableColumn<Row>[];
  /** How many are shown at first. */
  first?: number;
  /** Those to show at first, where they are not the top ones. */
  preferred?: Row[];
  /** The column by which it is sorted at first. */
  sortedBy?: TableColumn<Row>;
  isMarked?(row: Row): boolean;
  /** Without it, a row goes by its position. */
  keyOf?(row: Row): string;
  /** What an open row has under it, across all columns. Such a row is shown wherever it is sorted to. */
  detailsOf?(row: Row): VNode | undefined;
}

interface Sorting {
  column: number;
  sign: 1 | -1;
}

const firstSignOf = <Row,>({ isLargestFirst }: TableColumn<Row>): Sorting['sign'] => (isLargestFirst ? -1 : 1);

const classOf = <Row,>({ kind, className }: TableColumn<Row>): string => [kind, className].join(' ').trim();

/** As people sort names: q2 comes before q10. */
const TEXT_ORDER = new Intl.Collator('en', { numeric: true });

function sorted<Row>(rows: Row[], order: TableColumn<Row>['order'], sign: number): Row[] {
  if (!order) return rows;
  return rows.toSorted((a, b) => {
    const [first, second] = [order(a), order(b)];
    if (first === undefined || second === undefined) return Number(first === undefined) - Number(second === undefined);
    return sign * (typeof first === 'string' ? TEXT_ORDER.compare(first, String(second)) : first - Number(second));
  });
}

export function Table<Row>(props: TableProps<Row>): VNode {
  const { rows, columns, first = Infinity, preferred, sortedBy, isMarked, keyOf, detailsOf } = props;
  const [sorting, setSorting] = useState<Sorting | undefined>(
    sortedBy && { column: columns.indexOf(sortedBy), sign: firstSignOf(sortedBy) },
  );
  const [count, setCount] = useState(first);
  const all = useMemo(
    () => sorted(rows, sorting && columns[sorting.column].order, sorting?.sign ?? 1),
    [rows, sorting],
  );
  const shown =
    preferred && !sorting && count === first
      ? preferred
      : all.filter((row, position) => position < count || detailsOf?.(row));
  const heading = ({ label, order }: TableColumn<Row>, column: number): VNode => {
    const sign = sorting?.column === column ? sorting.sign : undefined;
    const nextSign = sign ? (-sign as Sorting['sign']) : firstSignOf(columns[column]);
    return (
      <th scope="col" class={classOf(columns[column])} aria-sort={sign && (sign > 0 ? 'ascending' : 'descending')}>
        {order ? (
          <button type="button" onClick={() => setSorting({ column, sign: nextSign })}>
            {label}
          </button>
        ) : (
          label
        )}
      </th>
    );
  };
  const body = (row: Row, position: number): VNode => {
    const details = detailsOf?.(row);
    return (
      <Fragment key={keyOf?.(row) ?? position}>
        <tr class={isMarked?.(row) ? 'marked' : ''}>
          {columns.map((column) => (
            <td key={column.label} class={classOf(column)}>
              {column.cell(row)}
            </td>
          ))}
        </tr>
        {details && (
          <tr class="details">
            <td class="text" colSpan={columns.length}>
              {details}
            </td>
          </tr>
        )}
      </Fragment>
    );
  };
  return (
    <>
      <div class="scroller">
        <table>
          <thead>
            <tr>{columns.map(heading)}</tr>
          </thead>
          <tbody>{shown.map(body)}</tbody>
        </table>
      </div>
      <More shown={shown.length} total={rows.length} onMore={() => setCount(count + MORE_ROWS)} />
    </>
  );
}

export function More({ shown, total, onMore }: { shown: number; total: number; onMore(): void }): VNode | null {
  if (shown >= total) return null;
  return (
    <p class="more muted">
      {formatCount(shown)} of {formatCount(total)}
      <button type="button" class="screen-only" onClick={onMore}>
        Show more
      </button>
    </p>
  );
}
