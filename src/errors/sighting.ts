import { failsAlone } from '../memory/failure.js';
import type { Entry } from './entries.js';
import type { Message } from './messages.js';
import { isOfTask, withoutJavaOptions } from './read-message.js';
import { type MessageSizes, sizesIn } from './sizes.js';
import { operatorInStack, type StackOperator } from './stack.js';

/** One error in a text. */
export interface Sighting {
  /** Undefined for an exception that the table does not have. */
  message: Message | undefined;
  file: string;
  line: number;
  /** The words themselves. */
  quote: string;
  /** Whose error it is, where the entry shows that. */
  process?: 'driver' | 'executor';
  stage?: number;
  task?: number;
  /** The same for all tasks that died together: their executor, or the attempt where that fails alone. */
  death?: string;
  /** The task was lost with its executor, and met no error of its own. */
  wasLost: boolean;
  /** Set where it tells that a task has failed so many times. */
  attempts?: number;
  sizes: MessageSizes;
  operator?: StackOperator;
}

const MAX_QUOTE_LENGTH = 240;
const EXCEPTION = /\b[A-Z]\w*(?:Exception|Error)\b(?::[^\n]*)?/g;
/** These only wrap what went wrong. */
const WRAPPER =
  /^(Spark|Py4JJava|Python|SparkUserApp|Execution|InvocationTarget|StreamingQuery|\w*StackTrace)(Exception|Error)/;

const OF_EXECUTOR =
  /Lost executor|Removing executor|ExecutorLostFailure|Executor updated|executor with id|Container (marked|from a bad)/;
const OF_DRIVER =
  /AM Container|spark-kubernetes-driver|in thread "?(main|Driver|dag-sched|task-result|broadcast-|dispatcher-event)|error occurred while calling|\tat \S*(DAGScheduler|SparkSubmit|executeCollect|TaskResultGetter)|User class threw/;

/** The last exception that says something, since causes follow what they caused. */
export function exceptionIn(text: string): string | undefined {
  const lines = text.split('\n').filter((line) => !/^\s*(at |File ")/.test(line));
  const thrown = lines.flatMap((line) => {
    const inner = line.replace(/^.*\bLost task .*?\): /, '');
    return inner.match(EXCEPTION) ?? [];
  });
  return thrown.findLast((one) => !WRAPPER.test(one)) ?? thrown.at(0);
}

/** The sentence around a place, from the start of the error that it belongs to. */
function quoteAt(text: string, index: number): string {
  const start = text.lastIndexOf('\n', index) + 1;
  const before = text.slice(start, index);
  const lead = [...before.matchAll(/Reason: |\d\): |stage failure: |(?:WARN|ERROR|INFO) [\w$.]+: /g)].at(-1);
  const from = Math.max(start + (lead ? lead.index + lead[0].length : 0), index - MAX_QUOTE_LENGTH / 2);
  return text
    .slice(from, from + MAX_QUOTE_LENGTH)
    .split(/\n|\\n/)[0]
    .trim();
}

function processOf(text: string, message: Message | undefined): Sighting['process'] {
  if (isOfTask(text) || OF_EXECUTOR.test(text)) return 'executor';
  if (OF_DRIVER.test(text)) return 'driver';
  // No process logs its own kill.
  return message?.role === 'exit' || message?.kind === 'container_killed' ? 'executor' : undefined;
}

export function sightingOf({ file, line, text: whole, isOneLine }: Entry, message: Message | undefined): Sighting {
  const text = withoutJavaOptions(whole);
  const match = message?.sign.exec(text);
  const index = match
    ? match.index + Math.max(0, match[0].search(/\S/))
    : Math.max(0, text.indexOf(exceptionIn(text) ?? ''));
  const [, task, stage, attemptId] = /[Tt]ask (\d+)(?:\.\d+)? in stage (\d+)\.\d+ \(TID (\d+)/.exec(text) ?? [];
  const numberOf = (digits: string | undefined): number | undefined =>
    digits === undefined ? undefined : Number(digits);
  return {
    message,
    file,
    line: isOneLine ? line : line + text.slice(0, index).split('\n').length - 1,
    quote: quoteAt(text, index),
    process: processOf(text, message),
    stage: numberOf(stage ?? /(?:Result|ShuffleMap)Stage (\d+)/.exec(text)?.[1]),
    task: numberOf(task),
    death: (!failsAlone(message?.kind) && /executor \w+\)/.exec(text)?.[0]) || attemptId,
    wasLost: text.includes('ExecutorLostFailure'),
    attempts: numberOf(/in stage \d+\.\d+ failed (\d+) times/.exec(text)?.[1]),
    sizes: sizesIn(text),
    operator: operatorInStack(text.slice(index)),
  };
}
