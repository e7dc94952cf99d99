import { type FittedInput, fitInput } from '../analysis/fit-input.js';
import type { Simulator } from '../engine/simulator.js';
import { cachedFits } from '../node/cache/fits.js';
import { type ReadOptions, readInput, type StatedInput } from '../node/read-input.js';
import { counted, formatBytes } from '../quantities/format.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { scaleFlags, sinceFlag, wholeNumberFlag } from './flag-values.js';
import type { LogFlags } from './flags.js';
import { withProgress } from './progress.js';
import { warn } from './terminal.js';

export function logOptionsFrom(
  flags: LogFlags,
): Pick<
  ReadOptions,
  'execution' | 'keepNames' | 'tables' | 'history' | 'since' | 'allowUrls' | 'gcLogs' | 'errorLogs'
> {
  return {
    execution: wholeNumberFlag('execution', flags.execution, 0),
    history: flags.history,
    since: sinceFlag(flags.since),
    allowUrls: flags['allow-url'],
    gcLogs: flags['gc-log'],
    errorLogs: flags['error-log'],
    keepNames: flags['keep-names'],
    tables: Object.keys(scaleFlags(flags.scale).table_scale ?? {}),
  };
}

const MAX_SKIPPED_SHOWN = 5;

function warnOfSkipped(skipped: string[]): void {
  for (const text of skipped.slice(0, MAX_SKIPPED_SHOWN)) warn(text);
  if (skipped.length > MAX_SKIPPED_SHOWN)
    warn(`The history also leaves out ${counted(skipped.length - MAX_SKIPPED_SHOWN, 'more file')}.`);
}

/** The same for an input that another thread has read, of which only their number comes back. */
export function withSkippedNoted(scenario: Scenario, path: string): Scenario {
  const count = scenario.fit?.history?.skipped;
  if (count) warn(`The history of ${path} leaves out ${counted(count, 'file')}. \`spillway run\` says which, and why.`);
  return scenario;
}

/** `readInput`, with the log flags and a progress bar. */
export async function statedInputFrom(path: string, flags: LogFlags, options: ReadOptions = {}): Promise<StatedInput> {
  const input = await withProgress('Reading', (show) =>
    readInput(path, {
      ...options,
      ...logOptionsFrom(flags),
      onProgress: (doneBytes, totalBytes) => show(totalBytes ? doneBytes / totalBytes : formatBytes(doneBytes)),
    }),
  );
  if (flags.since && !input.history)
    warn('--since has no effect, as it chooses among the runs of a history and there is none.');
  warnOfSkipped(input.history?.skipped ?? []);
  return input;
}

export function withFitProgress<T>(fit: () => T): Promise<T> {
  return withProgress('Fitting the model to the recording', fit);
}

export function fittedWithProgress(stated: StatedInput, simulator?: Simulator): Promise<FittedInput> {
  return withFitProgress(() => fitInput(stated, { memo: cachedFits(), simulator }));
}
