import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { wallTimes } from '../../src/analysis/diff/wall-times.js';
import { applyOverrides, diffRuns, diffVerdict, fitScenario } from '../../src/index.js';
import { decode } from '../../src/node/logs/codecs.js';
import { readEventLog } from '../../src/node/logs/index.js';
import { runMany } from '../support/jobs.js';

// What differs between two recordings is known from their plans in accuracy/ordinary, and from the jobs' code there.

const textOf = (run) =>
  text(decode(createReadStream(run.endsWith('.zstd') ? run : `accuracy/ordinary/runs/${run}.zstd`)));

async function inputOf(run) {
  const [name, edit = (log) => log] = [run].flat();
  const log = Readable.from([Buffer.from(edit(await textOf(name)))]);
  return { name, scenario: fitScenario(await readEventLog(log, { keepNames: true })) };
}

/** A run is a recording's name, or that with an edit to its text. */
async function diffOf(before, after, overrides = undefined) {
  const whatIf = overrides && ((scenario) => applyOverrides(scenario, overrides));
  const diff = await diffRuns(await inputOf(before), await inputOf(after), { runMany, whatIf });
  for (const figure of ['duration_ms', 'disk_spilled_bytes', 'memory_spilled_bytes', 'resource_cost']) {
    const shared = diff.causes.reduce((total, share) => total + share[figure], 0);
    expect(shared, figure).toBeCloseTo(diff.after[figure] - diff.before[figure], 6);
  }
  return { ...diff, verdict: diffVerdict(diff), main: diff.causes[0].cause };
}

const shareOf = ({ causes }, name) => causes.find(({ cause }) => cause === name).duration_ms;
const changed = ({ stages }) =>
  stages.filter(({ change }) => change !== 'same').map((one) => [one.change, (one.after ?? one.before).label]);
const withSetting = (key, value) => (log) => log.replace('"Spark Properties":{', `$&"${key}":"${value}",`);

/** The same work on machines that take twice as long. */
function slowed(log) {
  const startMs = Number(/"Timestamp":(\d+)/.exec(log)[1]);
  return log
    .replace(/(?<=Time":|Timestamp":|"time":)\d{13}/g, (ms) => 2 * ms - startMs)
    .replace(/(?<="(Executor Run|JVM GC|Executor Deserialize) Time":)\d+/g, (ms) => 2 * ms);
}

test('a run does not differ from itself', async () => {
  const diff = await diffOf('star/base', 'star/base');
  expect(diff).toMatchObject({ is_within_noise: true, settings: [], tables: [], joins: [], hot_keys: [], notes: [] });
  expect([changed(diff), diff.causes.map((share) => share.duration_ms)]).toEqual([[], [0, 0, 0, 0]]);
});

test('two recordings of one run are within the noise, and no cause gets any of it', async () => {
  const diff = await diffOf('haul/base', 'haul/again');
  expect(diff.verdict).toMatch(/within the noise, and the logs show no change in its data, settings or plan\.$/);
  expect(diff.causes[0]).toMatchObject({
    cause: 'unexplained',
    duration_ms: diff.after.duration_ms - diff.before.duration_ms,
  });
});

test('a dropDuplicates is a new stage with its shuffle and its line, and a stage that is gone the other way round', async () => {
  const runs = ['before', 'after'].map((run) => `test/fixtures/faults/logs/change-${run}.zstd`);
  const diff = await diffOf(runs[0], runs[1]);
  expect(changed(diff).map(([change]) => change)).toEqual(['added', 'changed']);
  const { after: added } = diff.stages.find(({ change }) => change === 'added');
  expect(added).toMatchObject({ stage: '1', call_site: 'count at Jobs.scala:27', duration_ms: 6778 });
  expect([diff.main, diff.after.shuffles - diff.before.shuffles]).toEqual(['plan', 1]);
  const back = await diffOf(runs[1], runs[0]);
  expect(
    changed(back)
      .map(([change]) => change)
      .sort(),
  ).toEqual(['changed', 'removed']);
  expect(shareOf(back, 'plan')).toBeLessThan(0);
});

