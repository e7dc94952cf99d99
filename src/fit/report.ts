import { peakPythonBytes } from '../engine/results.js';
import { resultOf } from '../engine/simulate.js';
import type { Simulator } from '../engine/simulator.js';
import type { ReplayReport } from '../model/fit-report.js';
import type { Model } from '../model/model.js';
import type { Recording } from '../model/recording.js';
import { memorySizesOf } from '../model/setup/platform.js';
import { likeliestCause } from '../model/unknowns/unknowns.js';
import { compare, type Discrepancy, errorsOf } from './compare.js';

/** Sets the fitted model, under the recorded settings, against the recording. */
export function replayReportOf(model: Model, recording: Recording, simulator: Simulator): ReplayReport {
  const result = resultOf(simulator.start(model));
  const discrepancies = compare(recording, result);
  const dies = result.outcome === 'failed';
  const contradiction = contradictionIn(discrepancies, model, dies && recording.failure?.endedJob === false);
  return {
    ...(contradiction && { contradiction }),
    errors: dies || contradiction?.about === 'outcome' ? [] : errorsOf(recording, result),
    ...(recording.totals?.outcome === 'ok' && {
      survived_with: memorySizesOf(model.setup),
      survived_python_bytes: peakPythonBytes(result),
    }),
  };
}

/** `isCutShort`: the model ends at a failure that the real job survived, so its figures cannot be compared. */
function contradictionIn(all: Discrepancy[], model: Model, isCutShort: boolean): ReplayReport['contradiction'] {
  for (const one of all) {
    if (one.kind === 'other ending') return { about: 'outcome', text: one.text };
    if (isCutShort) continue;
    if (one.kind === 'other figure') return { about: 'figures', text: one.text };
    // A failure that only cost attempts lies on an edge, so it is enough that the model has a cause for it.
    if (one.kind === 'missed failure' && !likeliestCause(model)) {
      const text = `The recorded run had tasks fail with ${one.failure.kind}, and nothing in the model of it can cause that.`;
      return { about: 'figures', text };
    }
  }
  return undefined;
}
