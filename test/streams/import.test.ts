import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { streamLog } from '../../bench/stream-log.js';
import { simulate } from '../../src/assess/simulate.js';
import { importRun } from '../../src/eventlog/import.js';
import { operatorsOf } from '../../src/model/job/tree.js';
import { loadInput } from '../../src/node/load-input.js';
import { applyOverrides } from '../../src/scenario/what-if/overrides.js';
import { workspace } from '../cli/workspace.js';
import { fold } from '../eventlog/events.js';
import { answerTo } from '../support/answers.js';
import { conf } from '../support/jobs.js';
import { MINUTE, ROCKSDB, recorded } from './stream-job.js';

// What is expected here follows from Wallet.scala, Parcel.scala and clicks.py, or is what Spark did in another run.

const load = async (path) => (await loadInput(path)).scenario;
const fixture = (name) => load(`test/fixtures/streams/${name}.zstd`);
const statesOf = ({ stages }) => stages.flatMap(operatorsOf).flatMap(({ state }) => state ?? []);
const stateIn = async (family) => statesOf(await load(recorded(`${family}/base`)))[0];
const between = (min, max) => ({ asymmetricMatch: (seen) => seen >= min && seen <= max });
const linesOf = (run) =>
  execFileSync('zstd', ['-dc', recorded(run)], { encoding: 'utf8', maxBuffer: Infinity })
    .trimEnd()
    .split('\n');

/** The log as it was when so many batches had finished, and the next was about to. */
function firstBatchesOf(run, count) {
  const lines = linesOf(run);
  const ends = lines.flatMap((line, index) => (line.includes('QueryProgressEvent') ? index : []));
  return lines.slice(0, ends[count]);
}

describe('how the input arrives', () => {
  test('48 files, two for each trigger, are 24 capped batches of ten minutes of events', async () => {
    const { stream, unmodelled } = await load(recorded('wallet_windows/base'));
    expect(stream).toMatchObject({ trigger: 'available_now', batches: 24, max_batch: 1, event_time: 10 * MINUTE });
    expect(unmodelled).toBeUndefined();
  });

  test('a trigger of 3 s on 50,000 rows a second has no cap', async () => {
    const scenario = await load(recorded('wallet_live/base'));
    expect(scenario.stream).toMatchObject({ trigger: 3000, interval: 3000 });
    expect(scenario.stream.max_batch).toBeUndefined();
    expect(statesOf(scenario)).toMatchObject([{ kind: 'deduplicate', new_rows: 150_000 }]);
  });
});

describe('the state', () => {
  test('of a deduplication gets 24 of every 25 rows, for ever', async () => {
    const state = await stateIn('wallet_unique');
    expect(state).toMatchObject({ kind: 'deduplicate', new_rows: 115_200 });
    expect([state.keys, state.retention]).toEqual([undefined, undefined]);
  });

  test('of windows stays for the delay of 130 minutes, the window of 20 and a batch of 10', async () => {
    expect(await stateIn('wallet_windows')).toMatchObject({ retention: between(150 * MINUTE, 165 * MINUTE) });
  });

  test.each([
    ['wallet_sessions', 'session', 60 + 15],
    ['wallet_receipts', 'join', 40 + 15],
  ])('of %s is a %s that stays for its delay and gap, and a batch', async (family, kind, minutes) => {
    expect(await stateIn(family)).toMatchObject({
      kind,
      retention: between(minutes * MINUTE, (minutes + 15) * MINUTE),
    });
  });

  test('of a function has 150,000 keys, whose lists get 120,000 notes of 75 letters in each batch', async () => {
    expect(await stateIn('wallet_statements')).toMatchObject({
      keys: 150_000,
      added_size: between(120_000 * 75, 120_000 * 95),
    });
  });

  test('of an outer join gets all 110,000 rows of a batch, though Spark does not count what it evicts', async () => {
    // The scans stay for the delay of 2 hours, the range of 2 and a batch.
    expect(await stateIn('parcel_billed')).toMatchObject({
      new_rows: 110_000,
      retention: between(240 * MINUTE, 275 * MINUTE),
    });
  });

  test('of a function levels off where its timeouts of 8 hours begin, late in the log', async () => {
    expect(await stateIn('parcel_journeys')).toMatchObject({ retention: between(510 * MINUTE, 570 * MINUTE) });
  });

  test.each([
    ['parcel_first', 2 * 5 * 60],
    ['parcel_billed', 4 * 60],
  ])('of %s stays for as long as its plan says, before the log shows it', (family, minutes) => {
    const [state] = statesOf(importRun(fold(firstBatchesOf(`${family}/base`, 6))).job);
    expect(state.retention / MINUTE).toBeCloseTo(minutes + 2000 / 60, 0);
  });

  test('is counted once where foreachBatch runs two actions, and its static table does not grow', async () => {
    const scenario = await fixture('foreach-batch');
    expect(statesOf(scenario)).toMatchObject([{ kind: 'aggregate', new_rows: between(47_000, 49_000) }]);
    expect(scenario.stages.flatMap(({ read }) => read).filter((source) => source.static)).toMatchObject([
      { rows: 300 },
    ]);
  });

  test('of applyInPandasWithState has the 300 pages, beside its Python worker', async () => {
    const scenario = await fixture('pandas');
    expect(statesOf(scenario)).toMatchObject([{ kind: 'function', keys: 300 }]);
    expect(scenario.stages.flatMap(operatorsOf).some(({ python }) => python)).toBe(true);
  });

  test('of dropDuplicatesWithinWatermark stays for twice its delay, beside a second query', async () => {
    const scenario = await fixture('two-queries');
    expect(statesOf(scenario)).toMatchObject([{ retention: between(20_000, 22_000) }]);
    expect(scenario.stages.flatMap(operatorsOf).filter(({ write }) => write)).toHaveLength(1);
  });
});

