import { expect, test } from 'vitest';
import { MESSAGES } from '../../src/errors/messages.js';
import { messageIn } from '../../src/errors/read-message.js';
import { sizesIn } from '../../src/errors/sizes.js';
import { GIB, MIB } from '../support/jobs.js';

test.each([
  [
    'org.apache.spark.memory.SparkOutOfMemoryError: Unable to acquire 65536 bytes of memory, got 0',
    'unable_to_acquire',
  ],
  ["Can't acquire 536870912 bytes memory to build hash relation", 'unable_to_acquire'],
  ['java.lang.OutOfMemoryError: GC overhead limit exceeded', 'heap_oom'],
  ['java.lang.OutOfMemoryError: Cannot reserve 4194304 bytes of direct buffer memory', 'direct_oom'],
  ['Container killed by YARN for exceeding physical memory limits. 5.1 GB of 5 GB', 'container_killed'],
  ['The executor with id 3 exited with exit code 137(SIGKILL, possible container OOM).', 'container_killed'],
  ['Container from a bad node: container_1 on host: a. Exit status: 143. Diagnostics:', 'heap_oom'],
  ['Executor heartbeat timed out after 130000 ms', 'heartbeat_timeout'],
  [
    'Total size of serialized results of 9 tasks (1.1 GiB) is bigger than spark.driver.maxResultSize',
    'result_too_large',
  ],
  ['java.lang.OutOfMemoryError: Not enough memory to build and broadcast the table', 'driver_oom'],
  ['java.lang.OutOfMemoryError: unable to create native thread', undefined],
  ['java.lang.OutOfMemoryError: Metaspace', undefined],
  ['exited with exit code 137. Evicted: The node was low on resource: ephemeral-storage.', undefined],
  ['java.lang.ArithmeticException: / by zero', undefined],
])('%s', (text, kind) => expect(messageIn(text)?.kind).toBe(kind));

test.each([
  [134, undefined],
  [137, 'container_killed'],
  [143, 'heap_oom'],
])('exit code %d beside an echoed command line is %s', (code, kind) => {
  const command = "java -server -XX:OnOutOfMemoryError='kill %p' -XX:+HeapDumpOnOutOfMemoryError -Xmx4096m";
  const text = `Container from a bad node: c1 on host: a. Exit status: ${code}. Diagnostics: ${command}`;
  expect(messageIn(text)?.kind).toBe(kind);
});

test('no two messages have one name', () => {
  expect(new Set(MESSAGES.map(({ name }) => name)).size).toBe(MESSAGES.length);
});

test.each([
  ['5.5 GB of 5 GB physical memory used', { used_bytes: 5.5 * GIB, limit_bytes: 5 * GIB }],
  [
    'results of 12 tasks (1030.0 MiB) is bigger than spark.driver.maxResultSize (1024.0 MiB)',
    { tasks: 12, used_bytes: 1030 * MIB, limit_bytes: GIB },
  ],
  ['Unable to acquire 65536 bytes of memory, got 0', { asked_bytes: 65536, granted_bytes: 0 }],
  ['Java heap space', {}],
])('the sizes in "%s"', (text, sizes) => expect(sizesIn(text)).toEqual(sizes));
