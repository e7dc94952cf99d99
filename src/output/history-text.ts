import type { Forecast } from '../analysis/forecast.js';
import { isSoon, isStale } from '../analysis/forecast-dates.js';
import type { Summary } from '../analysis/summary.js';
import { TREND } from '../calibration/history.js';
import { NEGLIGIBLE_SPILL_BYTES } from '../calibration/likely.js';
import { largest, median } from '../kernel/statistics.js';
import type { History, PastRun, TableTrend } from '../model/fit-report.js';
import { isHiddenName } from '../model/job/table-labels.js';
import { dayCountOf } from '../quantities/dates.js';
import { counted, formatCount, formatShare } from '../quantities/format.js';
import { forecastText, howToLastText, staleText } from './forecast-text.js';

const MAX_TABLES = 4;
/** A table that grows by less than this in a day takes three years to double. */
const FLAT_SHARE = 0.001;

/** How far a figure of a run that finished was off, as predicted from the others. */
function errorOf({ recorded, predicted }: PastRun, figure: 'duration_ms' | 'memory_spilled_bytes'): number | undefined {
  const floor = figure === 'duration_ms' ? 0 : NEGLIGIBLE_SPILL_BYTES;
  const isComparable = recorded.outcome === 'ok' && predicted?.outcome === 'ok' && recorded[figure] > floor;
  return isComparable ? predicted[figure] / recorded[figure] - 1 : undefined;
}

function trustText({ logs, runs, noise }: History): string {
  const predicted = runs.filter((run) => run.predicted);
  if (logs === 1) return 'The history holds no other run of the job.';
  const lead = `The model is fitted to ${counted(runs.length, 'run')}${logs > runs.length ? ` of the ${formatCount(logs)} that were given` : ''}.`;
  if (predicted.length === 0) return lead;
  const right = predicted.filter((run) => (run.recorded.outcome === 'ok') === (run.predicted?.outcome === 'ok'));
  const off = (label: string, figure: 'duration_ms' | 'memory_spilled_bytes'): string[] => {
    const errors = predicted.flatMap((run) => errorOf(run, figure) ?? []).map(Math.abs);
    return errors.length > 0
      ? [`The ${label} is typically ${formatShare(median(errors))} off, and at most ${formatShare(largest(errors))}.`]
      : [];
  };
  const changed = runs.filter(({ matched }) => matched < 1).length;
  return [
    lead,
    `When each run is predicted from the others, ${right.length} of ${predicted.length} end as they really did.`,
    ...off('time', 'duration_ms'),
    ...off('spill', 'memory_spilled_bytes'),
    ...(noise === undefined
      ? []
      : [`Under the same settings, the time varies by about ${formatShare(noise)} from run to run.`]),
    ...(changed > 0
      ? [`The plan differs in ${counted(changed, 'run')}, of which only the matching stages count.`]
      : []),
  ].join(' ');
}

function growthText(tables: TableTrend[], days: number): string {
  const growing = tables.filter(({ per_day: perDay }) => perDay >= FLAT_SHARE).sort((a, b) => b.per_day - a.per_day);
  if (growing.length === 0) return `No table has grown over the ${counted(days, 'day')} of these runs.`;
  const shown = growing
    .slice(0, MAX_TABLES)
    .map(
      ({ table, per_day: perDay, compounds }) =>
        `${formatShare(perDay)} to ${table}${compounds ? ' (compounding)' : ''}`,
    );
  const rest = growing.length > MAX_TABLES ? `, and less to ${growing.length - MAX_TABLES} more` : '';
  const hint = growing.some(({ table }) => isHiddenName(table)) ? ' --keep-names shows the names.' : '';
  return `Going by ${counted(days, 'day')} of runs, a day adds about ${shown.join(', ')}${rest}.${hint}`;
}

/** Why a history gives no forecast. */
function noForecastText(runs: PastRun[]): string {
  const days = dayCountOf(runs.map(({ started }) => started));
  return `There is no forecast of growth: that takes runs on ${TREND.minDays} days or more, and these are from ${counted(days, 'day')}.`;
}

function skippedText(count: number): string {
  return `The history leaves out ${counted(count, 'file')} that could not be read as a run of this job. A failure there does not count here.`;
}

function outlookText(forecast: Forecast, { outcome }: Summary): string {
  const text = forecastText(forecast);
  if (outcome !== 'failed') return isSoon(forecast.fails.earliest_days) ? `${text} ${howToLastText(false)}` : text;
  // The run that fails is then of other data than the latest.
  return forecast.fails.days === 0 ? text : `On the data of its latest run it would finish. ${text}`;
}

/** In the order in which a terminal shows them. */
const LABELS = ['Outlook', 'Stale', 'Growth', 'Trust', 'Missing'] as const;
type Paragraph = [label: (typeof LABELS)[number], text: string];

/** What a history lacks, at the time when it is read. */
export function historyCaveats({ history, forecast }: Summary, nowMs: number): Paragraph[] {
  const caveats: Paragraph[] = [];
  if (forecast && isStale(forecast.from, nowMs)) caveats.push(['Stale', staleText(forecast.from)]);
  if (history && !forecast) caveats.push(['Outlook', noForecastText(history.runs)]);
  if (history?.skipped) caveats.push(['Missing', skippedText(history.skipped)]);
  return caveats;
}

/** What a history shows. */
export function historyFacts(summary: Summary): Paragraph[] {
  const { history, forecast, recorded } = summary;
  if (!history) return [];
  const { trend } = history;
  const from = recorded?.whole_job_from;
  const lead = from ? `The stages are those of ${from}, which finished, with the data of the run that failed. ` : '';
  const trust: Paragraph = ['Trust', lead + trustText(history)];
  if (!trend || !forecast) return [trust];
  return [['Outlook', outlookText(forecast, summary)], ['Growth', growthText(trend.tables, trend.days)], trust];
}

/** Both, for a terminal. */
export function historyParagraphs(summary: Summary): Paragraph[] {
  return [...historyFacts(summary), ...historyCaveats(summary, Date.now())].sort(
    ([a], [b]) => LABELS.indexOf(a) - LABELS.indexOf(b),
  );
}
