import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { MIB } from '../../src/quantities/units.js';
import { LOG, SORT, workspace } from './workspace.js';

describe('run', () => {
  test('writes five files that agree with one another and with --json', async () => {
    const { spillway, json, list, read } = workspace({ 'job.yaml': SORT });
    const summary = await json(['run', 'job.yaml']);
    expect(list()).toEqual(['job.yaml']);
    expect((await spillway(['run', 'job.yaml'])).stdout).toMatch(/^job finishes in .*spills/);
    expect(list('results/job')).toEqual([
      'events.csv',
      'report.html',
      'stages.csv',
      'summary.json',
      'tasks.csv',
      'timeline.csv',
    ]);
    expect(JSON.parse(read('results/job/summary.json'))).toEqual(summary);

    const rows = (name) => parse(read(`results/job/${name}.csv`), { columns: true, cast: true });
    expect(
      rows('tasks')
        .map((task) => task.task)
        .sort(),
    ).toEqual([0, 1, 2, 3]);
    expect(rows('tasks').reduce((sum, task) => sum + task.disk_spilled_bytes, 0)).toBe(summary.disk_spilled_bytes);
    expect(Object.keys(rows('stages')[0]).sort()).toEqual(Object.keys(summary.stages[0]).sort());
    expect(rows('events').map((event) => event.kind)).toContain('spill');
    expect(read('results/job/timeline.csv')).toMatch(/^time_ms,executor,running_tasks,execution_bytes,storage_bytes,/);
  });

  test('--conf wins over --properties-file, which wins over the scenario', async () => {
    const { json } = workspace({ 'job.yaml': SORT, props: 'spark.sql.shuffle.partitions 6' });
    expect((await json(['run', '--properties-file', 'props', 'job.yaml'])).tasks).toBe(6);
    expect(
      (await json(['run', '--conf', 'spark.sql.shuffle.partitions=9', 'job.yaml', '--properties-file', 'props'])).tasks,
    ).toBe(9);
  });

  test('--set, --scale, --seed and --trials reach the simulation, and a failed job exits with 0', async () => {
    const { spillway } = workspace();
    const flags = [
      '--set',
      'stages.sort.operators.user_code.heap_per_task=9g',
      '--scale',
      '2',
      '--seed',
      '5',
      '--trials',
      '3',
    ];
    const { status, stdout } = await spillway(['run', '-', '--json', ...flags], SORT);
    const summary = JSON.parse(stdout);
    expect(status).toBe(0);
    expect(summary).toMatchObject({ outcome: 'failed', seed: 5, trials: 3, failure_chance: 1 });
    expect(summary.findings).toMatchObject([{ kind: 'memory', severity: 'failure', stage: 'sort' }]);
    expect(summary.stages[0].input_bytes / 2 ** 30).toBeCloseTo(8);
  });

  test('says why a setting has no effect, and never its value', async () => {
    const { stdout, stderr } = await workspace().spillway(
      ['run', '-', '--json', '--conf', 'spark.my.token=hunter2'],
      SORT,
    );
    expect(stderr).toBe('spark.my.token has no effect here, because Spillway does not model it.\n');
    expect(stdout).not.toContain('hunter2');
  });

  test("no flag changes a log's recorded and replayed figures, and standard input gives the same", async () => {
    const { json } = workspace();
    const plain = await json(['run', LOG]);
    const changed = await json(
      ['run', '-', '--no-remedies', '--scale', '2', '--conf', 'spark.sql.shuffle.partitions=8'],
      readFileSync(LOG),
    );
    expect(changed.stages.at(-1).tasks).toBe(8);
    expect([changed.recorded, changed.replayed]).toEqual([plain.recorded, plain.replayed]);
    expect(plain).toMatchObject(plain.replayed);
  });
});

test('an imported file gives the same result as its log, and never replaces a log', async () => {
  const { spillway, json } = workspace({ log: readFileSync(LOG) });
  expect((await spillway(['import', 'log', '--out', 'log'])).status).toBe(2);
  await spillway(['import', 'log', '--out', 'job.yaml']);
  expect(await json(['run', 'job.yaml'])).toEqual(await json(['run', 'log']));
});

