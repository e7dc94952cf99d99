import { flagList } from '../analysis/findings/change.js';
import { type ExaminedRun, type JobChange, NOT_SIMULATED } from '../analysis/tune/advice.js';
import { dataText } from '../analysis/tune/goal.js';
import type { Changes } from '../analysis/tune/search-space.js';
import { editsOf } from '../analysis/tune/setting-changes.js';
import type { Candidate, RunEstimate, Tuning } from '../analysis/tune/tune.js';
import { SEEDS } from '../calibration/certainty.js';
import type { Edit } from '../definitions/edits.js';
import { formatMetric } from '../model/metrics.js';
import { counted, formatBytes, formatCost, formatDuration, formatShare } from '../quantities/format.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { costNote } from './cost-text.js';
import { likelyText } from './likely-text.js';
import { beforeText } from './setting-change-text.js';
import { paragraphs, printable, type Style, table, wrap } from './text.js';
import { CERTAINTY_REMARKS, doubtLines } from './verdict.js';

function change(after: number, before: number, less: string, more: string): string {
  const share = Math.abs(after / before - 1);
  return share < 0.005 || before === 0 ? 'the same' : `${formatShare(share)} ${after < before ? less : more}`;
}

function noAnswerText(tuning: Tuning): string {
  const { headroom, max_time_ms: maxMs, run_for_ms: runForMs, closest, obstacle, today } = tuning;
  const isTodays = maxMs === today.summary.duration_ms;
  const aim = runForMs ? `the stream lasts ${formatDuration(runForMs)}` : 'the job finishes';
  const limit =
    maxMs !== null &&
    !runForMs &&
    (isTodays ? 'is no slower than it is now' : `takes at most ${formatDuration(maxMs)}`);
  const time = limit ? `, and ${limit} on today's data` : '';
  const settings = closest
    ? 'With the settings that came closest'
    : "Nothing came closer than today's settings. With those";
  return `No settings were found with which ${aim} safely on ${dataText(headroom)}${time}. ${settings}, ${obstacle}.`;
}

/** `namesShortfall` is false where what is wrong today has been said already. */
export function tuneVerdict(tuning: Tuning, namesShortfall = true): string {
  const { changes, summary, cost, today, today_falls_short: shortfall } = tuning;
  if (!summary || cost === null) return noAnswerText(tuning);
  if (changes.length === 0)
    return "Keep today's settings: nothing that was tried is as safe, as fast and clearly cheaper.";
  const lead = `Change ${counted(changes.length, 'setting')}, and the ${summary.stream ? 'stream' : 'job'} is estimated to`;
  const [time, timeToday] = [summary, today.summary].map(({ duration_ms: ms }) => formatDuration(ms));
  const why = shortfall && namesShortfall ? ` With today's settings, ${shortfall}.` : '';
  if (summary.stream) {
    const saving = today.summary.outcome === 'failed' ? '' : ` and to cost ${change(cost, today.cost, 'less', 'more')}`;
    const batches = `with batches of ${formatDuration(summary.stream.batch_ms)}`;
    return `${lead} last ${formatDuration(tuning.run_for_ms ?? summary.duration_ms)}${saving}, ${batches}.${why}`;
  }
  if (today.summary.outcome === 'failed') return `${lead} finish in ${time}.${why}`;
  const against = time === timeToday ? ', as it does today' : ` instead of ${timeToday}`;
  return `${lead} cost ${change(cost, today.cost, 'less', 'more')} and to take ${time}${against}.${why}`;
}

/** What keeps the certainty from being high. */
export function tuneDoubts(tuning: Tuning): string[] {
  const { conf } = tuning;
  const lines = doubtLines(tuning);
  return conf || lines.length === 0 ? lines : [`With today's settings and data: ${lines[0]}`, ...lines.slice(1)];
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

function reasonLines({ changes }: Tuning, style: Style): string[] {
  return changes.flatMap((change) => [
    style.colors.bold(printable(`${change.key}: ${beforeText(change)} -> ${change.after}`)),
    ...wrap(change.reason, style, '  '),
  ]);
}

/** The larger saving that is not proven, where there is one. */
export function nextStepText({ next_step: step, today }: Pick<Tuning, 'next_step' | 'today'>): string | undefined {
  if (!step) return undefined;
  const cost = change(step.cost, today.cost, 'less than today', 'more than today');
  return `A larger saving is likely, but not proven: with ${changesText(step)} the job would cost about ${cost}. ${step.unproven} ${step.settle_with}`;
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
      ...(hasSizes ? [scale === 1 ? "today's" : `${scale} times`] : []),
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
      .map((key) => (key in other ? `${key}=${other[key]}` : `${key} as before`))
      .join(', ');
  };
  const rows = [
    ['', ...(hasSizes ? ['data'] : []), 'outcome', 'time', 'disk spill', 'GB-hours', 'core-hours', 'cost', ''],
    ...atBothSizes(conf ? 'before' : 'today', today),
    ...(closest ? atBothSizes('closest', closest) : []),
    ...(summary && cost !== null && tuning.changes.length > 0 ? [row('after', { summary, cost, certainty })] : []),
    ...(step ? [row('unproven', step, differences(step))] : []),
    ...others.map((other) => row(other.cost < Number(cost) ? 'cheaper' : 'faster', other, differences(other))),
  ];
  return table(rows, style, `${hasSizes ? 'l' : ''}llrrrrrl`);
}

export function tuneNotes({ conf, certainty, headroom, trials, prices, simulations, notes }: Tuning): string[] {
  const seeds = trials > SEEDS.min ? `each of ${counted(trials, 'seed')} that could matter` : counted(trials, 'seed');
  const sizes = headroom === 1 ? "today's data" : `today's data and on ${headroom} times as much`;
  const bounds = certainty === 'high' || !conf ? ', and with each unknown at its bounds' : '';
  return [
    `${conf ? 'In the simulation, the answer finishes' : 'To be safe, settings must finish'} with no failed attempt on ${sizes}, under ${seeds}${bounds}.${conf ? " Its time and cost are for today's data." : ' They must also meet what the scenario or --expect asks for.'}`,
    `${costNote(prices)} The search took ${counted(simulations, 'simulation')}.`,
    ...notes,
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
    closest ? [colors.bold('The closest settings, which are no answer'), ...editLines(closest, [])] : [],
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
  return paragraphs([
    [
      ...wrap(`${scenario.name}: ${tuneVerdict(tuning)}`, style).map((line) => colors.bold(paint(line))),
      ...tuneDoubts(tuning).flatMap((doubt) => wrap(doubt, style).map(colors.yellow)),
    ],
    ...noAnswerBlocks(tuning, style),
    editLines({ conf: tuning.conf ?? {}, set: tuning.set }, edits),
    reasonLines(tuning, style),
    figureTable(tuning, style),
    ...[rangeText(tuning), nextStepText(tuning)].map((text) => (text ? wrap(text, style) : [])),
    tuneNotes(tuning)
      .flatMap((note) => wrap(note, style, '- '))
      .map(colors.dim),
  ]);
}
