import { TREND } from '../../calibration/history.js';
import { largest, median, significant, sum } from '../../kernel/statistics.js';
import type { TableTrend, Trend } from '../../model/fit-report.js';
import { DAY_MS } from '../../quantities/units.js';
import type { MatchedRun } from './runs.js';

interface Point {
  /** Counted from the latest run, and so never above 0. */
  day: number;
  size: number;
}

interface Line {
  atLatest: number;
  slope: number;
  steepSlope: number;
}

/** Theil and Sen's line, which one odd night does not move: the median of the slopes between all pairs. */
function lineThrough(points: Point[]): Line {
  const slopes = points
    .flatMap((early) =>
      points.flatMap((late) =>
        late.day - early.day >= TREND.minDaysApart ? (late.size - early.size) / (late.day - early.day) : [],
      ),
    )
    .sort((a, b) => a - b);
  const slope = median(slopes);
  return {
    atLatest: median(points.map(({ day, size }) => size - slope * day)),
    slope,
    steepSlope: slopes[Math.floor(TREND.steepQuantile * slopes.length)] ?? 0,
  };
}

function trendOfTable(table: string, points: Point[]): TableTrend {
  const line = lineThrough(points);
  const curve = lineThrough(points.map(({ day, size }) => ({ day, size: Math.log(size) })));
  const onLine = (day: number): number => line.atLatest + line.slope * day;
  const onCurve = (day: number): number => Math.exp(curve.atLatest + curve.slope * day);
  const errorOf = (sizeOn: (day: number) => number): number =>
    sum(points.map(({ day, size }) => Math.abs(size - sizeOn(day))));
  const fitsBetter =
    points.length >= TREND.compounding.minPoints && errorOf(onCurve) < TREND.compounding.errorShare * errorOf(onLine);
  const compounds = fitsBetter || line.atLatest <= 0;
  const sizeOn = compounds ? onCurve : onLine;
  const perDay = (slope: 'slope' | 'steepSlope'): number =>
    significant(compounds ? Math.expm1(curve[slope]) : line[slope] / line.atLatest, 3);
  // A table that has just jumped stays that large, though the line takes no notice of one run.
  const size = Math.max(sizeOn(0), points[points.length - 1].size);
  const excess = largest(points.map(({ day, size: seen }) => seen - sizeOn(day)));
  return {
    table,
    size: significant(size),
    per_day: perDay('slope'),
    max_per_day: perDay('steepSlope'),
    compounds,
    peak: significant(Math.max(1, (sizeOn(0) + excess) / size), 3),
  };
}

/** How each table grows from day to day. Undefined unless the runs are from three days or more. */
export function trendOf(runs: MatchedRun[]): Trend | undefined {
  const dated = runs
    .flatMap(({ recording, tables }) => {
      const { started } = recording.totals;
      return started ? { started, tables } : [];
    })
    .sort((a, b) => Date.parse(a.started) - Date.parse(b.started));
  // Of a job that runs many times a day, the largest input of each day counts.
  const byDate = new Map<string, { started: string; tables: Map<string, number> }>();
  for (const { started, tables } of dated) {
    const sizes = byDate.get(started.slice(0, 10))?.tables ?? new Map<string, number>();
    for (const [table, size] of Object.entries(tables)) sizes.set(table, Math.max(size, sizes.get(table) ?? 0));
    byDate.set(started.slice(0, 10), { started, tables: sizes });
  }
  const days = [...byDate.values()].slice(-TREND.maxPoints);
  if (days.length < TREND.minDays) return undefined;
  const latest = days[days.length - 1].started;
  const dayOf = (started: string): number => (Date.parse(started) - Date.parse(latest)) / DAY_MS;
  const tables = [...new Set(days.flatMap((day) => [...day.tables.keys()]))].map((table) =>
    trendOfTable(
      table,
      days.flatMap(({ started, tables: sizes }) =>
        sizes.has(table) ? { day: dayOf(started), size: sizes.get(table) as number } : [],
      ),
    ),
  );
  return { latest, days: Math.round(-dayOf(days[0].started)), tables };
}
