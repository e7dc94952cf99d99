import type { Explained, Explanation, OfferedChange, QuotedError } from '../analysis/explain/explain.js';
import type { StackOperator } from '../errors/stack.js';
import { type FailureKind, isDriverKind } from '../memory/failure.js';
import type { Layout } from '../memory/layout.js';
import { platformOf } from '../model/setup/platform.js';
import { capitalized, counted, filledLines, formatBytes } from '../quantities/format.js';
import { regionRows } from './layout-text.js';
import { columns, paragraphs, printable, type Style, wrap } from './text.js';
import { FAILURE_WORDS } from './verdict.js';

const VERDICT_INDENT = 12;
const RANK_INDENT = 6;

const OPERATOR_WORDS: Readonly<Record<StackOperator, string>> = {
  merge_join: "a merge join, which keeps one key's rows on the heap",
  window: 'a window function',
  broadcast: 'a broadcast',
  hash_join: 'a shuffled hash join, which cannot spill',
  collect_list: "an aggregate that keeps each key's values, such as collect_list",
  group_by_key: "groupByKey or a join of RDDs, which keep each key's values",
  rdd_aggregate: "an RDD's aggregate or sort",
  sort: 'a sort, whose spill files each take a buffer',
  hash_aggregate: 'a hash aggregate',
  cache: 'a cache that was being filled',
  state: "a stream's state",
  file_read: 'a file reader',
  file_write: 'a file writer',
  shuffle_write: 'a shuffle writer',
  shuffle_fetch: 'a shuffle fetch',
  python: 'a Python function',
  collect: 'rows that were being collected',
  user_code: "the job's own code, which makes a collection of an iterator",
};

/** What the settings leave for the memory that ran out. `slots` is undefined where the executor's cores are not known. */
const ROOM: Readonly<Partial<Record<FailureKind, (layout: Layout, slots: number | undefined) => string>>> = {
  heap_oom: ({ maxHeapBytes, userBytes }, slots) =>
    `When Spark's pools are full, the heap of ${formatBytes(maxHeapBytes)} has ${formatBytes(userBytes)} left for what cannot spill.${slots && slots > 1 ? ` That is ${formatBytes(userBytes / slots)} for each of its ${counted(slots, 'task')}.` : ''}`,
  unable_to_acquire: ({ taskMaxBytes, taskSlots }, slots) =>
    slots
      ? `A task's share of execution memory is at most ${formatBytes(taskMaxBytes)} while all cores are busy.`
      : `The executor's tasks share ${formatBytes(taskSlots * taskMaxBytes)} of execution memory.`,
  container_killed: ({ containerBytes, maxHeapBytes }, slots) =>
    `The container of ${formatBytes(containerBytes)} has ${formatBytes(containerBytes - maxHeapBytes)} beside the heap, for the JVM's own memory and for the direct buffers, native code and Python workers of ${slots ? counted(slots, 'task') : 'its tasks'}.`,
  direct_oom: ({ directLimitBytes }) => `The JVM allows ${formatBytes(directLimitBytes)} for direct buffers.`,
};

function verdictOf({ explanation: { failure, or_failure: other, cause }, incident }: Explained): string {
  if (!cause) return 'This text has no error that Spillway knows, and no exception.';
  if (failure && incident.cause?.message?.role === 'effect')
    return `This text shows only what followed from a failure. Its usual cause is that ${FAILURE_WORDS[failure]} (${failure}).`;
  if (failure)
    return `${capitalized(FAILURE_WORDS[failure])} (${failure})${other ? `, or else ${FAILURE_WORDS[other]} (${other})` : ''}.`;
  if (incident.cause?.message?.role === 'effect')
    return 'This text shows what followed from a failure, and not its cause.';
  return `This is not a failure of executor or driver memory${cause.meaning ? '' : ': the job threw an exception'}.`;
}

function errorLines(lead: string, { file, line, text, meaning }: QuotedError, style: Style): string[] {
  return [
    ...wrap(`${lead}, on line ${line} of ${file}:`, style),
    ...wrap(text, style, '  ').map(style.colors.dim),
    ...(meaning ? wrap(`It means that ${meaning}.`, style) : []),
  ];
}

