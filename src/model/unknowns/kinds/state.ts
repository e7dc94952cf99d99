import { significant } from '../../../kernel/statistics.js';
import { traitsOf } from '../../../operators/table.js';
import type { Stage } from '../../job/stage.js';
import { hasTrait, operatorsOf } from '../../job/tree.js';
import type { Descriptor, Opening } from '../descriptor.js';
import { TRIAL_RUN, times } from './shared.js';

const openWithState = (stage: Stage, bounds: Opening): Opening[] => (hasTrait(stage, 'keepsState') ? [bounds] : []);

/** Nothing but a watermark takes rows out of these, and their keys are ids that do not run out. */
function growsForCertain(stage: Stage): boolean {
  return operatorsOf(stage).every(
    ({ state }) => !state || (/^(join|deduplicate)$/.test(state.kind ?? '') && state.keys === undefined),
  );
}

/** A stream's state. */
export const STATE_UNKNOWNS = {
  state_growth: {
    measure: 'share',
    neutral: 0.5,
    subject: 'whether the state levels off, which the log is too short to show',
    clause: (share) =>
      share >= 1
        ? 'the state goes on growing as it did at the end of the log'
        : share <= 0
          ? 'the state stops growing where the log ends'
          : `the state grows ${share < 0.5 ? 'more slowly' : 'faster'} than modelled (state_growth ${significant(share, 2)})`,
    settleWith:
      "Give Spillway a longer log. If you know the state's `keys` and `retention`, state them and delete its `seen`.",
    openInStage: ({ stage }) =>
      operatorsOf(stage).some((entry) => traitsOf(entry).keepsState === 'seen')
        ? [{ ...(!growsForCertain(stage) && { min: 0 }), max: 1 }]
        : [],
  },

  state_factor: {
    measure: 'factor',
    neutral: 1,
    subject: 'the heap that the state takes, which Spark only estimates',
    clause: (factor) => `the state takes ${times(factor)} the modelled heap`,
    settleWith: TRIAL_RUN,
    multiplies: 'heap',
    openInStage: ({ stage }) => openWithState(stage, { min: 0.85, max: 1.2 }),
    lowerFor: { heap_oom: -2 },
  },

  rocksdb_factor: {
    measure: 'factor',
    neutral: 1,
    subject: "RocksDB's native memory, of which Spark reports only a part",
    clause: (factor) => `RocksDB takes ${times(factor)} the modelled memory`,
    settleWith: TRIAL_RUN,
    addsTo: 'container',
    openInStage: ({ stage }) => openWithState(stage, { min: 0.4, max: 1.6 }),
  },
} satisfies Record<string, Descriptor>;
