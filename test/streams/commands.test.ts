import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scenarioGoingOn } from '../../src/analysis/lifetime.js';
import { loadInput } from '../../src/node/load-input.js';
import { workspace } from '../cli/workspace.js';
import { DAY, recorded, streamJob } from './stream-job.js';

const log = (family) => resolve(recorded(`${family}/base`));
/** 144,000 rows a day, of about 300 bytes each, fill a heap of 1 GiB in three weeks. */
const growing = (given = {}) => ({
  'job.yaml': JSON.stringify(streamJob({ rows: 100, stream: { run_for: undefined }, ...given })),
});
const between = (min, max) => ({ asymmetricMatch: (seen) => seen >= min && seen <= max });
const remedyOf = ({ findings }, words) => findings[0].remedies.find(({ title }) => title.includes(words));

describe('run', () => {
  test('tells when a stream that finishes would fail, and tries its cures for a month', async () => {
    const { spillway, json, read } = workspace(growing());
    const { stdout } = await spillway(['run', 'job.yaml', '-o', 'out']);
    expect(stdout.replaceAll('\n', ' ')).toMatch(
      /without a failure\. If it goes on, it runs out of memory after about 2\d days/,
    );
    const summary = JSON.parse(read('out/summary.json'));
    expect(summary).toMatchObject({ outcome: 'ok', lifetime: { failure: 'heap_oom', days: between(20, 26) } });
    for (const words of ['watermark', 'RocksDB', 'memory']) {
      const { verdict, flags, result } = remedyOf(summary, words);
      expect([verdict, result.duration_ms / DAY]).toEqual(['cures', expect.closeTo(30, 1)]);
      expect(await json(['run', 'job.yaml', '--no-remedies', ...flags.split(' ')])).toMatchObject(result);
    }
    expect(remedyOf(summary, 'RocksDB').instruction).toContain('new checkpoint');
  });

  test('says that more partitions need a new checkpoint, where more executors need them', async () => {
    const summary = await workspace(growing()).json(['run', 'job.yaml']);
    expect(remedyOf(summary, 'executors')).toMatchObject({
      instruction: expect.stringContaining('new checkpoint'),
      overrides: { conf: { 'spark.sql.shuffle.partitions': 2 } },
    });
  });

  test('names a hot key as the reason why more executors do not help', async () => {
    const settings = { 'executor.instances': 4, 'sql.shuffle.partitions': 32 };
    const files = growing({ settings, state: { kind: 'join' }, read: { skew: { hot_keys: [0.9] } } });
    const { findings } = await workspace(files).json(['run', 'job.yaml']);
    expect(findings[0].caveats).toContain("A hot key's state is in one partition, so more executors do not spread it.");
  });

  test('blames the state where it leaves no room for the pages of an aggregate', async () => {
    const summary = await workspace().json(['run', log('wallet_totals'), '-c', 'spark.executor.memory=500m']);
    expect(summary.findings[0]).toMatchObject({ kind: 'state', severity: 'failure' });
  });

  test('blames the backlog for a first batch that does not fit, and cures that with a cap', async () => {
    const summary = await workspace().json(['run', resolve('scenarios/stream-backlog.yaml')]);
    // Twelve hours are 1,440 triggers of 30 s.
    expect(summary.findings[0].text).toContain('1,441 times the usual input');
    expect(remedyOf(summary, 'cap').verdict).toBe('cures');
  });

  test('blames the state, with no doubt, where the heap refuses it all at once', async () => {
    const path = resolve('test/fixtures/streams/two-queries.zstd');
    const summary = await workspace().json(['run', path, '--set', 'stream.backlog=3h']);
    expect(summary).toMatchObject({ failure: 'heap_oom', certainty: 'high', findings: [{ kind: 'state' }] });
  });

  test('writes the state over time to timeline.csv', async () => {
    const { spillway, read } = workspace(growing());
    await spillway(['run', 'job.yaml', '--run-for', '10 days', '--no-remedies', '-o', 'out']);
    const [header, ...rows] = read('out/timeline.csv')
      .trimEnd()
      .split(/\r?\n/)
      .map((line) => line.split(','));
    const bytesAt = (days) =>
      rows.findLast((row) => row[header.indexOf('time_ms')] <= days * DAY)[header.indexOf('state_bytes')];
    expect(bytesAt(9) / bytesAt(3)).toEqual(between(2.5, 3.5));
  });

  test('looks as far ahead with --full', async () => {
    const { lifetime } = await workspace(growing()).json(['run', 'job.yaml', '--run-for', '1h', '--full']);
    expect(lifetime.days).toEqual(between(20, 26));
  });

  test('offers a longer trigger for batches that are late', async () => {
    const files = growing({ state: { retention: '1h', commit_time: '90s' } });
    const summary = await workspace(files).json(['run', 'job.yaml']);
    expect([summary.findings[0].kind, remedyOf(summary, 'trigger').verdict]).toEqual(['lag', 'cures']);
  });

  test.each([
    ['30', 'with its unit'],
    ['200y', 'from 1s to 100 years'],
  ])('refuses --run-for %s', async (value, words) => {
    const result = await workspace(growing()).spillway(['run', 'job.yaml', '--run-for', value]);
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
  });

  test('refuses --run-for where the job is no stream', async () => {
    const { spillway } = workspace({ 'job.yaml': 'stages: [{ read: { size: 1m } }]' });
    expect((await spillway(['run', 'job.yaml', '--run-for', '1d'])).stderr).toContain(
      'Only a stream can run for a time',
    );
  });
});

