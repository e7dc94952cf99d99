import { describe, expect, test } from 'vitest';
import { emptyStringBytes, instanceBytes, objectLayoutOf } from '../../src/memory/object-layout.js';
import { formOfType } from '../../src/operators/parts/row-type.js';
import { GIB } from '../support/jobs.js';

// A header takes 12 bytes with compressed references and 16 without, and each object is padded to 8.

test.each([
  [31, true, 4],
  [32, true, 8],
  [4, false, 8],
])('a heap of %ig, with compression allowed: %s, has references of %i bytes', (gib, mayCompress, bytes) => {
  expect(objectLayoutOf(gib * GIB, 17, mayCompress).referenceBytes).toBe(bytes);
});

test.each([
  ['an Integer', 4, 0, 16, 24],
  ['a Long', 8, 0, 24, 24],
  ['a pair', 0, 2, 24, 32],
  ["a HashMap's node", 4, 3, 32, 48],
])('%s', (_name, primitiveBytes, references, narrow, wide) => {
  const sizes = [1, 32].map((gib) => instanceBytes(objectLayoutOf(gib * GIB, 17), primitiveBytes, references));
  expect(sizes).toEqual([narrow, wide]);
});

test('an empty String takes 40 bytes, and 56 with wide references', () => {
  expect([1, 32].map((gib) => emptyStringBytes(objectLayoutOf(gib * GIB, 17)))).toEqual([40, 56]);
});

describe('a row as objects, with the reference to it', () => {
  const formOf = (type, java = 17) =>
    formOfType(type, { form: 'binary' }, { layout: { objects: objectLayoutOf(GIB, java) } });

  test('has its numbers inside it', () => {
    expect(formOf({ fields: { bigint: 2, int: 1 } }).heapBytes(32)).toBe(4 + 32);
  });

  test('has an array of boxed numbers if it is a Row', () => {
    expect(formOf({ fields: { bigint: 2 }, boxed: true }).heapBytes(24)).toBe(4 + 24 + (16 + 8) + 2 * 24);
  });

  test('has a String for its text, with two bytes for a character on Java 8', () => {
    const sizes = [17, 8].map((java) => formOf({ fields: { string: 1 } }, java).heapBytes(16 + 80));
    expect(sizes).toEqual([4 + 16 + 40 + 80, 4 + 16 + 40 + 160]);
  });

  test('is smaller under Kryo than under Java serialisation', () => {
    const form = formOf({ fields: { bigint: 1, string: 3 } });
    expect(form.serialisedBytes(100, 'kryo')).toBeLessThan(form.serialisedBytes(100, 'java'));
  });
});