test('three times the facts are the data, in the tables that grew', async () => {
  const diff = await diffOf('star/base', 'star/facts3');
  expect(diff.main).toBe('data');
  expect(diff.tables.map(({ table, factor }) => [table, factor]).sort()).toEqual([
    ['lines', 3],
    ['orders', 3],
  ]);
  expect([shareOf(diff, 'plan'), shareOf(diff, 'settings')]).toEqual([0, 0]);
});

test('a join that changes its strategy goes to what made it do so', async () => {
  const causesOf = async (before, after) =>
    (await diffOf(before, after)).joins.map((join) => [join.before, join.after, join.cause]);
  expect(await causesOf('unbilled/base', 'unbilled/nobroadcast')).toEqual([
    ['broadcast join', 'merge join', 'settings'],
  ]);
  expect(await causesOf('leaderboard/sample', 'leaderboard/base')).toEqual([['broadcast join', 'merge join', 'data']]);
  expect(await causesOf('levies/base', 'levies_hashed/base')).toEqual([['merge join', 'hash join', 'plan']]);
});

test.each(['sorted', 'spread'])(
  'a shuffle that has no step of its own is still the code, beside other settings: %s',
  async (change) => {
    const diff = await diffOf('levies/base', [
      `levies_${change}/base`,
      withSetting('spark.memory.storageFraction', '0.4'),
    ]);
    expect(diff.main).toBe('plan');
  },
);

test('a key that became hot is the data, and the spill that it brings is in the first sentence', async () => {
  const diff = await diffOf('levies/base', 'levies/hot');
  expect(diff.hot_keys).toMatchObject([{ key_columns: ['parcel_id'], before: 0, after: expect.closeTo(0.7, 1) }]);
  expect(diff.causes.find(({ cause }) => cause === 'data').disk_spilled_bytes).toBe(diff.after.disk_spilled_bytes);
  expect(diff.verdict).toMatch(/within the noise.*parcel_id became hot.*it now spills/);
});

test('slower machines are unexplained, also beside a setting that changed', async () => {
  expect((await diffOf('dedup/base', ['dedup/base', slowed])).verdict).toMatch(
    /2 times as long, mostly unexplained, and the logs show no change/,
  );
  expect((await diffOf('score/base', ['score/static-p32', slowed])).main).toBe('unexplained');
});

test('a setting differs by its value and not its spelling, and one that may be a secret is not shown', async () => {
  const edits = [
    withSetting('spark.sql.shuffle.partitions', '200'),
    (log) => log.replace('"spark.executor.memory":"1g"', '"spark.executor.memory":"1024m"'),
    withSetting('spark.io.compression.codec', 'org.hunter2.Codec'),
  ];
  const diff = await diffOf('haul/base', ['haul/base', (log) => edits.reduce((edited, edit) => edit(edited), log)]);
  expect(diff.settings).toEqual([
    { key: 'spark.io.compression.codec', before: null, after: '(hidden)', is_simulated: false },
  ]);
});

test('a setting that is not simulated does not make slower disks a change of settings', async () => {
  const later = await inputOf(['haul/again', withSetting('spark.io.compression.codec', 'org.example.Codec')]);
  const scenario = { ...later.scenario, cluster: { ...later.scenario.cluster, node: { disk: 10e6 } } };
  const diff = await diffRuns(await inputOf('haul/base'), { ...later, scenario }, { runMany });
  expect(diff.settings).toMatchObject([{ is_simulated: false }]);
  expect(shareOf(diff, 'settings')).toBe(0);
});

test('a failure is blamed on its cause, and the stages that it never reached are not gone', async () => {
  const diff = await diffOf('lapsed/base', 'lapsed/cores20-mem470m');
  expect(diff.verdict).toMatch(/^The job now fails with heap_oom, because spark.executor.cores went from 2 to 20/);
  expect([changed(diff), diff.joins, diff.is_within_noise, diff.after.headroom < 1]).toEqual([[], [], false, true]);
  expect((await diffOf('lapsed/cores20-mem470m', 'lapsed/base')).verdict).toMatch(
    /^The job now finishes where it failed with heap_oom, because/,
  );
  expect((await diffOf('median/mem600m', 'median/facts3-mem500m')).hot_keys).toEqual([]);
});

