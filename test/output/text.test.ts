import { expect, test } from 'vitest';
import { fitScenario } from '../../src/analysis/fit-input.js';
import { summarize } from '../../src/analysis/summary.js';
import { simulate } from '../../src/assess/simulate.js';
import { InputError } from '../../src/input/input-error.js';
import { layoutOf } from '../../src/model/setup/platform.js';
import { errorText } from '../../src/output/error-text.js';
import { jsonText } from '../../src/output/json.js';
import { summaryText } from '../../src/output/summary-text.js';
import { wrap } from '../../src/output/text.js';
import { Timeline } from '../../src/output/timeline.js';
import { paintedDoubts } from '../../src/output/verdict.js';
import { validateScenario } from '../../src/scenario/validate.js';
import { runMany } from '../support/jobs.js';
import { PLAIN } from '../support/style.js';

const CONTROL = /[^\P{Cc}\n]|\p{Bidi_Control}/u;
const SMALL = { read: { size: '1m' }, partitions: 1 };
const FATAL = { ...SMALL, operators: { user_code: { heap_per_task: '9g' } } };

async function screenOf(data, style = PLAIN) {
  const scenario = fitScenario(validateScenario(data));
  const timeline = new Timeline();
  const result = simulate(scenario, { sample: (row) => timeline.add(row) });
  const summary = await summarize(scenario, result, {
    asRecorded: scenario,
    runMany,
  });
  return summaryText({ summary, timeline, layout: layoutOf(scenario) }, style);
}

test('a thousand stages fit one screen of 80 columns, with the one that failed', async () => {
  const stages = [...Array.from({ length: 999 }, () => SMALL), { ...FATAL, name: 'last', after: 998 }];
  const lines = (await screenOf({ name: 'job', stages }, { ...PLAIN, width: 80 })).split('\n');
  expect(lines.length).toBeLessThanOrEqual(40);
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
  expect(lines[0]).toMatch(/^job fails after .*heap/);
  expect(lines).toContainEqual(expect.stringMatching(/^Spark says: java.lang.OutOfMemoryError/));
  expect(lines).toContainEqual(expect.stringMatching(/^last .* failed$/));
});

test('a contradiction comes first, and recorded stands beside simulated', async () => {
  const screen = await screenOf({ stages: FATAL, recorded: { outcome: 'ok', duration_ms: '5min' } });
  expect(screen).toMatch(/^Do not rely on this result/);
  expect(screen).toMatch(/\nrecorded +ok +5 min.*\nsimulated +failed/);
});

test('settings that are not modelled are listed without their values', async () => {
  const screen = await screenOf({ stages: SMALL, conf: { 'spark.hadoop.password': 'hunter2' } });
  expect(screen).toContain('Not modelled: spark.hadoop.password.');
  expect(screen).not.toContain('hunter2');
});

test('stages stand under their queries, with their labels', async () => {
  const stages = [
    { ...SMALL, name: 'a', execution: 4, operators: 'sort' },
    { ...SMALL, name: 'b', after: 'a' },
    { ...SMALL, name: 'c', execution: 4, after: 'b', operators: 'window' },
  ];
  const queries = { 4: { description: 'daily\n  totals', call_site: 'save at /jobs/etl.py:42' } };
  expect(await screenOf({ queries, stages })).toMatch(
    /\nQuery 4 \(daily totals; save at etl.py:42\): 2 stages in .*\n {2}a +sort .*\n {2}c +window .*\nOutside any query\n {2}b +shuffle read /,
  );
});

test('a change to the code is shown beside the settings that cure', async () => {
  const read = [
    { table: 'customers', size: '100m' },
    { table: 'orders', size: '16g', keys: 1e6, skew: { hot_keys: '40%' }, key_columns: 'customer_id' },
  ];
  const conf = { 'spark.executor.memory': '4g', 'spark.sql.adaptive.enabled': false };
  const screen = await screenOf({ conf, stages: { read, operators: 'sort_merge_join' } });
  expect(screen).toMatch(/cures .*\(setting\)/);
  expect(screen).toMatch(/cures .*\(code\)(.|\n)* orders\b/);
});

test('a line does not break between a figure and its unit', () => {
  expect(wrap('it takes 2.1 min or 3 hours', { ...PLAIN, width: 13 })).toEqual(['it takes', '2.1 min or 3', 'hours']);
});

test('an assumption is shown whole or not at all', async () => {
  const assumption = `The table is ${'very '.repeat(30)}large.`;
  const screen = await screenOf({ stages: SMALL, assumptions: assumption });
  expect(screen.replaceAll(/\s+/g, ' ')).toContain(assumption);
});

test('a verdict counts the doubts that it has no room for', () => {
  const doubt = (text) => ({ kind: 'quantity', certainty: 'low', text, stages: [], settle_with: 'Run it.' });
  const lines = paintedDoubts({ certainty: 'low', unknowns: ['A.', 'B.', 'C.', 'D.'].map(doubt) }, PLAIN);
  expect(lines.join(' ')).toContain('B. Run it. 2 more doubts could change the outcome');
});

test('control characters in names reach no terminal', async () => {
  const name = 'a\u001b[2J\u009b\r\u202eb';
  expect(await screenOf({ name, stages: { ...FATAL, name }, assumptions: name })).not.toMatch(CONTROL);
  const read = { ...SMALL.read, table: name, key_columns: name };
  const queries = { 1: { description: name, call_site: name, writes: name } };
  expect(await screenOf({ queries, stages: { ...FATAL, read, execution: 1, call_site: name } })).not.toMatch(CONTROL);
  expect(errorText(new InputError(name, name, { file: name, line: 1, text: name }), PLAIN)).not.toMatch(CONTROL);
  expect(jsonText(name)).not.toMatch(CONTROL);
  expect(JSON.parse(jsonText(name))).toBe(name);
});

test('a caret stands under its column, also far along a line', () => {
  const shown = (text, column) =>
    errorText(new InputError('Wrong.', 'Mend it.', { file: 'f', line: 12, column, text }), PLAIN);
  expect(shown('\ta: X', 5)).toBe('f:12:5: Wrong.\n  12 |  a: X\n     |     ^\n  Mend it.\n');
  const [, line, caret] = shown(`${'a'.repeat(5000)}X${'b'.repeat(5000)}`, 5001).split('\n');
  expect(line.length).toBeLessThanOrEqual(PLAIN.width);
  expect(line[caret.indexOf('^')]).toBe('X');
});
