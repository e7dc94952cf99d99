import { describe, expect, test, vi } from 'vitest';
import { findingsOf } from '../../src/analysis/findings/index.js';
import { fitScenario } from '../../src/analysis/fit-input.js';
import { simulate } from '../../src/assess/simulate.js';
import { operatorsOf } from '../../src/model/job/tree.js';
import { unknownsOf } from '../../src/model/unknowns/unknowns.js';
import { loadInput } from '../../src/node/load-input.js';
import { modelOf } from '../../src/scenario/model-of.js';
import { applyOverrides } from '../../src/scenario/what-if/overrides.js';
import { answerTo } from '../support/answers.js';
import { conf, MIB } from '../support/jobs.js';

// What is expected here follows from the jobs under accuracy/ordinary, or is what Spark did in another run there.

vi.setConfig({ testTimeout: 60_000 });

const AS_YARN = { 'cluster.manager': 'yarn', 'cluster.min_allocation': '1m' };
const load = async (run) => (await loadInput(`accuracy/ordinary/runs/${run}.zstd`)).scenario;
const functionsOf = ({ stages }) => stages.flatMap(operatorsOf).flatMap(({ python }) => python ?? []);
const groupedStage = async (run) =>
  (await load(run)).stages.find((stage) => functionsOf({ stages: [stage] }).length > 0);
const unknownIn = (scenario, name) => unknownsOf(modelOf(scenario)).find((unknown) => unknown.name === name);

describe("an RDD's reduceByKey", () => {
  test('shows its keys where its tasks differ in size: 9 topics, each with 40,000 words', async () => {
    const [{ groups }] = functionsOf(await load('themes/facts3-overhead1g'));
    expect(Math.abs(groups / 360_000 - 1)).toBeLessThan(0.25);
  });

  test('is taken to hold all its rows where they do not', async () => {
    expect(functionsOf(await load('themes/base')).map(({ groups }) => groups)).toEqual([undefined, undefined]);
  });
});

describe('the plan shows each function', () => {
  test.each([
    ['digests', ['udf', 'applyInPandas']],
    // Spark pushes the filter down, and so calls the function twice.
    ['triage', ['pandas_udf', 'pandas_udf']],
    ['anomalies', ['mapInPandas']],
    ['redact', ['mapInArrow']],
    ['outages', ['applyInPandas']],
    ['variety', ['grouped_agg']],
    ['deviation', ['grouped_agg']],
    ['vocabulary', ['rdd_shuffle', 'rdd_shuffle']],
  ])('of %s', async (job, names) => {
    expect(functionsOf(await load(`${job}/base`)).map((fields) => fields.function)).toEqual(names);
  });

  test('with only the columns that it is given: one double of six columns', async () => {
    expect(functionsOf(await load('deviation/base'))).toMatchObject([{ row_size: 8, strings: 0 }]);
  });

  test('with a list of floats as numbers, and not as text', async () => {
    expect(functionsOf(await load('moods/base'))).toMatchObject([{ strings: 1, string_size: 0 }]);
  });

  test('with the bytes that were sent, however well the files compress: texts of 22 times 48 characters', async () => {
    const [{ row_size: bytes }] = functionsOf(await load('redact/base'));
    expect(bytes / (21.5 * 48)).toBeCloseTo(1, 1);
  });
});

describe('groups', () => {
  test("are counted by an aggregate's output: six faculties", async () => {
    expect((await groupedStage('variety/base')).read[0].keys).toBe(6);
  });

  test('show their largest by the rows that each task returned: one course has 30% of the visits', async () => {
    expect((await groupedStage('study_paths/base')).read[0].skew.hot_keys).toEqual([expect.closeTo(0.3, 2)]);
  });

  test('that the log does not count stay an unknown', async () => {
    expect(unknownIn(await load('outages/base'), 'group_share').max).toBeGreaterThan(1 / 12);
  });

  test('of 100 times the size are killed in a container, doubted without one, and never a reason to shrink', async () => {
    const grown = applyOverrides(await load('score/base'), { scale: 100 });
    expect(simulate(applyOverrides(grown, { set: AS_YARN })).failure).toBe('container_killed');
    const answer = await answerTo(grown);
    expect(answer.unknowns.find(({ kind }) => kind === 'unknown_limit')).toMatchObject({ certainty: 'low' });
    expect(findingsOf(grown, answer).map(({ kind }) => kind)).not.toContain('oversized');
  });
});

describe('what the function adds', () => {
  test('is narrowed by samples: a model of 500,000 by 24 doubles is 92 MiB', async () => {
    const { value, max } = unknownIn(await load('anomalies/base'), 'python_per_task');
    expect(value / (92 * MIB)).toBeCloseTo(1, 0);
    expect(max).toBeGreaterThan(92 * MIB);
  });

  test('is doubted without them, with the two settings that record it', async () => {
    const tight = applyOverrides(await load('wear/base'), {
      set: AS_YARN,
      conf: conf({ 'executor.memoryOverhead': '1200m' }),
    });
    const { outcome, certainty, unknowns } = await answerTo(tight);
    expect([outcome, certainty]).toEqual(['ok', 'low']);
    expect(unknowns[0].settle_with).toMatch(/processTreeMetrics\.enabled=true and .*logStageExecutorMetrics=true/);
  });

  test('is narrowed by surviving in a container', async () => {
    const { scenario } = await loadInput('accuracy/ordinary/runs/vocabulary/base.zstd');
    const settings = { ...scenario.recorded.conf, 'spark.executor.memoryOverhead': '128m' };
    const contained = fitScenario({
      ...scenario,
      cluster: { ...scenario.cluster, manager: 'yarn', min_allocation: MIB },
      recorded: { ...scenario.recorded, conf: settings },
      fit: undefined,
    });
    expect(unknownIn(contained, 'python_per_task').max).toBeLessThan(unknownIn(scenario, 'python_per_task').max);
  });
});

describe('exit code 137 on a standalone cluster', () => {
  test.each([
    'score/overhead384m',
    'wear/overhead512m',
    'forecast/overhead384m',
    'anomalies/cores6-overhead1g',
    'loyalty/cores8-overhead1500m',
    'readability/cores6-overhead800m',
  ])('is replayed as a kill in %s', async (run) => {
    const scenario = await load(run);
    expect(scenario.cluster.manager).toBe('standalone');
    expect(simulate(scenario).failure).toBe('container_killed');
    expect(scenario.fit.replay.contradiction).toBeUndefined();
  });

  test('gives a limit only where it happened', async () => {
    expect((await load('score/overhead384m')).cluster.memory_limit).toBe((1024 + 384) * MIB);
    expect((await load('score/base')).cluster.memory_limit).toBeUndefined();
  });

  test('leaves one executor, although others died before they had started', async () => {
    expect((await load('score/overhead384m')).cluster.max_executors).toBe(1);
  });
});
