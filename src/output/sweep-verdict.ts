import { decidingDoubts, doubtText } from '../analysis/certainty/doubt.js';
import type { SweepPlan } from '../analysis/sweep/plan.js';
import type { SweepRow } from '../analysis/sweep/rows.js';
import type { Standing } from '../analysis/sweep/standings.js';
import { formatCount, formatShare } from '../quantities/format.js';
import { combinationText } from '../scenario/axes.js';
import { dataFactorOf } from '../scenario/growth/scale-keys.js';
import { type FigureName, formatMetric } from '../scenario/metrics.js';
import { counted } from './verdict.js';

const CLEAR_SAVING = 0.1;

/** A key as a heading or in a sentence, without what all Spark's keys share. */
export function shortKey(key: string): string {
  return key.replace(/^spark\.(sql\.)?|^stages\./, '');
}

function rowName({ series }: SweepPlan, row: SweepRow): string {
  const { scenario, axes } = series[row.series];
  return combinationText(axes, row.values, shortKey) || (scenario.name ?? 'scenario');
}

export function figureText(metric: FigureName, value: number): string {
  const unit = { memory_gb_hours: ' GB-hours', core_hours: ' core-hours', duration_ms: '' }[metric as string];
  return `${formatMetric(metric, value)}${unit ?? ` of ${metric}`}`;
}

function growthVerdict({ failsFrom, finishesUpTo }: NonNullable<Standing['growth']>): string {
  if (failsFrom === undefined) return `It finishes at every scale up to ${finishesUpTo}.`;
  if (finishesUpTo === undefined) return `It fails already at scale ${failsFrom}.`;
  return `It finishes up to scale ${finishesUpTo}, and fails at ${failsFrom}.`;
}

function againstPresent(
  { present, isTieWithPresent }: Standing,
  best: SweepRow,
  metric: FigureName,
  now: string,
): string {
  if (dataFactorOf(best.overrides) !== 1) return '';
  if (present.outcome === 'failed') return `, where ${now} fails (${present.failure})`;
  if (present.duration_ms === best.figures.duration_ms && present[metric] === best.figures[metric])
    return `, the same as ${now}`;
  if (isTieWithPresent) return `, a tie with ${now}`;
  if (present[metric] === 0) return `, against none for ${now}`;
  const change = best.figures[metric] / present[metric] - 1;
  return `, ${formatShare(Math.abs(change))} ${change < 0 ? 'less' : 'more'} than ${now}`;
}

/** Of rows that are as good, one that takes clearly less memory is the one to choose. */
function cheapestOfTies(plan: SweepPlan, best: SweepRow, ties: SweepRow[]): string | false {
  const [cheapest = best] = ties.toSorted((a, b) => a.figures.memory_gb_hours - b.figures.memory_gb_hours);
  const saving = 1 - cheapest.figures.memory_gb_hours / best.figures.memory_gb_hours;
  return saving > CLEAR_SAVING && `Of these, ${rowName(plan, cheapest)} takes ${formatShare(saving)} fewer GB-hours.`;
}

/** What has to be said before any row is read. */
export function doubtWarnings(standings: Standing[]): string[] {
  return standings.flatMap(({ scenario, hopeless }) =>
    hopeless.length > 0
      ? `Do not rely on the rows of ${scenario.name} whose certainty is none. ${hopeless.map(({ text }) => text).join(' ')}`
      : [],
  );
}

/** The row that a verdict rests on, where that is in doubt. */
export function doubtedRow({ best, growth, firstDoubted, rows }: Standing): SweepRow | undefined {
  const row = growth ? firstDoubted : (best ?? rows.find((other) => decidingDoubts(other).length > 0));
  return row?.certainty === 'high' ? undefined : row;
}

/** One job's sweep in a few sentences. */
export function sweepVerdict(plan: SweepPlan, standing: Standing, metric: FigureName): string {
  const row = doubtedRow(standing);
  const ranking = rankingText(plan, standing, metric);
  if (!row) return ranking;
  const place = row === standing.best ? '' : ` for ${rowName(plan, row)}`;
  // A doubt that leaves no certainty stands above the table already.
  if (row.certainty === 'none') return `${ranking} That cannot be relied on${place}.`;
  return `${ranking} That is not certain${place}. ${doubtText(row.unknowns[0])}`;
}

function rankingText(plan: SweepPlan, standing: Standing, metric: FigureName): string {
  const { best, bestTrials, ties, growth, count, rows, scenario } = standing;
  if (growth) return growthVerdict(growth);
  if (!best) return count === 1 ? 'It fails.' : `None of the ${formatCount(count)} rows finishes.`;
  const figure = figureText(metric, best.figures[metric]);
  const { axes, scenario: bestScenario } = plan.series[best.series];
  const isLineUp = plan.series.length > 1 && !scenario.variants && plan.keys.length === 0;
  const now = isLineUp ? String(scenario.name) : 'the present setup';
  const isPresent = bestScenario === scenario && axes.length === 0;
  const isOpenEnded = count > rows.length && ties.length === rows.length - 1;
  const others =
    ties.length === 1
      ? rowName(plan, ties[0])
      : `${isOpenEnded ? 'at least ' : ''}${counted(ties.length, 'other row')}`;
  const failures = Math.round((bestTrials?.failure_chance ?? 0) * (bestTrials?.trials ?? 0));
  return [
    `Best is ${rowName(plan, best)}: ${figure}${isPresent ? '' : againstPresent(standing, best, metric, now)}.`,
    ties.length > 0 && `It ties with ${others}, within the spread between seeds.`,
    cheapestOfTies(plan, best, ties),
    failures > 0 && `But it fails under ${failures} of ${bestTrials?.trials} seeds.`,
    failures === 0 && best.figures.outcome === 'retried' && 'But it needs retries.',
  ]
    .filter(Boolean)
    .join(' ');
}
