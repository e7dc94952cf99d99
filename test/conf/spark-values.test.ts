import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkSetting, parseSetting, resolveSettings, SETTING_KEYS } from '../../src/conf/settings.js';
import { InputError } from '../../src/input/input-error.js';
import { GIB, KIB, MIB } from '../../src/quantities/units.js';

const BYTES = 'spark.memory.offHeap.size';
const MEBIBYTES = 'spark.executor.memoryOverhead';
const SECONDS = 'spark.network.timeout';

function hintFor(key, value) {
  try {
    checkSetting(key, value);
  } catch (error) {
    if (error instanceof InputError) return error.hint;
    throw error;
  }
  throw new Error(`${key}=${value} was accepted`);
}

describe('sizes', () => {
  test.each(['4G', '4g', '4GB', '4gb', ' 4g '])('"%s" is 4 GiB', (text) => {
    expect(parseSetting(BYTES, text)).toBe(4 * GIB);
  });

  test('every suffix is binary', () => {
    const parsed = ['1b', '1k', '1kb', '1m', '1mb', '1t', '1tb', '1p', '1pb'].map((text) => parseSetting(BYTES, text));
    expect(parsed).toEqual([0, 10, 10, 20, 20, 40, 40, 50, 50].map((power) => 2 ** power));
  });

  test.each([
    ['1.5g', 'Write 1536m.'],
    ['4 g', 'Write 4g.'],
    ['4gi', 'Write 4g.'],
    ['4GiB', 'Write 4g.'],
    ['512mi', 'Write 512m.'],
    ['1e3', 'Write 1000m.'],
    ['+4g', 'Write 512m or 4g.'],
    ['', 'Write 512m or 4g.'],
    ['9000p', 'Write a smaller size.'],
  ])('"%s" is refused with the spelling that works', (text, hint) => {
    expect(hintFor(MEBIBYTES, text)).toBe(hint);
  });

  test("a bare number takes the key's own unit", () => {
    expect(parseSetting(BYTES, 2048)).toBe(2048);
    expect(parseSetting(MEBIBYTES, 2048)).toBe(2 * GIB);
    expect(parseSetting('spark.shuffle.file.buffer', 64)).toBe(64 * KIB);
  });

  test("a size is rounded down to the key's unit", () => {
    expect(parseSetting(MEBIBYTES, '1500k')).toBe(MIB);
  });

  test('-1 turns broadcasts off', () => {
    expect(parseSetting('spark.sql.autoBroadcastJoinThreshold', -1)).toBe(-1);
  });

  test('a heap size needs its suffix', () => {
    expect(hintFor('spark.executor.memory', 4096)).toBe('Write 4096m.');
  });
});

describe('other values', () => {
  test('times take us, ms, s, m, min, h and d, and m is minutes', () => {
    const parsed = ['2000000us', '2000ms', '2s', '2', '2m', '2MIN', '2h', '2d', '-1s'].map((text) =>
      parseSetting(SECONDS, text),
    );
    expect(parsed).toEqual([2000, 2000, 2000, 2000, 120_000, 120_000, 7_200_000, 172_800_000, -1000]);
  });

  test('a time is rounded toward zero, and has no fraction', () => {
    expect(parseSetting(SECONDS, '1500ms')).toBe(1000);
    expect(parseSetting(SECONDS, '-1500ms')).toBe(-1000);
    expect(hintFor(SECONDS, '1.5min')).toBe('Write 90s.');
  });

  test('booleans are true or false, trimmed, in any case', () => {
    expect([' TRUE ', 'False'].map((text) => parseSetting('spark.speculation', text))).toEqual([true, false]);
    expect(hintFor('spark.speculation', 'yes')).toBe('Write true or false.');
  });

  test('-Xmx is refused among the Java options', () => {
    expect(hintFor('spark.executor.extraJavaOptions', '-Da=b -Xmx4g')).toContain('spark.executor.memory');
  });

  test('a near miss of a key is an error, and other Spark keys pass', () => {
    expect(hintFor('spark.sql.shuffle.partition', 1)).toBe('Did you mean spark.sql.shuffle.partitions?');
    expect(hintFor('executor.memory', '1g')).toBe('Did you mean spark.executor.memory?');
    for (const key of ['spark.driver.cores', 'spark.yarn.am.memory', 'spark.rdd.compress', 'spark.app.name']) {
      expect(() => checkSetting(key, 'anything')).not.toThrow();
    }
  });

  test('defaults follow the version, and a key from a later one is ignored', () => {
    expect([3.1, 3.2].map((spark) => resolveSettings({}, spark)['spark.sql.adaptive.enabled'])).toEqual([false, true]);
    expect([3.5, 4].map((spark) => resolveSettings({}, spark)['spark.speculation.multiplier'])).toEqual([1.5, 3]);
    const key = 'spark.executor.minMemoryOverhead';
    expect([3.5, 4].map((spark) => resolveSettings({ [key]: '1g' }, spark)[key])).toEqual([384 * MIB, GIB]);
  });
});

test('any text gives a finite value or a hint, and a value in a hint is one that Spark takes', () => {
  const text = fc.oneof(
    fc.string(),
    fc.stringMatching(/^ ?[-+]?\d{0,22}([.,]\d{1,3})?(e\d{1,3})? ?([kmgtp]i?b?|ms|s|min|h|%)?$/),
  );
  const property = fc.property(fc.constantFrom(...SETTING_KEYS), text, (key, value) => {
    try {
      const parsed = parseSetting(key, value);
      if (typeof parsed === 'number') expect(Number.isFinite(parsed)).toBe(true);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      expect(error.hint).toMatch(/^(Write|Set) /);
      const spelling = /^Write (\S+)\.$/.exec(error.hint)?.[1];
      if (spelling) expect(() => parseSetting(key, spelling)).not.toThrow();
    }
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});
