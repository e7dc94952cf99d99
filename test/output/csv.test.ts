import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CsvWriter, csvLine } from '../../src/output/csv-writer.js';

function written(columns, rows) {
  const writer = new CsvWriter(columns);
  for (const row of rows) writer.add(row);
  return Buffer.from(writer.take()).toString();
}

test('a name stays text in a spreadsheet', () => {
  const rows = ['=1+1', '@x', 'a,"b"\nc'].map((stage) => ({ stage, failure: null, tasks: 1 }));
  expect(parse(written(['stage', 'failure', 'tasks'], rows))).toEqual([
    ["'=1+1", '', '1'],
    ["'@x", '', '1'],
    ['a,"b"\nc', '', '1'],
  ]);
});

test("a stage's keys stand in one cell", () => {
  const rows = [{ tables: ['a', 'b'], key_columns: [['id'], ['region', 'day']] }];
  expect(parse(written(['tables', 'key_columns'], rows))).toEqual([['a; b', 'id; region, day']]);
});

test('any numbers and texts are written as csv-stringify writes them', () => {
  const cell = fc.oneof(
    fc.maxSafeInteger(),
    fc.nat(),
    fc.constantFrom(0, -0, 9, 10, 1e9, 2 ** 31, 3e9 + 7, 1e21, null, undefined),
    fc.double(),
    fc.string({ unit: fc.constantFrom(...'=+-@\t\r\n",;\' aé＝＋－＠😀') }),
    fc.string({ unit: 'grapheme' }).map((text) => text.repeat(300)),
  );
  const property = fc.property(fc.array(fc.tuple(cell, cell, cell)), (rows) => {
    const expected = stringify(rows, { escape_formulas: true });
    expect([written([0, 1, 2], rows), rows.map(csvLine).join('')]).toEqual([expected, expected]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
