import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { sum } from '../../src/kernel/statistics.js';
import { estimateOver, killExplanation } from '../../src/memory/explanations.js';
import { GIB, job, KIB, MIB, play } from '../support/jobs.js';
import { randomScenario } from '../support/random-scenario.js';

const UNITS = { B: 1, KiB: KIB, MiB: MIB, GiB: GIB, TiB: 1024 * GIB, PiB: 1024 ** 5 };
/** A figure has three digits, so it is off by up to this share. */
const ROUNDING = 0.005;

/** The sizes that a reader sees, in order. */
const sizesIn = (text) =>
  [...text.replace(/ \([^()]* of it live\)/, '').matchAll(/([\d.]+) (B|[KMGTP]iB)\b|\b(?:none|held nothing)\b/g)].map(
    ([, figure, unit]) => (unit ? Number(figure) * UNITS[unit] : 0),
  );
const expectAbout = (bytes, expected) =>
  expect(Math.abs(bytes - expected)).toBeLessThanOrEqual(2 * ROUNDING * expected);
/** Without the task's name before it, or how the job ended after it. */
const causeOf = (written) =>
  play(written)
    .failure_report.explanation.replace(/^Task \d+ of stage \S+ (\(.*?\) )?/, '')
    .replace(/ Spark aborted .*/, '');
const withUserCode = (settings, fields, partitions = 1) =>
  job(settings, [{ read: { rows: 1_000_000 * partitions }, partitions, operators: [{ user_code: fields }] }]);

describe('a heap that runs out', () => {
  // Live data can fill 96% of a G1 heap, and an idle executor holds 52 MiB.
  const roomIn = (heapMib) => Math.round(0.96 * heapMib - 52);

  it('sets what the task needed against the room that it had', () => {
    expect(causeOf(withUserCode({}, { heap_per_task: '3g' }))).toBe(
      `needed about 3 GiB for objects of user code, and the executor's 1 GiB heap had room for ${roomIn(1024)} MiB.`,
    );
  });

  it('gives all that the rows would take, and not only the step that did not fit', () => {
    const [needed, , room] = sizesIn(causeOf(withUserCode({}, { heap_per_task: '100m', heap_per_row: 5000 })));
    expectAbout(needed, 100 * MIB + 1_000_000 * 5000);
    expectAbout(room, roomIn(1024) * MIB);
  });

  it("keeps other tasks' memory apart from its own", () => {
    expect(causeOf(withUserCode({ 'executor.cores': 2 }, { heap_per_task: '600m' }, 2))).toBe(
      `needed about 600 MiB for objects of user code, and the executor's 1 GiB heap had room for ${roomIn(1024) - 600} MiB. Of the rest, 600 MiB went to objects of user code outside this task.`,
    );
  });

  it("counts a key's rows and the join's queue of them together, wherever the heap runs out", () => {
    const neededWith = (memory) =>
      sizesIn(
        causeOf(
          job({ 'executor.memory': memory }, [
            {
              read: [{ rows: 1000 }, { rows: 20_000_000, row_size: 200, skew: { hot_keys: ['90%'] } }],
              operators: ['sort_merge_join'],
            },
          ]),
        ),
      )[0];
    // The rows alone take 3.4 GiB, so only the larger heap gets as far as the queue.
    expect(neededWith('2g')).toBeGreaterThan(2 * 18_000_000 * 200);
    expect(neededWith('2g')).toBe(neededWith('12g'));
  });
});

it('direct buffers: the room is the limit less what other tasks hold', () => {
  const settings = { 'executor.cores': 2, 'executor.extraJavaOptions': '-XX:MaxDirectMemorySize=500m' };
  expect(causeOf(withUserCode(settings, { direct_per_task: '600m' }))).toBe(
    "needed about 600 MiB of direct buffers for Arrow or user code, and the executor's limit is 500 MiB.",
  );
  const [needed, limit, room] = sizesIn(causeOf(withUserCode(settings, { direct_per_task: '300m' }, 2)));
  expect([needed, limit]).toEqual([300 * MIB, 500 * MIB]);
  expect(room).toBeLessThanOrEqual(200 * MIB);
});

it('a hash table past 8 GiB is blamed on that limit, and not on the pool', () => {
  const join = { read: [{ rows: 1000 }, { rows: 10 * MIB, row_size: 1016 }], operators: ['shuffled_hash_join'] };
  expect(causeOf(job({ 'executor.memory': '100g' }, [join]))).toBe(
    'needed about 10 GiB for the rows of its hash table, and Spark limits one with a numeric key to 8 GiB, however large the heap.',
  );
});

