import type { Series, SweepPlan } from '../analysis/sweep/plan.js';
import { hasPresentSettings } from '../analysis/sweep/present.js';
import type { RankedJob } from '../analysis/sweep/ranked-jobs.js';
import type { Ranking } from '../analysis/sweep/ranking.js';
import type { SweepRow } from '../analysis/sweep/rows.js';
import { type ScaleLimits, troubleOf } from '../analysis/sweep/tally.js';
import { decidingDoubts, doubtText, figureDoubts } from '../assess/doubt.js';
import { COST_TIE } from '../calibration/sweep.js';
import type { Figures } from '../engine/results.js';
import { type FigureName, formatMetric } from '../model/metrics.js';
import { counted, formatCount, formatDuration, formatShare, inWords } from '../quantities/format.js';
import { hasState, isImported } from '../scenario/model-of.js';
import { figuresClause } from './doubts/probe-text.js';
import { failureVerdict } from './sweep-failure.js';
import { choiceName, rowName, shortKey } from './sweep-values.js';

/** A smaller difference would be shown as none. */
const MIN_SHARE = 0.005;

function figureText(metric: FigureName, value: number): string {
  const unit = { memory_gb_hours: ' GB-hours', core_hours: ' core-hours', duration_ms: '' }[metric as string];
  return `${formatMetric(metric, value)}${unit ?? ` of ${metric}`}`;
}

function growthVerdict({ failsFrom, finishesUpTo }: ScaleLimits): string {
  if (failsFrom === undefined) return `It finishes at every scale up to ${finishesUpTo}.`;
  if (finishesUpTo === undefined) return `It already fails at scale ${failsFrom}, the least that was tried.`;
  return `It finishes up to scale ${finishesUpTo}, and fails at scale ${failsFrom}.`;
}

function costText(figures: Figures, base: Figures, ranking: Ranking): string {
  const ratio = ranking.costOf(figures) / ranking.costOf(base) || 1;
  if (Math.abs(ratio - 1) < MIN_SHARE) return 'the same';
  if (ratio >= 2) return `${Number(ratio.toFixed(ratio < 10 ? 1 : 0))} times as much`;
  return `${formatShare(Math.abs(ratio - 1))} ${ratio < 1 ? 'less' : 'more'}`;
}

/** The best row's figure, and how that stands to the present settings on the same data. */
function estimateText(plan: SweepPlan, rankedJob: RankedJob, best: SweepRow, ranking: Ranking): string {
  const { metric } = ranking;
  const { presentOfBest, isTieWithPresent, scenario } = rankedJob;
  const timeVerb = best.figures.batch_ms === undefined ? 'takes' : 'runs for';
  const estimate = `${isBestPresent(plan, best) ? 'That row' : 'It'} ${metric === 'duration_ms' ? timeVerb : 'has'} an estimated ${figureText(metric, best.figures[metric])}`;
  if (!presentOfBest || isBestPresent(plan, best)) return `${estimate}.`;
  const { figures: present, data } = presentOfBest;
  const isLineUp = plan.series.length > 1 && !scenario.variants && plan.keys.length === 0;
  const settings = isLineUp ? `the settings of ${scenario.name}` : 'the present settings';
  const now = Object.keys(data).length > 0 ? `${settings} on the same data` : settings;
  if (present.outcome === 'failed') return `${estimate}, whereas the job fails with ${now} (${present.failure}).`;
  const andCost = `and it costs ${costText(best.figures, present, ranking)}`;
  const change = best.figures[metric] / present[metric] - 1;
  if (present[metric] === best.figures[metric] || Math.abs(change) < MIN_SHARE)
    return `${estimate}, the same as with ${now}, ${andCost}.`;
  if (present[metric] === 0) return `${estimate}, against none with ${now}, ${andCost}.`;
  const difference = `${formatShare(Math.abs(change))} ${change < 0 ? 'less' : 'more'}`;
  const caveat = isTieWithPresent
    ? ` That difference in ${metric === 'duration_ms' ? 'time' : metric} is within ${tieMarginText(ranking)}.`
    : '';
  return `${estimate}, which is ${difference} than with ${now}, ${andCost}.${caveat}`;
}

