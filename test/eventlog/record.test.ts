import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { TASK_COLUMNS } from '../../src/eventlog/record/task-table.js';
import { recordedTotals } from '../../src/eventlog/recorded.js';
import { InputError } from '../../src/input/input-error.js';
import * as e from './events.js';

const lost = (text) => ({ Reason: 'ExecutorLostFailure', 'Loss Reason': text });
const job = (tasks, error?) => [
  ...e.start(),
  e.jobStart(0, [0]),
  e.stageSubmitted(0, 2),
  ...tasks,
  e.jobEnd(0, 5000, error),
  e.end,
];

describe('recorded totals', () => {
  test('sum the successful attempts only', () => {
    const app = e.fold(
      job([
        e.taskEnd({ run: 100, gc: 7, peak: 50, spill: [1000, 400] }),
        e.taskEnd({ index: 1, run: 900, spill: [5, 5], peak: 999, reason: lost('exited with code 52') }),
        e.taskEnd({ index: 1, launch: 2000, run: 300, gc: 3, peak: 80, spill: [24, 12] }),
      ]),
    );
    expect(recordedTotals(app)).toEqual({
      outcome: 'retried',
      failure: 'heap_oom',
      duration_ms: 4000,
      tasks: 2,
      failed_tasks: 1,
      memory_spilled_bytes: 1024,
      disk_spilled_bytes: 412,
      task_run_ms: 400,
      task_gc_ms: 10,
      peak_task_execution_bytes: 80,
      evicted_blocks: 0,
      complete: true,
    });
  });

  test('a killed speculative copy is no retry', () => {
    const app = e.fold(job([e.taskEnd(), e.taskEnd({ reason: { Reason: 'TaskKilled' } })]));
    expect(recordedTotals(app)).toMatchObject({ outcome: 'ok', failed_tasks: 1 });
  });

  test('a broadcast that is too large fails the run though every job succeeds', () => {
    const query = [
      e.queryStart(0, e.node('Range', '')),
      e.queryEnd(0, 'Cannot broadcast the table that is larger than 8.0 GiB'),
    ];
    const app = e.fold([...query, ...job([e.taskEnd()])]);
    expect(recordedTotals(app)).toMatchObject({ outcome: 'failed', failure: 'broadcast_too_large' });
  });

  test('an unfinished job ends with its last task', () => {
    const app = e.fold([...e.start(), e.jobStart(0, [0]), e.taskEnd({ launch: 1000, run: 250 })]);
    expect(recordedTotals(app).duration_ms).toBe(250);
    expect(app.notes).toEqual([expect.stringContaining('stops before the end')]);
  });

  test('only a cached block that leaves memory is evicted', () => {
    const updates = [
      ['rdd_1_0', true],
      ['rdd_1_0', false],
      ['rdd_1_1', false],
      ['broadcast_0', true],
      ['broadcast_0', false],
    ];
    const app = e.fold(job([e.taskEnd(), ...updates.map(([id, kept]) => e.blockUpdated(id, kept))]));
    expect(recordedTotals(app).evicted_blocks).toBe(1);
  });

  test('a log with no tasks is refused', () => {
    expect(() => e.fold([...e.start(), e.end])).toThrow('no tasks');
  });
});

describe('events', () => {
  const tasks = Array.from({ length: 1500 }, (_, index) =>
    e.taskEnd({
      index,
      run: index,
      heap: 2 * index,
      read: [10 * index, index],
      sql: [
        [7, 'records read', index],
        [8, 'peak memory', 5],
      ],
    }),
  );

  test('per-task figures and SQL metrics are kept', () => {
    const stage = e.fold(job(tasks)).stages.get(0);
    expect(stage.succeeded.sum('runMs')).toBe((1499 * 1500) / 2);
    expect(stage.succeeded.column('remoteReadBytes')[1234]).toBe(12340);
    expect(stage.metrics.get(7).perTask[1234]).toBe(1234);
    expect(stage.metrics.get(8)).toMatchObject({ total: 7500, tasks: 1500 });
    expect(stage.peaks).toMatchObject({ jvmResidentBytes: 2998, pythonResidentBytes: 1499 });
  });

  test('a log that a tool has rewritten gives the same record', () => {
    const sorted = (_, value) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;
    const events = [e.queryStart(0, e.node('Range', '')), ...job(tasks)];
    const rewritten = e.fold(events.map((event) => JSON.stringify(event, sorted, 1).replaceAll('\n', '')));
    expect(rewritten).toEqual(e.fold(events));
  });

  test('a broken line is left out and reported', () => {
    const app = e.fold(job([e.taskEnd(), e.taskEnd(), JSON.stringify(e.taskEnd()).replace(/,"Input.*/, '}')]));
    expect(recordedTotals(app).tasks).toBe(2);
    expect(app.gaps).toEqual([expect.stringContaining('Line 8')]);
  });

  test('the last plan counts, and started parts that it dropped are kept', () => {
    const started = e.node('ShuffleQueryStage', '', {}, [e.node('Exchange', '', { 'data size': 3 })]);
    const plans = [e.queryStart(4, e.node('Join', '', {}, [started])), e.planUpdate(4, e.node('LocalTableScan', ''))];
    const query = e.fold([...plans, ...job([e.taskEnd()])]).queries.get(4);
    expect(query.plan.name).toBe('LocalTableScan');
    expect(query.droppedPlans[0].children[0].metricIds).toEqual({ 'data size': 3 });
  });

  test('any damage to events gives sound figures or a clear error', () => {
    const events = [
      e.queryStart(0, e.node('Sort', '', { 'peak memory': 8 })),
      e.blockUpdated('rdd_1_0', true),
      ...job(tasks.slice(0, 4)),
    ];
    const mutation = fc.tuple(
      fc.nat(400),
      fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constantFrom(-1, 1e300, '1e999')),
    );
    const property = fc.property(fc.array(mutation, { maxLength: 30 }), (mutations) => {
      const replacements = new Map(mutations);
      let position = 0;
      const damaged = events.map((event) =>
        JSON.stringify(event, (_, value) => (replacements.has(++position) ? replacements.get(position) : value)),
      );
      try {
        const app = e.fold(damaged);
        const figures = Object.values(recordedTotals(app)).filter((value) => typeof value === 'number');
        for (const { succeeded } of app.stages.values())
          figures.push(...TASK_COLUMNS.map((column) => succeeded.sum(column)));
        return figures.every((figure) => Number.isFinite(figure) && figure >= 0);
      } catch (error) {
        return error instanceof InputError;
      }
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