it("the driver's room is its heap less the results that it holds", () => {
  const stage = { read: { size: '4g' }, partitions: 8, operators: [{ collect: { stored_size: '2400m' } }] };
  const [needed, heap, room, earlier] = sizesIn(causeOf(job({ 'driver.maxResultSize': 0 }, [stage])));
  // Beside what an idle driver holds, a heap of 1 GiB takes two results of 300 MiB.
  expectAbout(needed, 300 * MIB);
  expectAbout(earlier, 600 * MIB);
  expect(room + earlier).toBeLessThan(heap);
});

it('a size that rounds to its limit is just over it', () => {
  expect(estimateOver(8 * GIB + MIB, 8 * GIB)).toBe('just over 8 GiB');
  expect(estimateOver(9 * GIB, 8 * GIB)).toBe('about 9 GiB');
});

it('a kill says so where only a share of its parts counts', () => {
  const parts: [string, number][] = [
    ['Python workers', 4 * GIB],
    ['the heap', 6 * GIB],
  ];
  expect(killExplanation(9 * GIB, { name: 'limit', bytes: 8 * GIB }, parts, 0.9)).toBe(
    'was running when its executor grew to about 9 GiB, past the limit of 8 GiB. That is taken to be 90% of the modelled memory, of which 6 GiB went to the heap and 4 GiB to Python workers.',
  );
});

it('the figures of every failure add up', () => {
  const rules: [RegExp, (sizes: number[]) => void][] = [
    [
      /(heap|limit of .*|container) had room for/,
      ([needed, ...sizes]) => {
        const [whole, room, ...rest] = sizes;
        expect(needed).toBeGreaterThanOrEqual(room);
        expect(room + sum(rest)).toBeLessThanOrEqual(whole * (1 + 2 * ROUNDING));
      },
    ],
    [
      /grew to/,
      ([used, limit, ...parts]) => {
        expect(used).toBeGreaterThanOrEqual(limit);
        expectAbout(sum(parts), used);
      },
    ],
    [
      /and its share of/,
      ([wanted, granted, held, whole, share]) => {
        expect(wanted).toBeGreaterThanOrEqual(granted);
        expect(share).toBeLessThanOrEqual(whole);
        // A share shrinks under a task when others start.
        if (granted > 0) expectAbout(held + granted, share);
        else expect(held).toBeGreaterThanOrEqual(share);
      },
    ],
    [/left to spill\. Of the/, ([, granted, whole, ...held]) => expectAbout(granted + sum(held), whole)],
  ];
  const joins = [2, 3, 4].flatMap((cores) =>
    ['long', 'other'].flatMap((key) =>
      ['400m', '900m', '2g'].map((size) =>
        job({ 'executor.memory': '2g', 'executor.cores': cores, 'sql.shuffle.partitions': 4 }, [
          { read: [{ rows: 1000 }, { size, row_size: 500 }], operators: [{ shuffled_hash_join: { key } }] },
        ]),
      ),
    ),
  );
  const met = new Set();
  for (const written of [...joins, ...fc.sample(randomScenario, { seed: 1, numRuns: 150 })]) {
    for (const { detail } of play(written).events) {
      // These sizes are part of others.
      const text = detail.replace(/broadcast of \S+ \S+| The heap had no room .*/g, '');
      const rule = rules.find(([pattern]) => pattern.test(text));
      rule?.[1](sizesIn(text));
      if (rule) met.add(rule);
    }
  }
  expect(met.size).toBe(rules.length);
});

describe('the end of the job', () => {
  const map = { name: 'map', read: { size: '1g' }, operators: ['sort'] };
  const reduce = {
    name: 'reduce',
    read: { stage: 'map' },
    operators: ['sort', { user_code: { heap_per_task: '2g' } }],
  };

  it('gives the label of the stage whose output was lost', () => {
    const { eventsOf } = play(job({}, [map, reduce]));
    expect(eventsOf('fetch_failed')[0].detail).toBe('Shuffle output of stage map (sort) was lost with its executor.');
  });

  it('says how many attempts Spark made', () => {
    const endWith = (settings) => play(job(settings, [map, reduce])).failure_report.explanation;
    expect(endWith({ 'stage.maxConsecutiveAttempts': 2 })).toMatch(/job after 2 failed attempts of this stage\.$/);
    expect(endWith({ 'shuffle.service.enabled': true })).toMatch(/job after 4 failed attempts of one task\.$/);
    expect(endWith({ 'task.maxFailures': 1 })).toMatch(/job, as spark.task.maxFailures allows no retry\.$/);
  });
});
