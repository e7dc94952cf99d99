import { describe, expect, test } from 'vitest';
import { unreadCases } from '../../src/assess/unread.js';
import { withJobConf } from '../../src/definitions/adopt.js';
import { loadInput } from '../../src/node/load-input.js';
import { validateScenario } from '../../src/scenario/validate.js';
import { applyOverrides } from '../../src/scenario/what-if/overrides.js';
import { workspace } from '../cli/workspace.js';
import { CORES, definitionOf, PARTITIONS } from './read.js';

const [PASSED, FAILED, UNSURE] = [0, 1, 3];
// Eight tasks of 600 MiB do not fit into a heap of 4g, and one does.
const HOLDS_HEAP = 'stages: [{ name: s, read: { size: 40g }, operators: [sort, {user_code: {heap_per_task: 600m}}] }]';
// A heap of 4200m asks for 4620m. YARN rounds that up to 5120m, which has room for 480m more, and a pod has not.
const HOLDS_NATIVE = HOLDS_HEAP.replace('heap_per_task: 600m', 'native_per_task: 120m');
// A quarter of 8g does not fit into a heap of 2g, and a 200th does.
const JOIN = 'stages: [{ read: [{ size: 20g }, { size: 8g }], operators: [shuffled_hash_join] }]';
const LIGHT = 'stages: [{ read: { size: 1g }, operators: [sort] }]';

const dag = (args, start = '') =>
  `from airflow import DAG\n${start}\nwith DAG("n", default_args=${start ? 'ARGS' : '{}'}):\n    SparkSubmitOperator(task_id="a", application="a.jar", num_executors=4, ${args})`;
const IMPORTING = dag('executor_memory="4g"', 'from common import ARGS');
const CONNECTED = dag('conn_id="spark_k8s", executor_memory="4200m", executor_cores=4');
const SQL = 'spark-sql --master yarn --executor-memory 2g --executor-cores 4 --num-executors 10 -f q.sql';
const STANDALONE = 'spark-submit --master spark://m:7077 --executor-memory 4g a.jar';
const ON_YARN = 'spark-submit --master yarn --executor-memory 4g a.jar';
const STEP = JSON.stringify({ Type: 'Spark', Args: ['--executor-memory', '4g', 's3://a/b.jar'] });

describe.each(['conf_from', '--properties-file'])('through %s', (route) => {
  async function check(files, stages, flags: string[] = []) {
    const [definition] = Object.keys(files);
    const isField = route === 'conf_from';
    const { spillway } = workspace({ ...files, 'job.yaml': isField ? `conf_from: ${definition}\n${stages}` : stages });
    return spillway(['check', 'job.yaml', ...(isField ? [] : [route, definition]), ...flags]);
  }

  test.each([
    ['imported default_args', { 'dag.py': IMPORTING, 'common.py': 'ARGS = {"executor_cores": 8}' }, HOLDS_HEAP, FAILED],
    ['default_args of no concern', { 'dag.py': IMPORTING, 'common.py': 'ARGS = {"retries": 2}' }, HOLDS_HEAP, PASSED],
    ['a file of SQL', { 'run.sh': SQL, 'q.sql': `SET ${PARTITIONS}=4;\nSELECT 1;` }, JOIN, FAILED],
    ['a file of SQL that sets nothing', { 'run.sh': SQL, 'q.sql': 'SELECT 1;' }, JOIN, PASSED],
    ['a jar', { 'run.sh': ON_YARN }, HOLDS_HEAP, PASSED],
  ])('%s is read, or taken to set nothing', async (_name, files, stages, status) => {
    expect((await check(files, stages)).status).toBe(status);
  });

  test.each([
    ['default_args', { 'dag.py': IMPORTING }, HOLDS_HEAP, ['--conf', `${CORES}=1`]],
    ['Airflow connection', { 'dag.py': CONNECTED }, HOLDS_NATIVE, ['--set', 'cluster.manager=yarn']],
    ['SQL file', { 'run.sh': SQL }, JOIN, ['--conf', `${PARTITIONS}=200`]],
    ['SQL file', { 'run.sh': `${SQL} --conf ${PARTITIONS}=200` }, JOIN, ['--conf', `${PARTITIONS}=200`]],
    [
      'line 2 of q.sql',
      { 'run.sh': SQL, 'q.sql': `SELECT 1;\nSET ${PARTITIONS}=4; SELECT 2` },
      JOIN,
      ['-c', `${PARTITIONS}=200`],
    ],
    ["machine's cores", { 'run.sh': STANDALONE }, HOLDS_HEAP, ['--set', 'cluster.node.cores=2']],
    ['SPARK_CONF_DIR', { 'run.sh': `SPARK_CONF_DIR=/etc/spark ${ON_YARN}` }, HOLDS_HEAP, ['--conf', `${CORES}=1`]],
    ['exported', { 'run.sh': `source /etc/job.env\n${ON_YARN}` }, HOLDS_HEAP, ['--conf', `${CORES}=1`]],
    ['EMR chooses', { 'step.json': STEP }, HOLDS_HEAP, ['--conf', `${CORES}=1`]],
  ])('%s: unsure where it decides, and silent where it does not', async (words, files, stages, settling) => {
    const open = await check(files, stages);
    expect([open.status, open.stdout.replace(/\s+/g, ' ')]).toEqual([UNSURE, expect.stringContaining(words)]);
    for (const { status, stdout } of [await check(files, stages, settling), await check(files, LIGHT)])
      expect([status, stdout]).toEqual([PASSED, expect.not.stringContaining('depends')]);
  });

  test("the scenario's own conf settles a gap", async () => {
    expect((await check({ 'run.sh': SQL }, `${JOIN}\nconf: { ${PARTITIONS}: 200 }`)).status).toBe(PASSED);
  });
});

