import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { PageSection } from '../parts/basics.js';
import { CHARTED_FIGURES, changeText, measured } from '../parts/figures.js';
import { pointHash } from '../parts/links.js';
import { Table, type TableColumn } from '../parts/table.js';
import { certaintyColumns, measureColumn, OUTCOME_COLUMN } from './columns.js';
import type { SweepPoint, UnpackedJob } from './jobs.js';
import { hasFailed, pointText, valueAt } from './points.js';
import { isSameValue, type Spelling, spellingOf } from './spelling.js';

const FIRST_ROWS = 30;

/** Against today's settings on the same data. */
function relativeTimeColumns(job: UnpackedJob): TableColumn<SweepPoint>[] {
  const timesOf = (point: SweepPoint): (number | undefined)[] =>
    [job.todayAt(point), point.figures].map((figures) => figures && measured(figures, 'duration_ms'));
  const order = (point: SweepPoint): number | undefined => {
    const [before, after] = timesOf(point);
    return before && after !== undefined ? after / before : undefined;
  };
  const cell = (point: SweepPoint): string => {
    const [before, after] = timesOf(point);
    return changeText(before, after) || '–';
  };
  return job.points.some((point) => (order(point) ?? 1) !== 1) ? [{ label: 'Relative time', order, cell }] : [];
}

function columnsOf(job: UnpackedJob): TableColumn<SweepPoint>[] {
  const { axes, keyCount, points, best, ties } = job;
  // The scenario comes first, where there is one.
  const shownAxes = axes.map((_, position) => (position + keyCount) % axes.length);
  const axisColumn = (axis: number): TableColumn<SweepPoint> => ({
    label: axes[axis].name,
    kind: 'text',
    order: (point) => valueAt(job, point, axis).position,
    cell: (point) => (
      <a href={pointHash(point)} title={pointText(job, point)} tabIndex={axis === shownAxes[0] ? 0 : -1}>
        {valueAt(job, point, axis).label}
      </a>
    ),
  });
  const [time, ...others] = CHARTED_FIGURES.map((measure) => measureColumn(points, measure));
  return [
    ...shownAxes.map(axisColumn),
    {
      ...OUTCOME_COLUMN,
      cell: (point) => (
        <>
          {OUTCOME_COLUMN.cell(point)} {point === best && <span class="tag accent">best</span>}
          {ties.includes(point) && <span class="tag">tie</span>} {job.isToday(point) && <span class="tag">today</span>}
        </>
      ),
    },
    ...certaintyColumns(points),
    ...(points.every(hasFailed) ? [] : [time, ...relativeTimeColumns(job), ...others]),
  ];
}

/** Of a long table, the points that the verdict names come first. */
function orderedPoints({ points, best, ties }: UnpackedJob): SweepPoint[] {
  if (points.length <= FIRST_ROWS || !best) return points;
  const named = new Set([best, ...ties]);
  return [...named].concat(points.filter((point) => !named.has(point)));
}

/** Gives the points that have the values that are sought, one for each axis. An empty text matches any. */
function finderOf(job: UnpackedJob, points: SweepPoint[]): (sought: string[]) => SweepPoint[] {
  // Many points share a label, so each is read once.
  const spellings = new Map<string, Spelling>();
  const read = (label: string): Spelling => {
    const spelling = spellings.get(label) ?? spellingOf(label);
    spellings.set(label, spelling);
    return spelling;
  };
  return (sought) =>
    sought.reduce((left, text, axis) => {
      const wanted = spellingOf(text);
      return text === '' ? left : left.filter((point) => isSameValue(wanted, read(valueAt(job, point, axis).label)));
    }, points);
}

export function PointTable({ job }: { job: UnpackedJob }): VNode {
  const { axes, points, best } = job;
  const [sought, setSought] = useState(axes.map(() => ''));
  const [all, columns] = useMemo(() => [orderedPoints(job), columnsOf(job)] as const, [job]);
  const find = useMemo(() => finderOf(job, all), [all]);
  const found = useMemo(() => find(sought), [find, sought]);
  const isLong = points.length > FIRST_ROWS;
  const hints = [
    'Click a heading to sort, or a value to open its run.',
    isLong && best && 'At first, the best point and its ties are on top.',
    columns.some(({ label }) => label === 'Relative time') &&
      `Relative time is against today's settings${job.holdsData ? ' on the same data' : ''}.`,
  ];
  const openFound = (event: Event): void => {
    event.preventDefault();
    if (found.length === 1) location.hash = pointHash(found[0]);
  };
  return (
    <PageSection title="Points" hint={hints.filter(Boolean).join(' ')}>
      {isLong && (
        <form class="choices finder screen-only" aria-label="Find a point" onSubmit={openFound}>
          {axes.map(({ key, name }, axis) => (
            <label key={key} class="muted">
              {name}{' '}
              <input
                type="text"
                placeholder="any"
                onInput={({ currentTarget }) => setSought(sought.with(axis, currentTarget.value.trim()))}
              />
            </label>
          ))}
          <button type="submit" disabled={found.length !== 1}>
            Open
          </button>
        </form>
      )}
      <Table rows={found} columns={columns} first={FIRST_ROWS} isMarked={(point) => point === best} />
      {found.length === 0 && <p role="status">No point has these values.</p>}
    </PageSection>
  );
}
