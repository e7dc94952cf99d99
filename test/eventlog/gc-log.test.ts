import { expect, test } from 'vitest';
import { GcLogReader } from '../../src/eventlog/record/gc-log.js';
import { KIB, MIB } from '../support/jobs.js';

function read(text) {
  const reader = new GcLogReader();
  for (const line of text.split('\n')) reader.addLine(line);
  return reader.logs;
}

const NOON = Date.UTC(2026, 2, 1, 12, 0, 0, 250);
const JAVA_8 = '2026-03-01T13:00:00.250+0100: 5.125:';

test.each([
  ['G1', '[5.125s][info][gc] GC(3) Pause Young (Normal) (G1 Evacuation Pause) 300M->40M(512M) 4.1ms', undefined],
  ['dated', '[2026-03-01T12:00:00.250+0000][5.125s] GC(3) Pause Full (Ergonomics) 300M->40M(512M) 90.0ms', NOON],
  ['with decimal commas', '[5,125s][info][gc] GC(3) Pause Young (Allocation Failure) 300M->40M(512M) 4,1ms', undefined],
  ['G1 on Java 8', `${JAVA_8} [GC pause (G1 Evacuation Pause) (young) 300M->40M(512M), 0.0041 secs]`, NOON],
  [
    'G1 on Java 8, in detail',
    `${JAVA_8} [GC pause (G1 Evacuation Pause) (young), 0.0041 secs]
   [Parallel Time: 3.0 ms, GC Workers: 4]
   [Eden: 270.0M(270.0M)->0.0B(260.0M) Survivors: 8192.0K->12.0M Heap: 300.0M(512.0M)->40.0M(512.0M)]
 [Times: user=0.01 sys=0.00, real=0.00 secs]`,
    NOON,
  ],
  [
    'Parallel on Java 8',
    `${JAVA_8} [GC (Allocation Failure) [PSYoungGen: 131072K->9000K(152576K)] 307200K->40960K(524288K), 0.0041 secs] [Times: user=0.01 sys=0.00, real=0.00 secs]`,
    NOON,
  ],
  [
    'Parallel on Java 8, in full',
    `${JAVA_8} [Full GC (Ergonomics) [PSYoungGen: 9000K->0K(152576K)] [ParOldGen: 298200K->40960K(371712K)] 307200K->40960K(524288K), [Metaspace: 50000K->50000K(1093632K)], 0.09 secs]`,
    NOON,
  ],
])('a collection gives the whole heap after it: %s', (_name, text, epochMs) => {
  expect(read(text)).toEqual([[{ epochMs, uptimeMs: 5125, afterBytes: 40 * MIB, capacityBytes: 512 * MIB }]]);
});

test("marking, single generations and the job's own output are no collections", () => {
  const text = `[1.000s][info][gc] GC(1) Pause Remark 300M->290M(512M) 1.0ms
[1.100s][info][gc,heap] GC(2) PSYoungGen: 1000K(2000K)->10K(2000K)
26/03/01 12:00:00 INFO Job: resized 10M->20M(30M)`;
  expect(read(text)).toEqual([]);
});

test('a clock that starts anew is another JVM', () => {
  const text = [1, 9, 2].map((second) => `${second}.000: [GC (Allocation Failure) 900K->${second}K(2048K), 0.01 secs]`);
  const logs = read(text.join('\n'));
  expect(logs.map((log) => log.map(({ afterBytes }) => afterBytes / KIB))).toEqual([[1, 9], [2]]);
});
