import { describe, expect, it } from 'vitest';
import { job, play } from '../support/jobs.js';

// The hot key has 1.2 GB of rows, more than the whole 1g heap.
const skewed = { rows: 20_000_000, row_size: 200, keys: 1_000_000, skew: { hot_keys: ['30%'] } };
const lookup = { rows: 1_000_000, row_size: 50 };
const run = (read, operators, settings = {}) =>
  play(job({ 'sql.shuffle.partitions': 50, ...settings }, [{ read, operators }]));

describe('a hot key', () => {
  it.each(['collect_list', 'group_by_key'])('exhausts the heap in %s at any partition count', (operator) => {
    for (const partitions of [50, 2000]) {
      const { failure, failure_report: report } = run(skewed, [operator], { 'sql.shuffle.partitions': partitions });
      expect(failure).toBe('heap_oom');
      expect(report.explanation).toContain("for one key's rows");
    }
  });

  it.each(['sort', 'window', 'hash_aggregate', 'reduce_by_key'])('does not kill %s', (operator) => {
    expect(run(skewed, [operator]).outcome).toBe('ok');
  });

  it("is left out of group_by_key's reported peak", () => {
    const result = run(skewed, ['group_by_key'], { 'executor.memory': '4g' });
    expect(result.peak_task_execution_bytes).toBeLessThan(100e6);
    expect(result.peakOf('user_bytes')).toBeGreaterThan(1.2e9);
  });

  it('cannot be collected into a row of over 2 GiB on any heap', () => {
    const { failure_report: report } = run({ ...skewed, rows: 60_000_000 }, ['collect_list'], {
      'executor.memory': '64g',
    });
    expect(report.spark_message).toContain('Cannot grow BufferHolder');
  });

  it.each([
    ['inner', 'left', 'ok'],
    ['inner', 'right', 'failed'],
    ['left', 'right', 'failed'],
    ['right', 'left', 'failed'],
    ['right', 'right', 'ok'],
    ['semi', 'right', 'ok'],
    ['anti', 'right', 'ok'],
  ])('in a %s merge join, on the %s side: %s', (type, side, outcome) => {
    expect(run(side === 'left' ? [skewed, lookup] : [lookup, skewed], [{ sort_merge_join: { type } }]).outcome).toBe(
      outcome,
    );
  });

  it('spills from the join buffer once its threshold is lowered, but generated code still queues its output', () => {
    const lowered = { 'sql.sortMergeJoinExec.buffer.in.memory.threshold': 4096 };
    expect(run([lookup, skewed], ['sort_merge_join'], lowered).failure).toBe('heap_oom');
    expect(run([lookup, skewed], ['sort_merge_join', { hash_aggregate: { groups: 1 } }], lowered).outcome).toBe('ok');
    const result = run([lookup, skewed], ['sort_merge_join'], { ...lowered, 'sql.codegen.wholeStage': false });
    expect(result.outcome).toBe('ok');
    expect(result.eventsOf('spill').map(({ detail }) => detail)).toContain('join buffer');
  });

  it('is spread by salt, which copies the other side', () => {
    const { outcome, stages } = run([lookup, { ...skewed, salt: 16 }], ['sort_merge_join']);
    expect([outcome, stages[0].input_rows, stages[0].largest_key_bytes]).toEqual(['ok', 36_000_000, 1.2e9 / 16]);
  });
});