function isBestPresent(plan: SweepPlan, best: SweepRow): boolean {
  return hasPresentSettings(plan, best, plan.series[best.series].idleKeys);
}

const tieMarginText = ({ asked }: Ranking): string => (asked ? 'the spread between seeds' : "the model's error");

/** Of many rows, only the foremost are kept, so there may be more. */
export function tieCountText({ ties, count, rows }: RankedJob): string {
  return `${count > rows.length && ties.length > 0 ? 'at least ' : ''}${formatCount(ties.length)}`;
}

/** `namesMargin` is false where the sentence before has named it. */
function tiesText(
  plan: SweepPlan,
  rankedJob: RankedJob,
  best: SweepRow,
  ranking: Ranking,
  namesMargin: boolean,
): string {
  const { ties, count, rows } = rankedJob;
  const isOne = ties.length === 1;
  const others =
    isOne && count === rows.length
      ? rowName(plan, ties[0])
      : `${tieCountText(rankedJob)} other ${isOne ? 'row' : 'rows'}`;
  const margin = namesMargin ? `, within ${tieMarginText(ranking)}${ranking.asked ? '' : ' on time'}` : '';
  const isCheapest = ties.every(({ figures }) => ranking.costOf(figures) >= ranking.costOf(best.figures));
  const price = `${isOne ? 'that row does not cost' : 'none of them costs'} ${isCheapest ? 'less' : 'much less'}`;
  return `It ties with ${others}${margin}, and ${price}.`;
}

/** What the row with the least figure would gain and cost, where it gains anything. */
function leastText(plan: SweepPlan, least: SweepRow, best: SweepRow, ranking: Ranking): string | false {
  const { metric } = ranking;
  const gain = 1 - least.figures[metric] / best.figures[metric];
  const [subject, verb] =
    metric === 'duration_ms' ? ['The fastest row', 'takes'] : [`The row with the least ${metric}`, 'has'];
  const figure = figureText(metric, least.figures[metric]);
  const cost = costText(least.figures, best.figures, ranking);
  return (
    gain >= MIN_SHARE &&
    `${subject} is ${choiceName(plan, least)}. It ${verb} ${figure}, which is ${formatShare(gain)} less than the best, and it costs ${cost}.`
  );
}

/** What has to be said before any row is read. */
export function doubtWarnings(rankedJobs: RankedJob[]): string[] {
  return rankedJobs.flatMap(({ scenario, blockingDoubts }) => [
    ...(blockingDoubts.length > 0
      ? [
          `Do not rely on the rows of ${scenario.name} whose certainty is none. ${blockingDoubts.map(({ text }) => text).join(' ')}`,
        ]
      : []),
    ...(scenario.fit?.given
      ? [`The rows of ${scenario.name} take a value for an unknown as known, and hold only if that value is right.`]
      : []),
    ...(hasState(scenario) && scenario.stream?.run_for === undefined
      ? [`The state of ${scenario.name} may grow after these rows end. To see which last, add --run-for 30d.`]
      : []),
  ]);
}

/** The row that a verdict rests on, where that is in doubt. */
function doubtedRow({ best, growth, rows }: RankedJob): SweepRow | undefined {
  const isDoubted = (row: SweepRow): boolean => rows.length === 1 || decidingDoubts(row).length > 0;
  const row = growth ? (growth.firstDoubted ?? best) : (best ?? rows.find(isDoubted));
  return row?.certainty === 'high' ? undefined : row;
}

/** Whether the verdict rests on a row whose certainty is not high. */
export function hasCaveat(rankedJob: RankedJob): boolean {
  return doubtedRow(rankedJob) !== undefined;
}

