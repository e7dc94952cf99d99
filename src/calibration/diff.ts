import { MIB } from '../quantities/units.js';

// What `diff` counts as a change. These are judgements, and not measurements.

export const DIFF = {
  /** Two stages are one that has changed where they have this share of their steps, operators and sources in common. */
  minSharedWork: 0.3,
  /** A stage is compared with so many of the other run's stages that have no counterpart, the nearest in order. */
  maxCandidates: 100,
  /** A table has grown or shrunk from this factor on. */
  tableFactor: 1.02,
  /** A stage has other rows, or a table other files, than its data explain from this factor on. */
  volumeFactor: 1.25,
  /** Less than this is no difference in a stage's rows. */
  negligibleBytes: MIB,
  /** A stage was shorter of memory where collection took this much more of its time. */
  gcShare: 0.03,
  /** The stages that nothing reached show half of a change in the machines' pace where they are this share of the job. */
  paceShare: 0.1,
  /** A key has become hot where its share of the rows has grown by this factor, and by this much. */
  hotKey: { factor: 2, share: 0.05 },
  /** The first sentence speaks of a headroom that has shrunk by this factor. */
  headroomFactor: 1.25,
};
