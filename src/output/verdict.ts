import type { Onset } from '../analysis/forecast.js';
import { isSoon } from '../analysis/forecast-dates.js';
import type { Summary } from '../analysis/summary.js';
import type { Certainty } from '../assess/doubt.js';
import { type Confidence, decidingDoubts } from '../assess/doubt.js';
import type { FailureKind } from '../memory/failure.js';
import { about, counted, formatBytes, formatCount, formatDuration } from '../quantities/format.js';
import { mayFailAfterText } from './forecast-text.js';
import { streamWarning } from './stream-text.js';
import { type Style, wrap } from './text.js';

export const FAILURE_WORDS: Readonly<Record<FailureKind, string>> = {
  heap_oom: "an executor's heap runs out",
  unable_to_acquire: 'a task cannot get execution memory',
  direct_oom: 'direct buffer memory runs out',
  container_killed: 'a container is killed for using too much memory',
  heartbeat_timeout: 'a GC pause outlasts the heartbeat timeout',
  python_oom: 'a Python worker runs out of memory',
  driver_oom: 'the driver runs out of memory',
  result_too_large: 'the results are too large for the driver',
  broadcast_too_large: 'a table is too large to broadcast',
  broadcast_timeout: 'a table to broadcast takes too long',
  cannot_start: 'no executor can start',
};

export const FITTED_NOTE = '* Fitted to the recording, so agreement here says nothing about the model.';

/** The failure that the growth of its tables may soon bring to a job that finishes. */
function comingFailureOf({ outcome, forecast }: Summary): Onset | undefined {
  return outcome !== 'failed' && isSoon(forecast?.fails.earliest_days) ? forecast?.fails : undefined;
}

/** It finishes, that is certain, and nothing threatens it soon. */
export function isAllClear(summary: Summary): boolean {
  const { outcome, certainty } = summary;
  return outcome === 'ok' && certainty === 'high' && !streamWarning(summary) && !comingFailureOf(summary);
}

/** What leads where the run finishes, and another may not. */
function caveatOf(summary: Summary): string {
  const isLucky = summary.outcome !== 'failed' && (summary.failure_chance ?? 0) > 0;
  if (isLucky) return 'may fail. Under this seed it ';
  const coming = comingFailureOf(summary);
  return coming ? `${mayFailAfterText(coming)}, as its tables grow. On this data it ` : '';
}

/** What happens to the job, as the rest of a sentence that starts with its name. */
export function verdictOf(summary: Summary): string {
  const warning = streamWarning(summary);
  return `${caveatOf(summary)}${endingOf(summary)}${warning ? ` ${warning}` : ''}`;
}

function endingOf(summary: Summary): string {
  const { outcome, failure, disk_spilled_bytes: spilledBytes } = summary;
  const time = about(formatDuration(summary.duration_ms));
  const cause = failure ? `: ${FAILURE_WORDS[failure]} (${failure})` : '';
  if (failure === 'cannot_start') return 'cannot start.';
  const first = summary.stream?.first_failure;
  if (first) {
    const when = `after ${about(formatDuration(first.time_ms))}, in batch ${formatCount(first.batch)}${cause}`;
    return outcome === 'failed' ? `fails ${when}.` : `first loses attempts ${when}.`;
  }
  if (summary.stream) return `runs for ${time} without a failure.`;
  if (outcome === 'failed') return `fails ${summary.duration_ms > 0 ? `after ${time}` : 'at once'}${cause}.`;
  if (outcome === 'retried')
    return `finishes in ${time}, after ${counted(summary.failed_tasks, 'failed attempt')}${cause}.`;
  return `finishes in ${time}, ${spilledBytes > 0 ? `and spills ${about(formatBytes(spilledBytes))} to disk` : 'with no spill'}.`;
}

export const LOW_CERTAINTY = 'Certainty is low.';

/** Follows an outcome in a table: "ok, low certainty". */
export const CERTAINTY_REMARKS: Readonly<Record<Certainty, string>> = {
  high: '',
  low: ', low certainty',
  none: ', no certainty',
};

/** As many doubts as a verdict has room for. The summary has them all. */
const MAX_DOUBTS = 2;

/** What a verdict says of its own certainty, a paragraph for each doubt. Nothing where none decides. */
export function doubtLines(confidence: Confidence, hasLead = true): string[] {
  const doubts = decidingDoubts(confidence).filter(({ certainty }) => certainty === confidence.certainty);
  const shown = confidence.certainty === 'none' ? doubts : doubts.slice(0, MAX_DOUBTS);
  const lead = confidence.certainty === 'none' ? 'Do not rely on this result.' : LOW_CERTAINTY;
  const said = new Set<string>();
  return shown.map(({ text, settle_with: settleWith }, index) => {
    // Two doubts about one failure begin alike.
    const news = text.split(/(?<=\.) /).filter((sentence) => !said.has(sentence));
    for (const sentence of news) said.add(sentence);
    const isSettledLater = shown.slice(index + 1).some((later) => later.settle_with === settleWith);
    return [index === 0 && hasLead && lead, ...news, !isSettledLater && settleWith].filter(Boolean).join(' ');
  });
}

/** The same for a terminal, which has no table of all of them. */
export function paintedDoubts(confidence: Confidence, style: Style): string[] {
  const lines = doubtLines(confidence);
  const left = decidingDoubts(confidence).length - lines.length;
  const rest = `${counted(left, 'more doubt')} could change the outcome too: see \`unknowns\` in the JSON.`;
  return (left > 0 ? [...lines.slice(0, -1), `${lines.at(-1)} ${rest}`] : lines)
    .flatMap((line) => wrap(line, style))
    .map(style.colors.yellow);
}
