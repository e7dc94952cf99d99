import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { oneLine } from '../output/one-line.js';
import { GATHER, HOT_KEY } from '../support/sweep-jobs.js';
import { SORT, workspace } from './workspace.js';

const IDLE = 'spark.speculation.multiplier=2,3';
const MEMORY = 'spark.executor.memory';

/** The terminal's text on one line, and its table's lines, once it is known that Markdown has the same verdict. */
async function sweepOf(files, axes, inputs = ['job.yaml']) {
  const { spillway, read } = workspace(files);
  const vary = axes.flatMap((axis) => ['--vary', axis]);
  const { stdout, stderr } = await spillway(['sweep', ...inputs, ...vary, '--out', 'o']);
  const verdict = /^\*\*(.*)\*\*$/m.exec(read('o/sweep.md'))[1].replaceAll('\\', '');
  expect(oneLine(stdout).slice(0, verdict.length)).toBe(verdict);
  const rows = stdout.trim().split('\n\n').at(-1).split('\n');
  return { verdict, text: oneLine(stdout), rows: rows.map((row) => oneLine(row).trim()), stderr };
}

test('a key with no effect gets a warning, and no best value', async () => {
  const { verdict, rows, stderr } = await sweepOf({ 'job.yaml': SORT }, [IDLE]);
  expect(stderr).toContain('spark.speculation.multiplier has no effect here');
  expect(verdict).toMatch(/^No value is recommended for speculation\.multiplier, /);
  expect(rows.join()).not.toMatch(/best|tie/);
});

test('beside a key that matters, one that does not is no part of the choice', async () => {
  const { verdict } = await sweepOf(HOT_KEY, [IDLE, `${MEMORY}=1g,8g`]);
  expect(verdict).toContain('The best row is executor.memory=8g. ');
  expect(verdict).toContain('No value is recommended for speculation.multiplier');
});

test('beside a scale, it leaves the question of growth', async () => {
  const { verdict } = await sweepOf(GATHER, [IDLE, 'scale=1,10']);
  expect(verdict).toMatch(/^It finishes up to scale 1, and fails at scale 10\. No value is recommended/);
});

test('a key that matters to one job gets no value in the other', async () => {
  const files = { 'job.yaml': SORT, 'rdd.yaml': GATHER['job.yaml'] };
  const { text } = await sweepOf(
    files,
    ['spark.sql.shuffle.partitions=4,64', 'spark.default.parallelism=8'],
    Object.keys(files),
  );
  expect(text).toMatch(/job: [^:]*best row.* rdd: .*No value is recommended for shuffle\.partitions/);
});

test('values that all cure the job alike are not said to have no effect', async () => {
  const job = `conf: { spark.driver.memory: 8g, spark.driver.maxResultSize: 1m }
stages: [{ read: { size: 100m }, operators: [collect] }]`;
  // Both lift the limit.
  const { verdict, stderr } = await sweepOf({ 'job.yaml': job }, ['spark.driver.maxResultSize=0,0m']);
  expect(stderr).not.toContain('no effect');
  expect(verdict).toMatch(/^The best row is .* whereas the job fails with the present settings/);
});

test('where the best row has the present settings, the answer is to keep them', async () => {
  const job = `conf: { ${MEMORY}: 2048m }\nstages: [{ read: { size: 100m }, operators: [sort] }]`;
  const { verdict } = await sweepOf({ 'job.yaml': job }, [`${MEMORY}=2g,64g`]);
  expect(verdict).toMatch(/^Keep the present settings\./);
  expect(verdict).not.toContain('the same as');
});

test("of a log, a saving that is only time within the model's error is no clear gain, as in tune", async () => {
  const log = resolve('accuracy/runs/sort/p2.zstd');
  const { verdict } = await sweepOf({}, ['spark.sql.shuffle.partitions=2,8'], [log]);
  expect(verdict).toMatch(/^No row clearly beats the present settings\..* within the model's error/);
  expect((await workspace().json(['tune', log, '--trials', '1'])).changes).toEqual([]);
});

test('where every row fails, the causes are counted, one is explained, and a next step follows', async () => {
  // Spark refuses a heap under 450 MiB.
  const { verdict, text, rows } = await sweepOf(GATHER, [`${MEMORY}=256m,512m,600m`]);
  expect(verdict).toBe(
    "None of the 3 rows finishes. In 2 rows, an executor's heap runs out (heap_oom). In 1 row, no executor can start (cannot_start).",
  );
  expect(text).toContain('with executor.memory=600m. A hot key fills the heap, in stage gather');
  expect(text).toContain('The job finishes with its present settings, so try values closer to those.');
  expect(rows).toHaveLength(5);
});

test('a variant shows its own value of each key, or the one that it inherits', async () => {
  const job = `conf: { ${MEMORY}: 2g }
stages: [{ name: s, read: { size: 100m }, operators: [sort] }]
sweep: { ${MEMORY}: [2g], scale: [1], stages.s.read.0.row_size: [50] }
variants:
  roomy: { conf: { ${MEMORY}: 8g }, set: { stages.s.read.0.row_size: 70 } }
  grown: { scale: 3 }`;
  const { rows } = await sweepOf({ 'job.yaml': job }, []);
  expect(rows.join('\n')).toMatch(/roomy 8g 1 70 ok.*\n.*grown 2g 3 as stated ok/);
});
