import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { findingsOf } from '../../src/analysis/findings/index.js';
import { applyOverrides, layoutOf, loadInput, runScenario, simulate, tune } from '../../src/index.js';
import { workspace } from '../cli/workspace.js';
import { oneLine } from '../output/one-line.js';
import { runMany } from '../support/jobs.js';

const sweepOf = async (file, axis) =>
  oneLine((await workspace().spillway(['sweep', resolve('test/assess', file), '--vary', axis])).stdout);

test('a safe row beats a tie that is close to a limit', async () => {
  expect(await sweepOf('near-limit.yaml', 'spark.executor.memoryOverhead=2000m..2600m:100m')).toContain(
    'The best row is executor.memoryOverhead=2500m.',
  );
});

test('the unknown that decides the choice stands beside it', { tags: 'slow' }, async () => {
  expect(await sweepOf('large-join.yaml', 'spark.sql.shuffle.partitions=2000,4000,8000')).toMatch(
    /best row is shuffle.partitions=4000\..*5 times their stored size.*TiB\. The best row is then shuffle.partitions=8000/,
  );
});

test.each(['partitions', 'small-table', 'cache-evicted', 'small-files', 'crowded-executor'])(
  'in %s, what cures leaves no such finding',
  async (name) => {
    const { scenario } = await loadInput(`scenarios/${name}.yaml`);
    const { findings } = (await runScenario(scenario)).summary;
    const cures = findings.flatMap(({ title, remedies }) =>
      remedies.filter(({ verdict }) => verdict === 'cures').map(({ overrides }) => ({ title, overrides })),
    );
    expect(cures.length).toBeGreaterThan(0);
    for (const { title, overrides } of cures) {
      const changed = applyOverrides(scenario, overrides);
      expect(findingsOf(changed, simulate(changed)).map((finding) => finding.title)).not.toContain(title);
    }
  },
);

test.each(['star', 'whales', 'sessions'])('a smaller container for %s holds its likely range', async (job) => {
  const { scenario: log } = await loadInput(`accuracy/ordinary/runs/${job}/base.zstd`);
  const scenario = applyOverrides(log, {
    set: { 'cluster.manager': 'yarn' },
    conf: { 'spark.executor.memory': '16g' },
  });
  const { conf, set, summary, certainty } = await tune(scenario, { runMany, trials: 1, runnersUp: false });
  const { limitBytes } = layoutOf(applyOverrides(scenario, { conf, set }));
  expect([certainty, limitBytes < layoutOf(scenario).limitBytes]).toEqual(['high', true]);
  expect(summary.likely.peak_container_bytes.high).toBeLessThanOrEqual(limitBytes);
});

test('the cost is 0.005 for a GB-hour and 0.04 for a core-hour, or the price of the nodes', async () => {
  const { json, spillway } = workspace();
  const args = ['run', resolve('test/assess/near-limit.yaml')];
  const run = await json(args);
  expect(run.resource_cost).toBeCloseTo(0.005 * run.memory_gb_hours + 0.04 * run.core_hours, 7);
  expect((await spillway(args)).stdout).toContain(
    `Cost    ${Number(run.resource_cost.toPrecision(3))} at standard prices`,
  );
  const priced = [...args, '--set', 'cluster.node=r5.4xlarge', '--set', 'cluster.node_price=1000'];
  expect((await spillway(priced)).stdout).toContain(`Cost    ${(await json(priced)).cost.toFixed(2)} for`);
});
