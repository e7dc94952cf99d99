import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatSparkSize } from '../../src/quantities/format.js';
import {
  GIB,
  parseBandwidth,
  parseCount,
  parseDuration,
  parseShare,
  parseSize,
  TIB,
} from '../../src/quantities/units.js';

test.each([
  [parseSize, '100g', 100 * GIB],
  [parseSize, '100 GB', 100 * GIB],
  [parseSize, '1.5 TB', 1.5 * TIB],
  [parseSize, '512 MiB', GIB / 2],
  [parseSize, 200, 200],
  [parseDuration, '48min', 2_880_000],
  [parseDuration, '1.5 h', 5_400_000],
  [parseDuration, '2us', 0.002],
  [parseShare, '30%', 0.3],
  [parseShare, 0.3, 0.3],
  [parseCount, '2,100,000,000', 2.1e9],
  [parseCount, '2.1e9', 2.1e9],
  [parseBandwidth, '10 Gbps', 1.25e9],
])('%o reads %s', (parse, text, value) => {
  expect(parse(text)).toBe(value);
});

test.each(['1,500', '1,5g', '-1g', '', 'g', '1 gig', '1e999', '1g 2g', '0x10'])('"%s" is no size', (text) => {
  expect(parseSize(text)).toBeUndefined();
});

test('any text gives nothing, or a finite number that is not negative', () => {
  const text = fc.oneof(fc.string(), fc.stringMatching(/^[-\d.,_e+ ]{1,12}([kmgtp]i?b?|ms|s|h|%|constructor)?$/));
  const parsers = [parseSize, parseDuration, parseShare, parseCount, parseBandwidth];
  const isSound = (value) => value === undefined || (Number.isFinite(value) && value >= 0);
  fc.assert(
    fc.property(text, (written) => parsers.every((parse) => isSound(parse(written)))),
    { seed: 1, numRuns: 5000 },
  );
});

test("a size survives Spark's spelling of it", () => {
  const bytes = fc.tuple(fc.nat(5000), fc.nat(4)).map(([count, unit]) => count * 1024 ** unit);
  fc.assert(
    fc.property(bytes, (size) => parseSize(formatSparkSize(size)) === size),
    { seed: 1 },
  );
});