describe('layout', () => {
  const memory = (size) => ['--conf', `spark.executor.memory=${size}`];
  test.each([
    [[], { requested_bytes: (1024 + 384) * MIB, container_bytes: 2048 * MIB, executors_per_node: null }],
    [
      [...memory('24g'), '--set', 'cluster.max_allocation=24g'],
      {
        requested_bytes: (24_576 + 2457) * MIB,
        cannot_start: expect.stringContaining('24,576 MiB of heap and 2,457 MiB beside it'),
      },
    ],
    [[...memory('1500m'), '--conf', 'spark.executor.memoryOverhead=8704'], { requested_bytes: 10_204 * MIB }],
    [[...memory('512m'), '--set', 'cluster.manager=kubernetes'], { container_bytes: 896 * MIB }],
    [['--set', 'java=8'], { unified_bytes: 384_093_388 }],
    [[...memory('40g'), '--set', 'java=11'], { unified_bytes: 25_581_060_096 }],
    [[...memory('16g'), '--set', 'cluster.node={ memory: 128g, reserve: 15% }'], { executors_per_node: 6 }],
  ])('%j', async (flags, figures) => {
    expect(await workspace().json(['layout', ...flags])).toMatchObject(figures);
  });

  test('takes a file that has only settings', async () => {
    const { stdout } = await workspace().spillway(['layout', '-'], 'conf: { spark.executor.cores: 5 }');
    expect(stdout).toMatch(/Tasks at once +5 /);
  });
});

test('init lists scenarios, copies one, and never overwrites', async () => {
  const { spillway, read } = workspace({ 'mine.yaml': 'mine' });
  expect((await spillway(['init'])).stdout).toMatch(/^skewed-join +A hot key/m);
  await spillway(['init', 'skewed-join']);
  expect(read('skewed-join.yaml')).toBe(readFileSync('scenarios/skewed-join.yaml', 'utf8'));
  expect((await spillway(['init', 'skewed-join', '--out', 'mine.yaml'])).status).toBe(2);
  expect(read('mine.yaml')).toBe('mine');
});

test.each([[[]], [['--help']], [['run', '--help']], [['help', 'layout']]])(
  '%j prints help with examples',
  async (args) => {
    expect(await workspace().spillway(args)).toMatchObject({ status: 0, stdout: expect.stringContaining('Examples:') });
  },
);

test("a command's help says what it takes and how it exits, and starts with its own flags", async () => {
  const { stdout } = await workspace().spillway(['check', '--help']);
  expect(stdout).toMatch(/Each INPUT is .*3 if it cannot tell.*--expect .*--conf .*--junit .*Examples:/s);
  expect(stdout).not.toMatch(/\[(string|array|boolean)\]/);
});

test.each([
  ['rnu', 'Did you mean run?'],
  ['run', 'needs INPUT'],
  ['run gone.yaml', 'no such file'],
  [
    'run bad.yaml',
    'bad.yaml:1:1: stage is not a field of a scenario.\n  1 | stage: []\n    | ^\n  Did you mean stages?',
  ],
  ['run job.yaml --trails 3', 'Did you mean --trials?'],
  ['run job.yaml --executor-memory 4g', '--conf spark.executor.memory=4g'],
  ['run job.yaml --conf spark.executor.cores=1 spark.task.cpus=1', 'its own --conf'],
  ['run job.yaml --conf spark.executor.cores', 'has no value'],
  ['run job.yaml --scale much', 'such as 2'],
  ['run job.yaml --trials 1e9', 'limit is 10,000'],
  ['run job.yaml --seed 1 --seed 2', 'given twice'],
  ['run job.yaml --execution 1', 'this is a scenario'],
  ['run job.yaml --conf spark.sql.shuffle.partitions=2000000000', 'over the limit'],
  ['import job.yaml', 'not an event log'],
  ['init ../package', 'No bundled scenario'],
])('%s exits with 2', async (line, words) => {
  const { spillway, list } = workspace({ 'job.yaml': SORT, 'bad.yaml': 'stage: []' });
  expect(await spillway(line.split(' '))).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(words),
  });
  expect(list()).toEqual(['bad.yaml', 'job.yaml']);
});
