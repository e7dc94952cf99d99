import { basename, dirname } from 'node:path';
import { scenarioText } from '../eventlog/scenario-text.js';
import { InputError } from '../input/input-error.js';
import { isEventLog } from '../node/logs/detect.js';
import { StagedFiles } from '../node/staged-files.js';
import { printable } from '../output/text.js';
import { counted } from '../output/verdict.js';
import type { IMPORT_FLAGS } from './command-flags.js';
import type { Given } from './flags.js';
import { inputFrom } from './input.js';

export async function main([path]: string[], flags: Given<typeof IMPORT_FLAGS>): Promise<number> {
  const { out } = flags;
  if (out !== undefined && (await isEventLog(out))) {
    throw new InputError('--out names an event log, which would be lost.', 'Choose a new name, such as job.yaml.', {
      file: out,
    });
  }
  const { scenario, isFromLog } = await inputFrom(path, flags);
  if (!isFromLog)
    throw new InputError('This is a scenario already, not an event log.', 'Give it to `spillway run`.', { file: path });

  const text = scenarioText(scenario);
  if (out === undefined || out === '-') process.stdout.write(text);
  else {
    await StagedFiles.write(dirname(out), (files) => files.create(basename(out), '')(text));
    process.stderr.write(`Wrote ${counted(scenario.stages.length, 'stage')} to ${printable(out)}\n`);
  }
  return 0;
}
