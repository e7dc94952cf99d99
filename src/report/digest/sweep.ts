import { STANDARD_PRICES } from '../../analysis/cost.js';
import { readsSameData } from '../../analysis/sweep/data-amount.js';
import type { SweepPlan } from '../../analysis/sweep/plan.js';
import type { RankedJob } from '../../analysis/sweep/ranked-jobs.js';
import type { Ranking } from '../../analysis/sweep/ranking.js';
import type { RowResult, SweepRow } from '../../analysis/sweep/rows.js';
import { costNote } from '../../output/cost-text.js';
import { diagnosisOf } from '../../output/sweep-failure.js';
import type { SweepView } from '../../output/sweep-text.js';
import { hasCaveat, jobsVerdict, sweepVerdict } from '../../output/sweep-verdict.js';
import { counted } from '../../quantities/format.js';
import { combinationCount } from '../../scenario/what-if/axes.js';
import type { RunCommand } from '../command.js';
import type { CostedFigures, PageSeries, PointFigures, SweepJob, SweepPage } from '../data.js';
import { SortedAxis } from './axes.js';
import { pointFigures } from './point-figures.js';
import { SweepPoints } from './sweep-points.js';

/** How far the points' figures may be rounded for the page to fit, as a share. Outcomes are never lost. */
const TOLERANCES = [0, 0.001, 0.005, 0.02, 0.1, 0.5, 1];

function figuresFrom({ figures, chance, certainty }: RowResult, ranking: Ranking): PointFigures {
  return pointFigures({ ...figures, ...chance, certainty, cost: ranking.costOf(figures) });
}

/** `axesOf` has the axes of each series. */
function seriesOf({ series }: SweepPlan, axesOf: SortedAxis[][]): PageSeries[] {
  let nextPoint = 1;
  return series.map((one, position) => {
    const { scenario, axes, present } = one;
    const firstPoint = nextPoint;
    nextPoint += combinationCount(axes);
    return {
      name: scenario.name ?? 'scenario',
      firstPoint,
      values: position === present ? [] : axesOf[present].map((axis) => axis.valueIn(one)),
      readsSameData: readsSameData(scenario, series[present].scenario),
    };
  });
}

function jobOf({ plan, ranking }: SweepView, rankedJob: RankedJob, sorted: SortedAxis[]): SweepJob {
  const { position, presentResults, presentOfBest, best, ties } = rankedJob;
  const { axes } = plan.series[position];
  const costed = (result: RowResult): CostedFigures => ({
    figures: figuresFrom(result, ranking),
    gbHours: result.figures.memory_gb_hours,
    coreHours: result.figures.core_hours,
  });
  return {
    verdict: sweepVerdict(plan, rankedJob, ranking),
    hasCaveat: hasCaveat(rankedJob),
    series: plan.series.flatMap(({ present }, index) => (present === position ? index : [])),
    axes: sorted.map((axis) => axis.packed(plan.series[position])),
    presents: presentResults.map((present) => ({
      at: axes.flatMap(({ key, values }, axis) =>
        key in present.data ? sorted[axis].positions[values.indexOf(present.data[key])] : [],
      ),
      figures: figuresFrom(present, ranking),
    })),
    best: best && {
      point: best.point,
      ...costed(best),
      present: presentOfBest && costed(presentOfBest),
    },
    ties: ties.map(({ point }) => point),
    diagnosis: diagnosisOf(plan, rankedJob),
  };
}

/** Follows a sweep's rows, and keeps of each what the page draws. */
export class SweepDigest {
  private readonly points: SweepPoints;

  constructor(
    private readonly plan: SweepPlan,
    private readonly ranking: Ranking,
    private readonly commands: RunCommand[],
  ) {
    this.points = new SweepPoints(plan.points);
  }

  add(row: SweepRow): void {
    this.points.set(row.point, figuresFrom(row, this.ranking));
  }

  /** The page with the most exact figures that `fits` takes. */
  page(view: SweepView, fits: (page: SweepPage) => boolean): SweepPage {
    const { rankedJobs, ranking, warnings } = view;
    const axesOf = this.plan.series.map(({ axes }) => axes.map((axis) => new SortedAxis(axis)));
    const jobs = rankedJobs.map((rankedJob) => jobOf(view, rankedJob, axesOf[rankedJob.position]));
    const isOneJob = jobs.length === 1;
    const outline = {
      kind: 'sweep' as const,
      title: isOneJob ? String(rankedJobs[0].scenario.name) : counted(rankedJobs.length, 'job'),
      verdict: isOneJob ? jobs[0].verdict : jobsVerdict(rankedJobs, ranking),
      warnings,
      costNote: costNote(ranking.isInMoney ? null : STANDARD_PRICES),
      series: seriesOf(this.plan, axesOf),
      commands: this.commands,
      jobs,
    };
    for (const tolerance of TOLERANCES.slice(0, -1)) {
      const page = { ...outline, points: this.points.packed(tolerance) };
      if (fits(page)) return page;
    }
    return { ...outline, points: this.points.packed(Math.max(...TOLERANCES)) };
  }
}
