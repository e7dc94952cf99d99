import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isHarmless } from '../../src/conf/harmless-settings.js';
import { defaultSettings, isModelled, parseSetting } from '../../src/conf/settings.js';
import { planNodeKind } from '../../src/eventlog/describe/parse.js';
import { importRun } from '../../src/eventlog/import.js';
import { scenarioSchema } from '../../src/scenario/schema/schema.js';
import { applyOverrides } from '../../src/scenario/what-if/overrides.js';
import * as e from '../eventlog/events.js';

// accuracy/jobs/SparkInventory.java prints these lists from Spark's jars.
const listed = (spark, kind) =>
  readFileSync(`test/fixtures/spark/${spark}.tsv`, 'utf8')
    .split('\n')
    .map((line) => line.split('\t'))
    .flatMap(([first, ...rest]) => (first === kind ? [rest] : []));

describe.each([3.5, 4.1])('of the settings in the jars of Spark %d', (spark) => {
  const settings = listed(spark, 'setting');
  const scenario = scenarioSchema.parse({ spark, stages: [{ read: { size: '1g' } }] });

  test('each is modelled, is known to be harmless, or raises a doubt when it is changed', () => {
    const others = settings.map(([key]) => key).filter((key) => !isModelled(key) && !isHarmless(key));
    const isDoubted = (key) => applyOverrides(scenario, { conf: { [key]: '77' } }).unmodelled?.[0].text.includes(key);
    expect(others.length).toBeGreaterThan(500);
    expect(others.filter((key) => !isDoubted(key))).toEqual([]);
  });

  test("none that names memory, a buffer, a spill or a task's size passes as harmless", () => {
    const onMemory = /memory|heap|buffer|spill|batch|partitions$|cores|speculation/i;
    const outsideTheJob =
      /^spark\.(history|worker|master|deploy|eventLog|connect|ui|test|testing|mesos|yarn\.am|sql\.(legacy|planChangeLog))\./;
    const keys = settings.map(([key]) => key).filter((key) => onMemory.test(key) && !outsideTheJob.test(key));
    expect(keys.filter((key) => !isModelled(key) && isHarmless(key))).toEqual([]);
  });

  test("each that is modelled has Spark's default, unless the platform or another key gives it", () => {
    const ours = defaultSettings(spark);
    const stated = settings.filter(([key, value]) => isModelled(key) && value && ours[key] !== undefined);
    expect(stated.length).toBeGreaterThan(60);
    expect(stated.map(([key]) => [key, ours[key]])).toEqual(
      stated.map(([key, value]) => [key, parseSetting(key, value)]),
    );
  });
});

/** Each hands its rows on one by one, or is no operator that runs. */
const HOLD_NOTHING = `AdaptiveSparkPlan BroadcastQueryStage CollectMetrics ColumnarToRow EventTimeWatermark InputAdapter
  ResultQueryStage ReusedExchange RowToColumnar Sample ShuffleQueryStage TableCacheQueryStage UpdateEventTimeColumn
  WholeStageCodegen`.split(/\s+/);

/** A query of one stage, in which the operator counts the rows. */
function queryWith(name, isLeaf) {
  const counted = (id) => ({ 'number of output rows': id });
  const plan = e.node(name, name, counted(1), isLeaf ? [] : [e.node('Range', 'Range (0, 9)', counted(2))]);
  const sql = (isLeaf ? [1] : [1, 2]).map((id) => [id, 'number of output rows', 9]);
  return [
    ...e.start(),
    e.executorAdded('1', 1),
    e.queryStart(0, plan),
    e.jobStart(0, [0], { 'spark.sql.execution.id': '0' }),
    e.stageSubmitted(0, 1),
    e.taskEnd({ sql }),
    e.jobEnd(0, 2000),
    e.end,
  ];
}

describe.each([3.5, 4.1])('of the physical operators in the jars of Spark %d', (spark) => {
  const operators = listed(spark, 'operator')
    .filter(([, shape]) => shape !== 'command')
    .map(([name, shape]) => ({ name, isLeaf: shape === 'leaf', kind: planNodeKind(name, shape === 'leaf' ? 0 : 1) }));

  test('only those that are known to hold nothing are passed over', () => {
    const passed = operators.filter(({ kind }) => ['wrapper', 'pass_through', 'sample'].includes(kind));
    expect(passed.map(({ name }) => name).filter((name) => !HOLD_NOTHING.includes(name))).toEqual([]);
  });

  test('each that has no rule raises a doubt that names it', () => {
    const others = operators.filter(({ kind }) => kind.startsWith('other'));
    const isDoubted = ({ name, isLeaf }) =>
      JSON.stringify(importRun(e.fold(queryWith(name, isLeaf))).job.unmodelled ?? []).includes(name);
    expect(others.length).toBeGreaterThan(10);
    expect(others.filter((one) => !isDoubted(one)).map(({ name }) => name)).toEqual([]);
  });
});
