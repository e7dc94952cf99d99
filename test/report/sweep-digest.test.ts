import { expect, test } from 'vitest';
import { figuresOf } from '../../src/analysis/summary.js';
import { simulate } from '../../src/engine/simulate.js';
import { axisOf } from '../../src/report/digest/axes.js';
import { SweepDigest } from '../../src/report/digest/sweep.js';
import { validateScenario } from '../../src/scenario/validate.js';

const sortOf = (read = {}, conf = {}) =>
  validateScenario({
    conf: {
      'spark.executor.instances': 3,
      'spark.executor.cores': 2,
      'spark.sql.adaptive.enabled': false,
      ...conf,
    },
    stages: [{ name: 'sort', read: { size: '8g', keys: 100_000, ...read }, operators: ['sort'] }],
  });

test("an axis rises by size, and places today's value between its neighbours", () => {
  const scenario = sortOf({ salt: 4 }, { 'spark.executor.memory': '3g' });
  const [memory] = axisOf('spark.executor.memory', ['16g', '2048m', '4g', '4g'], [scenario]);
  expect(memory).toMatchObject({ labels: ['2048m', '4g', '16g'], today: { label: '3g', position: 0.5 } });
  const [salt] = axisOf('stages.sort.read.0.salt', [16, 4, 1], [scenario]);
  expect(salt).toMatchObject({ labels: ['1', '4', '16'], today: { position: 1 } });
});

test('of 100,000 points, a sample with every column of the grid is kept, and the best', () => {
  const scenario = sortOf();
  const figures = figuresOf(simulate(scenario));
  const keys = ['spark.sql.shuffle.partitions', 'spark.executor.instances'];
  const digest = new SweepDigest({ title: 'grid', scenarios: [scenario], keys });
  const entryOf = (point) => {
    const values = [1 + Math.floor(point / 32), 1 + (point % 32)];
    const conf = { [keys[0]]: values[0], [keys[1]]: values[1] };
    const outcome = point % 4 === 0 ? 'failed' : 'ok';
    return { point, scenario: 0, values, overrides: { conf }, figures: { ...figures, outcome } };
  };
  for (let point = 0; point < 100_000; point++) digest.add(entryOf(point));
  const page = digest.page({ verdict: '', best: [entryOf(77_777)] });
  expect(page).toMatchObject({ pointCount: 100_000, failedCount: 25_000, best: [77_777] });
  expect(page.points.length).toBeGreaterThan(3000);
  expect(page.points.length).toBeLessThanOrEqual(5001);
  expect(page.points.filter(({ point }) => point === 77_777)).toHaveLength(1);
  expect(page.axes[1].labels).toHaveLength(32);
});
