import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { simulate } from '../../src/assess/simulate.js';
import { grown } from '../../src/model/growth/grow.js';
import { keysOfFixedSet } from '../../src/operators/parts/growth.js';
import { jobOf } from '../../src/scenario/model-of.js';
import { scenarioSchema } from '../../src/scenario/schema/schema.js';
import { validateScenario } from '../../src/scenario/validate.js';
import { applyOverrides } from '../../src/scenario/what-if/overrides.js';
import { job, MIB } from '../support/jobs.js';
import { randomScenario } from '../support/random-scenario.js';

const scan = (name, rows, rest = {}) => ({ name, read: { table: name, files: 4, rows, row_size: 100 }, ...rest });
const fixedKeys = { unknowns: [{ name: 'group_growth', value: 1 }] };
const newKeys = { unknowns: [{ name: 'group_growth', value: 0 }] };

function stagesAt(tables, stages, rest = {}) {
  const scenario = validateScenario(job({ 'executor.memory': '8g', 'sql.shuffle.partitions': 8 }, stages, rest));
  const result = simulate(applyOverrides(scenario, { table_scale: tables }));
  return Object.fromEntries(result.stages.map((stage) => [stage.stage, stage]));
}

test('the only input of a stage goes by the name of the stage', () => {
  const read = { files: 4, rows: 1e6, row_size: 100 };
  const stages = stagesAt({ orders: 2 }, [
    { name: 'orders', read },
    { name: 'customers', read },
  ]);
  expect([stages.orders.input_rows, stages.customers.input_rows]).toEqual([2e6, 1e6]);
});

describe('a join', () => {
  const joined = (rows, type = 'inner') => [
    scan('orders', 1e6),
    scan('customers', 2e5),
    {
      name: 'join',
      read: [
        { stage: 'orders', rows: 1e6 },
        { stage: 'customers', rows: 2e5 },
      ],
      operators: [{ sort_merge_join: { rows, type } }],
    },
  ];

  test('grows with the side whose rows it looks up, and the other table stays', () => {
    const stages = stagesAt({ orders: 3 }, joined(1e6));
    expect([stages.orders.input_rows, stages.customers.input_rows]).toEqual([3e6, 2e5]);
    expect([stages.join.input_rows, stages.join.output_rows]).toEqual([3.2e6, 3e6]);
  });

  test('does not grow with the side in which it looks them up', () => {
    const { join } = stagesAt({ customers: 3 }, joined(1e6));
    expect([join.input_rows, join.output_rows]).toEqual([1.6e6, 1e6]);
  });

  test('that keeps only its left side grows with that alone', () => {
    expect(stagesAt({ orders: 2, customers: 5 }, joined(1e5, 'anti')).join.output_rows).toBe(2e5);
  });

  test('whose keys repeat on both sides grows with their product, unless the keys grow too', () => {
    // 1,000,000 × 200,000 rows over 1,000 keys.
    expect(stagesAt({ orders: 2, customers: 2 }, joined(2e8), fixedKeys).join.output_rows).toBeCloseTo(8e8, -3);
    expect(stagesAt({ orders: 2, customers: 2 }, joined(2e8), newKeys).join.output_rows).toBeCloseTo(4e8, -3);
  });
});

describe('a broadcast join', () => {
  const stages = (keep) => [
    scan('small', 5e4),
    scan('large', 1e6, { operators: [{ broadcast_join: { from: 'small', rows: 5e4, estimated_size: '5m', keep } }] }),
  ];

  test('stays one while only the streamed table grows', () => {
    expect(Object.keys(stagesAt({ large: 100 }, stages(1)))).toEqual(['small', 'large']);
  });

  test("becomes a merge join once its table passes Spark's 10 MiB", () => {
    expect(Object.keys(stagesAt({ small: 2.1 }, stages(1)))).toEqual(['small', 'large (part 1)', 'large']);
  });

  test('keeps its output as a merge join, also where the table has become the larger side', () => {
    expect(stagesAt({ small: 100 }, stages(0.5)).large.output_rows).toBe(5e5);
    expect(stagesAt({ small: 100 }, stages(1)).large.output_rows).toBe(1e6);
  });
});

