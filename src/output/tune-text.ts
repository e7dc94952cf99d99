import { flagList } from '../analysis/findings/change.js';
import type { Summary } from '../analysis/summary.js';
import { type ExaminedRun, type JobChange, NOT_SIMULATED } from '../analysis/tune/advice.js';
import { dataText, type Requirement } from '../analysis/tune/goal.js';
import type { Changes } from '../analysis/tune/search-space.js';
import { editsOf } from '../analysis/tune/setting-changes.js';
import type { Candidate, RunEstimate, Tuning } from '../analysis/tune/tune.js';
import { givenValues } from '../assess/doubt.js';
import { SEEDS } from '../calibration/certainty.js';
import type { Edit } from '../definitions/edits.js';
import { formatMetric } from '../model/metrics.js';
import { counted, formatBytes, formatCost, formatDuration, formatShare, inWords } from '../quantities/format.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { costNote } from './cost-text.js';
import { likelyText } from './likely-text.js';
import { beforeText } from './setting-change-text.js';
import { paragraphs, printable, type Style, table, wrap } from './text.js';
import { CERTAINTY_REMARKS, doubtLines } from './verdict.js';

/** Undefined where the difference would be shown as none. */
function comparative(after: number, before: number, less: string, more: string): string | undefined {
  if (before === 0 || Math.abs(after / before - 1) < 0.005) return undefined;
  return after < before ? less : more;
}

function change(after: number, before: number, less: string, more: string): string {
  const word = comparative(after, before, less, more);
  return word ? `${formatShare(Math.abs(after / before - 1))} ${word}` : 'the same';
}

function noAnswerText({ headroom, run_for_ms: runForMs, closest, obstacle, unmet }: Tuning): string {
  const aim = runForMs ? `the stream lasts ${formatDuration(runForMs)}` : 'the job finishes';
  const settings = closest
    ? 'With the settings that came closest'
    : "Nothing came closer than today's settings. With those";
  if (unmet.length === 0)
    return `No settings were found with which ${aim} safely on ${dataText(headroom)}. ${settings}, ${obstacle}.`;
  const asked = `${inWords(unmet.map(({ name }) => name))}${unmet.length > 1 ? ' together' : ''}`;
  return `The search could not meet ${asked}. ${settings}, ${aim}, but ${String(obstacle).replace(/^the job /, 'it ')}.`;
}

/** It must stay true beside the rows that cost less, so it names each reason for which one is passed over. */
function keepText({ max_time_ms: maxMs, expectations }: Tuning): string {
  const others = [maxMs !== null && 'is too slow', expectations.length > 0 && 'misses an expectation'].filter(Boolean);
  const listed = others.length > 0 ? `, ${others.join(', ')},` : '';
  return `Keep today's settings. Everything else that was tried saves too little${listed} or is not proven safe.`;
}

/** What the job does with the answer, after "is estimated to". */
function estimateText({ today, run_for_ms: runForMs }: Tuning, summary: Summary, cost: number): string {
  const saving = today.summary.outcome !== 'failed' && `cost ${change(cost, today.cost, 'less', 'more')}`;
  if (summary.stream) {
    const batches = `with batches of ${formatDuration(summary.stream.batch_ms)}`;
    return `last ${formatDuration(runForMs ?? summary.duration_ms)}${saving ? ` and to ${saving}` : ''}, ${batches}`;
  }
  const [time, timeToday] = [summary, today.summary].map(({ duration_ms: ms }) => formatDuration(ms));
  if (!saving) return `finish in ${time}`;
  return `${saving} and to take ${time}${time === timeToday ? ', as it does today' : ` instead of ${timeToday}`}`;
}

/** `namesShortfall` is false where what is wrong today has been said already. */
export function tuneVerdict(tuning: Tuning, namesShortfall = true): string {
  const { changes, summary, cost, today, today_falls_short: shortfall } = tuning;
  if (!summary || cost === null) return noAnswerText(tuning);
  if (changes.length === 0) return keepText(tuning);
  const hasReason = namesShortfall && shortfall !== null;
  const [count, subject] = [counted(changes.length, 'setting'), summary.stream ? 'stream' : 'job'];
  const estimate = `is estimated to ${estimateText(tuning, summary, cost)}.`;
  // Of a job that finishes today, the time and the cost alone would not say why anything has to change.
  if (hasReason && today.summary.outcome !== 'failed')
    return `Change ${count}, because otherwise ${shortfall}. With the new settings, the ${subject} ${estimate}`;
  return `Change ${count}, and the ${subject} ${estimate}${hasReason ? ` With today's settings, ${shortfall}.` : ''}`;
}

/** What keeps the certainty from being high. */
export function tuneDoubts(tuning: Tuning): string[] {
  const lead = `For today's settings, certainty is ${tuning.certainty}.`;
  const doubts = tuning.conf
    ? doubtLines(tuning)
    : doubtLines(tuning, false).map((line, index) => (index === 0 ? `${lead} ${line}` : line));
  return [...givenValues(tuning).map(({ text }) => text), ...doubts];
}