/** What a sweep can find of a job, the worst first. Each follows a count of one job, or of several. */
const FINDINGS = {
  allFail: ['fails in every row', 'fail in every row'],
  someFail: ['fails in some rows', 'fail in some rows'],
  cured: [
    'fails with its present settings and finishes with others',
    'fail with their present settings and finish with others',
  ],
  improved: ['has a better row than its present settings', 'have a better row than their present settings'],
  kept: ['has no row that clearly beats its present settings', 'have no row that clearly beats their present settings'],
  finishes: ['finishes in every row', 'finish in every row'],
};

function isPresentSafer({ best, presentOfBest: present }: RankedJob): boolean {
  if (!best || present?.figures.outcome !== 'ok') return false;
  return troubleOf(present) < troubleOf(best) || (present.certainty === 'high' && best.certainty !== 'high');
}

function isBestSafer(rankedJob: RankedJob): boolean {
  const { best, presentOfBest: present } = rankedJob;
  if (!best || !present) return false;
  return troubleOf(best) < troubleOf(present) || (present.certainty !== 'high' && !hasCaveat(rankedJob));
}

/** For a job from a log, as in `tune`, no saving counts that comes only from a gain in time within the model's error. */
function isClearlyCheaper(
  { scenario, isTieWithPresent }: RankedJob,
  best: Figures,
  present: Figures,
  ranking: Ranking,
): boolean {
  const isGainUnproven = isImported(scenario) && isTieWithPresent && !ranking.asked;
  const unproven = isGainUnproven ? Math.max(1, present.duration_ms / best.duration_ms) : 1;
  return ranking.costOf(best) * unproven * COST_TIE < ranking.costOf(present);
}

function findingOf(rankedJob: RankedJob, ranking: Ranking): keyof typeof FINDINGS {
  const { best, presentOfBest: present, count, failed, isTieWithPresent } = rankedJob;
  if (failed === count) return 'allFail';
  if (!best || !present) return failed > 0 ? 'someFail' : 'finishes';
  if (present.figures.outcome === 'failed') return 'cured';
  if (isPresentSafer(rankedJob)) return 'kept';
  const isFaster = !isTieWithPresent && best.figures[ranking.metric] < present.figures[ranking.metric];
  const isCheaper = isClearlyCheaper(rankedJob, best.figures, present.figures, ranking);
  return isFaster || isCheaper || isBestSafer(rankedJob) ? 'improved' : 'kept';
}

/** A sweep of several jobs in a few sentences. */
export function jobsVerdict(rankedJobs: RankedJob[], ranking: Ranking): string {
  if (rankedJobs.length === 0) return 'There are no rows.';
  const findings = rankedJobs.map((rankedJob) => findingOf(rankedJob, ranking));
  const clauses = Object.entries(FINDINGS).flatMap(([name, [one, many]]) => {
    const { length } = findings.filter((finding) => finding === name);
    return length > 0 ? `${formatCount(length)} ${length === 1 ? one : many}` : [];
  });
  const listed = clauses.length > 1 ? `${clauses.slice(0, -1).join(', ')}, and ${clauses.at(-1)}` : clauses[0];
  const doubted = rankedJobs.filter(hasCaveat).length;
  return [
    `Of ${counted(rankedJobs.length, 'job')}, ${listed}.`,
    doubted > 0 && `Certainty is low or none for ${formatCount(doubted)} of them.`,
    'Each job is compared only with itself.',
  ]
    .filter(Boolean)
    .join(' ');
}

/** One job's sweep in a few sentences. */
export function sweepVerdict(plan: SweepPlan, rankedJob: RankedJob, ranking: Ranking): string {
  const { best, growth, count, failure, position, rows } = rankedJob;
  const sentences = [
    growth && growthVerdict(growth),
    failure && failureVerdict(failure, count, !growth),
    best && bestText(plan, rankedJob, best, ranking),
    idleText(plan.series[position]),
    !best && !growth && !failure && noBestText(rankedJob),
    best && movingText(plan, rankedJob, best),
    best && unrankedText(rankedJob),
  ];
  const verdict = sentences.filter(Boolean).join(' ');
  const row = doubtedRow(rankedJob);
  if (!row) return verdict;
  const isOfAll = !growth && rows.length === count && rows.every(({ certainty }) => certainty === row.certainty);
  const place = row === best || isOfAll ? '' : ` for ${rowName(plan, row)}`;
  // A doubt that leaves no certainty is among the warnings already.
  if (row.certainty === 'none') return `${verdict} That cannot be relied on${place}.`;
  return `${verdict} Certainty is low${place}. ${doubtsText(row)}`;
}

