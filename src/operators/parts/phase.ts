import type { Steps } from '../../memory/task-memory.js';

/** One operator's part in a phase. */
export class Program {
  /** The phase's progress at which it goes on. */
  dueAt = 0;

  constructor(
    readonly inputRows: number,
    readonly steps: Steps,
  ) {}
}

/**
 * A stretch of a task in which rows stream from a source to a blocking operator. All its operators get through their
 * input at the same pace, so one number tells where each stands.
 */
export class Phase {
  /** From 0 to 1. */
  progress = 0;
  /** Processor time for all its rows. It may still grow while the phase runs. */
  cpuMs = 0;
  /** In the order in which rows reach them. */
  readonly programs: Program[] = [];

  run(inputRows: number, steps: Steps): void {
    this.programs.push(new Program(inputRows, steps));
  }

  /** The program that is due first, or undefined when all have ended. */
  nextProgram(): Program | undefined {
    let next: Program | undefined;
    let dueAt = Infinity;
    for (const program of this.programs) {
      if (program.dueAt >= dueAt) continue;
      next = program;
      dueAt = program.dueAt;
    }
    return next;
  }

  absorb(other: Phase): void {
    this.cpuMs += other.cpuMs;
    this.programs.push(...other.programs);
  }
}
