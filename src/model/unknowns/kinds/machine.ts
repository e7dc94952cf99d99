import type { Descriptor } from '../descriptor.js';
import { times } from './shared.js';

/** How fast the machine is that a job moves to. */
export const MACHINE_UNKNOWNS = {
  machine_pace: {
    measure: 'factor',
    neutral: 1,
    // The tasks of two public jobs took 2.7 to 3.4 times as long on EMR as on a laptop.
    bounds: { min: 0.7, max: 3.5 },
    subject: "the speed of the cluster's machines, as the run was recorded on another",
    clause: (factor) => `a task's work takes ${times(factor)} as long there`,
    settleWith: 'Run it once on the cluster, and give Spillway that log.',
    movesFigures: true,
    isOfOneRun: true,
  },
} satisfies Record<string, Descriptor>;
