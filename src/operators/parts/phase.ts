import type { Steps } from '../../memory/task-memory.js';

/** One operator's part in a phase. */
export class Program {
  /** The phase's progress at which it goes on. */
  dueAt = 0;
  next: Program | undefined = undefined;

  constructor(
    readonly inputRows: number,
    readonly steps: Steps,
  ) {}
}

/**
 * A stretch of a task in which rows stream from a source to a blocking operator. All its operators get through their
 * input at the same pace, so one number tells where each stands.
 *
 * A task's short lists are linked, not arrays: an array costs 150 bytes for one entry, a million times over.
 */
export class Phase {
  /** From 0 to 1. */
  progress = 0;
  /** Processor time for all its rows. It may still grow while the phase runs. */
  cpuMs = 0;
  next: Phase | undefined = undefined;
  /** Whether its rows go straight into a sort or an aggregate of the same generated code. */
  isFused = false;
  /** In the order in which rows reach them. */
  private first: Program | undefined = undefined;
  private last: Program | undefined = undefined;

  run(inputRows: number, steps: Steps): void {
    const program = new Program(inputRows, steps);
    this.append(program, program);
  }

  /** The program that is due first, or undefined when all have ended. */
  nextProgram(): Program | undefined {
    while (this.first?.dueAt === Infinity) this.first = this.first.next;
    let due = this.first;
    for (let program = due; due && program && due.dueAt > this.progress; program = program.next) {
      if (program.dueAt < due.dueAt) due = program;
    }
    return due;
  }

  absorb(other: Phase): void {
    this.cpuMs += other.cpuMs;
    if (other.first && other.last) this.append(other.first, other.last);
  }

  private append(first: Program, last: Program): void {
    if (this.last) this.last.next = first;
    else this.first = first;
    this.last = last;
  }
}
