import { expect, test } from 'vitest';
import { SORT, workspace } from './workspace.js';

test("a remedy that copies a stage's settings leaves out those that are not modelled", async () => {
  const stage = {
    conf: { 'spark.sql.catalog.main.token': 'hunter2', 'spark.sql.shuffle.partitions': 77 },
    name: 'join',
    read: { files: 100, size: '10g' },
    operators: [{ broadcast_join: { size: '9g', rows: 50_000_000 } }],
  };
  const { spillway } = workspace({ 'job.yaml': JSON.stringify({ stages: [stage] }) });
  const { stdout } = await spillway(['run', 'job.yaml', '--json']);
  expect(stdout).toContain('"spark.sql.shuffle.partitions\\":77');
  expect(stdout).not.toContain('hunter2');
});

test.each([
  [
    'job.yaml',
    'conf: { spark.executor.cores: many, spark.ssl.keyPassword: hunter2 }\nstages: [{ read: { size: 1g } }]',
  ],
  ['job.properties', 'spark.executor.extraJavaOptions -Xmx4g -Dpassword=hunter2'],
  ['job.sh', 'spark-submit --executor-cores many --conf spark.ssl.keyPassword=hunter2 job.py'],
])('an error in %s does not quote a secret from its line', async (name, text) => {
  const from = name === 'job.yaml' ? {} : { 'job.yaml': `conf_from: ${name}\nstages: [{ read: { size: 1g } }]` };
  const { stdout, stderr, status } = await workspace({ ...from, [name]: text }).spillway([
    'check',
    'job.yaml',
    '--json',
  ]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(`${name}:1`)]);
  expect(stdout + stderr).not.toContain('hunter2');
});

test.each(['sweep', 'check'])('%s shows no secret among the values that it varies', async (command) => {
  const { spillway, read } = workspace({ 'job.yaml': `${SORT}expect: { duration_ms: < 1 }` });
  const args = [
    ...[command, 'job.yaml', '--markdown', 'comment.md', '--vary', 'spark.ssl.keyPassword=hunter2-a,hunter2-b'],
    ...['--vary', 'spark.executor.extraJavaOptions=-XX:+UseG1GC -Dkey=hunter2,-XX:+UseParallelGC -Dkey=hunter2'],
  ];
  const outputs = [await spillway(args), await spillway([...args, '--json'])];
  const table = command === 'sweep' ? read('results/job/sweep/sweep.csv') : '';
  const text = JSON.stringify([outputs, read('comment.md'), table]);
  expect(text).toContain('UseParallelGC');
  expect(text).not.toContain('hunter2');
});

test.each([
  'spark.ssl.keyPassword:\n    "hunter2" x',
  'spark.ssl.keyPassword:\n    user: hunter2: x',
  'spark.executor.extraJavaOptions: -Da=1\n    -Db=2\n    -Dkey=hunter2: x',
  'spark.executor.extraJavaOptions: >\n    -Da=1\n  -Dkey=hunter2',
  'spark.executor.extraJavaOptions:\n    -Xmx4g -Dkey=hunter2',
  'spark.ssl.keyPassword: !hunter2',
  'spark.ssl.keyPassword: *hunter2',
  'spark.ssl.keyPassword: |hunter2',
])('an error in %j does not quote the secret', async (setting) => {
  const { spillway } = workspace({ 'job.yaml': `conf:\n  ${setting}\nstages: [{ read: { size: 1g } }]` });
  const { stdout, stderr, status } = await spillway(['check', 'job.yaml', '--json']);
  expect([status, stderr]).toEqual([2, expect.stringMatching(/job\.yaml:\d/)]);
  expect(stdout + stderr).not.toContain('hunter2');
});

test('a setting that follows a secret one is still quoted', async () => {
  const conf = 'conf:\n  spark.ssl.keyPassword: hunter2\n  spark.executor.cores: many';
  const { spillway } = workspace({ 'job.yaml': `${conf}\nstages: [{ read: { size: 1g } }]` });
  expect((await spillway(['run', 'job.yaml'])).stderr).toContain('3 |   spark.executor.cores: many');
});

test("a sweep shows a codec's name, and hides a password that is a number", async () => {
  const { json } = workspace({ 'job.yaml': SORT });
  const vary = ['spark.io.compression.codec=zstd', 'spark.ssl.keyPassword=902211', 'spark.shop.batch=7'];
  expect(await json(['sweep', 'job.yaml', ...vary.flatMap((axis) => ['--vary', axis])])).toMatchObject([
    { 'spark.io.compression.codec': 'zstd', 'spark.ssl.keyPassword': '(hidden)', 'spark.shop.batch': 7 },
  ]);
});

test('a master keeps its kind, and loses its address', async () => {
  const { json } = workspace({ 'job.yaml': SORT });
  const rows = await json(['sweep', 'job.yaml', '--vary', 'spark.master=yarn,local[*],k8s://me:hunter2@host']);
  expect(rows.map((row) => row['spark.master'])).toEqual(['yarn', 'local[*]', 'k8s://(hidden)']);
});
