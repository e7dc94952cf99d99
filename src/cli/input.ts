import type { ReadOptions } from '../node/read-input.js';
import { readInput, type StatedInput } from '../node/read-input.js';
import { formatBytes } from '../quantities/format.js';
import { wholeNumberFlag } from './flag-values.js';
import type { LogFlags } from './flags.js';
import { withProgress } from './terminal.js';

export function logOptionsFrom(flags: LogFlags): Pick<ReadOptions, 'execution' | 'keepNames'> {
  return { execution: wholeNumberFlag('execution', flags.execution, 0), keepNames: flags['keep-names'] };
}

/** `readInput`, with the log flags and a progress bar. */
export async function statedInputFrom(path: string, flags: LogFlags, options: ReadOptions = {}): Promise<StatedInput> {
  return withProgress('Reading', (show) =>
    readInput(path, {
      ...options,
      ...logOptionsFrom(flags),
      onProgress: (doneBytes, totalBytes) => show(totalBytes ? doneBytes / totalBytes : formatBytes(doneBytes)),
    }),
  );
}
