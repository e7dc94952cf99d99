import { merged } from '../../../kernel/objects.js';
import { hasTrait, sourcesOf } from '../../job/tree.js';
import { type Descriptor, Suspicion } from '../descriptor.js';
import { isHeapFailure, TRIAL_RUN, times } from './shared.js';

/** With more data. Recorded lists ran out of heap where the model had it 62% to 86% full. */
const MAX_GROWN_FACTOR = 2;

/** What one key's values take as objects, where an operator gathers them. */
export const KEY_VALUE_UNKNOWNS = {
  key_heap_factor: {
    measure: 'factor',
    neutral: 1,
    subject: "the heap that one key's rows take",
    clause: (factor) => `one key's rows take ${times(factor)} the usual heap`,
    settleWith: TRIAL_RUN,
    // A log shows a hot key only roughly, and that its values fitted into the heap says nothing of more of them.
    openInStage({ grown, origin }) {
      const { growth = 1 } = grown;
      if (origin.kind !== 'log' || growth <= 1) return [];
      const hasHotKey = sourcesOf(grown).some(({ skew }) => skew?.hot_keys?.length);
      return hasHotKey && hasTrait(grown, 'gathersInput') ? [{ max: Math.min(growth, MAX_GROWN_FACTOR) }] : [];
    },
    // A factor above 1 was inferred from a failure, so it counts as inferred memory.
    changeStage: (stage, factor, { inferred_factor: inferred = 1 }) =>
      merged(stage, { key_heap_factor: stage.key_heap_factor ?? (factor > 1 ? factor * inferred : factor) }),
    explains: (failure) =>
      isHeapFailure(failure) && failure.isSkewed && hasTrait(failure.stage, 'gathersInput')
        ? [{ rank: Suspicion.operator, range: [1, 8] }]
        : [],
    lowerFor: { heap_oom: 1, heartbeat_timeout: 1 },
  },
} satisfies Record<string, Descriptor>;
