import { fitAlone, fitInput } from '../analysis/fit-input.js';
import { InputError } from '../input/input-error.js';
import type { Recording } from '../model/recording.js';
import { cachedFits } from '../node/cache/fits.js';
import { importedText, refuseToLose, writeImported } from '../node/imported-file.js';
import { isEventLog } from '../node/logs/detect.js';
import { printable } from '../output/text.js';
import { counted } from '../quantities/format.js';
import { recordingOf } from '../scenario/model-of.js';
import { validateScenario } from '../scenario/validate.js';
import type { IMPORT_FLAGS } from './command-flags.js';
import type { Given } from './flags.js';
import { statedInputFrom, withFitProgress } from './input.js';

export async function main([path]: string[], flags: Given<typeof IMPORT_FLAGS>): Promise<number> {
  const { out } = flags;
  if (out !== undefined && (await isEventLog(out))) {
    throw new InputError('--out names an event log, which would be lost.', 'Choose a new name, such as job.yaml.', {
      file: out,
    });
  }
  if (out !== undefined && out !== '-') await refuseToLose(out);
  const stated = await statedInputFrom(path, flags);
  if (!stated.isFromLog)
    throw new InputError('This is a scenario already, not an event log.', 'Give it to `spillway run`.', { file: path });

  const { scenario } = stated;
  // A file that `run` would refuse is of no use.
  validateScenario(scenario);
  const fitted = await withFitProgress(() =>
    stated.history
      ? fitInput(stated, { memo: cachedFits() }).scenario
      : { ...scenario, fit: fitAlone(scenario, recordingOf(scenario) as Recording, { memo: cachedFits() }) },
  );
  const text = importedText(fitted);
  if (out === undefined || out === '-') process.stdout.write(text);
  else {
    await writeImported(out, text);
    const stages = counted(fitted.stages.length, 'stage');
    process.stderr.write(`Wrote ${stages} to ${printable(out)}. Any command takes that file in place of the log.\n`);
  }
  return 0;
}