test('a failure for want of memory is blamed on its cause even beside a log that is cut off', async () => {
  const withoutEnd = (log) => log.slice(0, log.lastIndexOf('{"Event":"SparkListenerTaskEnd"'));
  const diff = await diffOf(['lapsed/base', withoutEnd], 'lapsed/cores20-mem470m');
  expect([diff.before.is_partial, diff.main]).toEqual([true, 'settings']);
});

test("a filter's other condition is no change while it leaves the same rows", async () => {
  const edit = (log) => log.replaceAll('Filter isnotnull(store_id#24L)', 'Filter (store_id#24L >= 0)');
  expect(await textOf('star/base')).toContain('Filter isnotnull(store_id#24L)');
  expect(changed(await diffOf('star/base', ['star/base', edit]))).toEqual([]);
});

test('a log that is cut off is not a faster run', async () => {
  const diff = await diffOf('star/base', ['star/base', (log) => log.slice(0, log.length / 2)]);
  expect(diff.verdict).toContain('lacks a part of its run');
  expect(diff).toMatchObject({ is_within_noise: false, after: { headroom: null, certainty: 'none' } });
  expect(changed(diff)).toEqual([]);
});

test.each(['dedup', 'hot'])('samples of two branches, scaled, show what the whole data did: %s', async (change) => {
  const conf = { 'spark.sql.autoBroadcastJoinThreshold': '10m' };
  const real = await diffOf('haul/base', `haul_${change}/base`);
  const predicted = await diffOf('haul/sample-joins', `haul_${change}/sample-joins`, { scale: 10, conf });
  const largestShuffle = ({ stages }) => Math.max(...stages.map(({ after }) => after?.shuffle_read_bytes ?? 0));
  expect([predicted.main, predicted.after.shuffles, predicted.notes]).toEqual(['plan', real.after.shuffles, []]);
  expect(largestShuffle(predicted) / largestShuffle(real)).toBeCloseTo(1, 1);
  expect(Math.abs(shareOf(predicted, 'plan') / shareOf(real, 'plan') - 1)).toBeLessThan(0.5);
  expect(predicted.hot_keys.map(({ after }) => after)).toEqual(change === 'hot' ? [expect.closeTo(0.45, 1)] : []);
});

test('a sample that broadcast its new join says that it cannot show a hot key', async () => {
  expect((await diffOf('haul/sample', 'haul_hot/sample', { scale: 10 })).notes).toEqual([
    expect.stringContaining('A hot key would go unseen'),
  ]);
});

test('stages that run side by side share the time by their slots, and a pause goes to the stage after it', () => {
  const stage = (start_ms, end_ms, slots) => ({
    outcome: 'ok',
    start_ms,
    end_ms,
    task_run_ms: slots * (end_ms - start_ms),
  });
  const stages = [stage(0, 8000, 3), stage(0, 4000, 1), stage(9000, 10_000, 4)];
  const times = wallTimes({ stages, duration_ms: 10_000 });
  expect(stages.map((one) => Math.round(times.get(one) / 10))).toEqual([700, 100, 200]);
});

test('a failure that is not of memory is not blamed on a setting', async () => {
  const broken = (log) =>
    log.replace(
      /"Result":"JobSucceeded"(?!.*"JobSucceeded")/s,
      '"Result":"JobFailed","Exception":{"Message":"No such column"}',
    );
  const diff = await diffOf('median/base', ['median/mem600m', broken]);
  expect(diff.verdict).toMatch(
    /^The job now fails for a reason other than memory, which is unexplained, though spark.executor.memory/,
  );
});

test('containers that were killed under less overhead are the settings, though the job got through', async () => {
  const diff = await diffOf('wear/base', 'wear/overhead512m');
  expect([diff.after.outcome, diff.main]).toEqual(['retried', 'settings']);
});

test('a branch whose sample failed is not predicted to be faster', async () => {
  const broken = (log) =>
    log.replace(
      /"Result":"JobSucceeded"(?!.*"JobSucceeded")/s,
      '"Result":"JobFailed","Exception":{"Message":"No such column"}',
    );
  expect((await diffOf('haul/sample', ['haul/sample', broken], { scale: 10 })).verdict).toContain(
    'lacks a part of its run',
  );
});