test('a copy in conf_from takes the place of a file that could not be read', async () => {
  const { spillway } = workspace({
    'run.sh': SQL.replace('q.sql', '"$1"'),
    'copy.sql': 'SELECT 1',
    'job.yaml': `conf_from: [run.sh, copy.sql]\n${JOIN}`,
  });
  expect((await spillway(['check', 'job.yaml'])).status).toBe(PASSED);
});

test('a case has no cases of its own, and a what-if settles what it changes', async () => {
  const script = 'source /etc/env\nspark-sql --master spark://m:7077 -f q.sql';
  const { path } = workspace({ 'run.sh': script, 'job.yaml': `conf_from: run.sh\n${JOIN}` });
  const { scenario } = await loadInput(path('job.yaml'));
  const conditionsOf = (given) => unreadCases(given).map(({ condition }) => condition);
  expect(conditionsOf(scenario)).toContain(`${PARTITIONS} is 4`);
  expect(unreadCases(scenario).flatMap((found) => unreadCases(found.scenario))).toEqual([]);
  expect(conditionsOf(applyOverrides(scenario, { conf: { [PARTITIONS]: 50 } }))).not.toContain(`${PARTITIONS} is 4`);
});

describe('beside a log', () => {
  const adopt = (script, log, files = {}) => {
    const base = validateScenario({ recorded: { outcome: 'ok' }, stages: [{ read: { size: '1g' } }], ...log });
    const scenario = withJobConf(base, [definitionOf(script, 'run.sh', { files })], {});
    return { ...scenario, conditions: unreadCases(scenario).map(({ condition }) => condition) };
  };
  const on = (manager, conf) => ({ cluster: { manager }, conf });
  const withQuery = { ...on('yarn', {}), stages: [{ read: { size: '1g' }, conf: { [PARTITIONS]: 800 } }] };

  test('a standalone executor has the cores that it had, unless the log is of another cluster', () => {
    expect(adopt(STANDALONE, on('standalone', { [CORES]: 8 }))).toMatchObject({ conf: { [CORES]: 8 }, conditions: [] });
    expect(adopt(STANDALONE, on('yarn', { [CORES]: 8 })).conditions).toEqual(['the machine has 32 cores']);
  });

  test('the log shows what a file that was not read sets', () => {
    expect(adopt(SQL, on('yarn', { [PARTITIONS]: 7 }))).toMatchObject({ conf: { [PARTITIONS]: 7 }, conditions: [] });
  });

  test('a setting that only the log has may come from a jar, which matters where it is harder than the default', () => {
    expect(adopt(ON_YARN, on('yarn', { [PARTITIONS]: 7 })).conditions).toEqual([`${PARTITIONS} is 7`]);
    expect(adopt(ON_YARN, on('yarn', { [PARTITIONS]: 800 })).conditions).toEqual([]);
  });

  test("a changed SET takes the place of the log's, and a deleted one is tried", () => {
    const changed = adopt(SQL, withQuery, { 'q.sql': `SET ${PARTITIONS}=4; SELECT 1` });
    expect([changed.conf?.[PARTITIONS], changed.stages[0].conf, changed.conditions]).toEqual(['4', {}, []]);
    expect(adopt(SQL, withQuery, { 'q.sql': 'SELECT 1' }).conditions).toEqual([`${PARTITIONS} is 200`]);
    expect(adopt(SQL, withQuery, { 'q.sql': `SELECT 1; SET ${PARTITIONS}=800; SELECT 2` }).conditions).toEqual([]);
  });
});

test('no secret of a file beside the definition reaches an output', async () => {
  const code = [
    'from pyspark.sql import SparkSession',
    'b = SparkSession.builder.config("spark.hadoop.fs.s3a.secret.key", "hunter2")',
    'b = b.config("spark.executor.extraJavaOptions", "-Dpassword=hunter2")',
    `if big:\n    b = b.config("${CORES}", "hunter2").config("spark.executor.defaultJavaOptions", "-Da=hunter2")`,
  ].join('\n');
  const { spillway, list, read } = workspace({
    'run.sh': ON_YARN.replace('a.jar', 'job.py'),
    'job.py': code,
    'job.yaml': `conf_from: run.sh\n${HOLDS_HEAP}`,
  });
  const { stdout, stderr } = await spillway(['run', 'job.yaml', '--out', 'out']);
  expect(stdout).toContain('job.py');
  expect([stdout, stderr, ...list('out').map((name) => read(`out/${name}`))].join()).not.toContain('hunter2');
});

test('`tune` gives a doubt about what was not read the kind that `run` gives it', { tags: 'slow' }, async () => {
  const job = `conf_from: run.sh\ncluster: { node: { memory: 8g } }\n${HOLDS_HEAP}`;
  const { stdout } = await workspace({ 'run.sh': STANDALONE, 'job.yaml': job }).spillway([
    'tune',
    'job.yaml',
    '--json',
  ]);
  const doubt = JSON.parse(stdout).unknowns.find(({ text }) => /^Even with these settings.*32 cores/.test(text));
  expect(doubt.kind).toBe('unread');
});
