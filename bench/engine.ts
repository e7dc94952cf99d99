/** Times large simulations against a bare event loop, and against the same job at a tenth of its size. */
import { cacheChain } from './cache-chain.js';
import {
  fastestOf,
  inScratchFolder,
  LAUNCHER,
  type Measurement,
  measure,
  measureUntil,
  row,
  writeScenario,
} from './measure.js';

const MILLION = 1_000_000;
const QUEUE_LENGTH = 2000;

/** One pop and one push on a binary heap in a typed array. */
function bareEventLoop(steps: number): Measurement {
  const times = Float64Array.from({ length: QUEUE_LENGTH }, (_, index) => index);
  const last = QUEUE_LENGTH - 1;
  const startMs = performance.now();
  for (let step = 0; step < steps; step++) {
    const next = times[0] + Math.random() * QUEUE_LENGTH;
    let index = 0;
    for (let child = 1; child < last; child = 2 * index + 1) {
      if (child + 1 < last && times[child + 1] < times[child]) child++;
      if (times[child] >= times[last]) break;
      times[index] = times[child];
      index = child;
    }
    times[index] = times[last];
    for (index = last; index > 0 && times[(index - 1) >> 1] > next; index = (index - 1) >> 1)
      times[index] = times[(index - 1) >> 1];
    times[index] = next;
  }
  return { seconds: (performance.now() - startMs) / 1000 };
}

function job(executors: number, partitions: number, stages: object[]): object {
  const conf = {
    'spark.executor.instances': executors,
    'spark.executor.memory': '16g',
    'spark.executor.cores': 4,
    // A million tasks are too many for Spark's default driver.
    'spark.driver.memory': '16g',
    'spark.driver.maxResultSize': 0,
    'spark.sql.shuffle.partitions': partitions,
  };
  return { conf, stages };
}

const sortOf = (tasks: number): object => ({ read: { size: `${128 * tasks}m`, row_size: 200 }, operators: ['sort'] });

const spillingSortOf = (tasks: number): object => ({
  ...sortOf(tasks),
  read: { size: `${3 * tasks}g`, row_size: 200 },
});

const ENDLESS_CHAIN = {
  conf: { 'spark.executor.memory': '1g', 'spark.driver.memory': '8g' },
  stages: cacheChain(900, 200),
};

const GROWING: Record<string, (times: number) => object> = {
  tasks: (times) => job(500, times * 100_000, [sortOf(times * 100_000)]),
  stages: (times) =>
    job(
      10,
      100,
      Array.from({ length: times * 500 }, (_, index) => ({ ...sortOf(100), after: index > 0 ? [index - 1] : [] })),
    ),
  executors: (times) => job(times * 1000, times * 20_000, [sortOf(times * 20_000)]),
  'cached blocks': (times) => {
    const fill = (name: string): object => ({
      read: { splits: times * 20_000, size: '20g' },
      operators: [{ cache: { name } }],
    });
    return job(2, 200, [fill('first'), { ...fill('second'), after: 0 }, { after: 1, read: { cache: 'first' } }]);
  },
};

inScratchFolder((folder) => {
  const run = (scenario: object): Measurement => {
    const file = writeScenario(folder, scenario);
    return fastestOf(2, () => measure(LAUNCHER, 'run', file, '--json', '--no-remedies'));
  };
  const loop = fastestOf(3, () => bareEventLoop(10 * MILLION));
  const files = ['--out', `${folder}/out`];
  const million = (target: string, ...flags: string[]): object => {
    const file = writeScenario(folder, job(500, MILLION, [sortOf(MILLION)]));
    return row(
      fastestOf(2, () => measure(LAUNCHER, 'run', file, ...flags)),
      loop.seconds / 10,
      target,
    );
  };
  const rows: Record<string, object> = {
    '10 million steps of a bare event loop': row(loop, loop.seconds, ''),
    'a million sort tasks': row(
      run(job(500, MILLION, [sortOf(MILLION)])),
      loop.seconds / 10,
      '45 steps a task, 500 MB',
    ),
    'the same with no flags: files, remedies and all': million('40', ...files),
    'the same, each one played': million('', '--full', '--no-remedies', '--json'),
    'each one played and written': million('100', '--full', '--no-remedies', ...files),
    'the same with remedies': million('100', '--full', ...files),
  };
  for (const [what, scenarioOf] of Object.entries(GROWING)) {
    rows[`ten times the ${what}`] = row(run(scenarioOf(10)), run(scenarioOf(1)).seconds, '12');
  }
  const shuffle = [{ read: { splits: 100_000, size: '10t' } }, { read: { stage: 0 }, operators: ['sort'] }];
  rows['a 100,000 × 100,000 shuffle'] = row(run(job(500, 100_000, shuffle)), loop.seconds, 'seconds');
  rows['one task that reads 10 TB'] = row(
    run(job(1, 1, [{ read: { size: '10t' }, operators: ['sort'] }])),
    loop.seconds,
    'seconds',
  );
  const withRemedies = (scenario: object): Measurement =>
    measure(LAUNCHER, 'run', writeScenario(folder, scenario), '--json');
  rows['remedies for 400,000 tasks that spill'] = row(
    withRemedies(job(100, 400_000, [spillingSortOf(400_000)])),
    loop.seconds,
    'seconds',
  );
  rows['remedies for 400,000 tasks in 400 stages'] = row(
    withRemedies(
      job(
        100,
        1000,
        Array.from({ length: 400 }, () => sortOf(1000)),
      ),
    ),
    loop.seconds,
    'seconds',
  );
  const refusal = measureUntil(2, LAUNCHER, 'run', writeScenario(folder, ENDLESS_CHAIN), '--json');
  rows['refusing a chain of caches past the limit on events'] = row(refusal, loop.seconds, 'seconds');
  console.table(rows);
});
