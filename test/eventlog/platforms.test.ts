import { describe, expect, test } from 'vitest';
import { whyNoEffect } from '../../src/analysis/no-effect.js';
import { simulate } from '../../src/assess/simulate.js';
import { importRun } from '../../src/eventlog/import.js';
import { listAfter } from '../../src/eventlog/tree/plan-text.js';
import { operatorsOf } from '../../src/model/job/tree.js';
import { layoutOf, settingsOf } from '../../src/model/setup/platform.js';
import { scenarioOf } from '../../src/scenario/model-of.js';
import { validateScenario } from '../../src/scenario/validate.js';
import { applyOverrides } from '../../src/scenario/what-if/overrides.js';
import { GIB, MIB } from '../support/jobs.js';
import * as e from './events.js';

const TASKS = Array.from({ length: 8 }, (_, index) => e.taskEnd({ index, input: [1000, 10] }));
const WORK = [e.jobStart(0, [0]), e.stageSubmitted(0, 8), ...TASKS, e.jobEnd(0, 1100)];

/** A log of `executors` executors of 4 cores, dealt over `hosts`. */
function imported(settings, { version = '3.5.1', hadoop = {}, executors = 1, hosts = 1, work = WORK } = {}) {
  const [start, environment, application] = e.start(settings, version);
  const isLocal = /^local(\[|$)/.test(settings['spark.master']);
  const added = Array.from({ length: executors }, (_, index) => ({
    ...e.executorAdded(isLocal ? 'driver' : `${index + 1}`, 4),
    'Executor Info': { Host: `host-${index % hosts}`, 'Total Cores': 4 },
  }));
  const text = e.lines([start, { ...environment, 'Hadoop Properties': hadoop }, application, ...added, ...work, e.end]);
  const lines = (isLocal ? text.replaceAll('"Executor ID":"1"', '"Executor ID":"driver"') : text).trim().split('\n');
  return validateScenario(scenarioOf(importRun(e.fold(lines))));
}
const under = (scenario, conf) => applyOverrides(scenario, { conf });
const executorsUnder = (scenario, conf) => simulate(under(scenario, conf)).peak_executors;

test('a run has a cost even where its executors are announced for another time', () => {
  const lines = e
    .lines([...e.start(), e.executorAdded('1', 4, 9_000_000), ...WORK, e.end])
    .trim()
    .split('\n');
  const scenario = scenarioOf(importRun(e.fold(lines)));
  const hours = scenario.recorded.duration_ms / 3_600_000;
  expect(scenario.recorded.memory_gb_hours / hours).toBeCloseTo(layoutOf(scenario).containerBytes / GIB, 2);
});

test("in local mode the driver's memory is the heap", () => {
  const scenario = imported({
    'spark.master': 'local[4, 3]',
    'spark.driver.memory': '6g',
    'spark.executor.memory': '20g',
  });
  expect(layoutOf(scenario)).toMatchObject({ maxHeapBytes: 6 * GIB, taskSlots: 4, overheadBytes: 0 });
  expect(settingsOf(scenario)['spark.task.maxFailures']).toBe(3);
  expect(layoutOf(under(scenario, { 'spark.driver.memory': '1g' })).maxHeapBytes).toBe(GIB);
  expect(layoutOf(under(scenario, { 'spark.executor.memory': '1g' })).maxHeapBytes).toBe(6 * GIB);
  expect(whyNoEffect(scenario, 'spark.executor.memory')).toContain('spark.driver.memory');
  expect(executorsUnder(scenario, { 'spark.executor.instances': 5 })).toBe(1);
});

describe('overhead', () => {
  const EMR = { 'spark.yarn.executor.memoryOverheadFactor': '0.1875', 'spark.executor.memory': '16g' };

  test("follows EMR's own factor, which Apache's Spark ignores", () => {
    expect(layoutOf(imported(EMR, { version: '3.0.1-amzn-0' })).overheadBytes).toBe(3 * GIB);
    expect(layoutOf(imported(EMR, { version: '3.0.1' })).overheadBytes).toBe(1638 * MIB);
  });

  test.each(['custom:emr-serverless', 'jes', 'dataproc'])('is in a container under the master %s', (master) => {
    const scenario = imported(
      { 'spark.master': master, 'spark.executor.memory': '10g', 'spark.dynamicAllocation.enabled': 'true' },
      { version: '3.3.0' },
    );
    expect(layoutOf(scenario)).toMatchObject({ containerBytes: 11 * GIB, limitBytes: 11 * GIB });
    expect(simulate(scenario).outcome).toBe('ok');
  });
});

describe("YARN's nodes", () => {
  const SETTINGS = { 'spark.executor.memory': '2g', 'spark.executor.memoryOverhead': '1g' };
  const onNodes = (megabytes, more = {}) =>
    imported(SETTINGS, {
      hadoop: { 'yarn.nodemanager.resource.memory-mb': megabytes, ...more },
      executors: 8,
      hosts: 4,
    });

  test('hold as many executors as fit', () => {
    expect(executorsUnder(onNodes('7000'), {})).toBe(8);
    expect(executorsUnder(onNodes('7000'), { 'spark.executor.memory': '4g' })).toBe(4);
  });

  test.each(['8192', '-1', '4000'])(
    'are of unknown size where the log says %s, a default or too little',
    (megabytes) => {
      expect(executorsUnder(onNodes(megabytes), { 'spark.executor.memory': '40g' })).toBe(8);
    },
  );

  test('count cores only under the calculator that does', () => {
    const cores = { 'yarn.nodemanager.resource.cpu-vcores': '12' };
    const dominant = { ...cores, 'yarn.scheduler.capacity.resource-calculator': 'a.DominantResourceCalculator' };
    expect(executorsUnder(onNodes('7000', cores), { 'spark.executor.cores': 8 })).toBe(8);
    expect(executorsUnder(onNodes('7000', dominant), { 'spark.executor.cores': 8 })).toBe(4);
  });

  test('kill nothing where the check is off', () => {
    expect(layoutOf(onNodes('7000', { 'yarn.nodemanager.pmem-check-enabled': 'false' })).limitBytes).toBeUndefined();
  });
});

describe('a standalone cluster', () => {
  const standalone = (settings) =>
    imported({ 'spark.master': 'spark://a:7077', ...settings }, { executors: 4, hosts: 2 });

  test('follows spark.cores.max, and not spark.executor.instances', () => {
    const scenario = standalone({ 'spark.cores.max': '16' });
    expect(
      [{}, { 'spark.cores.max': 8 }, { 'spark.cores.max': 32 }, { 'spark.executor.instances': 1 }].map((conf) =>
        executorsUnder(scenario, conf),
      ),
    ).toEqual([4, 2, 8, 4]);
    expect(whyNoEffect(scenario, 'spark.executor.instances')).toContain('spark.cores.max');
  });

  test('has no more to give where the run took all of it', () => {
    expect(
      [{ 'spark.cores.max': 8 }, { 'spark.cores.max': 32 }, { 'spark.executor.instances': 9 }].map((conf) =>
        executorsUnder(standalone({}), conf),
      ),
    ).toEqual([2, 4, 4]);
  });
});

test.each(['2.4.7-amzn-1', '3.1.2'])('adaptive execution is on in %s where the plan shows it', (version) => {
  const isAdaptive = (root) =>
    settingsOf(imported({}, { version, work: [e.queryStart(0, e.node(root, root)), ...WORK] }))[
      'spark.sql.adaptive.enabled'
    ];
  expect([isAdaptive('AdaptiveSparkPlan'), isAdaptive('Project')]).toEqual([true, false]);
});

test('Spark before 1.6 is said not to be modelled, and its <driver> is no executor', () => {
  const manager = {
    Event: 'SparkListenerBlockManagerAdded',
    'Block Manager ID': { 'Executor ID': '<driver>' },
    'Maximum Memory': GIB,
  };
  for (const version of ['1.4.1', '']) {
    const scenario = imported({}, { version, executors: 2, work: [manager, ...WORK] });
    expect(scenario.unmodelled).toEqual([{ kind: 'engine', text: expect.stringContaining('before 1.6') }]);
    expect(scenario.conf['spark.executor.instances']).toBe(2);
  }
});

test('a stage that lacks many of its tasks is named with its label', () => {
  const { recorded } = imported(
    {},
    {
      work: [
        e.jobStart(0, [0]),
        e.stageSubmitted(0, 8),
        ...TASKS.slice(0, 2),
        { ...e.stageSubmitted(0, 8), Event: 'SparkListenerStageCompleted' },
        e.jobEnd(0, 1100),
      ],
    },
  );
  expect(recorded.gaps).toEqual(['The log lacks many tasks of stage 0 (scan).']);
});

test.each([[[...TASKS]], [[e.jobStart(0, [0]), ...TASKS, e.jobEnd(0, 1100)]]])(
  'tasks whose stage was never announced are read, as a gap: %#',
  (work) => {
    const scenario = imported({}, { work });
    expect(simulate(scenario).tasks).toBe(8);
    expect(scenario.recorded.gaps.join()).toContain('lacks the start of stage 0, so');
  },
);

test("a cache's size comes from the tasks' Updated Blocks", () => {
  const level = { 'Use Memory': true, Deserialized: true };
  const tasks = TASKS.map((task, index) => {
    const block = { 'Block ID': `rdd_0_${index}`, Status: { 'Storage Level': level, 'Memory Size': 16 * MIB } };
    return { ...task, 'Task Metrics': { ...task['Task Metrics'], 'Updated Blocks': [block] } };
  });
  const stage = e.stageSubmitted(0, 8, [e.rdd(0, 'MapPartitionsRDD', 'map', [], 8, level)]);
  const scenario = imported({}, { work: [e.jobStart(0, [0]), stage, ...tasks, e.jobEnd(0, 1100)] });
  expect(operatorsOf(scenario.stages[0]).find(({ cache }) => cache).cache.size).toBe(128 * MIB);
});

test('a list that ends in "... N more fields" has that many more, like those shown', () => {
  const functions = listAfter(
    'HashAggregate(keys=[k#1], functions=[merge_sum(a#2), partial_max(b#3), ... 5 more fields])',
    'functions=[',
  );
  expect([functions.length, functions.at(-1)]).toEqual([7, 'partial_max(b#3)']);
});

test('the results of a stage with many tasks keep their size', () => {
  const tasks = Array.from({ length: 1000 }, (_, index) => {
    const task = e.taskEnd({ index, input: [1000, 10] });
    return { ...task, 'Task Metrics': { ...task['Task Metrics'], 'Result Size': 11_500 } };
  });
  const scenario = imported({}, { work: [e.jobStart(0, [0]), e.stageSubmitted(0, 1000), ...tasks, e.jobEnd(0, 1100)] });
  expect(simulate(scenario).margins.find(({ limit }) => limit === 'result_size').peak).toBe(11_500_000);
});
