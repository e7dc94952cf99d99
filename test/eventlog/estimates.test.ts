import { describe, expect, test } from 'vitest';
import { SELECTIVITY } from '../../src/calibration/row-estimates.js';
import { selectivityOf } from '../../src/eventlog/estimates/selectivity.js';
import { importRun } from '../../src/eventlog/import.js';
import { scenarioOf } from '../../src/scenario/model-of.js';
import * as e from './events.js';

const { equality, range, other } = SELECTIVITY;

test.each([
  ['isnotnull(k#1)', 1],
  ['(isnotnull(k#1) AND (k#1 = 3))', equality],
  ['NOT (k#1 = 3)', 1 - equality],
  ['((k#1 = 3) OR (k#1 = 4))', 1 - (1 - equality) ** 2],
  ['((k#1 = 3) AND (v#2 > 4))', equality * Math.sqrt(range)],
  ['Contains(name#3, a = b)', other],
])('the filter %s', (condition, share) => expect(selectivityOf(condition)).toBeCloseTo(share, 9));

describe('work that never ran', () => {
  const ROWS = 'number of output rows';
  const OOM = { Reason: 'ExceptionFailure', Description: 'java.lang.OutOfMemoryError: Java heap space' };
  const TABLE_ROWS = { sales: 8e6, customers: 1e5 };
  const scan = (table, id, key) =>
    e.node(
      `Scan parquet ${table}`,
      `FileScan parquet [${key}] Location: InMemoryFileIndex(1 paths)[file:/${table}]`,
      { [ROWS]: id },
      [],
      { ReadSchema: `struct<${key.split('#')[0]}:bigint>`, Location: `InMemoryFileIndex(1 paths)[file:/${table}]` },
    );
  const exchange = (id, key, input) =>
    e.node(
      'Exchange',
      `Exchange hashpartitioning(${key}, 4), ENSURE_REQUIREMENTS, [plan_id=${id}]`,
      { 'data size': id, 'records read': id + 1, 'local bytes read': id + 2 },
      [input],
    );
  const filter = (condition, input) => e.node('Filter', `Filter ${condition}`, { [ROWS]: 50 }, [input]);
  const sales = exchange(10, 'buyer#1L', scan('sales', 13, 'buyer#1L'));
  const join = (customers, type = 'Inner') =>
    e.node('SortMergeJoin', `SortMergeJoin [buyer#1L], [id#2L], ${type}`, { [ROWS]: 30 }, [
      sales,
      exchange(20, 'id#2L', customers),
    ]);
  const allCustomers = scan('customers', 23, 'id#2L');
  const writes = (stage, id, scanned, kept = scanned) => [
    e.stageSubmitted(stage, 1),
    e.taskEnd({
      stage,
      input: [8 * scanned, scanned],
      write: [8 * kept, kept],
      sql: [[id, 'data size', 16 * kept], [id + 3, ROWS, scanned], ...(kept < scanned ? [[50, ROWS, kept]] : [])],
    }),
  ];

  /** Both tables are shuffled, and the first task of their join dies. */
  function afterFailure(plan, keptCustomers = TABLE_ROWS.customers) {
    const events = [
      ...e.start({ 'spark.sql.adaptive.enabled': 'false', 'spark.sql.shuffle.partitions': '4' }),
      e.executorAdded('1', 2),
      e.queryStart(
        0,
        e.node('Sort', 'Sort [buyer#1L ASC NULLS FIRST], false, 0', {}, [exchange(40, 'buyer#1L', plan)]),
      ),
      e.jobStart(0, [0, 1, 2, 3], { 'spark.sql.execution.id': '0' }),
      ...writes(0, 10, TABLE_ROWS.sales),
      ...writes(1, 20, TABLE_ROWS.customers, keptCustomers),
      e.stageSubmitted(2, 4),
      e.taskEnd({ stage: 2, launch: 2000, reason: OOM }),
      e.jobEnd(0, 3000, `Lost task 0.3: ${OOM.Description}`),
      e.end,
    ];
    const { stages, unknowns } = scenarioOf(importRun(e.fold(events)));
    return { read: stages.at(-1).read[0], name: stages.at(-1).name, unknowns };
  }

  test('a join with a table of its keys keeps every fact', () => {
    const { read, name, unknowns } = afterFailure(join(allCustomers));
    expect(read).toMatchObject({ rows: TABLE_ROWS.sales, guessed: true });
    expect(unknowns).toContainEqual(
      expect.objectContaining({ name: 'row_count_factor', stages: expect.arrayContaining([name]) }),
    );
  });

  test.each([
    ['Inner', 0.02],
    ['LeftSemi', 0.02],
    ['LeftAnti', 0.98],
    ['LeftOuter', 1],
  ])('where a filter was seen to keep 2%% of the keys, %s keeps %d of the facts', (type, share) => {
    const { read } = afterFailure(join(filter('(id#2L > 5)', allCustomers), type), 0.02 * TABLE_ROWS.customers);
    expect(read.rows / TABLE_ROWS.sales).toBeCloseTo(share, 3);
  });

  test("each task of a partial aggregate on a join's key gives no more rows than there are keys", () => {
    const detail = 'HashAggregate(keys=[buyer#1L], functions=[partial_count(1)])';
    const { read } = afterFailure(e.node('HashAggregate', detail, { [ROWS]: 60 }, [join(allCustomers)]));
    expect(read.rows).toBeGreaterThanOrEqual(TABLE_ROWS.customers);
    expect(read.rows).toBeLessThanOrEqual(4 * TABLE_ROWS.customers);
  });
});