/** Where settings finish, and only miss what was asked: how to ask for less. */
export function relaxText({ unmet }: Tuning): string | undefined {
  const has = (kind: Requirement['kind']): boolean => unmet.some((one) => one.kind === kind);
  const ways = [
    ...(has('expectation') ? ['loosen that bound with --expect or in the scenario'] : []),
    ...(has('time') ? ['allow more time with --max-time'] : []),
  ];
  return ways.length > 0 ? `For a recommendation, ${ways.join(', or ')}.` : undefined;
}

/** The ranges of an answer for a recorded job. */
export function rangeText({ summary, changes }: Tuning): string | undefined {
  const ranges = summary && changes.length > 0 && likelyText(summary);
  return ranges
    ? `With these settings on today's data, real Spark is likely to land in these ranges: ${ranges}.`
    : undefined;
}

function examinedSettings(examined: ExaminedRun): string {
  return editsOf(examined).length > 0 ? 'the closest settings' : "today's settings";
}

/** Which run the causes and the changes to the job are about. */
export function examinedText({ examined }: Tuning): string | undefined {
  if (!examined) return undefined;
  return `These figures are for ${examinedSettings(examined)} on ${dataText(examined.scale)}.`;
}

export function jobChangeText({ title, effect, instruction }: JobChange, { examined }: Tuning): string {
  const result =
    effect === NOT_SIMULATED
      ? 'This was not simulated.'
      : `On ${dataText(examined?.scale ?? 1)}, the simulated job then ${effect}.`;
  return [`${title}.`, instruction, result].filter(Boolean).join(' ');
}

function changesText(changes: Changes): string {
  return editsOf(changes)
    .map(([key, value]) => `${key}=${value}`)
    .join(', ');
}

/** As the job's definitions would have it, or else as flags. */
function editLines(changes: Changes, edits: Edit[]): string[] {
  if (edits.length > 0)
    return edits.flatMap(({ file, place, lines }) => [
      printable(`In ${file}, ${place}:`),
      ...lines.map((line) => `  ${printable(line)}`),
    ]);
  const flags = flagList(changes);
  return flags.map((flag, index) => `  ${flag}${index < flags.length - 1 ? ' \\' : ''}`);
}

/** Why there may be more flags than changes. */
export function extraFlagsText({ conf, set, changes }: Tuning): string | undefined {
  const extra = Object.keys({ ...set, ...conf }).filter((key) => !changes.some((change) => change.key === key));
  return extra.length > 0
    ? `The flags also state ${inWords(extra)} for the simulation. You have nothing to change for that.`
    : undefined;
}

function reasonLines({ changes }: Tuning, style: Style): string[] {
  return changes.flatMap((change) => [
    style.colors.bold(printable(`${change.key}: ${beforeText(change)} -> ${change.after}`)),
    ...wrap(change.reason, style, '  '),
  ]);
}

/** The saving that is not proven, where there is one. */
export function nextStepText({ next_step: step, today, changes }: Tuning): string | undefined {
  if (!step) return undefined;
  const cost = change(step.cost, today.cost, 'less than today', 'more than today');
  const saving = changes.length > 0 && step.cost < today.cost ? 'A larger saving' : 'A saving';
  return `${saving} is likely, but not proven: with ${changesText(step)} the job would cost about ${cost}. ${step.unproven} ${step.settle_with}`;
}

/** What another size of cluster gains and loses, against the settings that are recommended. */
export function tradeLabel(other: Candidate, { summary, cost }: Tuning): string {
  const time = comparative(other.summary.duration_ms, Number(summary?.duration_ms), 'faster', 'slower');
  const price = comparative(other.cost, Number(cost), 'cheaper', 'costlier');
  if (price === 'cheaper' && time === 'slower') return 'cheaper but slower';
  return [time, price].filter(Boolean).join(price === 'costlier' ? ' but ' : ' and ');
}

/** Why a row that costs less is not recommended, and how to get it. */
export function slowerText({ runners_up: others, cost, max_time_ms: maxMs }: Tuning): string | undefined {
  const isSlower = ({ summary, cost: own }: Candidate): boolean =>
    own < Number(cost) && summary.duration_ms > (maxMs ?? Infinity);
  return others.some(isSlower)
    ? `The cheaper settings take longer than the limit of ${formatDuration(Number(maxMs))}. If the job may be slower, raise that with --max-time.`
    : undefined;
}

