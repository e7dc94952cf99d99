import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { grouped } from '../../../kernel/objects.js';
import { formatCount } from '../../../quantities/format.js';
import type { PageAxis } from '../../data.js';
import { Key, PageSection, StatusLabel } from '../parts/basics.js';
import { CHARTED_FIGURES, type ChartedFigure, measured, riskOf } from '../parts/figures.js';
import { pointHash } from '../parts/links.js';
import type { SweepPoint, UnpackedJob } from './jobs.js';
import { pointText, valueAt } from './points.js';
import { binSizeOf, dataHint, failingText, hasTrouble, leastIn, type Pool, poolOf } from './pools.js';

const [MAX_COLUMNS, MAX_ROWS] = [12, 16];

/** A smaller difference does not get the whole range of colour. */
const MIN_RANGE_SHARE = 0.25;

const POOLED_HINT =
  " A cell stands for several points, and counts those that fail. It shows and opens the best point if it holds that, and else the one with the least figure. That point's own values stand under the figure.";

interface Bins {
  size: number;
  labels: string[];
  today: number | undefined;
}

function binsOf(axis: PageAxis, max: number): Bins {
  const { labels, today } = axis;
  const size = binSizeOf(axis, max);
  const labelOf = (bin: number): string =>
    [...new Set([labels[bin * size], labels[Math.min(labels.length, (bin + 1) * size) - 1]])].join(' – ');
  return {
    size,
    labels: Array.from({ length: Math.ceil(labels.length / size) }, (_, bin) => labelOf(bin)),
    today: today && Number.isInteger(today.position) ? Math.floor(today.position / size) : undefined,
  };
}

/** The last part of a key's name, unless another key ends in the same. */
function briefName(axes: PageAxis[], axis: number): string {
  const ends = axes.map(({ name }) => name.slice(name.lastIndexOf('.') + 1));
  return ends.filter((end) => end === ends[axis]).length > 1 ? axes[axis].name : ends[axis];
}

interface CellProps {
  job: UnpackedJob;
  pool: Pool;
  /** The one that the cell shows and opens. */
  point: SweepPoint;
  /** The axes on which the cell's place does not say which value that point has. */
  openAxes: number[];
  measure: ChartedFigure;
  /** From 0 to 1. */
  heat: number;
}

function Cell({ job, pool, point, openAxes, measure, heat }: CellProps): VNode {
  const { size, failing, doubted } = pool;
  const value = measured(point.figures, measure.name);
  const risk = riskOf(point.figures);
  const isMixed = failing.length > 0 && failing.length < size;
  const values = value === undefined ? [] : openAxes;
  const notes = [
    ...values.map((axis) => `${briefName(job.axes, axis)} ${valueAt(job, point, axis).label}`),
    point === job.best && 'best',
    job.ties.includes(point) && 'tie',
    job.isToday(point) && 'today',
    size === 1 && risk?.word,
    value !== undefined && isMixed && failingText(pool),
    size > 1 && doubted.length > 0 && `${formatCount(doubted.length)} of ${formatCount(size)} in doubt`,
  ].filter((note) => typeof note === 'string');
  const isDoubted = value !== undefined && risk !== undefined;
  const classes = [value === undefined ? 'failed' : hasTrouble(pool) && 'doubted', point === job.best && 'best'];
  return (
    <td class={classes.filter(Boolean).join(' ')} style={{ '--heat': heat }}>
      <a href={pointHash(point)} title={pointText(job, point)}>
        {value === undefined && <StatusLabel tone="bad">{isMixed ? failingText(pool) : 'fails'}</StatusLabel>}
        {value !== undefined &&
          (isDoubted ? <StatusLabel tone="warn">{measure.format(value)}</StatusLabel> : measure.format(value))}
        {notes.map((note) => (
          <small key={note}>{note}</small>
        ))}
      </a>
    </td>
  );
}

export function HeatMap({ job, across, down }: { job: UnpackedJob; across: number; down: number }): VNode {
  const { axes, keyCount, points, best } = job;
  const [measure, setMeasure] = useState(CHARTED_FIGURES[0]);
  const [columns, rows] = [binsOf(axes[across], MAX_COLUMNS), binsOf(axes[down], MAX_ROWS)];
  const cells = useMemo(() => {
    const groups = grouped(
      points.filter(({ at }) => at[across] >= 0),
      ({ at }) => Math.floor(at[down] / rows.size) * MAX_COLUMNS + Math.floor(at[across] / columns.size),
    );
    return new Map([...groups].map(([place, members]) => [place, poolOf(job, members)]));
  }, [job, across, down]);
  const pools = [...cells.values()];
  const shown = new Map(pools.map((pool) => [pool, best && pool.alike.includes(best) ? best : leastIn(pool, measure)]));
  const values = [...shown.values()].flatMap(({ figures }) => measured(figures, measure.name) ?? []);
  const [min, max] = [Math.min(...values), Math.max(...values)];
  const binSizes = new Map([
    [across, columns.size],
    [down, rows.size],
  ]);
  const openAxes = [...axes.keys()].filter(
    (axis) => axis < keyCount && (binSizes.get(axis) ?? axes[axis].labels.length) > 1,
  );
  const cell = (column: number, row: number): VNode => {
    const pool = cells.get(row * MAX_COLUMNS + column);
    const point = pool && shown.get(pool);
    if (!point) return <td key={column} />;
    // The root keeps one outlier from leaving all the others alike.
    const heat = Math.sqrt((point.figures[measure.name] - min) / Math.max(max - min, MIN_RANGE_SHARE * max));
    return (
      <Cell key={column} job={job} pool={pool} point={point} openAxes={openAxes} measure={measure} heat={heat || 0} />
    );
  };
  const heading = (bins: Bins, bin: number, scope: 'col' | 'row'): VNode => (
    <th key={bin} scope={scope}>
      {bins.labels[bin]}
      {bins.today === bin && <small>today</small>}
    </th>
  );
  const switcher = (
    <fieldset class="segments" aria-label="Figure">
      {CHARTED_FIGURES.map((option) => (
        <label key={option.name}>
          <input type="radio" name="measure" checked={option === measure} onChange={() => setMeasure(option)} />
          <span>{option.label}</span>
        </label>
      ))}
    </fieldset>
  );
  return (
    <PageSection
      title="Two keys together"
      hint={`The stronger the colour, the higher the figure.${pools.some(({ size }) => size > 1) ? POOLED_HINT : ''}${dataHint(job, pools)}`}
      tools={switcher}
    >
      <div class="scroller">
        <table class="heat" style={{ '--columns': columns.labels.length }}>
          <thead>
            <tr>
              <th rowSpan={2} scope="col" class="corner">
                <Key name={axes[down].key} />
              </th>
              <th colSpan={columns.labels.length} scope="colgroup">
                <Key name={axes[across].key} />
              </th>
            </tr>
            <tr>{columns.labels.map((_, column) => heading(columns, column, 'col'))}</tr>
          </thead>
          <tbody>
            {rows.labels.map((label, row) => (
              <tr key={label}>
                {heading(rows, row, 'row')}
                {columns.labels.map((_, column) => cell(column, row))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </PageSection>
  );
}