describe('a log that is still being written', () => {
  const folded = (batches) => fold([...streamLog(batches, 1000)].flatMap((text) => text.trimEnd().split('\n')));

  test('is kept as a few batches, however many it has', () => {
    const [short, long] = [folded(150), folded(600)];
    const held = (app) => app.stages.size + app.jobs.size + app.queries.size + app.rdds.size;
    expect(held(long)).toBeLessThan(1.5 * held(short) + 200);
    expect(long.stages.size).toBeLessThan(30);
    const { job } = importRun(long);
    expect(job.stream).toMatchObject({ trigger: 3000, batches: 600 });
    expect(statesOf(job)).toMatchObject([{ new_rows: 1000 }]);
  });

  const answerFor = async (files, input) => answerTo(await load(workspace(files).path(input)));

  test('is no partial log, though it ends inside its compressed data', async () => {
    const packed = gzipSync(linesOf('wallet_live/base').join('\n'));
    const answer = await answerFor({ log: packed.subarray(0, packed.length / 2) }, 'log');
    expect(answer).toMatchObject({ outcome: 'ok', certainty: 'high', stream: { batches: between(6, 10) } });
  });

  test('starts from the state that it had where the History Server has compacted it', async () => {
    const [lines, early] = [linesOf('wallet_unique/base'), firstBatchesOf('wallet_unique/base', 11)];
    const kept = early.filter((line) => !/"Event":"[\w.]*(Job|Stage|Task|SQL|Driver)/.test(line));
    const files = {
      'log/events_1_app.compact': kept.join('\n'),
      'log/events_2_app': lines.slice(early.length).join('\n'),
    };
    expect(await answerFor(files, 'log')).toMatchObject({
      certainty: 'high',
      stream: { batches: 12, state_rows: between(0.99 * 24 * 115_200, 1.01 * 24 * 115_200) },
    });
  });

  test('is partial where a part in its middle is lacking', async () => {
    const lines = linesOf('wallet_unique/base');
    const files = {
      'log/events_1_app': lines.slice(0, 200).join('\n'),
      'log/events_3_app': lines.slice(400).join('\n'),
    };
    expect((await answerFor(files, 'log')).certainty).toBe('none');
  });

  test('says that the state is missing where no batch has finished', () => {
    expect(importRun(fold(firstBatchesOf('wallet_unique/base', 0))).job.unmodelled).toMatchObject([{ kind: 'state' }]);
  });
});

describe('a what-if', () => {
  const whatIf = async (settings, set = {}) =>
    answerTo(applyOverrides(await load(recorded('wallet_totals/base')), { conf: conf(settings), set }));

  test('fails in about the batch in which Spark did', async () => {
    const { failed_batch: batch } = (await load(recorded('wallet_totals/mem500m'))).recorded;
    const { stream } = await whatIf({ 'executor.memory': '500m' });
    expect(stream.first_failure.batch).toEqual(between(0.8 * batch, 1.2 * batch));
  });

  test('finishes on the same heap with RocksDB, as Spark did', async () => {
    expect((await whatIf({ 'executor.memory': '500m', ...ROCKSDB })).outcome).toBe('ok');
  });

  test('is in doubt where it hangs on keys that the log has not seen run out', async () => {
    const { certainty, unknowns } = await whatIf({ 'executor.memory': '24g' }, { 'stream.run_for': '1d' });
    expect(certainty).toBe('low');
    expect(unknowns[0].text).toContain('whether the state levels off');
  });

  test('on a nearly full heap is no further short in time than accuracy.md says', async () => {
    const [, percent] = /took up to (\d+)% longer than predicted/.exec(readFileSync('docs/accuracy.md', 'utf8')) ?? [];
    const [base, real] = [
      await load(recorded('wallet_receipts/base')),
      await load(recorded('wallet_receipts/mem900m')),
    ];
    const predicted = simulate(applyOverrides(base, { conf: conf({ 'executor.memory': '900m' }) }));
    expect(Math.round(100 * (real.recorded.duration_ms / predicted.duration_ms - 1))).toBeLessThanOrEqual(
      Number(percent),
    );
  });

  test('of a failed run fails in its batch', async () => {
    const scenario = await load(recorded('wallet_sessions/mem500m'));
    expect(simulate(scenario).stream.first_failure.batch).toBe(scenario.recorded.failed_batch);
  });
});
