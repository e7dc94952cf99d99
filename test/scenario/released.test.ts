import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { loadInput } from '../../src/node/load-input.js';
import { runScenario } from '../../src/node/run.js';
import { parseScenario } from '../../src/scenario/parse.js';
import { workspace } from '../cli/workspace.js';

vi.setConfig({ testTimeout: 120_000 });

// Files as the release of format 1 wrote them. Its summaries are snapshots of our own output.
const RELEASE = 'test/fixtures/released/format-1';
const JOBS = readdirSync(`${RELEASE}/jobs`).flatMap((name) => /(.*)\.yaml$/.exec(name)?.[1] ?? []);
const textOf = (name) => readFileSync(`${RELEASE}/jobs/${name}`, 'utf8');

describe.each(JOBS)('%s of format 1', (job) => {
  test('opens whole', async () => {
    const { scenario, asRecorded } = await loadInput(`${RELEASE}/jobs/${job}.yaml`);
    expect(asRecorded ?? scenario).toMatchObject(parseScenario(textOf(`${job}.yaml`)));
  });

  test('ends as it did, and its summary has lost no field', async () => {
    const { scenario, asRecorded } = await loadInput(`${RELEASE}/jobs/${job}.yaml`);
    const { summary } = await runScenario(scenario, { asRecorded });
    const stored = JSON.parse(textOf(`${job}.json`));
    expect(summary).toMatchObject({ outcome: stored.outcome, failure: stored.failure });
    expect(Object.keys(summary)).toEqual(expect.arrayContaining(Object.keys(stored)));
    expect(Object.keys(summary.stages[0])).toEqual(expect.arrayContaining(Object.keys(stored.stages[0])));
    if (stored.outcome === 'failed') return;
    expect(summary.tasks).toBe(stored.tasks);
    expect(summary.duration_ms / stored.duration_ms).toBeCloseTo(1, 1);
  });
});

test('a baseline of format 1 still excuses its known failure', async () => {
  const { path, spillway } = workspace();
  cpSync(RELEASE, path('.'), { recursive: true });
  const { status, stdout } = await spillway(['check', 'jobs', '--baseline', 'baseline.json', '--json']);
  expect([status, JSON.parse(stdout).counts]).toEqual([0, { passed: 20, known: 1, unsure: 0, failed: 0, error: 0 }]);
});

test.each([
  ['Stage 1: The operator AcmeEncrypt is not modelled: it passes rows through.', 'unmodelled'],
  ['Line 9 is not a readable event and was left out.', 'partial_recording'],
])('an import of format 1 with the note "%s" gets its doubt', async (note, kind) => {
  const noted = textOf('imported-failure.yaml').replace('assumptions:\n', `assumptions:\n  - "${note}"\n`);
  const summary = await workspace({ 'job.yaml': noted }).json(['run', 'job.yaml', '--no-remedies']);
  expect(summary).toMatchObject({ certainty: 'none', unknowns: [{ kind }] });
});
