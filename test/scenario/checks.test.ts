import { expect, test } from 'vitest';
import { parseScenario } from '../../src/scenario/parse.js';
import { validateScenario } from '../../src/scenario/validate.js';
import { refusal, wordsOf } from './refusal.js';

const FIRST = '{ name: a, read: { size: 1g }, operators: [cache: { name: c }] }';
const withSecond = (fields) => parseScenario(`stages: [${FIRST}, { ${fields} }]`);

test.each([
  ['name: a, read: { size: 1g }', 'Two stages are named a'],
  ['read: { size: 1g }, operators: [cache: { name: c }]', 'Two caches are named c'],
  ['read: { stage: b }', 'No stage is named b'],
  ['read: { cache: d }', 'No cache is named d'],
  ['read: { size: 1g }, after: b', 'No stage is named b'],
  ['read: { size: 1g }, unpersist: d', 'No cache is named d'],
  ['read: { size: 1g }, operators: [broadcast_join: { from: b }]', 'No stage is named b'],
  ['read: { size: 1g }, expect: { headroom: 2 }', 'not a figure of a stage'],
  ['name: b, read: { stage: b }', 'circle: b needs b'],
  ['read: { size: 1g }, conf: { spark.executor.memory: 4g }', 'cannot change while'],
  ['read: { stage: a, files: 3 }', 'both files and stage'],
  ['read: { files: 3, splits: 3, size: 1g }', 'both files and splits'],
  ['read: { files: 3 }', 'how much data'],
  ['read: { row_size: 100 }', 'how much data'],
  ['read: { size: 1g, rows: 1000, row_size: 100 }', 'only two of the three'],
  ['read: { cache: c, size: 1g }', 'size has no effect on a read of a cache'],
  ['read: { cache: c, skew: { partitions: { count: 1, size: 1g } } }', 'partitions has no effect'],
  ['read: { read: { size: 1g }, rows: 5 }', 'rows has no effect'],
  ['read: { size: 1g, operators: [sort] }', 'belongs to the stage'],
  ['read: { files: 3, size: 1g, salt: 4 }', 'salt has no effect on a scan'],
  ['read: { files: 3, size: 1g, by: range }', 'by has no effect on a scan'],
  ['read: { size: 1g, splittable: false }', 'splittable has no effect'],
  ['read: { splits: 3, size: 1g, splittable: false }', 'splittable has no effect'],
  ['read: { size: 1g, skew: { hot_keys: [60%, 50%] } }', '110%'],
  ['read: { size: 1g, keys: 1, skew: { hot_keys: [6%, 5%] } }', 'more hot keys than keys'],
  ['read: { size: 1g, skew: { zipf: 1 } }', 'Add `keys`'],
  ['read: { size: 1g, keys: 9, skew: { zipf: 1, hot_keys: 1% } }', 'cannot be combined with hot_keys'],
  ['read: { size: 1g, skew: { quantiles: [1m, 2m] } }', 'Add `tasks`'],
  ['read: { size: 1g, skew: { quantiles: [2m, 1m], tasks: 9 } }', 'ascend'],
  ['read: { size: 1g, skew: { hot_keys: 9%, at: 1 } }', 'Add `tasks`'],
  ['read: { size: 1g, skew: { at: 1, tasks: 9 } }', '`hot_keys`'],
  ['read: { size: 1g, skew: { hot_keys: 9%, at: 9, tasks: 9 } }', 'past the last'],
  ['read: { size: 1g, skew: { hot_keys: 9%, tasks: 9 } }', 'tasks has no effect'],
  ['read: { size: 1g }, operators: [sort_merge_join]', 'two inputs, and has 1'],
  ['read: [{ size: 1g }, { size: 1g }], operators: [union, sort_merge_join]', 'must come first'],
  ['read: [{ size: 1g }, { size: 1g }], operators: [sort]', 'Nothing combines'],
  ['read: [{ size: 1g }, { size: 1g }]', 'Nothing combines'],
  ['read: { size: 1g }, operators: [collect, sort]', 'Nothing can follow collect'],
  ['read: { read: { size: 1g }, operators: [collect] }', 'Nothing can follow collect'],
])('refuses %s', (fields, words) => {
  expect(wordsOf(refusal(() => withSecond(fields)))).toContain(words);
});

test.each([
  'read: { stage: a }, conf: { spark.sql.shuffle.partitions: 8 }, unpersist: c',
  'read: { cache: c, keys: 100, skew: { zipf: 1.1 } }',
  'read: { splits: 4, rows: 0 }',
  'read: { size: 1000, rows: 10, row_size: 100 }',
  'read: { size: 1g, skew: { hot_keys: [70%, 20%, 10%] } }',
  'read: { size: 1g, skew: { hot_keys: 9%, at: 8, tasks: 9, quantiles: [1m, 1m, 2m] } }',
  'read: [{ read: [{ stage: a }, { cache: c }], operators: [union] }, { size: 1g }], operators: [shuffled_hash_join, collect]',
])('takes %s', (fields) => {
  expect(withSecond(fields).stages).toHaveLength(2);
});

test('a circle of 50,000 stages is found, and told in one line', () => {
  const stages = Array.from({ length: 50_000 }, (_, index) => ({ read: { stage: (index + 1) % 50_000 } }));
  expect(refusal(() => validateScenario({ stages })).message).toMatch(
    /circle: 0 needs 1 needs .{0,60} \.\.\. needs 0\.$/,
  );
}, 30_000);

test.each([
  ['name: heap_per_task, stages: b, max: 1g', 'No stage is named b'],
  ['name: hot_key_share, input: b, max: 30%', 'No input is named b'],
  ['name: heap_per_task, value: 2g, max: 1g', 'must be in ascending order'],
  ['name: heap_per_task, max: 30%', 'must be a size'],
  ['name: hot_key_share, max: 30', 'must be a share'],
  ['name: row_size_factor, max: 2g', 'must be a factor'],
])('the unknown { %s } is refused', (fields, words) => {
  expect(wordsOf(refusal(() => parseScenario(`stages: [${FIRST}]\nunknowns: [{ ${fields} }]`)))).toContain(words);
});
