/** Times a sweep of 1,000 points on two threads against one, and takes the peak memory of 100,000 points against 1,000. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inScratchFolder, LAUNCHER, type Measurement, measure, row, writeScenario } from './measure.js';

const JOIN = fileURLToPath(new URL('../scenarios/skewed-join.yaml', import.meta.url));
const TINY = { conf: { 'spark.sql.shuffle.partitions': 4 }, stages: [{ read: { size: '256m' }, operators: ['sort'] }] };

inScratchFolder((folder) => {
  const sweep = (input: string, jobs: number, ...vary: string[]): Measurement & { csv: string } => {
    const flags = ['--jobs', String(jobs), '--out', folder, ...vary.flatMap((axis) => ['--vary', axis])];
    return { ...measure(LAUNCHER, 'sweep', input, ...flags), csv: readFileSync(join(folder, 'sweep.csv'), 'utf8') };
  };
  const grid = ['spark.executor.memory=13g..32g', 'spark.sql.shuffle.partitions=100..5000:100'];
  const [one, two] = [1, 2].map((jobs) => sweep(JOIN, jobs, ...grid));
  if (one.csv !== two.csv) throw new Error('The rows differ between one thread and two.');
  const tiny = writeScenario(folder, TINY);
  const [few, many] = [10, 1000].map((seeds) => sweep(tiny, 2, `seed=1..${seeds}`, 'spark.executor.memory=1g..100g'));
  console.table({
    '1,000 joins, two threads': row(two, two.seconds, ''),
    '1,000 joins, one thread': row(one, two.seconds, 'at least 1.7'),
    '1,000 small sorts': row(few, few.seconds, ''),
    '100,000 small sorts': row(many, few.seconds, 'the same memory'),
  });
});
