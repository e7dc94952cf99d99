/** What this thread's simulations are doing, for a host that shows progress through code which never yields to it. */
export const activity = {
  /** Those that have ended, here or on a thread that this one has asked. */
  simulations: 0,
  /** Called several times a second while one runs. */
  onStep: undefined as (() => void) | undefined,
};
