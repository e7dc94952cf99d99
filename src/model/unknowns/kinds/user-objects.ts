import { picked } from '../../../kernel/objects.js';
import { hasNestedFields } from '../../../operators/parts/row-type.js';
import type { Traits } from '../../../operators/parts/traits.js';
import { traitsOf } from '../../../operators/table.js';
import { formatShare } from '../../../quantities/format.js';
import type { Stage } from '../../job/stage.js';
import { hasOpenObjects, operatorsOf } from '../../job/tree.js';
import type { Bounds, Descriptor } from '../descriptor.js';
import { Suspicion } from '../descriptor.js';
import { isHeapFailure, TRIAL_RUN, times, upTo } from './shared.js';

const hasFunctionOn = (stage: Stage, unit: Traits['mayHold']): boolean =>
  operatorsOf(stage).some((entry) => traitsOf(entry).mayHold === unit);

/** A log shows neither a row's class, nor what a function builds beside its rows. */
function objectSizeBounds(stage: Stage): Bounds {
  const collected = picked(operatorsOf(stage), ({ broadcast }) => (broadcast?.guessed ? broadcast : undefined));
  if (collected.length === 0) return { min: 0.7, max: 1.4 };
  // Of collected rows it has only the compressed bytes, and nested values compress best.
  return { min: 0.5, max: collected.some(hasNestedFields) ? 5 : 2 };
}

const heldWords = (share: number, whole: string): string =>
  share >= 1 ? `all of ${whole}` : share > 0 ? `${formatShare(share)} of ${whole}` : `none of ${whole}`;

const GC_LOGS = "If you have not given the executors' GC logs with --gc-log, they may settle it.";

const readTheFunction = (name: string): string =>
  `If the function only passes its iterator on, add --set known.${name}=0, and if it calls toList, toArray or the like, give 1. ${GC_LOGS}`;

/** What the job's own code on the JVM keeps as objects. No log states it. */
export const USER_OBJECT_UNKNOWNS = {
  held_partition_share: {
    measure: 'share',
    neutral: 0,
    subject: "how much of its partition the job's function holds",
    clause: (share) => `the function holds ${heldWords(share, 'its partition')}`,
    settleWith: readTheFunction('held_partition_share'),
    growsWithRows: true,
    showsInCollections: true,
    openInStage: ({ stage }) => (hasFunctionOn(stage, 'partition') ? [{ max: 1 }] : []),
    explains: (failure) =>
      isHeapFailure(failure) && hasFunctionOn(failure.stage, 'partition')
        ? [{ rank: Suspicion.operator, range: upTo(1), maxFor: () => 1 }]
        : [],
    lowerFor: { heap_oom: 0, heartbeat_timeout: 0 },
  },

  held_group_share: {
    measure: 'share',
    neutral: 1,
    subject: "how much of a key's rows the job's function holds",
    clause: (share) => `the function holds ${heldWords(share, "a key's rows")}`,
    settleWith: readTheFunction('held_group_share'),
    showsInCollections: true,
    openInStage: ({ stage, origin }) => (origin.kind === 'log' && hasFunctionOn(stage, 'group') ? [{ min: 0 }] : []),
  },

  broadcast_share: {
    measure: 'share',
    neutral: 1,
    subject: 'whether the job broadcasts the rows that it has collected',
    clause: (share) => `the job broadcasts ${heldWords(share, 'the rows that it has collected')}`,
    settleWith: `Look for a broadcast in the job's code, and add --set known.broadcast_share=1 or 0. ${GC_LOGS}`,
    showsInCollections: true,
    lowerFor: { heap_oom: -1, heartbeat_timeout: -1, driver_oom: -1 },
  },

  object_size_factor: {
    measure: 'factor',
    neutral: 1,
    subject: 'the heap that rows take as objects',
    clause: (factor) => `rows take ${times(factor)} the estimated heap as objects`,
    settleWith: TRIAL_RUN,
    openInStage: ({ stage, origin }) =>
      origin.kind === 'log' && hasOpenObjects(stage) ? [objectSizeBounds(stage)] : [],
    movesFigures: true,
    sizesRows: true,
  },
} satisfies Record<string, Descriptor>;
