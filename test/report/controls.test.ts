import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { summarize } from '../../src/analysis/summary.js';
import { simulate } from '../../src/assess/simulate.js';
import { layoutOf } from '../../src/model/setup/platform.js';
import { loadInput } from '../../src/node/load-input.js';
import { GIB } from '../../src/quantities/units.js';
import { flagLines, mergedOverrides } from '../../src/report/changes.js';
import { Recorder } from '../../src/report/digest/recorder.js';
import { digestRun } from '../../src/report/digest/run.js';
import { changeOf, NO_EDITS, withRemedy, withText } from '../../src/report/page/run/edits.js';
import { fieldsOf } from '../../src/report/page/run/fields.js';
import { validateScenario } from '../../src/scenario/validate.js';
import { applyOverrides } from '../../src/scenario/what-if/overrides.js';
import { runMany } from '../support/jobs.js';

const summaryOf = (scenario, remedies = false) => summarize(scenario, simulate(scenario), { remedies, runMany });
const bundled = async (name) => (await loadInput(`scenarios/${name}.yaml`)).scenario;

/** The panel of a page that starts from `input` under `start`, without a browser. Each step returns a new one. */
async function panelOf(input, start = {}, edits = NO_EDITS, base = undefined) {
  const overrides = mergedOverrides(start, changeOf(edits));
  const scenario = applyOverrides(input, overrides);
  const summary = await summaryOf(scenario);
  const continuity = { keyPlace: base?.keyPlace, scaledTables: Object.keys(overrides.table_scale ?? {}) };
  const run = digestRun(scenario, summary, new Recorder(), continuity);
  const fields = fieldsOf(edits, (base ?? run).controls, run, start);
  const field = (label) => fields.find(({ control }) => control.label.match(label));
  const next = (changed) => panelOf(input, start, changed, base ?? run);
  return {
    ...{ scenario, summary, run, edits, fields, field },
    flags: flagLines(overrides),
    type: (label, text) => next(withText(edits, field(label).control, text)),
    remedies: async () => (await summaryOf(scenario, true)).findings.flatMap(({ remedies }) => remedies),
    show: (remedy) => next(withRemedy(edits, remedy.overrides)),
  };
}

const show = async (panel, title) => panel.show((await panel.remedies()).find((remedy) => remedy.title.match(title)));

const sortOf = (read = {}, rest = {}) =>
  validateScenario({
    conf: { 'spark.executor.instances': 3, 'spark.executor.cores': 2, 'spark.sql.adaptive.enabled': false },
    stages: [{ name: 'sort', read: { size: '8g', keys: 100_000, ...read }, operators: ['sort'] }],
    ...rest,
  });

describe.each(readdirSync('scenarios'))('%s', (file) => {
  test('after each remedy, each control gives its value and leaves the others and the remedy alone', {
    tags: 'slow',
  }, async () => {
    const input = await bundled(file.replace('.yaml', ''));
    const first = await panelOf(input);
    for (const panel of [first, ...(await Promise.all((await first.remedies()).map(first.show)))]) {
      for (const { control, text } of panel.fields) {
        const { id, target, stops, isDerived } = control;
        const other = stops.findLast((stop) => stop !== text && stops.indexOf(stop) < 5) ?? String(text !== 'true');
        const moved = withText(panel.edits, control, other);
        const scenario = applyOverrides(input, changeOf(moved));
        // The controls are read from the changed scenario, which need not be simulated for that.
        const { controls } = digestRun(scenario, panel.summary, new Recorder(), { keyPlace: first.run.keyPlace });
        const valueAt = (wanted) => controls.find((now) => now.id === wanted)?.value;
        if (target.kind === 'scale')
          expect(target.table ? scenario.table_scale[target.table] : scenario.scale, id).toBe(Number(other));
        else if (target.kind !== 'unknown') expect(valueAt(id), id).toBe(other);
        for (const still of panel.run.controls.filter((was) => was.id !== id && was.value && !was.isDerived))
          expect(valueAt(still.id), `${still.id} after ${id}`).toBe(still.value);
        if (!isDerived)
          expect(flagLines(changeOf(withText(moved, control, text))), `${id} and back`).toEqual(panel.flags);
      }
    }
  });
});

test("a join's hot key stays with its table when the sides are swapped", async () => {
  const half = await (await panelOf(await bundled('skewed-join'))).type('Hot key', '50%');
  const { scenario, field } = await (await show(half, 'Swap')).type('Hot key', '10%');
  expect(scenario.stages[2].read.map(({ stage, skew }) => [stage, skew?.hot_keys])).toEqual([
    ['orders', [0.1, 0.25, 0.15]],
    ['customers', undefined],
  ]);
  expect(field('Hot key').control.group).toContain('from stage orders');
});

test('a key that has become smaller than the others is still the one that moves, also after a remedy', async () => {
  let panel = await panelOf(await bundled('skewed-join'));
  for (const share of ['10%', '37%', '0%', '20%']) panel = await panel.type('Hot key', share);
  panel = await (await panel.show({ overrides: { conf: { 'spark.executor.cores': 2 } } })).type('Hot key', '5%');
  expect(panel.scenario.stages[2].read[1].skew.hot_keys).toEqual([0.05, 0.25, 0.15]);
});