/** The weightiest doubt, and a close limit, as a sweep has no findings to tell of that. The others are counted. */
function doubtsText(row: SweepRow): string {
  const deciding = decidingDoubts(row);
  const shown = deciding.filter(({ kind }, rank) => rank === 0 || kind === 'close_limit');
  const left = deciding.length - shown.length;
  return [
    ...shown.map(doubtText),
    ...(left > 0 ? [`sweep.csv has ${counted(left, 'more doubt')} about it.`] : []),
  ].join(' ');
}

/** The unknown that moves the best row's figures, and the row that is best at its bound. */
function movingText(plan: SweepPlan, { atBound }: RankedJob, best: SweepRow): string | undefined {
  if (!atBound) {
    const [doubt] = figureDoubts(best);
    return doubt && doubtText(doubt);
  }
  const { row, figures, doubt } = atBound;
  return `${doubt.text} The best row is then ${choiceName(plan, row)}, which ${figuresClause(figures)}. ${doubt.settle_with}`;
}

function unrankedText({ unranked }: RankedJob): string | false {
  if (unranked === 1) return 'One row reads more or less data than the present settings do, and is not ranked.';
  return (
    unranked > 0 &&
    `Of the rows, ${formatCount(unranked)} read more or less data than the present settings do, and are not ranked.`
  );
}

function idleText({ idleKeys = [] }: Series): string | false {
  const keys = inWords(idleKeys.map(shortKey));
  return idleKeys.length > 0 && `No value is recommended for ${keys}, as every value gives the same simulated run.`;
}

function noBestText({ count, unranked, rows: [{ figures }] }: RankedJob): string {
  if (count > 1 && unranked > 0) return 'No row is best, because the rows differ in how much data they read.';
  return `${count > 1 ? 'The job' : 'It'} finishes in an estimated ${formatDuration(figures.duration_ms)}${figures.outcome === 'retried' ? ', after failed attempts' : ''}.`;
}

/** Whether to change anything comes first. */
function choiceText(plan: SweepPlan, rankedJob: RankedJob, best: SweepRow, ranking: Ranking): string {
  const name = choiceName(plan, best);
  if (isBestPresent(plan, best)) {
    const isSound = troubleOf(best) === 0 && !rankedJob.failsWithMoreData;
    return `${isSound ? 'Keep' : 'No row beats'} the present settings. They are the best row, ${name}.`;
  }
  if (isPresentSafer(rankedJob)) return `The present settings are safer than any row. The best row is ${name}.`;
  const lead = findingOf(rankedJob, ranking) === 'kept' ? 'No row clearly beats the present settings. ' : '';
  return `${lead}The best row is ${name}.`;
}

function bestText(plan: SweepPlan, rankedJob: RankedJob, best: SweepRow, ranking: Ranking): string {
  const { ties, least, failsWithMoreData, presentOfBest } = rankedJob;
  const isCure = presentOfBest?.figures.outcome === 'failed';
  const estimate = estimateText(plan, rankedJob, best, ranking);
  return [
    choiceText(plan, rankedJob, best, ranking),
    estimate,
    !isCure && isBestSafer(rankedJob) && 'It is safer than the present settings.',
    best.figures.outcome === 'retried' && 'But it finishes only after failed attempts.',
    best.figures.is_late && 'But its batches are late.',
    failsWithMoreData && 'Every row with more data fails, or finishes less safely.',
    ties.length > 0 && tiesText(plan, rankedJob, best, ranking, !estimate.includes(tieMarginText(ranking))),
    least && leastText(plan, least, best, ranking),
  ]
    .filter(Boolean)
    .join(' ');
}
