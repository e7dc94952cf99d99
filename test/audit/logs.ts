import { createReadStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import { redatedLog } from '../../bench/redated-log.js';
import { decode } from '../../src/node/logs/codecs.js';

/** A recorded log under another application's name, and so many days later. */
export async function logOf(run, name, days = 0) {
  const log = await text(decode(createReadStream(`accuracy/ordinary/runs/${run}.zstd`)));
  return redatedLog(log, name, days);
}

/** A job that fails, one whose table grows until it will, one with a heap of 12g that needs 1g, and one that is fine. */
export async function fleet() {
  const entries = [
    ['events/a1', await logOf('median/base', 'medians 2026-03-01')],
    ['events/a2', await logOf('median/cores8-mem500m', 'medians 2026-03-09', 8)],
    ...(await Promise.all(
      [1, 4, 7, 10, 20].map(async (day) => [
        `events/nightly/b${day}`,
        await logOf(`statements/day${day}`, `statements_${20260300 + day}`),
      ]),
    )),
    ['events/c1', await logOf('settle/mem12g', 'settle')],
    ['events/d1', await logOf('quantiles/base', 'quantiles')],
  ];
  return Object.fromEntries(entries);
}

/** The statements job on these of its nights, moved by so many days. */
export async function nightsOf(name, nights, days = 0) {
  const logs = nights.map(async (night) => [
    `events/${name}-${night}`,
    await logOf(`statements/day${night}`, name, days),
  ]);
  return Object.fromEntries(await Promise.all(logs));
}
