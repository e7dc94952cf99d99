import type { FailureKind } from '../memory/failure.js';
import { MESSAGES, type Message } from './messages.js';

/** EMR sets this, where Spark itself would send SIGTERM. */
export const KILLS_ON_FULL_HEAP = /OnOutOfMemoryError=\S*kill -9/;

/** Diagnostics echo the JVM's command line, whose options name errors that never happened. */
export function withoutJavaOptions(text: string): string {
  return text.replace(/-XX:\S+/g, '');
}

/** The message of the table that an error or a loss reason has, if any. */
export function messageIn(text: string): Message | undefined {
  const told = withoutJavaOptions(text);
  return MESSAGES.find(({ sign }) => sign.test(told));
}

export function messageNamed(name: string | undefined): Message | undefined {
  return MESSAGES.find((message) => message.name === name);
}

/** Whether it is a cause or an exit, and not a mere consequence or warning. */
export function saysWhy(message: Message | undefined): message is Message {
  return message?.role === 'cause' || message?.role === 'exit';
}

/** What a failure was, and what else the same words allow. */
export interface Kinds {
  kind?: FailureKind;
  otherKind?: FailureKind;
}

/** Where a full heap makes the JVM kill itself, that is the likelier reading of a kill which names no limit. */
export function kindsOfMessage({ kind, otherKind }: Message, killsOnFullHeap: boolean): Kinds {
  return killsOnFullHeap && otherKind === 'heap_oom' ? { kind: otherKind, otherKind: kind } : { kind, otherKind };
}

/** Whether the text is about what a task met, and not the driver. */
export function isOfTask(text: string): boolean {
  return /Lost task|stage failure|Exception in task|Executor task launch worker/.test(text);
}
