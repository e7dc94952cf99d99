import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { uncuredFailureOf } from '../../src/analysis/audit/failures.js';
import { groupRuns } from '../../src/analysis/audit/grouping.js';
import { historyRunsOf, mainRunOf } from '../../src/analysis/audit/history-runs.js';
import { idsIn, stableJobName } from '../../src/analysis/audit/job-name.js';

test.each([
  ['orders-2026-12-30', 'orders'],
  ['orders_20261230_0130', 'orders'],
  ['orders20261230', 'orders'],
  ['etl__scheduled__2026-12-30T01:30:00+00:00', 'etl__scheduled'],
  ['Daily Report Dec 30, 2026', 'Daily Report'],
  ['job-3f9a8c1e-77aa-4b1c-9d2e-0123456789ab-sum', 'job-sum'],
  ['spark-pi-x7k2p', 'spark-pi'],
  ['load run 17', 'load run'],
  ['SparkSQL::10.1.2.3', 'SparkSQL'],
  ['日次集計_20261230', '日次集計'],
  ['2026-12-30', 'unnamed'],
  // Words that only look like a month or a hash, and numbers that are part of a word.
  ['marketing 5', 'marketing'],
  ['decade facade', 'decade facade'],
  ['tpcds q72', 'tpcds q72'],
  ['s3-to-ec2', 's3-to-ec2'],
])('%s is a run of %s', (application, name) => {
  expect(stableJobName(application)).toBe(name);
});

test.each([
  ['export customer 1041', '1041'],
  ['export_1041_20261230_0130', '1041'],
  ['export 2026-12-30 01:30:00 region 7', '7'],
  ['load 3f9a8c1e-77aa-4b1c-9d2e-0123456789ab', '3f9a8c1e-77aa-4b1c-9d2e-0123456789ab'],
  ['Daily Report Dec 30, 2026', ''],
  ['SparkSQL::10.1.2.3', ''],
  ['tpcds q72', ''],
])('the ids in %s are "%s"', (application, ids) => {
  expect(idsIn(application)).toBe(ids);
});

let count = 0;
const run = (day, steps, more = {}) => ({
  name: 'shell',
  ids: '',
  engine: '',
  outlineKey: String(steps),
  identity: String(count++),
  started: `2026-03-${String(day).padStart(2, '0')}T01:00:00.000Z`,
  shape: { steps: [...steps], tables: ['t'], isCutShort: more.outcome === 'failed' },
  isConclusive: true,
  stages: 10,
  input_bytes: 1,
  ...more,
});
const sizes = (runs) => groupRuns(runs).map(({ name, runs: own }) => [name, own.length]);