const QUANTILES = { tasks: 200, quantiles: ['10m', '20m', '30m', '40m', '2g'] };
const PARTITIONS = {
  partitions: [
    { count: 199, size: '30m' },
    { count: 1, size: '2g' },
  ],
};

test.each([
  ['no skew', undefined],
  ['hot keys', { hot_keys: ['10%', '30%'] }],
  ['a Zipf distribution', { zipf: 0.8 }],
  ['observed quantiles', QUANTILES],
  ['observed partitions', PARTITIONS],
  ['many keys', { ...QUANTILES, many_keys: true }],
])('every stop of every control is a valid change, with %s', async (_, skew) => {
  const scenario = sortOf({ skew });
  const panel = await panelOf(scenario);
  for (const { control } of panel.fields) {
    for (const stop of control.stops) {
      const edits = withText(NO_EDITS, control, stop);
      expect(edits.moves[0].problem).toBeUndefined();
      expect(() => applyOverrides(scenario, changeOf(edits))).not.toThrow();
    }
  }
  const { summary } = await panel.type('Hot key', '50%');
  expect(summary.stages[0].largest_key_bytes / GIB).toBeCloseTo(4, 1);
});

test('all other keys of a Zipf distribution keep their shares', async () => {
  const { scenario } = await (await panelOf(sortOf({ keys: 40, skew: { zipf: 1 } }))).type('Hot key', '1%');
  const [moved, ...others] = scenario.stages[0].read[0].skew.hot_keys;
  const harmonic = 4.27854;
  expect([moved, others.length]).toEqual([0.01, 39]);
  for (const [index, share] of others.entries()) expect(share).toBeCloseTo(1 / (index + 2) / harmonic, 3);
});

test.each([QUANTILES, PARTITIONS])('an outsized partition goes with the hot key that it stood for', async (skew) => {
  const { summary } = await (await panelOf(sortOf({ skew }))).type('Hot key', '0%');
  // 8 GiB in 200 partitions are 41 MiB each.
  expect(summary.stages[0].max_task_input_bytes).toBeLessThan(0.1 * GIB);
});

test("the cap of dynamic allocation takes the value that the job's executors had before", async () => {
  const dynamic = await show(await panelOf(await bundled('dynamic-allocation')), /dynamic/i);
  const { summary, flags } = await (await dynamic.type('executors', '100')).type('executors', '40');
  expect(flags).toContain('--conf spark.dynamicAllocation.maxExecutors=40');
  expect(summary.peak_executors).toBe(40);
});

test.each([
  [true, 'spark.sql.adaptive.coalescePartitions.initialPartitionNum'],
  [false, 'spark.sql.shuffle.partitions'],
])('with adaptive execution %s, the partitions of a job that pins its own are %s', async (isAdaptive, key) => {
  const conf = {
    'spark.sql.adaptive.enabled': isAdaptive,
    'spark.sql.adaptive.coalescePartitions.initialPartitionNum': 50,
  };
  const { field } = await panelOf(sortOf({ partitions: 20 }, { conf }));
  expect(field('Partitions').control.id).toBe(key);
});

test('in local mode the cores go into the master, also after a remedy has set that', async () => {
  const local = await panelOf(sortOf({}, { conf: { 'spark.master': 'local[8,3]' } }));
  const fewer = await local.show({ overrides: { conf: { 'spark.master': 'local[4,3]' } } });
  const { scenario, flags } = await fewer.type('Cores', '2');
  expect([flags, layoutOf(scenario).cores]).toEqual([["--conf 'spark.master=local[2,3]'"], 2]);
});

test.each([
  [2.2, {}, 'spark.yarn.executor.memoryOverhead'],
  [3.5, { 'spark.yarn.executor.memoryOverhead': 384 }, 'spark.yarn.executor.memoryOverhead'],
  [2.3, {}, 'spark.executor.memoryOverhead'],
])('on Spark %s with %o the overhead is %s', async (spark, conf, key) => {
  const panel = await panelOf(sortOf({}, { spark, conf }));
  expect(panel.field('Overhead').text).toBe('384m');
  const { flags, scenario } = await panel.type('Overhead', '2g');
  expect([flags, layoutOf(scenario).overheadBytes]).toEqual([[`--conf ${key}=2g`], 2 * GIB]);
});

test('the overhead follows the memory until it is set, even to the value that it had', async () => {
  const larger = await (await panelOf(sortOf())).type('Executor memory', '10g');
  expect(larger.field('Overhead').text).toBe('1g');
  const set = await (await larger.type('Overhead', '1g')).type('Executor memory', '20g');
  expect(layoutOf(set.scenario).overheadBytes).toBe(GIB);
  expect(layoutOf((await set.type('Overhead', '')).scenario).overheadBytes).toBe(2 * GIB);
});

