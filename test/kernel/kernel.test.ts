import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Clock, Timer } from '../../src/kernel/clock.js';
import { Draws, normalQuantile } from '../../src/kernel/draws.js';
import { leastSquares } from '../../src/kernel/least-squares.js';
import { SharedLink } from '../../src/kernel/shared-link.js';

const runOut = (clock) => {
  while (clock.tick());
};

describe('the clock', () => {
  it('fires by time, then in the order of scheduling, and honours moves and cancellations', () => {
    const plans = fc.array(fc.record({ at: fc.nat(9), movedTo: fc.option(fc.nat(9)), isCancelled: fc.boolean() }));
    const property = fc.property(plans, (entries) => {
      const clock = new Clock();
      const fired = [];
      const timers = entries.map((_, index) => new Timer(() => fired.push([clock.nowMs, index])));
      for (const [index, { at }] of entries.entries()) clock.set(timers[index], at);
      for (const [index, { movedTo }] of entries.entries()) if (movedTo !== null) clock.set(timers[index], movedTo);
      for (const [index, { isCancelled }] of entries.entries()) if (isCancelled) clock.cancel(timers[index]);
      runOut(clock);
      const expected = entries
        .map((entry, index) => ({
          ...entry,
          index,
          time: entry.movedTo ?? entry.at,
          isMoved: Number(entry.movedTo !== null),
        }))
        .filter(({ isCancelled }) => !isCancelled)
        .sort((a, b) => a.time - b.time || a.isMoved - b.isMoved || a.index - b.index);
      expect(fired).toEqual(expected.map(({ time, index }) => [time, index]));
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('a shared link', () => {
  it('divides its bandwidth among the transfers under way', () => {
    const clock = new Clock();
    const link = new SharedLink(clock, 10);
    const done = [];
    const send = (name, bytes) => link.await(link.start(bytes), () => done.push([name, clock.nowMs]));
    send('long', 300);
    clock.after(10, () => send('short', 50));
    runOut(clock);
    // The long one is alone for 10 ms, shares for 10 ms, and has 150 bytes left.
    expect(done).toEqual([
      ['short', 20],
      ['long', 35],
    ]);
  });

  it("gives a cancelled transfer's share to the others", () => {
    const clock = new Clock();
    const link = new SharedLink(clock, 10);
    const other = link.start(1000);
    link.await(link.start(100), () => {});
    clock.after(10, () => link.cancel(other));
    runOut(clock);
    expect(clock.nowMs).toBe(15);
  });
});

describe('draws', () => {
  it('depend on seed, purpose and index, not on the order of asking', () => {
    const [forward, backward] = [new Draws(7, 'a'), new Draws(7, 'a')];
    expect([0, 1, 2].map((index) => forward.uniform(index))).toEqual(
      [2, 1, 0].map((index) => backward.uniform(index)).reverse(),
    );
    expect(new Draws(8, 'a').uniform(0)).not.toBe(forward.uniform(0));
    expect(new Draws(7, 'b').uniform(0)).not.toBe(forward.uniform(0));
  });

  it.each([1, 2, 16, 200, 1001])('permute %i indices', (count) => {
    const order = new Draws(1, 'order').permutation(count);
    expect(new Set(Array.from({ length: count }, (_, index) => order(index))).size).toBe(count);
  });

  it.each([0.5, 8, 400])('give a Poisson count whose mean and variance are %d', (mean) => {
    const draws = new Draws(1, 'poisson');
    const counts = Array.from({ length: 20_000 }, (_, index) => draws.poisson(index, mean));
    expect(counts.reduce((sum, count) => sum + count) / counts.length / mean).toBeCloseTo(1, 1);
    expect(counts.reduce((sum, count) => sum + (count - mean) ** 2, 0) / counts.length / mean).toBeCloseTo(1, 1);
  });

  it('know the normal quantiles', () => {
    expect(normalQuantile(0.975)).toBeCloseTo(1.96, 2);
    expect(normalQuantile(0.025)).toBeCloseTo(-1.96, 2);
  });
});

it('least squares finds a line, stays at its guess where nothing speaks, and gives an outlier little weight', () => {
  const line = [0, 1, 2, 3, 4].map((x) => ({ terms: [1, x, 0], value: 2 + 3 * x, deviation: 0.1 }));
  expect(leastSquares(line, [100, 100, 1])).toEqual([2, 3, 0].map((value) => expect.closeTo(value, 2)));
  const [, slope] = leastSquares([...line, { terms: [1, 5, 0], value: 1000, deviation: 0.1 }], [100, 100, 1]);
  expect(slope).toBeCloseTo(3, 0);
});
