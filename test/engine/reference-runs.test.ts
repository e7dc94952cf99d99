import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { conf, play } from '../support/jobs.js';

// What real Spark did with 6,000,000 events of 144 bytes and 3,000,000 users of 72 bytes.
const [header, ...lines] = readFileSync(new URL('../../accuracy/observed.csv', import.meta.url), 'utf8')
  .trim()
  .split('\n');
const observed = lines.map((line) =>
  Object.fromEntries(line.split(',').map((value, index) => [header.split(',')[index], value])),
);

const events = { name: 'events', read: { splits: 4, rows: 6_000_000, row_size: 144 } };
const users = { name: 'users', read: { splits: 2, rows: 3_000_000, row_size: 72 } };
const families = {
  sort: { partitions: 16, stages: [events, { read: { stage: 'events' }, operators: ['sort'] }] },
  'hash-join': {
    partitions: 32,
    stages: [
      events,
      users,
      { read: [{ stage: 'events', keys: 3_000_000 }, { stage: 'users' }], operators: ['shuffled_hash_join'] },
    ],
  },
};

function playRecorded(run) {
  const { partitions, stages } = families[run.family];
  const base = conf({
    'executor.instances': 1,
    'executor.cores': 2,
    'sql.shuffle.partitions': partitions,
    'sql.adaptive.enabled': false,
  });
  const changes = Object.fromEntries(
    run.conf
      .split(' ')
      .filter(Boolean)
      .map((setting) => setting.split(/=(.*)/s, 2)),
  );
  return play({
    spark: 4.1,
    scale: run.scale,
    cluster: { manager: 'standalone' },
    conf: { ...base, ...changes },
    stages,
  });
}

const runsOf = (family) => observed.filter((run) => run.family === family).map((run) => [run.run, run]);

it.each(runsOf('sort'))('sort/%s spills and peaks within 5% of Spark', (_, run) => {
  const result = playRecorded(run);
  expect(result.outcome).toBe(run.outcome);
  for (const figure of ['memory_spilled_bytes', 'peak_task_execution_bytes']) {
    expect(Math.abs(result[figure] - run[figure]), figure).toBeLessThanOrEqual(0.05 * run[figure]);
  }
});

it.each(runsOf('hash-join'))('hash-join/%s ends as it did on Spark', (_, run) => {
  const { outcome, failure } = playRecorded(run);
  expect([outcome, failure ?? '']).toEqual([run.outcome, run.failure]);
});