describe('a scale', () => {
  test.each([
    [0.1, '0.3'],
    [3, '4'],
    [4, '1'],
  ])('of %s shows as that, and becomes %s as it is typed', async (scale, text) => {
    const panel = await panelOf(sortOf(), { scale });
    expect(panel.field('Data size').text).toBe(String(scale));
    const { flags, scenario } = await panel.type('Data size', text);
    expect([flags, scenario.scale]).toEqual([[`--scale ${text}`], Number(text)]);
  });

  test('of a table stays one flag, however the table was spelled', async () => {
    const panel = await panelOf(await bundled('skewed-join'), { table_scale: { 'sales.ORDERS': 0.3 } });
    expect(panel.field('ORDERS').text).toBe('0.3');
    const { flags, scenario } = await panel.type('ORDERS', '0.7');
    expect([flags, scenario.table_scale]).toEqual([['--scale sales.ORDERS=0.7'], { orders: 0.7 }]);
  });

  test('is offered for the largest of very many tables, and for one that is scaled already', async () => {
    const stages = Array.from({ length: 100 }, (_, index) => ({
      name: `t${index}`,
      read: { files: 1, size: `${index + 1}m` },
    }));
    const { run } = await panelOf(validateScenario({ stages }), { table_scale: { t5: 2 } });
    const tables = run.controls.flatMap(({ target }) => target.table ?? []);
    expect([tables.slice(0, 3), tables.length, run.counts.tables]).toEqual([['t5', 't99', 't98'], 30, 100]);
  });
});

test.each([
  ['Executor memory', '1.5g', '1536m'],
  ['Data size', 'abc', 'a factor above 0'],
  ['Salt', '0', 'whole number'],
  ['Hot key', '70%', 'leave 60%'],
])('%s refuses %s, and keeps that from the flags until it is mended', async (label, text, words) => {
  const wrong = await (await panelOf(await bundled('skewed-join'))).type(label, text);
  const later = await wrong.type('Partitions', '300');
  expect(later.field(label)).toMatchObject({ text, problem: expect.stringContaining(words) });
  expect(later.flags).toEqual(['--conf spark.sql.shuffle.partitions=300']);
  expect((await later.type(label, '')).field(label).problem).toBeUndefined();
});

describe('the unknown that decides', () => {
  const unknownsIn = ({ fields }) => fields.filter(({ control }) => control.target.kind === 'unknown');
  const atMost = (panel, { control }) =>
    panel.type(RegExp(`^${control.label.replace(/[()]/g, '\\$&')}$`), control.stops.at(-1));

  test('is a control between its bounds, whose value ends the doubt until it is cleared', async () => {
    // Two tasks of 2g each do not fit a heap of 1g, and two of 1m do.
    const panel = await panelOf(
      sortOf({}, { unknowns: [{ name: 'heap_per_task', min: '1m', value: '1m', max: '2g' }] }),
    );
    const [{ control }] = unknownsIn(panel);
    expect([panel.summary.certainty, control.stops[0], control.stops.at(-1)]).toEqual(['low', '1m', '2g']);
    const large = await panel.type('does not track', '2g');
    expect(large.flags).toEqual(['--set known.heap_per_task=2g']);
    expect(large.summary).toMatchObject({ failure: 'heap_oom', certainty: 'high' });
    const small = await (await large.show({ overrides: { conf: { 'spark.executor.cores': 1 } } })).type(
      'does not track',
      '1m',
    );
    expect(small.summary).toMatchObject({ outcome: 'ok', certainty: 'high' });
    expect((await small.type('does not track', '')).summary.certainty).toBe('low');
  });

  test('can be the side of a join that holds the hot key', async () => {
    // The task sizes are given for the streamed side. On the buffered side, a key of 8 GiB would not fit the heap.
    const skew = { tasks: 200, quantiles: ['10m', '20m', '30m', '40m', '8g'] };
    const read = [
      { name: 'left', size: '20g', skew },
      { name: 'right', size: '20g' },
    ];
    const conf = { 'spark.executor.memory': '4g', 'spark.sql.adaptive.enabled': false };
    const panel = await panelOf(
      validateScenario({ conf, stages: [{ name: 'join', read, operators: ['sort_merge_join'] }] }),
    );
    const [field] = unknownsIn(panel);
    expect([panel.summary.outcome, field.control.label]).toEqual(['ok', expect.stringContaining('for input right')]);
    expect((await atMost(panel, field)).summary.failure).toBe('heap_oom');
  });

  test('can be the cause of a recorded failure', async () => {
    const { scenario } = await loadInput('test/fixtures/faults/few-write-tasks.yaml');
    const panel = await (await panelOf(scenario)).show({ overrides: { set: { 'stages.write.partitions': 2000 } } });
    const [likeliest, alternative] = unknownsIn(panel);
    expect(panel.summary).toMatchObject({ outcome: 'ok', certainty: 'low' });
    expect([likeliest, alternative].map(({ control }) => control.target.name)).toEqual([
      'heap_per_row',
      'heap_per_task',
    ]);
    expect((await atMost(panel, alternative)).summary.failure).toBe('heap_oom');
    expect((await atMost(panel, likeliest)).summary).toMatchObject({ outcome: 'ok', certainty: 'high' });
  });
});