function placeText({ explanation: { stage, task, died, operator, failure }, incident }: Explained): string {
  const { attempts } = incident.cause ?? {};
  const tasks = incident.stageTasks === undefined ? '' : `, which has ${counted(incident.stageTasks, 'task')}`;
  const deaths = {
    one_task:
      incident.stageTasks === 1
        ? ''
        : 'The same task died each time, which points to a hot key or an outsized partition.',
    any_task: 'Many tasks died, so it is not one hot key.',
    unknown: attempts
      ? `Task ${task} failed ${counted(attempts, 'time')}, and the text does not show whether others did.`
      : '',
  }[died ?? 'unknown'];
  return [
    stage !== null && `It happened in stage ${stage}${tasks}.`,
    failure && deaths,
    failure && operator && `The stack shows ${OPERATOR_WORDS[operator]}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function otherJobLines({ otherContainerBytes }: Explained, style: Style): string[] {
  if (otherContainerBytes === undefined) return [];
  return wrap(
    `The settings give a container of ${formatBytes(otherContainerBytes)}, which is not the one in the message. They may not be those of that run, so the heap is taken to be unknown.`,
    style,
  ).map(style.colors.yellow);
}

function executorLines({ explanation: { failure }, layout, slots, setup }: Explained, style: Style): string[] {
  if (!failure || isDriverKind(failure) || !layout) return [];
  const room = ROOM[failure]?.(layout, slots);
  return [
    style.colors.bold("An executor's memory"),
    ...columns(regionRows(layout, platformOf(setup).manager), 'lrl'),
    ...(room ? wrap(room, style) : []),
  ];
}

/** `rank` takes the place of the verdict in a list of which nothing was simulated. */
function changeLines(offered: OfferedChange, rank: number | undefined, style: Style): string[] {
  const { title, change, flags, reason, verdict, risk } = offered;
  const { colors } = style;
  const indent = rank ? RANK_INDENT : VERDICT_INDENT;
  const [word, paint] = (
    {
      cures: ['cures', colors.green],
      uncertain: ['may work', colors.yellow],
      fails: ['fails', colors.red],
      none: ['not tried', String],
    } as const
  )[verdict ?? 'none'];
  const lead = `  ${rank ? `${rank}.` : word}`.padEnd(indent);
  const text =
    verdict === 'fails'
      ? 'It still fails in the simulation.'
      : `${reason}${risk ? ` In the simulation it ${risk.replace(/^(?!fails|works|loses)/, 'leaves the ')}.` : ''}`;
  const [first, ...rest] = wrap(`${title} (${change}). ${text}`, style, lead);
  const lines =
    flags && verdict !== 'fails' ? filledLines(printable(flags).split(/ (?=--)/), style.width - indent - 2) : [];
  return [
    paint(lead) + first.slice(indent),
    ...rest,
    ...lines.map((line, index) => colors.dim(`${' '.repeat(indent)}${line}${index < lines.length - 1 ? ' \\' : ''}`)),
  ];
}

function changesLines({ remedies }: Explanation, style: Style): string[] {
  if (remedies.length === 0) return [];
  const isSimulated = remedies.some(({ verdict }) => verdict);
  const how = isSimulated
    ? "The simulation has only the sizes in the message, and none of the job's data."
    : 'None was simulated, as the text and the settings do not say how much more was needed.';
  return [
    style.colors.bold('Changes, the likeliest to work first'),
    ...remedies.flatMap((remedy, index) => changeLines(remedy, isSimulated ? undefined : index + 1, style)),
    ...wrap(how, style, '  '),
  ];
}

/** What to get hold of for a firmer answer, each as a sentence. */
export function nextSteps({
  explanation: { failure, or_failure: other, cause, remedies },
  incident,
}: Explained): string[] {
  if (!cause) return ["Give the driver's log, or the message with which the job ended."];
  if (!failure)
    return incident.cause?.message?.role === 'effect'
      ? ["Give the driver's whole log, or that of the executor which was lost first."]
      : [];
  const isPresumed = incident.cause?.message?.role === 'effect';
  const lacksValues = remedies.some(({ change, flags }) => change === 'setting' && flags === '');
  const steps = [
    lacksValues &&
      "Some changes have no flags, as the job's present values are not known. Give those with --conf, or the submit line with --properties-file.",
    isPresumed && "Fetch that executor's stdout and stderr, and give them to `spillway explain`.",
    other === 'driver_oom' &&
      "Give the lines around the message, or its stack, which show whether it is the driver's or an executor's.",
    other &&
      other !== 'driver_oom' &&
      "Fetch that executor's stdout and stderr. A full heap leaves OutOfMemoryError there, and a kill leaves nothing.",
    failure !== 'cannot_start' &&
      "Fetch the run's event log, from spark.eventLog.dir or the History Server's Download button, and give it to `spillway run`, which simulates each change on the job itself. Add the log of a run that finished with --history.",
  ];
  return steps.filter((step) => typeof step === 'string');
}

export function explainText(explained: Explained, style: Style): string {
  const { colors } = style;
  const { explanation, incident } = explained;
  const { failure, cause, ending, survived } = explanation;
  const advice = incident.cause?.message?.advice;
  const [place, steps] = [placeText(explained), nextSteps(explained)];
  return paragraphs([
    [
      ...wrap(verdictOf(explained), style).map((line) => colors.bold(failure ? colors.red(line) : line)),
      ...(cause ? errorLines(ending ? 'The first cause' : 'The error', cause, style) : []),
      ...(place ? wrap(place, style) : []),
      ...(ending ? wrap(`The error that ended the job, on line ${ending.line}, only followed from it.`, style) : []),
      ...(advice ? wrap(advice, style) : []),
    ],
    survived ? errorLines('Memory ran out too, though that did not end the job', survived, style) : [],
    otherJobLines(explained, style),
    changesLines(explanation, style),
    executorLines(explained, style),
    steps.length > 0 ? [colors.bold('For a firm answer'), ...steps.flatMap((step) => wrap(step, style, '- '))] : [],
  ]);
}
