import { randomBytes } from 'node:crypto';
import fs, { chmodSync, mkdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Cache } from '../../src/node/cache/cache.js';
import { workspace } from '../cli/workspace.js';

const KIB = 1024;

function cacheOf(maxBytes = 1024 * KIB) {
  const { path, list } = workspace();
  const entries = () =>
    list('cache')
      .filter((name) => name !== 'tally')
      .map((name) => path(`cache/${name}`));
  return { cache: Cache.in(path('cache'), maxBytes, 'build'), path, entries };
}

test('a value comes back as it was, also one that JSON would change, and only to the same build', () => {
  const { cache, path } = cacheOf();
  const value = { none: undefined, endless: Infinity, zero: -0, list: [Number.NaN] };
  cache.write('key', value);
  expect(cache.read('key')).toStrictEqual(value);
  expect(cache.read('other')).toBeUndefined();
  expect(Cache.in(path('cache'), 1024 * KIB, 'next build').read('key')).toBeUndefined();
});

test('a folder that can only be read is not writable, and still gives what it holds', () => {
  const { cache } = cacheOf();
  cache.write('key', 1);
  expect(cache.isWritable).toBe(true);
  // Root may write whatever a folder's mode is, so this stands in for a read-only mount.
  const access = vi.spyOn(fs, 'accessSync').mockImplementation(() => {
    throw new Error('EROFS');
  });
  onTestFinished(() => access.mockRestore());
  expect([cache.isWritable, cache.read('key')]).toEqual([false, 1]);
});

test('an entry is missing once any byte of its data is changed or cut off, or another stands in its place', () => {
  const { cache, entries } = cacheOf();
  cache.write('key', { rows: 12345 });
  const [entry] = entries();
  const whole = readFileSync(entry);
  // The first ten bytes are gzip's header.
  for (let at = 10; at < whole.length; at++)
    for (const damaged of [whole.subarray(0, at), whole.with(at, whole[at] ^ 0xff)]) {
      writeFileSync(entry, damaged);
      expect(cache.read('key')).toBeUndefined();
    }
  cache.write('other', { rows: 1 });
  writeFileSync(entry, readFileSync(entries().find((other) => other !== entry)));
  expect(cache.read('key')).toBeUndefined();
});

test('it stays within its size, keeps what is in use, and removes no file of another', () => {
  const { cache, entries, path } = cacheOf(100 * KIB);
  writeFileSync(path('cache/notes.txt'), 'mine');
  cache.write('in use', 1);
  for (let index = 0; index < 40; index++) {
    for (const entry of entries()) utimesSync(entry, 0, statSync(entry).mtimeMs / 1000 - 60);
    expect(cache.read('in use')).toBe(1);
    if (index === 20) rmSync(path('cache/tally'));
    cache.write(`key ${index}`, randomBytes(10 * KIB));
    expect(entries().reduce((bytes, entry) => bytes + statSync(entry).size, 0)).toBeLessThanOrEqual(100 * KIB);
  }
  expect([cache.read('key 0'), cache.read('key 39')?.length]).toEqual([undefined, 10 * KIB]);
  expect(entries()).toContain(path('cache/notes.txt'));
});

test('only its user can read it, also in a folder that was open to all', () => {
  const { path, list } = workspace();
  mkdirSync(path('cache'));
  chmodSync(path('cache'), 0o777);
  Cache.in(path('cache'), 1024 * KIB, 'build').write('key', 1);
  const modes = ['', ...list('cache')].map((name) => statSync(path(`cache/${name}`)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600, 0o600]);
});

test('a folder that cannot be made, or that goes while in use, is no error', () => {
  const { cache, path } = cacheOf();
  rmSync(path('cache'), { recursive: true });
  writeFileSync(path('cache'), 'a file');
  cache.write('key', 1);
  expect([cache.read('key'), Cache.in(path('cache/below'), KIB, 'build')]).toEqual([undefined, undefined]);
});
