import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { simulate } from '../../src/assess/simulate.js';
import { STATE_KINDS } from '../../src/calibration/streams.js';
import { parseScenario } from '../../src/scenario/parse.js';
import { scenarioSchema } from '../../src/scenario/schema/schema.js';
import { applyOverrides } from '../../src/scenario/what-if/overrides.js';
import { play } from '../support/jobs.js';
import { DAY, HOUR, MINUTE, ROCKSDB, streamJob } from './stream-job.js';

const whatIf = (given, overrides) => simulate(applyOverrides(scenarioSchema.parse(streamJob(given)), overrides));

/** A stream without state, whose batches take this much time for each of their 1,000 rows a minute. */
function slowJob(timePerRow, stream = {}) {
  const operators = [{ user_code: { time_per_row: timePerRow } }];
  return { ...streamJob({ stream }), stages: [{ read: { splits: 1, rows: 1000, row_size: 64 }, operators }] };
}

describe('a trigger', () => {
  test('starts each batch on time, and the executors are paid for in between', () => {
    const run = play(streamJob({ stream: { run_for: '10h' } }));
    expect(run.stream.played.map(({ batch, start_ms: ms }) => ms - batch * MINUTE).filter(Boolean)).toEqual([]);
    expect(run).toMatchObject({ tasks: 1200, core_hours: expect.closeTo(10, 1), is_late: false });
  });

  test('is not kept by batches that take longer than their input does to arrive', () => {
    const { stream } = play(slowJob('120ms', { max_batch: 1 }));
    expect(stream).toMatchObject({ batches: 100, late_from_ms: 0 });
    // When the input ends after 100 minutes, half of it is still waiting.
    expect(stream.max_lag_ms / HOUR).toBeCloseTo(50 / 60, 0);
  });

  test('changes the size of the batches, and not the rate of the input', () => {
    const { stream } = whatIf({}, { set: { 'stream.trigger': '5min' } });
    expect(stream).toMatchObject({ batches: 20, state_rows: 100_000 });
  });
});

describe('a backlog', () => {
  test('goes into the first batch, whose rows no watermark has evicted', () => {
    const [first, second] = play(streamJob({ state: { retention: '5min' }, stream: { backlog: '1h' } })).stream.played;
    expect([first.input, first.state_rows, second.input]).toEqual([61, 61_000, 1]);
  });

  test('is worked off by what a cap allows beyond the usual batch', () => {
    const { stream } = play(streamJob({ stream: { backlog: '1h', max_batch: 3 } }));
    expect(Math.max(...stream.played.map(({ input }) => input))).toBe(3);
    expect(stream.caught_up_ms).toBe(30 * MINUTE);
  });
});

describe('--scale', () => {
  const all = { stream: { run_for: undefined, batches: 50 } };

  test('makes larger batches', () => {
    expect(whatIf(all, { scale: 2 }).stream).toMatchObject({ batches: 50, state_rows: 100_000 });
  });

  test('makes more batches under a cap', () => {
    const capped = { stream: { ...all.stream, max_batch: 1 } };
    expect(whatIf(capped, { scale: 2 }).stream).toMatchObject({ batches: 100, state_rows: 100_000 });
  });
});

test('a stage that runs once, and a static table, do not grow with the batches', () => {
  const stages = [
    { name: 'setup', once: true, read: { splits: 3, size: '3m' } },
    { name: 'lookup', read: { static: true, splits: 1, rows: 500, row_size: 10 } },
    { name: 'events', read: { splits: 1, rows: 1000, row_size: 10 } },
  ];
  const run = play({ ...streamJob({ stream: { backlog: '9min' } }), stages });
  expect(run.stages.map(({ tasks }) => tasks)).toEqual([3, 100, 100]);
  expect(run.stages.slice(1).map(({ input_rows: rows }) => rows)).toEqual([500, 10_000]);
});

test('a year plays a few dozen of its batches', () => {
  const { stream } = play(streamJob({ state: { retention: '1h' }, stream: { run_for: '365d' } }));
  expect(stream.batches).toBe((365 * DAY) / MINUTE);
  expect(stream.played.length).toBeLessThan(100);
});

test('skipping batches gives the outcome, the failing batch and the state of playing them all', () => {
  const of = fc.constantFrom;
  const given = fc.record({
    rows: of(1000, 20_000, 80_000),
    state: fc.record(
      { kind: of(...Object.keys(STATE_KINDS)), retention: of('10min', '1h'), keys: of(5000, 3e6), rows: of(0, 1e5) },
      { requiredKeys: ['kind'] },
    ),
    stream: fc.record({ backlog: of('20min'), max_batch: of(1.5, 4), trigger: of('2min') }, { requiredKeys: [] }),
    settings: fc
      .tuple(of(1, 3), of(2, 6), of({}, {}, ROCKSDB, { 'sql.streaming.maxBatchesToRetainInMemory': 0 }))
      .map(([executors, partitions, provider]) => ({
        'executor.instances': executors,
        'sql.shuffle.partitions': partitions,
        ...provider,
      })),
  });
  const property = fc.property(given, (written) => {
    const [skipped, full] = [false, true].map((isFull) => whatIf(written, { full: isFull }));
    const [failure, fullFailure] = [skipped, full].map(({ stream }) => stream.first_failure);
    expect(failure?.kind).toBe(fullFailure?.kind);
    if (failure) expect(Math.abs(failure.batch - fullFailure.batch)).toBeLessThanOrEqual(2 + 0.05 * fullFailure.batch);
    else {
      expect(skipped.stream.state_rows / full.stream.state_rows).toBeCloseTo(1, 1);
      expect(skipped.duration_ms / full.duration_ms).toBeCloseTo(1, 1);
    }
  });
  fc.assert(property, { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 40) });
});

test("another provider's name is refused only where there is state", () => {
  const settings = { 'sql.streaming.stateStore.providerClass': 'com.example.OwnProvider' };
  const scenario = streamJob({ settings });
  expect(() => parseScenario(JSON.stringify(scenario))).toThrow('is no provider of a state store');
  expect(() => whatIf({}, { conf: scenario.conf })).toThrow('is no provider of a state store');
  expect(simulate(parseScenario(JSON.stringify({ ...scenario, stages: scenario.stages.slice(0, 1) }))).outcome).toBe(
    'ok',
  );
});

test.each([
  ['stages: [{ read: { size: 1m }, operators: [state] }]', 'Only a stream has state.'],
  ['stream: {}\nstages: [{ read: { size: 1m } }]', 'does not say how fast its input arrives'],
  ['stream: { trigger: often }\nstages: [{ read: { size: 1m } }]', 'Write a time such as 30s, or available_now.'],
  ['stream: { trigger: 1s }\nstages: [{ read: { size: 1m }, once: true }]', 'Every stage runs only once.'],
  [
    'stream: { trigger: 1s }\nstages: [{ name: a, read: { size: 1m }, once: true }, { read: { stage: a } }]',
    'Each batch would read stage a, which runs only once.',
  ],
])('%j is refused', (text, words) => {
  let said = '';
  try {
    parseScenario(text);
  } catch (error) {
    said = `${error.message} ${error.hint}`;
  }
  expect(said).toContain(words);
});
