import { type Input, type LoadOptions, loadInput } from '../node/load-input.js';
import { formatBytes } from '../quantities/format.js';
import { wholeNumberFlag } from './flag-values.js';
import type { LogFlags } from './flags.js';
import { withProgress } from './terminal.js';

export function logOptionsFrom(flags: LogFlags): Pick<LoadOptions, 'execution' | 'keepNames'> {
  return { execution: wholeNumberFlag('execution', flags.execution, 0), keepNames: flags['keep-names'] };
}

/** `loadInput`, with the log flags and a progress bar. */
export async function inputFrom(path: string, flags: LogFlags, options: LoadOptions = {}): Promise<Input> {
  return withProgress('Reading', (show) =>
    loadInput(path, {
      ...options,
      ...logOptionsFrom(flags),
      onProgress: (doneBytes, totalBytes) => show(totalBytes ? doneBytes / totalBytes : formatBytes(doneBytes)),
    }),
  );
}