test('an imported file gives the answers of its log', async () => {
  const { spillway, json } = workspace();
  await spillway(['import', log('wallet_live'), '-o', 'job.yaml']);
  const answer = (input) => json(['run', input, '--run-for', '1h', '--no-remedies']);
  const [ofFile, ofLog] = [await answer('job.yaml'), await answer(log('wallet_live'))];
  expect(ofFile.stream.first_failure).toEqual({ ...ofLog.stream.first_failure, kind: 'heap_oom' });
});

describe('check', () => {
  test.each([
    ['survives 10 days', 0],
    ['survives 30 days', 1],
    ['batch_ms < 1min', 0],
    ['batch_ms < 1ms', 1],
  ])('%s exits with %d', async (expectation, status) => {
    expect((await workspace(growing()).spillway(['check', 'job.yaml', '--expect', expectation])).status).toBe(status);
  });

  test('passes a recorded stream under a watermark for a month, and not one without', async () => {
    const statusOf = async (family) =>
      (await workspace().spillway(['check', log(family), '--expect', 'survives 30 days'])).status;
    expect([await statusOf('wallet_windows'), await statusOf('wallet_unique')]).toEqual([0, 1]);
  });

  test('plays all the days that it is asked about', async () => {
    const { scenario } = await loadInput(log('wallet_live'));
    expect(scenarioGoingOn(scenario, 1004).stream.run_for).toBe(1004 * DAY);
    const afterLongLog = { ...scenario, recorded: { ...scenario.recorded, duration_ms: 0.25 * DAY } };
    expect(scenarioGoingOn(afterLongLog, 180).stream.run_for).toBe(180.25 * DAY);
  });

  test('says that a state still grows where nothing checks that', async () => {
    expect((await workspace(growing()).spillway(['check', 'job.yaml'])).stdout).toContain(
      'Its state is still growing.',
    );
  });
});

test('a sweep does not prefer a cheaper row whose batches are late', async () => {
  const files = growing({ state: { retention: '1h', commit_time: '20s' }, settings: { 'sql.shuffle.partitions': 4 } });
  const { stdout } = await workspace(files).spillway(['sweep', 'job.yaml', '--vary', 'spark.executor.instances=1,2']);
  expect(stdout).toMatch(/now +1 .* late, .*\nbest +2 /);
  expect(stdout).toContain('--run-for 30d');
});

describe('tune', () => {
  test.each([
    [[], 30],
    [['--expect', 'survives 90 days'], 90],
  ])('with %j makes a stream last %d days, with its partitions', async (flags, days) => {
    const { json } = workspace(growing());
    const tuning = await json(['tune', 'job.yaml', ...flags]);
    expect(tuning.run_for_ms).toBe(days * DAY);
    expect(Object.keys(tuning.conf)).toEqual(['spark.executor.memory']);
    const conf = `spark.executor.memory=${tuning.conf['spark.executor.memory']}`;
    expect((await json(['run', 'job.yaml', '-c', conf, '--no-remedies'])).lifetime.days).toBeGreaterThan(days);
  });
});

test('an audit ranks streams by when they fail, keeps them apart by their state, and names a cure', {
  tags: ['slow'],
}, async () => {
  const families = ['wallet_windows', 'wallet_totals', 'wallet_statements', 'wallet_unique'];
  const files = Object.fromEntries(families.map((family) => [`logs/${family}.zstd`, readFileSync(log(family))]));
  const { jobs } = await workspace(files).json(['audit', 'logs']);
  const days = jobs.map((job) => job.fails_earliest_in_days);
  expect(jobs.map(({ status }) => status).slice(0, 3)).toEqual(['at_risk', 'at_risk', 'at_risk']);
  expect(days).toEqual([...days.slice(0, 3).sort((a, b) => a - b), null]);
  expect(jobs[3].log).toContain('wallet_windows');
  expect(jobs[0].verdict).toMatch(/This would help: (State in a bounded RocksDB|A watermark)/);
});
