/** Times the short commands against starting Node. */
import { fastestOf, inScratchFolder, LAUNCHER, type Measurement, measureTime, row, writeScenario } from './measure.js';

const SMALL = {
  conf: { 'spark.executor.memory': '4g', 'spark.executor.cores': 5 },
  stages: [{ read: { size: '100g', skew: { hot_keys: ['30%'] } }, operators: ['sort'] }],
};

inScratchFolder((folder) => {
  const time = (...args: string[]): Measurement => fastestOf(10, () => measureTime(...args));
  const bare = time('-e', '0');
  const run = [LAUNCHER, 'run', writeScenario(folder, SMALL)];
  console.table({
    'node -e 0': row(bare, bare.seconds, ''),
    '--help': row(time(LAUNCHER, '--help'), bare.seconds, '4'),
    layout: row(time(LAUNCHER, 'layout'), bare.seconds, '4'),
    'run --json --no-remedies': row(time(...run, '--json', '--no-remedies'), bare.seconds, '6'),
    'run --json, which tries remedies': row(time(...run, '--json'), bare.seconds, '6'),
    'run, with remedies and files': row(time(...run, '--out', `${folder}/out`), bare.seconds, '6'),
  });
});
