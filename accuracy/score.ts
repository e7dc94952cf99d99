// Scores the simulator's what-ifs against what real Spark did. See README.md in this folder.
import { readFileSync, writeFileSync } from 'node:fs';
import yargs from 'yargs';
import { hideBin } from 'yargs/helpers';
import { withBlindTable } from './blind-table.js';
import { type Case, casesOf, type RecordedRun, SET_NAMES, type SetName } from './cases.js';
import { formatRuns, formatScores } from './format.js';
import { laboratoryRuns } from './laboratory.js';
import {
  FAILURE_MEASURES,
  GROWTH_MEASURES,
  HISTORY_MEASURES,
  LABORATORY_MEASURES,
  type Measure,
  OBJECT_MEASURES,
  ORDINARY_MEASURES,
  PYTHON_MEASURES,
  RESIDENT_MEASURES,
  regressions,
  type Scores,
  SQL_GROWTH_MEASURES,
  SQL_MEASURES,
  STREAM_MEASURES,
  score,
} from './measures.js';
import { readObservations, type ScoredFigures } from './observation.js';
import { ordinaryRuns } from './ordinary/plan.js';
import { accuracyPath } from './plan.js';
import { guessNoChange, type Predictions, predictAll } from './predict.js';

const BASELINE_PATH = accuracyPath('baseline.json');
const DOC_PATH = accuracyPath('../docs/accuracy.md');

function readRecordings(): RecordedRun[] {
  const observations = readObservations('observed.csv');
  const repeats = readObservations('repeat.csv');
  return [...ordinaryRuns(), ...laboratoryRuns()].flatMap((run) => {
    const observed = observations.get(run.id);
    return observed ? [{ ...run, observed, repeat: repeats.get(run.id) }] : [];
  });
}

function measuresOf(set: string): Measure[] {
  if (set === 'resident') return RESIDENT_MEASURES;
  if (set.startsWith('streams')) return STREAM_MEASURES;
  if (set.startsWith('sql')) return set.includes('growth') ? SQL_GROWTH_MEASURES : SQL_MEASURES;
  if (set.startsWith('objects')) return OBJECT_MEASURES;
  if (set.startsWith('failures')) return FAILURE_MEASURES;
  if (set.startsWith('python')) return PYTHON_MEASURES;
  if (/^(growth|percent|laptop|nightly)/.test(set)) return GROWTH_MEASURES;
  if (set.startsWith('history')) return HISTORY_MEASURES;
  return /^(ordinary|settings)/.test(set) ? ORDINARY_MEASURES : LABORATORY_MEASURES;
}

function scorePredictions(set: SetName, cases: Case[], predictions: (ScoredFigures | null)[]): Scores {
  return score(
    measuresOf(set),
    cases.map(({ base, target }, index) => ({
      predicted: predictions[index],
      observed: target.observed,
      isTimed: !base.disturbed && !target.disturbed,
      hasCache: target.family.job.startsWith('cache'),
    })),
  );
}

function scoreSet(set: SetName, cases: Case[], all: Predictions, isVerbose: boolean): Scores {
  const predictions = cases.map((question) => all.get(question) ?? null);
  const scores = scorePredictions(set, cases, predictions);
  const baselines: Record<string, Scores> = { 'no change': scorePredictions(set, cases, cases.map(guessNoChange)) };
  const repeats = cases.map(({ target }) => target.repeat ?? null);
  if (!repeats.includes(null)) baselines['Spark again'] = scorePredictions(set, cases, repeats);
  if (isVerbose) console.log(formatRuns(cases, predictions));
  console.log(formatScores(set, measuresOf(set), scores, baselines));
  return scores;
}

function checkAgainstBaseline(scoresBySet: Record<string, Scores>): void {
  const baseline: Record<string, Scores> = JSON.parse(readFileSync(BASELINE_PATH, 'utf8'));
  const worse = Object.entries(scoresBySet).flatMap(([set, scores]) =>
    regressions(measuresOf(set), scores, baseline[set]).map((line) => `  ${set}: ${line}`),
  );
  if (worse.length === 0) return;
  console.error(['Worse than accuracy/baseline.json:', ...worse].join('\n'));
  process.exitCode = 1;
}

function checkDoc(scoresBySet: Record<string, Scores>): void {
  const doc = readFileSync(DOC_PATH, 'utf8');
  if (withBlindTable(doc, scoresBySet) === doc) return;
  console.error("The table in docs/accuracy.md is not today's. Run `npm run accuracy -- --update`.");
  process.exitCode = 1;
}

const recordings = readRecordings();
const familyNames = [...new Set(recordings.map((run) => run.family.name))];
const options = yargs(hideBin(process.argv))
  .scriptName('npm run accuracy --')
  .options({
    verbose: { alias: 'v', type: 'boolean', default: false, describe: 'Print each run: predicted/observed' },
    set: { type: 'string', array: true, choices: SET_NAMES, describe: 'Score only these sets' },
    family: { type: 'string', array: true, choices: familyNames, describe: 'Score only these families' },
    check: { type: 'boolean', conflicts: 'family', describe: 'Fail if a figure is worse than in baseline.json' },
    update: {
      type: 'boolean',
      conflicts: ['family', 'set', 'check'],
      describe: 'Write baseline.json, and the table in docs/accuracy.md',
    },
  })
  .version(false)
  .strict()
  .parseSync();

const chosen = recordings.filter((run) => (options.family ?? familyNames).includes(run.family.name));
const sets = (options.set ?? SET_NAMES).map((set) => ({ set, cases: casesOf(set, chosen) }));
const predictions = await predictAll(sets.flatMap(({ cases }) => cases));
const scoresBySet: Record<string, Scores> = {};
for (const { set, cases } of sets) {
  if (cases.length > 0) scoresBySet[set] = scoreSet(set, cases, predictions, options.verbose);
}
if (options.update) {
  writeFileSync(BASELINE_PATH, `${JSON.stringify(scoresBySet, null, 2)}\n`);
  writeFileSync(DOC_PATH, withBlindTable(readFileSync(DOC_PATH, 'utf8'), scoresBySet));
}
if (options.check) checkAgainstBaseline(scoresBySet);
if (options.check && !options.set) checkDoc(scoresBySet);
