import type { Overrides } from '../../../scenario/what-if/overrides.js';
import { mergedOverrides } from '../../changes.js';
import {
  type AxisValue,
  hasFigures,
  type PackedAxis,
  type PageAxis,
  type PagePoint,
  type PointFigures,
  type SweepJob,
  type SweepPage,
} from '../../data.js';
import { runningSums, unpackNumbers, unpackTexts } from '../../packing.js';

export interface SweepPoint extends PagePoint {
  /** For each axis, the position of its value, or -1 where this point leaves the key as it is. */
  at: number[];
  /** For each axis that it does not vary, the value that it has all the same. */
  ownValues: AxisValue[];
  /** Its overrides, less those that change nothing. */
  choice: Overrides;
}

/** One job of a sweep, unpacked. */
export interface UnpackedJob extends Pick<SweepJob, 'verdict' | 'hasCaveat' | 'diagnosis'> {
  name: string;
  /** The varied keys, then the scenarios, if there are several or no key is varied. */
  axes: PageAxis[];
  keyCount: number;
  /** Both the data and settings vary, so a point is compared only with those on the same data. */
  holdsData: boolean;
  points: SweepPoint[];
  best?: SweepPoint;
  /** The best point and today's settings on its data, with their costs. */
  comparison: SweepJob['best'];
  ties: SweepPoint[];
  /** Today's settings on the point's data, where they were simulated. */
  todayAt(point: SweepPoint): PointFigures | undefined;
  isToday(point: SweepPoint): boolean;
}

/** Its overrides are worked out when they are read, as a page has up to a million points and opens a few. */
class GridPoint implements SweepPoint {
  constructor(
    readonly point: number,
    readonly scenario: number,
    readonly at: number[],
    readonly figures: PointFigures,
    readonly ownValues: AxisValue[],
    private readonly varied: PackedAxis[],
  ) {}

  get overrides(): Overrides {
    return this.overridesOf(() => true);
  }

  get choice(): Overrides {
    return this.overridesOf(({ isIdle }) => !isIdle);
  }

  private overridesOf(isTaken: (axis: PackedAxis) => boolean): Overrides {
    return this.varied
      .map((axis, index): Overrides => (isTaken(axis) ? JSON.parse(unpackTexts(axis.overrides)[this.at[index]]) : {}))
      .reduce(mergedOverrides, {});
  }
}

/** Undefined for a point of another shard. */
type FiguresAt = (point: number) => PointFigures | undefined;

function figuresIn({ points: { endings, endingCodes, measures } }: SweepPage): FiguresAt {
  const [times, spills, costs] = measures.map(unpackNumbers);
  const ranks = runningSums(endingCodes.map((code) => Number(hasFigures(endings[code - 1]))));
  return (point) => {
    const ending = endings[endingCodes[point - 1] - 1];
    const of = (values: number[]): number => (hasFigures(ending) ? values[ranks[point - 1] - 1] : 0);
    return ending && { duration_ms: of(times), disk_spilled_bytes: of(spills), cost: of(costs), ...ending };
  };
}

/** The grid's points, whose last axis turns fastest, and then one for each other scenario. */
function pointsOf({ series }: SweepPage, job: SweepJob, figuresAt: FiguresAt): SweepPoint[] {
  const positions = job.axes.map((axis) => runningSums(axis.positions));
  const gridSize = positions.reduce((size, { length }) => size * length, 1);
  const points: SweepPoint[] = [];
  for (const [rank, scenario] of job.series.entries()) {
    const isGrid = rank === 0;
    const { firstPoint, values } = series[scenario];
    for (let number = 0; number < (isGrid ? gridSize : 1); number++) {
      const point = firstPoint + number;
      const figures = point === job.best?.point ? job.best.figures : figuresAt(point);
      let period = gridSize;
      const at = positions.map((ofAxis) => {
        period /= ofAxis.length;
        return isGrid ? ofAxis[Math.floor(number / period) % ofAxis.length] : -1;
      });
      if (figures)
        points.push(new GridPoint(point, scenario, at.concat(rank), figures, values, isGrid ? job.axes : []));
    }
  }
  return points;
}

function unpackJob(page: SweepPage, job: SweepJob, figuresAt: FiguresAt): UnpackedJob {
  const names = job.series.map((index) => page.series[index].name);
  const keys = job.axes.map((axis): PageAxis => ({ ...axis, labels: unpackTexts(axis.labels) }));
  const scenarioAxis = { key: 'scenario', name: 'scenario', labels: names, isData: false };
  const points = pointsOf(page, job, figuresAt);
  const presents = new Map(job.presents.map(({ at, figures }) => [at.join(), figures]));
  // Where only the data varies, all points are set against the data as it is.
  const held = keys.every(({ isData }) => isData) ? [] : keys.flatMap(({ isData }, axis) => (isData ? axis : []));
  return {
    name: names[0],
    verdict: job.verdict,
    hasCaveat: job.hasCaveat,
    diagnosis: job.diagnosis,
    axes: names.length > 1 || keys.length === 0 ? [...keys, scenarioAxis] : keys,
    keyCount: keys.length,
    holdsData: held.length > 0,
    points,
    best: points.find(({ point }) => point === job.best?.point),
    comparison: job.best,
    ties: points.filter(({ point }) => job.ties.includes(point)),
    todayAt: ({ scenario, at }) =>
      page.series[scenario].readsSameData
        ? presents.get(scenario === job.series[0] ? held.map((axis) => at[axis]).join() : '')
        : undefined,
    isToday: ({ scenario, at }) =>
      scenario === job.series[0] && keys.every(({ today }, axis) => today?.position === at[axis]),
  };
}

let jobs: UnpackedJob[] | undefined;

/** A document has one page, which is unpacked once. */
export function jobsOf(page: SweepPage): UnpackedJob[] {
  if (!jobs) {
    const figuresAt = figuresIn(page);
    jobs = page.jobs.map((job) => unpackJob(page, job, figuresAt));
  }
  return jobs;
}
