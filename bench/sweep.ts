/**
 * Times a sweep of 1,000 points on two threads against one, and takes the peak memory of 100,000 points against 1,000.
 * It also times `Workers` against Piscina alone.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inScratchFolder, LAUNCHER, type Measurement, measure, row, writeScenario } from './measure.js';

const JOIN = fileURLToPath(new URL('../scenarios/skewed-join.yaml', import.meta.url));
const LIBRARY = new URL('../dist/index.js', import.meta.url).href;
const TINY = { conf: { 'spark.sql.shuffle.partitions': 4 }, stages: [{ read: { size: '256m' }, operators: ['sort'] }] };

/** The rows of a sweep on two threads, through `Workers` or with one message to Piscina for each simulation. */
const ROWS = `(async () => {
  const [library, pool, input, ...vary] = process.argv.slice(1);
  const { loadInput, parseAxis, planSweep, sweepRows, Workers } = await import(library);
  const plan = planSweep([(await loadInput(input)).scenario], vary.map((axis) => parseAxis(axis.split('=')[0], [axis.split('=')[1]])));
  const sweep = async ({ runMany }) => { for await (const row of sweepRows(plan, { runMany })); };
  if (pool === 'workers') await Workers.with(2, sweep);
  else {
    const { Piscina } = await import('piscina');
    const threads = new Piscina({ filename: library, name: 'simulate', minThreads: 2, maxThreads: 2, concurrentTasksPerWorker: 2 });
    await sweep({
      async *runMany(scenarios) {
        const ahead = [];
        for (const scenario of scenarios) if (ahead.push(threads.run(scenario)) >= 256) yield ahead.shift();
        yield* ahead;
      },
    });
    await threads.destroy();
  }
})();`;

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
  const onPools = (name: string, input: string, ...vary: string[]): Record<string, object> => {
    const [own, plain] = ['workers', 'piscina'].map((pool) => measure('-e', ROWS, LIBRARY, pool, input, ...vary));
    return {
      [`${name}, Workers`]: row(own, own.seconds, ''),
      [`${name}, Piscina alone`]: row(plain, own.seconds, 'above 1'),
    };
  };
  console.table({
    '1,000 joins, two threads': row(two, two.seconds, ''),
    '1,000 joins, one thread': row(one, two.seconds, 'at least 1.8'),
    '1,000 small sorts': row(few, few.seconds, ''),
    '100,000 small sorts': row(many, few.seconds, 'the same memory'),
    ...onPools('10 joins', JOIN, 'spark.executor.memory=13g..22g'),
    ...onPools('1,000 joins', JOIN, ...grid),
    ...onPools('20,000 small sorts', tiny, 'seed=1..200', 'spark.executor.memory=1g..100g'),
  });
});
