import { PROVIDER_KEY } from '../../conf/settings-table.js';
import { stageName } from '../../model/job/stage.js';
import { intervalOf } from '../../model/job/streaming.js';
import { hasTrait, operatorsOf, stagesReadBy } from '../../model/job/tree.js';
import { unknownProvider } from '../../operators/parts/state-providers.js';
import type { Mistake } from '../mistake.js';
import { hasState, stagesOf } from '../model-of.js';
import type { Scenario } from '../schema/schema.js';

export const NO_RATE = {
  message: 'The stream does not say how fast its input arrives.',
  hint: 'Give `stream.interval`: the time in which the input of one batch as stated arrives.',
};

export function* streamMistakes(scenario: Scenario): Generator<Mistake> {
  const { stream } = scenario;
  const stages = stagesOf(scenario);
  const once = new Set(stages.flatMap((stage, position) => (stage.once ? stageName(stage, position) : [])));
  for (const [position, stage] of stages.entries()) {
    const path = ['stages', position];
    const keepsState = hasTrait(stage, 'keepsState');
    const read = stagesReadBy(stage).find((name) => once.has(name));
    if (!stream && (keepsState || stage.once))
      yield {
        path: [...path, stage.once ? 'once' : 'operators'],
        message: `Only a stream has ${keepsState ? 'state' : 'stages that run once'}.`,
        hint: 'Add a block such as `stream: { trigger: 30s }` to the scenario.',
      };
    else if (stage.once && keepsState)
      yield { path: [...path, 'once'], message: 'A stage with state runs in every batch.', hint: 'Remove `once`.' };
    else if (!stage.once && read !== undefined)
      yield {
        path: [...path, 'read'],
        message: `Each batch would read stage ${read}, which runs only once.`,
        hint: 'Have that stage fill a cache and read that, or remove its `once`.',
      };
  }
  if (!stream) return;
  const provider = scenario.conf?.[PROVIDER_KEY];
  const unknown = provider !== undefined && unknownProvider(String(provider).trim());
  if (unknown && hasState(scenario)) yield { path: ['conf', PROVIDER_KEY], ...unknown };
  if (stages.length > 0 && once.size === stages.length)
    yield { path: ['stream'], message: 'Every stage runs only once.', hint: 'Remove `once` from those of the batch.' };
  const needsRate =
    stream.trigger !== 'available_now' ||
    (stream.run_for ?? stream.backlog) !== undefined ||
    (stream.event_time === undefined &&
      stages.flatMap(operatorsOf).some(({ state }) => state?.retention !== undefined));
  if (needsRate && intervalOf(stream) === undefined) yield { path: ['stream'], ...NO_RATE };
}
