import { stageValuesOf } from '../../model/apply-parameters.js';
import { haveSameValues } from '../../model/unknowns/unknown.js';
import type { Replay } from '../replay.js';
import { applied, inSequence } from '../rule.js';
import { narrowBounds } from './bounds.js';
import { fitFailure } from './failure.js';
import { fitHeldObjects } from './held-objects.js';
import { fitRetries } from './retries.js';
import { fitEstimatedRows, fitExpansion, fitObjectSizes } from './row-sizes.js';
import { fitSamples } from './samples.js';
import { fitSpeeds } from './speeds.js';
import { fitStateSize } from './state.js';
import { fitSurvival } from './survival.js';

/** The whole fit to one run. Sizes decide spill, spill is a part of the time, and times decide which tasks meet. */
export const RULES = inSequence(
  fitExpansion,
  fitEstimatedRows,
  fitObjectSizes,
  fitSpeeds,
  fitHeldObjectsAndSpeeds,
  fitSamplesAndSpeeds,
  fitStateSize,
  fitEndingAndSpeeds,
  fitRetries,
  narrowBounds,
);

const fitEnding = inSequence(fitSurvival, fitFailure);

/** The collector's time for objects that are held is no longer that of garbage. A false failure is mended first. */
function fitHeldObjectsAndSpeeds(replay: Replay): Replay | undefined {
  const held = fitHeldObjects(replay);
  if (!held || haveSameValues(stageValuesOf(replay.model), stageValuesOf(held.model))) return held;
  return held.has('false failure') ? held : fitSpeeds(held);
}

/** A model that met a limit has no times for the stages after that, which it may reach with the sampled memory. */
function fitSamplesAndSpeeds(replay: Replay): Replay | undefined {
  const sampled = fitSamples(replay);
  if (!sampled || replay.timing?.values) return sampled;
  return sampled.withModel(fitSpeeds(sampled).model);
}

/** Values that change how the tasks run call for new speeds, and the ending is then fitted again at those speeds. */
function fitEndingAndSpeeds(replay: Replay): Replay | undefined {
  if (!replay.has('false failure', 'missed failure') && !replay.recording.failure?.otherKind) return undefined;
  const explained = applied(fitEnding, replay);
  const timedWith = replay.timing?.values;
  if (timedWith && haveSameValues(timedWith, stageValuesOf(explained.model))) return explained;
  const { speeds } = fitSpeeds(explained).model.parameters;
  return applied(fitEnding, replay.withParameters({ speeds }));
}
