import { expect, test } from 'vitest';
import { formatCost, formatDuration } from '../../src/quantities/format.js';
import { BIN, SORT, workspace } from '../cli/workspace.js';
import { oneLine } from '../output/one-line.js';
import { GATHER } from '../support/sweep-jobs.js';

/** What `run --json` prints for these flags, as a shell reads them. */
async function runWith({ start }, flags) {
  const command = [process.execPath, BIN, 'run', 'job.yaml', '--json', '--no-remedies'];
  const { stdout, stderr } = await start('sh', ['-c', `"$@" ${flags}`, 'sh', ...command]);
  expect(stdout, stderr).not.toBe('');
  return JSON.parse(stdout);
}

const confFlags = ({ conf }) => Object.entries(conf).map(([key, value]) => `--conf ${key}=${value}`);

test('where only more data defeats every choice, each figure says which data it is for', async () => {
  const place = workspace(GATHER);
  const args = ['tune', 'job.yaml', '--headroom', '10', '--trials', '2'];
  const [{ stdout, status }, tuning] = await Promise.all([place.spillway(args), place.json(args)]);
  const text = oneLine(stdout);
  expect(status).toBe(1);
  expect(text).toContain("With the settings that came closest, the job fails (heap_oom) on 10 times today's data.");
  expect(text).toContain("These figures are for today's settings on 10 times today's data.");
  expect(text).toContain('A hot key fills the heap, in stage gather (groupByKey).');
  expect(text).toMatch(/today 1x ok .* today 10x heap_oom .* closest 1x ok .* closest 10x heap_oom/);
  for (const flag of confFlags(tuning.closest)) expect(text).toContain(flag);
  const grown = await runWith(place, `${confFlags(tuning.closest).join(' ')} --scale 10`);
  expect(grown).toMatchObject(tuning.closest.with_headroom.summary);
});

test.each([
  [[], '--scale 10 '],
  [['--scale', '2'], '--scale 20 '],
])('the flags of a change to the job give its figures, after %j', async (given, scale) => {
  const place = workspace(GATHER);
  const { job_changes: changes } = await place.json([
    'tune',
    'job.yaml',
    '--headroom',
    '10',
    '--trials',
    '1',
    ...given,
  ]);
  const [{ flags, effect }] = changes;
  expect(flags).toContain(scale);
  const { resource_cost: cost } = await runWith(place, flags);
  expect(effect).toContain(`cost ${formatCost(cost)}`);
});

test('a time that cannot be met is stated as what was asked, beside what the closest settings take', async () => {
  const place = workspace({ 'job.yaml': SORT });
  const { stdout } = await place.spillway(['tune', 'job.yaml', '--max-time', '1s', '--trials', '2']);
  const closest = await runWith(place, stdout.match(/--conf \S+/g).join(' '));
  expect(oneLine(stdout)).toContain(
    'The search could not meet the time limit of 1 s. ' +
      `With the settings that came closest, the job finishes, but it takes ${formatDuration(closest.duration_ms)} on today's data,`,
  );
});

test('a failure that the closest settings have cured is not given as what stands in the way', async () => {
  const job = `${process.cwd()}/scenarios/skewed-join.yaml`;
  const { today, closest, examined, causes } = await workspace().json([
    'tune',
    job,
    '--max-time',
    '1s',
    '--trials',
    '2',
  ]);
  expect([today.summary.outcome, closest.summary.outcome]).toEqual(['failed', 'ok']);
  expect(examined?.conf ?? closest.conf).toEqual(closest.conf);
  expect(causes.join()).not.toContain('fills the heap');
});