describe('runs are of one job', () => {
  test('not where their names differ, however alike their plans', () => {
    expect(sizes([run(1, 'ab', { name: 'east' }), run(2, 'ab', { name: 'west' })])).toEqual([
      ['east', 1],
      ['west', 1],
    ]);
  });

  test('not where two plans that share half run side by side', () => {
    const job = [expect.stringMatching(/^shell #[\da-f]{4}$/), 2];
    expect(sizes([run(1, 'abc'), run(1, 'abd'), run(2, 'abc'), run(2, 'abd')])).toEqual([job, job]);
  });

  test('where such a plan takes the place of the other', () => {
    expect(sizes([run(1, 'abc'), run(2, 'abc'), run(3, 'abd'), run(4, 'abd')])).toEqual([['shell', 4]]);
  });

  test('where one failed at the start of the plan, and not if that could be any', () => {
    const failed = (steps) => run(2, steps, { outcome: 'failed' });
    const two = [run(1, 'abcdef'), run(1, 'uvwxyz')];
    expect(sizes([...two, failed('uv')]).map(([, runs]) => runs)).toEqual([1, 2]);
    expect(sizes([...two, failed('')]).map(([, runs]) => runs)).toEqual([1, 1, 1]);
  });

  test('not where their engines differ', () => {
    const onGpu = run(1, '', { outcome: 'failed', engine: 'RAPIDS' });
    expect(sizes([onGpu, run(2, 'ab')]).map(([, runs]) => runs)).toEqual([1, 1]);
  });

  const numbered = (...runs) => sizes(runs.map(([day, ids]) => run(day, 'ab', { ids })));

  test('where a number counts them', () => {
    expect(numbered([1, '17'], [2, '18'], [3, '19'], [3, '19'])).toEqual([['shell', 4]]);
    expect(numbered([1, 'x7k2p'], [1, 'b4n9q'])).toEqual([['shell', 2]]);
  });

  test('not where nothing shows that it does, or where it comes back', () => {
    expect(numbered([1, '1041'], [5, '2077']).map(([name]) => name)).toEqual(['shell 1041', 'shell 2077']);
    expect(numbered([1, '1'], [1, '2'], [1, '3'], [1, '4'])).toHaveLength(4);
    expect(numbered([1, 'a1b2c3'], [2, 'd4e5f6'], [3, 'a1b2c3'], [4, 'd4e5f6'])).toEqual([
      ['shell a1b2c3', 2],
      ['shell d4e5f6', 2],
    ]);
  });

  test('whatever the order of their files', () => {
    const any = fc.tuple(fc.integer({ min: 1, max: 9 }), fc.subarray([...'abcde']), fc.constantFrom('ok', 'failed'));
    const property = fc.property(fc.array(any, { maxLength: 12 }), (drawn) => {
      const runs = drawn.map(([day, steps, outcome]) => run(day, steps, { outcome }));
      const groups = groupRuns(runs);
      expect(groupRuns(runs.toReversed())).toEqual(groups);
      expect(groups.flatMap((group) => group.runs)).toHaveLength(runs.length);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe("a job's id", () => {
  const own = run(5, 'abc');
  const jobOf = (...others) => groupRuns([own, ...others]).find(({ runs }) => runs.includes(own));
  const twin = (day) => run(day, 'xyz', { outlineKey: own.outlineKey });

  test.each([
    ['an earlier and a later run', [run(1, 'abc'), run(9, 'abc')]],
    ['a run of changed code', [run(9, 'abd')]],
    ['an earlier and a later namesake', [run(1, 'uv'), run(9, 'xy')]],
    ['a later namesake of the same outline', [twin(9)]],
  ])('stays where %s come', (_, others) => {
    expect(jobOf(...others).id).toBe(jobOf().id);
  });

  test('and its name stay where its first log goes', () => {
    const { id, name } = jobOf(run(1, 'abc'), run(2, 'uv'));
    expect(jobOf(run(2, 'uv'))).toMatchObject({ id, name });
  });

  test('is its own among many of the same outline', () => {
    const many = Array.from({ length: 600 }, (_, index) => run(1, [`step ${index}`], { outlineKey: 'same' }));
    expect(new Set(groupRuns(many).map(({ id }) => id)).size).toBe(600);
  });
});

describe('a failure', () => {
  const ended = (day, bytes, more = {}, steps = 'ab') =>
    run(day, steps, {
      outcome: 'ok',
      failure: null,
      hasEnded: true,
      settings: 'old',
      input_bytes: bytes,
      tableBytes: { t: bytes },
      ...more,
    });
  const failed = ended(1, 100, { outcome: 'failed', failure: 'heap_oom' });
  const crashed = ended(1, 100, { outcome: 'failed' });
  const times = (length, bytes) => Array.from({ length }, (_, day) => ended(2 + day, bytes));
  const changed = { settings: 'new' };

  test.each([
    ['as much data finished under new settings', [failed, ended(2, 100, changed), ended(3, 10, changed)]],
    ['as much data finished under a new plan', [failed, ended(2, 100, {}, 'ac')]],
    ['ten runs finished on as much data', [failed, ...times(10, 100)]],
    ['it was not of memory, and as much data finished', [crashed, ended(2, 100)]],
    ['it is neither among the last runs nor the last days', [{ ...failed, started: '2025-01-01' }, ...times(10, 10)]],
  ])('is over where %s', (_, runs) => {
    expect(uncuredFailureOf(runs)).toBeUndefined();
  });

  test.each([
    ['nothing has changed', [failed, ...times(9, 100)]],
    ['the new settings had less data', [failed, ended(2, 50, changed)]],
    ['the new settings were taken back', [failed, ended(2, 100, changed), ended(3, 100)]],
    ['many small runs followed', [failed, ...times(25, 10)]],
    ['the later run is still going', [failed, ended(2, 100, { ...changed, hasEnded: false })]],
    ['only other tables were as large', [failed, ended(2, 500, { ...changed, tableBytes: { t: 10, u: 490 } })]],
    ['it was not of memory, and less data followed', [crashed, ended(2, 50)]],
    ['it may be of another job', [{ ...crashed, shape: { steps: [], tables: [], isCutShort: true } }, ended(2, 100)]],
  ])('stands where %s', (_, runs) => {
    expect(uncuredFailureOf(runs)).toBe(runs[0]);
  });
});

test('the history of an hourly job is bounded, and has its failure and the largest run of each day', () => {
  const runs = Array.from({ length: 20 * 24 }, (_, hour) =>
    run(1 + Math.floor(hour / 24), 'a', {
      input_bytes: hour % 24 === 9 ? 5 : 1,
      failure: hour === 30 ? 'heap_oom' : null,
    }),
  );
  const running = run(21, 'a', { isConclusive: false });
  const main = mainRunOf([...runs, running]);
  const history = historyRunsOf([...runs, running], main);
  expect(main).toBe(runs.at(-1));
  expect(history).toHaveLength(60);
  expect(history).toContain(runs[30]);
  expect(history.filter(({ input_bytes: bytes }) => bytes === 5)).toHaveLength(20);
});
