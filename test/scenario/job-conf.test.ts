import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputError } from '../../src/input/input-error.js';
import { loadInput } from '../../src/node/load-input.js';
import { confOf } from '../../src/scenario/job-conf/entries.js';
import { parseJobConf } from '../../src/scenario/job-conf/parse.js';
import { SORT, workspace } from '../cli/workspace.js';
import { refusal } from './refusal.js';

const read = (text, file, part) => confOf(parseJobConf(text, file, part).entries);
const MEMORY = 'spark.executor.memory';
const PARTITIONS = 'spark.sql.shuffle.partitions';
const braced = (name) => `$\{${name}}`;

describe('a spark-submit script', () => {
  const script = [
    '#!/bin/bash',
    "# don't use spark-submit --executor-memory 1g",
    'export MEM=8g',
    'cat <<EOF',
    "it's spark-submit",
    'EOF',
    `TUNING=(--conf "${PARTITIONS}=${braced('PARTS:-400')}"`,
    '  --num-executors=3)',
    'MORE="--executor-cores 2"',
    '"$SPARK_HOME"/bin/spark-submit --master yarn --verbose \\',
    `  --executor-memory "$MEM" --conf ${MEMORY}=1g \\`,
    `  "${braced('TUNING[@]')}" $MORE --conf spark.app.name=$(date +%F) \\`,
    `  --conf 'spark.executor.extraJavaOptions=-XX:+UseParallelGC -Dlogs=$DIR' \\`,
    '  "$APP_JAR" --date $1 --driver-memory 99g > log 2>&1',
  ].join('\n');

  test.each([script, script.replaceAll('\n', '\r\n')])('gives the options before the application', (text) => {
    expect(read(text, 'run')).toEqual({
      [MEMORY]: '8g',
      [PARTITIONS]: '400',
      'spark.executor.instances': '3',
      'spark.executor.cores': '2',
      'spark.app.name': '$(date +%F)',
      'spark.executor.extraJavaOptions': '-XX:+UseParallelGC -Dlogs=$DIR',
    });
  });

  test.each([
    [`spark-submit \\\n --executor-memory ${braced('MEM')} a.jar`, braced('MEM'), 2],
    ['M=1g\nif big; then\n M=9g\nfi\nspark-submit --executor-memory $M a.jar', '$M', 5],
    ['M=1g\n[ -n "$BIG" ] && M=9g\nspark-submit --executor-memory $M a.jar', '$M', 3],
    ['spark-submit $EXTRA a.jar', '$EXTRA', 1],
    ['spark-submit --conf $SETTING a.jar', '$SETTING', 1],
    ['spark-submit --conf spark.executor.extraJavaOptions="$GC" a.jar', '$GC', 1],
    ['spark-submit --executor-memory {{ params.memory }} a.jar', '{{ params.memory }}', 1],
    ['spark-submit --master yarn \\ \n --executor-memory 9g a.jar', 'not part of', 2],
    ['spark-submit --master yarn \\\n # --queue x \\\n --executor-memory 9g a.jar', 'not part of', 3],
    ['\nspark-submit --executor-memory 1.5g a.jar', 'refuses', 2],
    ['spark-submit "a.jar', 'never closed', 1],
  ])('%j is refused', (text, cause, line) => {
    const error = refusal(() => read(text, 'run.sh'));
    expect(error.message).toContain(cause);
    expect(error.position).toEqual({ file: 'run.sh', line });
  });

  test('of several calls one must be picked', () => {
    const text = 'spark-submit --name a --executor-memory 1g x.jar\nspark-submit --executor-memory 2g jobs/b.py';
    expect(refusal(() => read(text, 'run.sh')).hint).toContain('a, b.py');
    expect(read(text, 'run.sh', 'b.py')).toEqual({ [MEMORY]: '2g' });
  });

  test('variables that double one another meet a limit', () => {
    expect(refusal(() => read(`A=x\n${'A="$A$A"\n'.repeat(60)}spark-submit a.jar`, 'run.sh')).message).toContain(
      'limit',
    );
  });

  test('any script gives settings or a clear error', () => {
    const pieces = fc.constantFrom(
      ...'spark-submit --conf --num-executors A= $A $( ( ) { } " \' \\ ` # <<E E = 2 if'.split(' '),
      ' ',
      '\n',
    );
    const property = fc.property(fc.array(pieces, { maxLength: 30 }), (parts) => {
      try {
        read(`spark-submit ${parts.join('')}`, 'run.sh');
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});

test("a SparkApplication's fields win over its sparkConf, and other documents are passed over", () => {
  const text = `apiVersion: v1\nkind: ConfigMap\n---\napiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: { name: etl }
spec:
  sparkConf: { ${PARTITIONS}: "800", ${MEMORY}: 1g }
  executor: { memory: 6g, cores: 3, instances: 5 }`;
  const conf = { [PARTITIONS]: '800', [MEMORY]: '6g', 'spark.executor.cores': '3', 'spark.executor.instances': '5' };
  expect(read(text, 'app.yaml')).toEqual(conf);
  expect(read(text, 'app.yaml', 'etl')).toEqual(conf);
  expect(refusal(() => read(text.replace('6g', '6Gi'), 'app.yaml')).position.line).toBe(9);
});

const cluster = (workers) => ({ node_type_id: 'i3.xlarge', num_workers: workers, spark_conf: { [PARTITIONS]: '64' } });
const DATABRICKS = JSON.stringify(
  {
    tasks: [
      { task_key: 'load', job_cluster_key: 'small' },
      { task_key: 'join', new_cluster: cluster(9) },
    ],
    job_clusters: [{ job_cluster_key: 'small', new_cluster: cluster(2) }],
  },
  null,
  '\t',
);

test('a Databricks task has its own cluster or names one', () => {
  expect(refusal(() => read(DATABRICKS, 'job.json')).hint).toContain('tasks.join.new_cluster');
  expect(read(DATABRICKS, 'job.json', 'tasks.load')).toEqual({ 'spark.executor.instances': '2', [PARTITIONS]: '64' });
  expect(read(DATABRICKS, 'job.json', 'tasks[1].new_cluster.spark_conf')).toEqual({ [PARTITIONS]: '64' });
  expect(refusal(() => read(DATABRICKS, 'job.json', 'tasks.joim')).hint).toBe('Did you mean join?');
});

test("an EMR step goes on top of its cluster's spark-defaults", () => {
  const step = (Name, size) => ({ Name, HadoopJarStep: { Args: ['spark-submit', '--executor-memory', size, 'a.py'] } });
  const Configurations = [{ Classification: 'spark-defaults', Properties: { [MEMORY]: '1g', [PARTITIONS]: '9' } }];
  const text = JSON.stringify({ Configurations, Steps: [step('a', '2g'), step('b', '3g')] });
  expect(read(text, 'emr.json', 'Steps.b')).toEqual({ [MEMORY]: '3g', [PARTITIONS]: '9' });
  const serverless = { jobDriver: { sparkSubmit: { sparkSubmitParameters: `--conf ${MEMORY}=5g` } } };
  expect(read(JSON.stringify(serverless), 'emr.json')).toEqual({ [MEMORY]: '5g' });
});

test('a document with no settings is no job at its defaults', () => {
  expect(refusal(() => read('{ "name": "x" }', 'job.json')).message).toContain('No Spark settings');
});

describe('conf_from', () => {
  const confWith = async (files, lines) => {
    const { path } = workspace({ ...files, 'base.yaml': SORT, 'job.yaml': `extends: base.yaml\n${lines}` });
    return (await loadInput(path('job.yaml'))).scenario.conf;
  };

  test('keeps what a node type decides, and nothing else', async () => {
    const conf = await confWith({ 'job.json': DATABRICKS }, 'conf_from: { file: job.json, path: tasks.join }');
    expect(conf).toEqual({
      [MEMORY]: '1g',
      'spark.executor.cores': 2,
      'spark.executor.instances': '9',
      [PARTITIONS]: '64',
    });
  });

  test("takes layers and a script's properties file, and needs no variable that the scenario overrides", async () => {
    const files = {
      'site.conf': `${PARTITIONS} 1\nspark.executor.cores 7`,
      'bin/job.conf': `${PARTITIONS} 2`,
      'bin/run.sh': 'spark-submit --properties-file job.conf --executor-memory $MEM a.jar',
    };
    const conf = await confWith(files, `conf_from: [site.conf, bin/run.sh]\nconf: { ${MEMORY}: 3g }`);
    expect(conf).toEqual({ [PARTITIONS]: '2', 'spark.executor.cores': '7', [MEMORY]: '3g' });
  });
});
