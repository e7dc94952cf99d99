// What each thread of the scorer runs. It is given logs and what-ifs, and never what Spark did.
import { execFileSync } from 'node:child_process';
import { copyFile, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Input, Overrides, Summary } from '../src/index.js';

// The recordings would only crowd the user's own logs out of the cache.
process.env.SPILLWAY_CACHE_SIZE = '0';

// The built library is what users get, and it runs faster than the source does under tsx.
const { applyOverrides, loadInput, runScenario }: typeof import('../src/index.js') = await import(
  new URL('../dist/index.js', import.meta.url).href
);

/** The what-ifs that share one fit. */
export interface Batch {
  log: string;
  history: string[];
  isFirstThird?: boolean;
  whatIfs: Overrides[];
}

export type Answer = { summary: Summary } | { error: string };

const PROGRESS = 'QueryProgressEvent';

const inputRowsIn = (lines: string[]): number =>
  lines
    .filter((line) => line.includes(PROGRESS))
    .flatMap((line): { numInputRows: number }[] => JSON.parse(line).progress.sources)
    .reduce((rows, { numInputRows }) => rows + numInputRows, 0);

/** Cuts a stream's log after a third of its batches. Returns how many times that input the whole log has. */
async function writeFirstThird(log: string, target: string): Promise<number> {
  const lines = execFileSync('zstd', ['-dc', log], { encoding: 'utf8', maxBuffer: Infinity }).split('\n');
  const ends = lines.flatMap((line, index) => (line.includes(PROGRESS) ? index + 1 : []));
  const third = lines.slice(0, ends[Math.floor(ends.length / 3) - 1]);
  await writeFile(target, `${third.join('\n')}\n`);
  return inputRowsIn(lines) / inputRowsIn(third);
}

/** More input for a stream that drains its files, and more time for one whose input arrives. */
function longer({ scenario, ...rest }: Input, factor: number): Input {
  const { trigger, interval = Number(trigger), batches = 1 } = scenario.stream ?? {};
  const whatIf =
    trigger === 'available_now' ? { scale: factor } : { set: { 'stream.run_for': factor * batches * interval } };
  return { ...rest, scenario: applyOverrides(scenario, whatIf) };
}

/** From nameless copies: the simulator sees neither which run this is nor the logs beside it. */
async function load({ log, history, isFirstThird }: Batch): Promise<Input> {
  const folder = await mkdtemp(join(tmpdir(), 'spillway-accuracy-'));
  const copies = ['log', ...history.map((_, index) => `other${index}`)].map((name) => join(folder, name));
  try {
    for (const [index, path] of [log, ...history].entries()) await copyFile(path, copies[index]);
    const factor = isFirstThird ? await writeFirstThird(log, copies[0]) : undefined;
    const input = await loadInput(copies[0], { history: copies.slice(1) });
    return factor ? longer(input, factor) : input;
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** For each what-if, what `spillway run --json --no-remedies` prints. */
export default async function answerAll(batch: Batch): Promise<Answer[]> {
  const { scenario, asRecorded } = await load(batch);
  const answers: Answer[] = [];
  for (const whatIf of batch.whatIfs) {
    try {
      const { summary } = await runScenario(applyOverrides(scenario, whatIf), { asRecorded, remedies: false });
      answers.push({ summary });
    } catch (error) {
      answers.push({ error: (error as Error).message });
    }
  }
  return answers;
}
