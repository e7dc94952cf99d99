import { setFlagsFromString } from 'node:v8';

/** Left alone, V8 lets garbage pile up to several times what is live, which shows in a command that runs for long. */
export function limitHeapGrowth(percent: number): void {
  setFlagsFromString(`--heap-growing-percent=${percent}`);
}

export function setSimulationFlags(): void {
  // Most commands end before V8 has optimised the engine. It is done sooner, with code as fast, if it inlines less.
  setFlagsFromString('--max-inlined-bytecode-size=100');
  // Thousands of running tasks make V8 take all later ones for long-lived, and it then piles them up in its old space.
  setFlagsFromString('--no-allocation-site-pretenuring');
}
