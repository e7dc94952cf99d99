import { join } from 'node:path';
import { idleChanges } from '../analysis/reach/idle-finder.js';
import { Simulator } from '../engine/simulator.js';
import { layoutOf } from '../model/setup/platform.js';
import { runOn } from '../node/run.js';
import { jsonText } from '../output/json.js';
import { summaryText } from '../output/summary-text.js';
import { printable } from '../output/text.js';
import type { RUN_FLAGS } from './command-flags.js';
import { trialsFlag } from './flag-values.js';
import type { Given } from './flags.js';
import { fittedWithProgress, statedInputFrom } from './input.js';
import { warnOfIdle } from './no-effect.js';
import { showReport } from './open.js';
import { whatIfFrom } from './overrides.js';
import { withProgress } from './progress.js';
import { resultsFolder, writesFiles } from './results-folder.js';
import { runCommandOf } from './run-command.js';
import { styleOf } from './terminal.js';

export async function main([path]: string[], flags: Given<typeof RUN_FLAGS>): Promise<number> {
  const { overrides, applyTo } = await whatIfFrom(flags);
  const trials = trialsFlag(flags.trials);
  const stated = await statedInputFrom(path, flags);
  const simulator = new Simulator();
  const { scenario: given, asRecorded } = await fittedWithProgress(stated, simulator);
  const scenario = applyTo(given);
  const idle = warnOfIdle(idleChanges(given, overrides), flags);

  const results = { name: scenario.name, paths: [path], scenarios: [stated.scenario] };
  const out = writesFiles(flags) ? resultsFolder(flags.out, results) : undefined;
  const command = { ...runCommandOf(path, flags, scenario, overrides), trials };
  const run = await withProgress('Simulating', (show) => {
    // How many simulations the remedies and the unknowns take is not known beforehand.
    const onProgress = (share: number): void => show(share < 1 ? share : undefined);
    return runOn(simulator, scenario, { asRecorded, idle, trials, remedies: flags.remedies, out, onProgress }, command);
  });
  if (flags.json) process.stdout.write(jsonText(run.summary));
  else {
    process.stdout.write(summaryText({ ...run, layout: layoutOf(scenario) }, styleOf(process.stdout)));
    process.stderr.write(`\nWrote report.html, summary.json and the CSV files to ${printable(String(out))}\n`);
  }
  if (flags.open) await showReport(join(String(out), 'report.html'));
  return 0;
}