function figureTable(tuning: Tuning, style: Style): string[] {
  const { conf, summary, cost, certainty, today, closest, headroom, next_step: step, runners_up: others } = tuning;
  const hasSizes = today.with_headroom !== undefined;
  const row = (label: string, estimate: RunEstimate, remark = '', scale = 1): string[] => {
    const { summary: figures } = estimate;
    const cells = [
      formatDuration(figures.duration_ms),
      figures.disk_spilled_bytes > 0 ? formatBytes(figures.disk_spilled_bytes) : 'none',
      formatMetric('memory_gb_hours', figures.memory_gb_hours),
      formatMetric('core_hours', figures.core_hours),
      formatCost(estimate.cost),
    ];
    const hasFailed = figures.outcome === 'failed';
    return [
      label,
      ...(hasSizes ? [`${scale}x`] : []),
      `${hasFailed ? figures.failure : figures.outcome}${CERTAINTY_REMARKS[estimate.certainty]}`,
      ...cells.map((cell) => (hasFailed ? '-' : cell)),
      remark,
    ];
  };
  const atBothSizes = (label: string, candidate: Candidate): string[][] => [
    row(label, candidate),
    ...(candidate.with_headroom ? [row(label, candidate.with_headroom, '', headroom)] : []),
  ];
  const chosen = Object.fromEntries(editsOf({ conf: conf ?? {}, set: tuning.set }));
  const differences = (candidate: Candidate): string => {
    const other = Object.fromEntries(editsOf(candidate));
    return Object.keys({ ...chosen, ...other })
      .filter((key) => other[key] !== chosen[key])
      .map((key) => (key in other ? `${key}=${other[key]}` : `${key} as today`))
      .join(', ');
  };
  const rows = [
    ['settings', ...(hasSizes ? ['data'] : []), 'outcome', 'time', 'disk spill', 'GB-hours', 'core-hours', 'cost', ''],
    ...atBothSizes('today', today),
    ...(closest ? atBothSizes('closest', closest) : []),
    ...(summary && cost !== null && tuning.changes.length > 0
      ? [row('recommended', { summary, cost, certainty })]
      : []),
    ...(step ? [row('unproven', step, differences(step))] : []),
    ...others.map((other) => row(tradeLabel(other, tuning), other, differences(other))),
  ];
  return table(rows, style, `${hasSizes ? 'l' : ''}llrrrrrl`);
}

export function tuneNotes(tuning: Tuning): string[] {
  const { conf, changes, certainty, headroom, trials, expectations, prices, simulations, notes } = tuning;
  const chosen = changes.length > 0 ? 'the recommended settings' : "today's settings";
  const lead = conf ? `In the simulation, ${chosen} have` : 'Settings count as safe if they have';
  const sizes = headroom === 1 ? "today's data" : `today's data and on ${headroom} times as much`;
  const seeds = `${trials > SEEDS.min ? 'up to ' : ''}${counted(trials, 'random seed')}`;
  const bounds = certainty === 'high' || !conf ? ', and with each unknown at its bounds' : '';
  return [
    `${lead} no failed attempt on ${sizes}, under ${seeds}${bounds}.${conf ? " Times and costs are for today's data." : ''}`,
    ...(expectations.length > 0
      ? [`They ${conf ? '' : 'must '}also meet what is expected: ${expectations.join('; ')}.`]
      : []),
    ...notes,
    `${costNote(prices)} The search took ${counted(simulations, 'simulation')}.`,
  ];
}

/** Where nothing was found: the closest settings, what stands in their way, and what would help. */
function noAnswerBlocks(tuning: Tuning, style: Style): string[][] {
  const { colors } = style;
  const { closest, causes, job_changes: changes } = tuning;
  const examined = examinedText(tuning);
  const changeLines = changes.flatMap((change) => [
    ...wrap(jobChangeText(change, tuning), style, '- '),
    colors.dim(`  ${printable(change.flags)}`),
  ]);
  return [
    closest ? [colors.bold('The closest settings, which still fall short'), ...editLines(closest, [])] : [],
    examined
      ? [
          colors.bold('What stands in the way'),
          ...wrap(examined, style),
          ...causes.flatMap((cause) => wrap(cause, style, '- ')),
        ]
      : [],
    changes.length > 0
      ? [colors.bold('What would help, with the flags to try it in `spillway run`'), ...changeLines]
      : [],
  ];
}

export function tuneText(scenario: Scenario, tuning: Tuning, edits: Edit[], style: Style): string {
  const { colors } = style;
  const paint = !tuning.conf ? colors.red : tuning.certainty === 'high' ? colors.green : colors.yellow;
  const paragraph = (text: string | undefined): string[] => (text ? wrap(text, style) : []);
  return paragraphs([
    [
      ...wrap(`${scenario.name}: ${tuneVerdict(tuning)}`, style).map((line) => colors.bold(paint(line))),
      ...paragraph(relaxText(tuning)),
      ...tuneDoubts(tuning).flatMap((doubt) => wrap(doubt, style).map(colors.yellow)),
    ],
    ...noAnswerBlocks(tuning, style),
    editLines({ conf: tuning.conf ?? {}, set: tuning.set }, edits),
    reasonLines(tuning, style),
    edits.length === 0 ? paragraph(extraFlagsText(tuning)) : [],
    figureTable(tuning, style),
    ...[slowerText(tuning), rangeText(tuning), nextStepText(tuning)].map(paragraph),
    tuneNotes(tuning)
      .flatMap((note) => wrap(note, style, '- '))
      .map(colors.dim),
  ]);
}
