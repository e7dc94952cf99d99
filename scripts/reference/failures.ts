import { MESSAGES, type Message } from '../../src/errors/messages.js';
import type { FailureKind } from '../../src/memory/failure.js';
import { capitalized } from '../../src/quantities/format.js';
import { code, codeList, meaningTable, type Slots, table } from './markdown.js';

/** What to do about a message is left to `explain`, which prints it. */
function messageTable(isListed: (message: Message) => boolean): string {
  const rows = MESSAGES.filter(isListed).map(({ says, name, kind, otherKind, meaning }) => [
    codeList(says),
    code(name),
    [kind, otherKind].flatMap((one) => (one ? code(one) : [])).join(' or '),
    `${capitalized(meaning)}.`,
  ]);
  return table(['The text says', '`name`', '`failure`', 'Meaning'], rows);
}

export function failures(): Slots {
  return {
    kinds: meaningTable<FailureKind>(['`failure`', 'Meaning'], {
      heap_oom: "Live objects outgrew an executor's heap.",
      unable_to_acquire: 'A task was refused execution memory, and had nothing to spill. Only that task fails.',
      direct_oom: "Direct buffers passed the JVM's limit, or one Arrow group had 2 GiB of strings.",
      container_killed: "An executor's processes passed the limit of their container or their machine.",
      heartbeat_timeout: 'A collection stopped an executor for longer than `spark.network.timeout`.',
      python_oom: 'A Python worker passed its part of `spark.executor.pyspark.memory`.',
      driver_oom: "The driver's heap or container ran out.",
      result_too_large: "A stage's results passed `spark.driver.maxResultSize`.",
      broadcast_too_large: "A table passed Spark's limit on a broadcast's bytes or rows.",
      broadcast_timeout: 'A broadcast took longer than `spark.sql.broadcastTimeout`.',
      cannot_start: 'No executor fits the cluster, or Spark refuses the settings at start-up.',
    }),
    memory: messageTable(({ role, kind }) => role === 'cause' && kind !== undefined),
    exits: messageTable(({ role }) => role === 'exit'),
    effects: messageTable(({ role }) => role === 'effect' || role === 'warning'),
    others: messageTable(({ role, kind }) => role === 'cause' && kind === undefined),
  };
}
