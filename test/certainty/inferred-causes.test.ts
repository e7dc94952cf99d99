import { expect, test } from 'vitest';
import { fitScenario } from '../../src/analysis/fit-input.js';
import { simulate } from '../../src/assess/simulate.js';
import { loadInput } from '../../src/node/load-input.js';
import { runScenario } from '../../src/node/run.js';
import { parseSize } from '../../src/quantities/units.js';
import { validateScenario } from '../../src/scenario/validate.js';
import { applyOverrides } from '../../src/scenario/what-if/overrides.js';
import { workspace } from '../cli/workspace.js';
import { oneLine } from '../output/one-line.js';
import { answerTo } from '../support/answers.js';

const load = async (name) => (await loadInput(`test/fixtures/faults/${name}.yaml`)).scenario;
const findingOf = async (name) => (await runScenario(await load(name))).summary.findings[0];
const curesOf = ({ remedies }) => remedies.filter(({ verdict }) => verdict === 'cures');
const observing = (failure) =>
  validateScenario({
    conf: { 'spark.executor.memory': '4g' },
    stages: [{ read: { size: '1g' }, operators: ['sort'], observed: { failure } }],
  });

test.each([
  'heap_oom',
  'container_killed',
  'direct_oom',
  'driver_oom',
  'unable_to_acquire',
  'result_too_large',
  'broadcast_too_large',
  'heartbeat_timeout',
  'python_oom',
])('an observed %s is reproduced, or is a contradiction', async (failure) => {
  const answer = await answerTo(fitScenario(observing(failure)));
  expect([failure, 'contradiction']).toContain(answer.certainty === 'none' ? answer.unknowns[0].kind : answer.failure);
});

test('a program that skips the fit gets no all-clear', async () => {
  expect((await runScenario(observing('heap_oom'))).summary.certainty).toBe('none');
});

test('a driver that survived on 512m keeps that size, and survives on 1g', async () => {
  const scenario = await load('driver-survived');
  expect(scenario.conf['spark.driver.memory']).toBe('512m');
  expect(simulate(applyOverrides(scenario, { conf: { 'spark.driver.memory': '1g' } })).outcome).toBe('ok');
});

test('the largest task that survived is only a lower bound for the one that died', async () => {
  const finding = await findingOf('survivors-only');
  expect(finding.caveats.join()).toContain('lower bound');
  expect(curesOf(finding).map(({ flags }) => flags)).not.toContain('--conf spark.executor.memory=32g');
});

test('a hot task has one story: the title and what fills the heap agree', async () => {
  const { summary } = await runScenario(await load('hot-task-from-the-ui'));
  expect(summary.findings[0].title).toBe('A hot key fills the heap');
  expect(summary.failure_report.explanation).toContain("for one key's rows");
  // The UI's quantiles were put on the left side, but it is the right side that a left join buffers.
  expect(summary.findings[0].caveats.join()).toContain('input right');
});

test('inferred memory may grow with the rows of a task, and the verdict gives both outcomes', async () => {
  const file = `${process.cwd()}/test/fixtures/faults/few-write-tasks.yaml`;
  const { spillway, json } = workspace();
  const flags = [file, '--set', 'stages.write.partitions=200'];
  expect(await json(['run', ...flags])).toMatchObject({ outcome: 'ok', certainty: 'low' });
  const verdict = oneLine((await spillway(['run', ...flags])).stdout.split('\n\n')[0]);
  expect(verdict).toMatch(/Certainty is low.*the job finishes\..*it fails with heap_oom.*HeapDumpOnOutOfMemoryError/);
  expect((await spillway(['check', ...flags])).status).toBe(3);
});

test('no memory is inferred where serialised blocks that did not fit explain the failure', async () => {
  const written = await load('few-write-tasks');
  const operators = [{ cache: { name: 'statuses', level: 'MEMORY_AND_DISK_SER' } }];
  const { summary } = await runScenario({ ...written, stages: [{ ...written.stages[0], operators }] });
  expect(summary.failure_report.explanation).toMatch(/needed about [^,]* for cached blocks/);
});

test('a container that was killed just over its limit needs no more overhead than the 2g that cured the real one', async () => {
  const { overrides } = curesOf(await findingOf('killed-just-over')).find(({ title }) =>
    /^\w+ of overhead$/.test(title),
  );
  // It ran on Spark 1.6, which has only YARN's name for the setting.
  expect(parseSize(overrides.conf['spark.yarn.executor.memoryOverhead'])).toBeLessThanOrEqual(2 * 2 ** 30);
});

test.each(['survivors-only', 'few-write-tasks', 'killed-just-over'])(
  'what cures %s leaves no doubt about the cause',
  { tags: 'slow' },
  async (name) => {
    const scenario = await load(name);
    const cures = curesOf(await findingOf(name));
    expect(cures).not.toEqual([]);
    for (const { overrides } of cures)
      expect(await answerTo(applyOverrides(scenario, overrides))).toMatchObject({ outcome: 'ok', certainty: 'high' });
  },
);
