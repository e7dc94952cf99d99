import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { loadInput } from '../../src/node/load-input.js';
import { GIB } from '../../src/quantities/units.js';
import { LOG, SORT, workspace } from './workspace.js';

const load = (files) => loadInput(workspace(files).path('job.yaml'));

test('extends merges maps, merges stages by name, and replaces other lists', async () => {
  const { scenario } = await load({
    'shared/cluster.yaml':
      'cluster: { nodes: 3, node: { cores: 8 } }\nconf: { spark.executor.cores: 4, spark.speculation: true }',
    'shared/base.yaml': `
name: base
extends: cluster.yaml
stages:
  - { name: a, read: { size: 1g }, operators: [sort, window] }
  - { name: b, read: { stage: a }, partitions: 4 }`,
    'job.yaml': `
extends: shared/base.yaml
cluster: { node: { memory: 1g } }
conf: { spark.executor.memory: 4g, spark.speculation: null }
stages:
  - { name: c, read: { stage: b } }
  - { name: b, read: { salt: 2 }, partitions: null }
  - { name: a, operators: [window] }`,
  });
  expect(scenario).toEqual({
    name: 'job',
    cluster: { nodes: 3, node: { cores: 8, memory: GIB } },
    conf: { 'spark.executor.cores': 4, 'spark.executor.memory': '4g' },
    stages: [
      { name: 'a', read: [{ size: GIB }], operators: [{ window: {} }] },
      { name: 'b', read: [{ stage: 'a', salt: 2 }] },
      { name: 'c', read: [{ stage: 'b' }] },
    ],
  });
});

test("an empty block leaves the base's alone", async () => {
  const { scenario } = await load({
    'base.yaml': SORT,
    'job.yaml': 'extends: base.yaml\nconf:\n  # spark.executor.memory: 2g',
  });
  expect(scenario.conf['spark.executor.memory']).toBe('1g');
});

test("conf_from takes the place of the base's settings, under the file's own", async () => {
  const { scenario } = await load({
    'base.yaml': SORT,
    'job.conf': '\uFEFFspark.executor.memory 8g\r\nspark.executor.cores 8\r\n',
    'job.yaml': 'extends: base.yaml\nconf_from: job.conf\nconf: { spark.executor.cores: 3 }',
  });
  expect(scenario.conf).toEqual({ 'spark.executor.memory': '8g', 'spark.executor.cores': 3 });
});

test('a log is fitted under its own settings, whatever the file that extends it says', async () => {
  const log = await loadInput(LOG);
  const job = await load({
    'log.yaml': readFileSync(LOG),
    'job.yaml': 'extends: log.yaml\nconf: { spark.executor.memory: 9g }',
  });
  expect({ ...job.asRecorded, name: 'p2' }).toEqual(log.asRecorded);
  expect(job.scenario.stages).toEqual(log.scenario.stages.map((stage) => ({ ...stage, observed: undefined })));
  expect(job.scenario.conf['spark.executor.memory']).toBe('9g');
});

const chain = Object.fromEntries(
  Array.from({ length: 30 }, (_, index) => [`${index}.yaml`, `extends: ${index + 1}.yaml`]),
);

test.each([
  ['circle', { 'job.yaml': 'extends: b.yaml', 'b.yaml': '\nextends: ./job.yaml' }, 'b.yaml', 2],
  ['limit is 20', { 'job.yaml': 'extends: 0.yaml', ...chain }, '19.yaml', 1],
  ['no such file', { 'job.yaml': '\n\nextends: gone.yaml' }, 'job.yaml', 3],
  ['path of one file', { 'job.yaml': 'extends: [a, b]' }, 'job.yaml', 1],
  ['siez', { 'job.yaml': 'extends: b.yaml', 'b.yaml': 'stages:\n  - read: { siez: 1g }' }, 'b.yaml', 2],
  [
    'dealy',
    {
      'job.yaml': 'extends: b.yaml\nstages:\n  - { name: b, read: { size: 1 } }\n  - { name: sort, dealy: 1 }',
      'b.yaml': SORT,
    },
    'job.yaml',
    4,
  ],
  ['stages is missing', { 'job.yaml': 'name: a' }, 'job.yaml', 1],
  ['refuses "4 GB"', { 'job.yaml': `${SORT}conf_from: c`, c: '\nspark.executor.memory=4 GB' }, 'c', 2],
  ['not UTF-8', { 'job.yaml': Buffer.from(`\uFEFF${SORT}`, 'utf16le') }, 'job.yaml', undefined],
  ['limit of 16 MiB', { 'job.yaml': '#'.repeat(17 * 2 ** 20) }, 'job.yaml', undefined],
])('"%s" is reported where it stands', async (words, files, file, line) => {
  const { path } = workspace(files);
  const error = await loadInput(path('job.yaml')).catch((thrown) => thrown);
  expect(error.message).toContain(words);
  expect([error.position.file, error.position.line]).toEqual([path(file), line]);
});
