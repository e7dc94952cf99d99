// Scores `diff` on pairs of recordings that differ in one known thing. See README.md in this folder.
// Usage: tsx accuracy/causes.ts [blind | held-out | fitted] [-v], after `npm run build`.
import type { Cause } from '../src/analysis/diff/results.js';
import type { Diff, DiffInput } from '../src/index.js';
import { laboratoryRuns } from './laboratory.js';
import { ordinaryRuns } from './ordinary/plan.js';
import { type PlannedRun, SPLITS, splitOf } from './plan.js';

const { diffRuns, diffVerdict, loadInput, Workers }: typeof import('../src/index.js') = await import(
  new URL('../dist/index.js', import.meta.url).href
);

/** The least share of the scored pairs whose main cause has to be right. */
const TARGET = 0.9;

interface Pair {
  before: PlannedRun;
  after: PlannedRun;
  cause: Cause;
}

/** Undefined where they differ in several things, or in none. */
function causeBetween(before: PlannedRun, after: PlannedRun): Cause | undefined {
  const differences: [Cause, boolean][] = [
    ['data', JSON.stringify(before.recipe.data) !== JSON.stringify(after.recipe.data)],
    ['settings', Object.keys({ ...before.conf, ...after.conf }).some((key) => before.conf[key] !== after.conf[key])],
    ['plan', before.family.job !== after.family.job],
  ];
  const [first, second] = differences.filter(([, differs]) => differs);
  return second ? undefined : first?.[0];
}

/** Each run after its family's first, and each run of changed code after the same run of the code before. */
function pairsOf(runs: PlannedRun[]): Pair[] {
  return runs.flatMap((after) => {
    const { name, changeOf } = after.family;
    const earlier = [
      runs.find(({ family }) => family.name === name),
      runs.find(({ id }) => id === `${changeOf}/${after.name}`),
    ];
    return earlier.flatMap((before) => {
      const cause = before && causeBetween(before, after);
      return cause ? { before, after, cause } : [];
    });
  });
}

/** Why the pair has a main cause to find, or has none. */
function kindOf({ before, after }: Pair, diff: Diff): string {
  const failures = [diff.before, diff.after].filter(({ outcome }) => outcome === 'failed').length;
  if (failures > 0) return failures === 1 ? 'scored' : 'both failed';
  if (before.disturbed || after.disturbed) return 'disturbed';
  return diff.is_within_noise ? 'within the noise' : 'scored';
}

const isVerbose = process.argv.includes('-v');
const sets = SPLITS.filter(
  (set, _, all) => process.argv.includes(set) || !all.some((one) => process.argv.includes(one)),
);
const runs = [...ordinaryRuns(), ...laboratoryRuns()].filter(
  ({ laptop, family }) => !laptop && family.topic !== 'streams',
);
const inputOf = async ({ id, logPath }: PlannedRun): Promise<DiffInput> => ({
  name: id,
  scenario: (await loadInput(logPath)).scenario,
});

await Workers.with(undefined, async ({ runMany }) => {
  for (const set of sets) {
    const tally = new Map<string, { right: number; all: number }>();
    let earlier: DiffInput | undefined;
    for (const pair of pairsOf(runs.filter(({ family }) => splitOf(family) === set))) {
      if (earlier?.name !== pair.before.id) earlier = await inputOf(pair.before);
      const diff = await diffRuns(earlier, await inputOf(pair.after), { runMany });
      const [kind, isRight] = [kindOf(pair, diff), diff.causes[0].cause === pair.cause];
      for (const key of kind === 'scored' ? [kind, `scored, ${pair.cause}`] : [kind]) {
        const { right = 0, all = 0 } = tally.get(key) ?? {};
        tally.set(key, { right: right + Number(isRight), all: all + 1 });
      }
      const shares = diff.causes.map(({ cause, duration_ms: ms }) => `${cause} ${(ms / 1000).toFixed(1)}`).join(', ');
      if (isVerbose && !isRight)
        console.log(`${kind}: ${pair.after.id} is of ${pair.cause}: ${shares}. ${diffVerdict(diff)}`);
    }
    console.log(set);
    for (const [key, { right, all }] of [...tally].sort())
      console.log(`  ${key}: ${right} of ${all} right (${Math.round((100 * right) / all)}%)`);
    const { right = 0, all = 0 } = tally.get('scored') ?? {};
    if (right < TARGET * all) process.exitCode = 1;
  }
});
