import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { simulate } from '../../src/assess/simulate.js';
import { loadInput } from '../../src/node/load-input.js';
import { decode } from '../../src/node/logs/codecs.js';
import { applyOverrides } from '../../src/scenario/what-if/overrides.js';
import { workspace } from '../cli/workspace.js';
import { answerTo } from '../support/answers.js';
import { conf, MIB } from '../support/jobs.js';

// What is expected here follows from the jobs under accuracy/ordinary, or is what Spark did in another run there.

const pathOf = (run) => resolve(`accuracy/ordinary/runs/${run}`);
const load = async (run, options) => (await loadInput(`${pathOf(run)}.zstd`, options)).scenario;
const twoPartitions = conf({ 'sql.shuffle.partitions': 2, 'executor.memory': '600m' });

describe('a function behind mapPartitions', () => {
  test('that calls toVector is seen to hold its rows', async () => {
    const answer = await answerTo(applyOverrides(await load('declarations/base'), { conf: twoPartitions }));
    expect(answer.failure).toBe('heap_oom');
  });

  test('that passes its iterator on raises no doubt', async () => {
    const answer = await answerTo(applyOverrides(await load('weights/base'), { conf: twoPartitions }));
    expect(answer).toMatchObject({ outcome: 'ok', certainty: 'high' });
  });

  test('is named in the label, and is the same in an imported file', async () => {
    const { spillway, json } = workspace();
    const log = `${pathOf('declarations/base')}.zstd`;
    await spillway(['import', log, '-o', 'job.yaml']);
    const [direct, imported] = [await json(['run', log]), await json(['run', 'job.yaml'])];
    expect(direct.stages.map(({ label }) => label)).toContainEqual(
      expect.stringContaining('user code in mapPartitions'),
    );
    expect(imported.stages).toEqual(direct.stages);
  });
});

test('rows that were collected and broadcast fill the heap when there are more of them', async () => {
  const changes = { scale: 3, conf: conf({ 'executor.memory': '500m' }) };
  expect(simulate(applyOverrides(await load('countries/base'), changes)).failure).toBe('heap_oom');
});

test('so do rows with maps in them, which their file holds in far less than a row takes', async () => {
  const changes = { scale: 3, conf: conf({ 'executor.memory': '600m' }) };
  expect(simulate(applyOverrides(await load('customs/base'), changes)).failure).toBe('heap_oom');
});

test("Arrow's batches are not compressed, so toPandas does not take their 60 bytes a row for more", async () => {
  const log = (await text(decode(createReadStream(`${pathOf('customs/base')}.zstd`))))
    .replaceAll('"Stage Name":"collect at', '"Stage Name":"toPandas at')
    .replace('"Spark Properties":{', '$&"spark.sql.execution.arrow.pyspark.enabled":"true",');
  const { scenario } = await loadInput(workspace({ log }).path('log'));
  expect(scenario.stages[1].operators).toEqual([{ collect: expect.objectContaining({ to_pandas: true }) }]);
});

test('a group that merged partitions hide is tried at its real share of (1/60)^(1/5), or more', async () => {
  const { unknowns } = await load('auction_medians/base');
  expect(unknowns.find(({ name }) => name === 'hot_key_share').max).toBeGreaterThanOrEqual((1 / 60) ** (1 / 5));
});

test('a narrow key in wide rows shows its size by how it compresses: the job gives it 30% of the rows', async () => {
  const scenario = await load('stowage/base');
  expect(scenario.stages.at(-1).read[0].skew.hot_keys).toEqual([expect.closeTo(0.3, 1)]);
  const changes = { scale: 3, conf: conf({ 'executor.memory': '600m' }) };
  expect(simulate(applyOverrides(scenario, changes)).failure).toBe('heap_oom');
});

test.each([
  ['words, which stay', 'mail_terms', 45.6],
  ['shippers, which grow', 'goods', 213.5],
])("with three times the data, a combiner's map is about as large as Spark's was: %s", async (_keys, job, peakMib) => {
  const result = simulate(applyOverrides(await load(`${job}/base`), { scale: 3 }));
  expect(Math.abs(result.peak_task_execution_bytes / (peakMib * MIB) - 1)).toBeLessThan(0.25);
});

test("a cache that fits under Kryo also fits with Java's tags, as it did on Spark", async () => {
  const changes = { conf: conf({ serializer: 'org.apache.spark.serializer.JavaSerializer' }) };
  const { outcome, stages } = simulate(applyOverrides(await load('boards_kryo/base'), changes));
  expect([outcome, stages[1].disk_spilled_bytes]).toEqual(['ok', 0]);
});

test("MLlib's iterations follow the splits of their scan", async () => {
  const changes = { conf: conf({ 'executor.cores': 6 }) };
  expect(simulate(applyOverrides(await load('dwell/base'), changes)).tasks).toBe(212);
});

test("the sort of an RDD's rows spills about what Spark's did on a smaller heap", async () => {
  const result = simulate(applyOverrides(await load('by_worth/base'), { conf: conf({ 'executor.memory': '600m' }) }));
  expect(Math.abs(result.memory_spilled_bytes / (524 * MIB) - 1)).toBeLessThan(0.25);
});

describe('--gc-log', () => {
  const [log, folder] = [`${pathOf('weights/base')}.zstd`, pathOf('weights/base.gc')];
  const boundsOf = async (gcLogs) =>
    (await load('weights/base', { gcLogs })).stages.flatMap(({ observed }) => observed?.max_added_heap_bytes ?? []);

  test('bounds a function that streams below its partitions, which are over 100 MiB as objects', async () => {
    expect(await boundsOf(undefined)).toEqual([]);
    expect(await boundsOf([folder])).toEqual([expect.toSatisfy((bytes) => bytes < 100 * MIB)]);
  });

  test('reads the same from CRLF with a byte-order mark, and from gzip', async () => {
    const plain = await text(decode(createReadStream(`${folder}/executor-0.zstd`)));
    const { path } = workspace({ stdout: `\uFEFF${plain.replaceAll('\n', '\r\n')}`, 'stdout.gz': gzipSync(plain) });
    const expected = await boundsOf([folder]);
    expect([await boundsOf([path('stdout')]), await boundsOf([path('stdout.gz')])]).toEqual([expected, expected]);
  });

  test('that ends in the middle of a stage has not seen its peak, and bounds nothing', async () => {
    const lines = (await text(decode(createReadStream(pathOf('declarations/base.gc/executor-0.zstd'))))).split('\n');
    const pauses = lines.filter((line) => /Pause Young.*->/.test(line));
    // The last stage has 23 collections, so the cut log still has 7 of them.
    const { path } = workspace({ whole: pauses.join('\n'), cut: pauses.slice(0, -16).join('\n') });
    const boundBy = async (file) =>
      (await load('declarations/base', { gcLogs: [path(file)] })).stages.at(-1).observed.max_added_heap_bytes;
    expect([await boundBy('whole'), await boundBy('cut')]).toEqual([expect.any(Number), undefined]);
  });

  test.each([
    ['empty', 'no collection of G1 or Parallel'],
    ['large', 'larger heap'],
    [pathOf('declarations/base.gc'), 'no collection from the time of this run'],
    ['missing', 'missing'],
  ])('says what is wrong with %s', async (file, words) => {
    const { spillway } = workspace({ empty: 'INFO started\n', large: '[1.0s] GC(0) Pause Young 9M->1M(9G) 1ms\n' });
    const { status, stderr } = await spillway(['run', log, '--gc-log', file]);
    expect(status).toBe(2);
    expect(stderr).toContain(words);
  });
});