describe('groups', () => {
  const counted = (groups) => [
    scan('clicks', 1e6, { operators: [{ hash_aggregate: { partial: true, groups, group_exponent: 0 } }] }),
    { name: 'count', read: { stage: 'clicks', keys: groups }, operators: [{ hash_aggregate: { groups } }] },
    { name: 'sort', read: { stage: 'count', by: 'range', rows: groups }, operators: ['sort'] },
  ];

  test('that repeat often have all been seen, and what follows them does not grow', () => {
    expect(stagesAt({ clicks: 10 }, counted(1000)).sort.input_rows).toBe(1000);
  });

  test('that hardly repeat grow with the rows', () => {
    expect(stagesAt({ clicks: 10 }, counted(9e5)).sort.input_rows).toBe(9e6);
  });

  test('of a fixed set saturate at its size: N draws from K keys meet K (1 - e^(-N/K)) of them', () => {
    const met = (rows) => 2e6 * (1 - Math.exp(-rows / 2e6));
    expect(keysOfFixedSet(met(1e6), 1e6, 5)).toBeCloseTo(met(5e6), 0);
    expect(stagesAt({ clicks: 5 }, counted(Math.round(met(1e6))), fixedKeys).sort.input_rows).toBeCloseTo(met(5e6), -2);
  });

  test.each([
    ['the parts of exploded rows stay', { transform: { keep: 4 } }, 1000],
    ['ids after a join that multiplies rows grow', { broadcast_join: { rows: 1e4, size: '500k', keep: 4 } }, 10_000],
  ])('where every table grows, %s', (_name, operator, groups) => {
    const [clicks, ...rest] = counted(1000);
    const written = job({}, [{ ...clicks, operators: [operator, ...clicks.operators] }, ...rest]);
    const { stages } = simulate(applyOverrides(validateScenario(written), { scale: 10, table_scale: { clicks: 1 } }));
    expect(stages[2].input_rows).toBe(groups);
  });

  test('of a scenario that was written by hand still grow under a plain scale', () => {
    const { stages } = simulate(applyOverrides(validateScenario(job({}, counted(1000))), { scale: 10 }));
    expect(stages[2].input_rows).toBe(10_000);
  });

  test('of a fixed set have longer lists, so the bytes after them still grow', () => {
    const stages = [
      {
        name: 'lists',
        read: { table: 't', rows: 1e6, row_size: 100 },
        operators: [{ collect_list: { groups: 1000 } }],
      },
      { name: 'next', read: { stage: 'lists', rows: 1000, row_size: 84_000 } },
    ];
    const { next } = stagesAt({ t: 4 }, stages);
    expect([next.input_rows, next.input_bytes]).toEqual([1000, 4 * 84e6]);
  });
});

test.each([{ api: 'rdd' }, { operators: ['reduce_by_key'] }])(
  'further rows of a short RDD stage cost no more than its recorded ones: %j',
  (fields) => {
    const stage = scan('rows', 1e6, { cpu_factor: 0.1, observed: { duration_ms: 100 }, ...fields });
    const [{ cpu_factor: cpuFactor }] = grown({ ...jobOf(validateScenario(job({}, [stage]))), scale: 10 }).stages;
    expect(cpuFactor).toBeLessThanOrEqual(0.1);
  },
);

test('a union grows by the rows of each branch', () => {
  const stages = [
    { name: 'both', read: [scan('a', 1e6).read, scan('b', 3e6).read], operators: ['union'] },
    { name: 'next', read: { stage: 'both', rows: 4e6 } },
  ];
  expect(stagesAt({ a: 5 }, stages).next.input_rows).toBe(8e6);
});

test('growth passes through a cache, and through files that the job writes and reads again', () => {
  const stages = [
    scan('raw', 1e6, { operators: [{ cache: { name: 'kept' } }] }),
    { name: 'store', read: { cache: 'kept' }, operators: [{ write: { table: 'clean' } }] },
    scan('clean', 1e6, { after: ['store'] }),
  ];
  expect(stagesAt({ raw: 3 }, stages).clean.input_rows).toBe(3e6);
});

test("a grown table's files are split by Spark's rule", () => {
  const stages = [{ name: 'scan', read: { table: 't', files: 2, stored_size: 512 * MIB } }];
  // Six files of 256 MiB, in splits of 128 MiB.
  expect(stagesAt({ t: 3 }, stages).scan.partitions).toBe(12);
});

test('a wrong table is refused with a few of the hidden ones, each with its stage, and how to see their names', () => {
  const stages = [1, 2, 3, 4, 5, 6, 7].map((id) => ({ ...scan(`table-0000000${id}`, 1000), name: `${id}` }));
  expect(() => applyOverrides(scenarioSchema.parse(job({}, stages)), { table_scale: { lines: 3 } })).toThrow(
    expect.objectContaining({
      hint: expect.stringMatching(
        /^It reads table-00000001 in stage 1 \(scan\), .* stage 5 \(scan\) and 2 more\. .*--keep-names/,
      ),
    }),
  );
});

test('an input goes by its name where it has no table, and factors multiply', () => {
  const scenario = validateScenario(
    job({}, [{ read: { name: 'Orders', rows: 1000 } }], { table_scale: { orders: 2 } }),
  );
  expect(simulate(applyOverrides(scenario, { scale: 5, table_scale: { ORDERS: 3 } })).stages[0].input_rows).toBe(
    30_000,
  );
  expect(() => applyOverrides(scenario, { table_scale: { lines: 3 } })).toThrow('no table that is named lines');
});

test('growing any scenario leaves it as it was, and gives only finite sizes', () => {
  const property = fc.property(randomScenario, fc.constantFrom(0.01, 0.5, 3, 1000), (written, scale) => {
    const scenario = { ...scenarioSchema.parse(written), scale, unknowns: [], table_scale: {} };
    const before = JSON.stringify(scenario);
    const numbers = [];
    JSON.stringify(grown(jobOf(scenario)), (_, value) => {
      if (typeof value === 'number') numbers.push(value);
      return value;
    });
    expect(numbers.filter((value) => !Number.isFinite(value))).toEqual([]);
    expect(JSON.stringify(scenario)).toBe(before);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
