import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { tuneText } from '../../src/output/tune-text.js';
import { parseExpectationText } from '../../src/scenario/expectation.js';
import { SORT } from '../cli/workspace.js';
import { oneLine } from '../output/one-line.js';
import { PLAIN } from '../support/style.js';
import { tuned } from './tuned.js';

const bundled = (name) => readFileSync(`scenarios/${name}.yaml`, 'utf8');

async function textOf(given, options) {
  const tuning = await tuned(given, { trials: 1, ...options });
  return oneLine(tuneText({ ...tuning.scenario, name: 'job' }, tuning, [], PLAIN));
}

test("beside the advice to keep today's settings, a cheaper row says what it costs, and nothing is called an answer", async () => {
  const text = await textOf(bundled('dynamic-allocation'));
  expect(text).toMatch(/^job: Keep today's settings\. .* is too slow/);
  expect(text).toMatch(/ today ok .* cheaper but slower ok .* take longer than the limit of .* with --max-time/);
  expect(text).toContain("In the simulation, today's settings have no failed attempt");
  expect(text).not.toMatch(/answer|before|recommended|larger saving/);
});

test('a change that saves nothing leads with what it is for', async () => {
  expect(await textOf(bundled('data-doubles'))).toMatch(
    /^job: Change 1 setting, because otherwise the job fails \(unable_to_acquire\) on 1\.5 times today's data\./,
  );
});

test('an expectation that nothing meets is named, and the job is not called unsafe', async () => {
  const text = await textOf(SORT, { expect: [parseExpectationText('duration_ms < 1s')] });
  expect(text).toMatch(/^job: The search could not meet the expectation duration_ms < 1 s\. .* the job finishes, but/);
  expect(text).not.toContain('safely');
});

test('an expectation that only a slower job meets is named with the time limit', async () => {
  const job = `conf: { spark.executor.instances: 8, spark.executor.memory: 2g }\nstages: [{ read: { size: 20g } }]`;
  const text = await textOf(job, { expect: [parseExpectationText('peak_executors <= 2')] });
  expect(text).toMatch(
    /^job: The search could not meet the expectation peak_executors <= 2 and the time limit of .* together\./,
  );
});

test('an expectation that is ignored is told from one on the same figure that is met', async () => {
  const text = await textOf(bundled('partitions'), { expect: [parseExpectationText('disk_spilled_bytes = 0')] });
  expect(text).toContain('describe the problem to be cured: disk_spilled_bytes > 10 GiB.');
  expect(text).toMatch(/also meet what is expected: [^.]*disk_spilled_bytes = 0 B/);
});

test("the reasons to keep today's settings include an expectation, where there is one", async () => {
  const job = `conf: { spark.executor.instances: 1, spark.executor.cores: 1, spark.executor.memory: 1g }
stages: [{ read: { size: 100m } }]`;
  expect(await textOf(job)).toMatch(/^job: Keep today's settings\. .* is too slow, or is not proven safe\./);
  expect(await textOf(`${job}\nexpect: { disk_spilled_bytes: 0 }`)).toContain('is too slow, misses an expectation, or');
});

test("a flag that is no change is explained, and today's type of node is called that", async () => {
  const job = `conf: { spark.executor.instances: 1, spark.executor.cores: 1, spark.executor.memory: 1g }
cluster: { node: r6g.4xlarge, node_price: { r6g.4xlarge: 0.8, m6g.4xlarge: 0.6 } }
stages: [{ read: { size: 10m } }]`;
  const text = await textOf(job);
  expect(text).toMatch(/^job: Change 1 setting.* --set cluster\.nodes=1 .* The flags also state cluster\.nodes/);
  expect(text).toContain("today's r6g.4xlarge costs at least 33% more");
});
