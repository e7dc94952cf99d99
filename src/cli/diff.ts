import { join } from 'node:path';
import type { DiffInput } from '../analysis/diff/comparable.js';
import { diffRuns } from '../analysis/diff/diff.js';
import { InputError } from '../input/input-error.js';
import { tableHashesOf } from '../model/job/name-hashes.js';
import { findTable, resolveTables, tablesOf } from '../model/job/tables.js';
import { STANDARD_INPUT } from '../node/files.js';
import { logNameOf } from '../node/remote/address.js';
import { writeDiffFiles } from '../node/report.js';
import { Workers } from '../node/workers.js';
import { diffMarkdown, diffText } from '../output/diff-text.js';
import { withVerdict } from '../output/diff-verdict.js';
import { jsonText } from '../output/json.js';
import { MARKDOWN_SIGNATURE } from '../output/markdown.js';
import { printable } from '../output/text.js';
import { asRecorded, isSameRun, stagesOf } from '../scenario/model-of.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { applyOverrides, type Overrides, statedKeys } from '../scenario/what-if/overrides.js';
import type { DIFF_FLAGS } from './command-flags.js';
import { jobsFlag } from './flag-values.js';
import type { Given } from './flags.js';
import { fittedWithProgress, statedInputFrom } from './input.js';
import { namedFile } from './named-file.js';
import { showReport } from './open.js';
import { whatIfFrom } from './overrides.js';
import { withProgress } from './progress.js';
import { resultsFolder, writesFiles } from './results-folder.js';
import { runCommandOf } from './run-command.js';
import { styleOf } from './terminal.js';

type DiffFlags = Given<typeof DIFF_FLAGS>;

function reads(scenario: Scenario, table: string): boolean {
  const stages = stagesOf(scenario);
  return findTable(table, [...tablesOf(stages).keys()], tableHashesOf(stages)) !== undefined;
}

/** A table that only one branch reads grows in that one. */
function overridesFor(scenario: Scenario, { table_scale: factors = {}, ...rest }: Overrides): Overrides {
  const own = Object.entries(factors).filter(([table]) => reads(scenario, table));
  return own.length > 0 ? { ...rest, table_scale: Object.fromEntries(own) } : rest;
}

function refuseUnreadTables(scenarios: Scenario[], { table_scale: factors = {} }: Overrides): void {
  const unread = Object.entries(factors).filter(([table]) => !scenarios.some((scenario) => reads(scenario, table)));
  resolveTables(stagesOf(scenarios[1]), Object.fromEntries(unread));
}

/** The history is that of the earlier run. */
const flagsOfSide = (flags: DiffFlags, side: number): DiffFlags =>
  side === 0 ? flags : { ...flags, history: undefined, since: undefined };

async function inputsFrom(paths: string[], flags: DiffFlags): Promise<DiffInput[]> {
  if (paths.every((path) => path === STANDARD_INPUT))
    throw new InputError('Only one of the two runs can come from standard input.', 'Name a file for the other.');
  const isNamedAlike = logNameOf(paths[0]) === logNameOf(paths[1]);
  const inputs: DiffInput[] = [];
  for (const [index, path] of paths.entries()) {
    const stated = await statedInputFrom(path, { ...flagsOfSide(flags, index), scale: undefined });
    const { scenario } = await fittedWithProgress(stated);
    inputs.push({ name: isNamedAlike ? path : logNameOf(path), scenario });
  }
  return inputs;
}

export async function main(paths: string[], flags: DiffFlags): Promise<number> {
  const { overrides, reviewed } = await whatIfFrom(flags);
  const writeComment = namedFile(flags.markdown, MARKDOWN_SIGNATURE);
  const jobs = jobsFlag(flags.jobs);
  const [before, after] = await inputsFrom(paths, flags);
  const scenarios = [before.scenario, after.scenario];
  refuseUnreadTables(scenarios, overrides);
  const factors = [overrides.scale ?? 1, ...Object.values(overrides.table_scale ?? {})];
  const isAsked = statedKeys(overrides).length > 0 || factors.some((factor) => factor !== 1);
  const whatIf = (run: Scenario): Scenario => applyOverrides(reviewed(run), overridesFor(run, overrides));
  const diff = await Workers.with(jobs, ({ runMany }) =>
    withProgress('Simulating', () => diffRuns(before, after, { runMany, whatIf: isAsked ? whatIf : undefined })),
  );

  await writeComment?.(diffMarkdown(diff));
  const out = writesFiles(flags) ? resultsFolder(flags.out, { name: 'diff', paths, scenarios }) : undefined;
  if (out !== undefined) {
    const shown = scenarios.map(asRecorded).map(whatIf);
    const commands = scenarios.map((run, side) => {
      // A file that was edited no longer gives the recorded run.
      const path = isSameRun(asRecorded(run), run) ? paths[side] : undefined;
      return runCommandOf(path, flagsOfSide(flags, side), shown[side], overridesFor(run, overrides));
    });
    await writeDiffFiles(out, diff, shown, commands);
  }
  if (flags.json) process.stdout.write(jsonText(withVerdict(diff)));
  else {
    process.stdout.write(diffText(diff, styleOf(process.stdout)));
    const hasLines = diff.stages.some(({ before, after }) => before?.call_site ?? after?.call_site);
    if (!flags['keep-names'] && !hasLines)
      process.stderr.write('\n--keep-names adds the names of tables and keys, and the lines of code.');
    process.stderr.write(`\nWrote report.html, diff.md and diff.json to ${printable(String(out))}\n`);
  }
  if (flags.open) await showReport(join(String(out), 'report.html'));
  return 0;
}
