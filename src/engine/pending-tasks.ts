export interface LocalityWait {
  /** When the stage was submitted. */
  startMs: number;
  waitMs: number;
  /** Until Spark 3.1 every local launch restarts the wait, even while other executors stand idle. */
  alwaysRestarts: boolean;
}

/** The tasks of a stage that wait for a slot. One whose input is cached waits a while for the executor that has it. */
export class PendingTasks {
  count: number;
  /** When a task may next be started away from its cached input. */
  relaxedAtMs = 0;
  private readonly isPending: Uint8Array;
  /** Tasks from here on have not been handed out in order yet. */
  private next = 0;
  private hasRefusedSlot = false;
  private readonly requeued: number[] = [];
  private local: Map<number, number[]> | undefined = undefined;
  private readonly unplaced: number[] = [];
  /** By executor, a task that has had its turn and waits for a slot there. */
  private reserved: Map<number, number> | undefined = undefined;

  constructor(
    tasks: number,
    locate: ((index: number) => number | undefined) | undefined,
    private readonly locality: LocalityWait,
  ) {
    this.count = tasks;
    this.isPending = new Uint8Array(tasks).fill(1);
    for (let index = tasks - 1; locate && index >= 0; index--) {
      const executor = locate(index);
      if (executor === undefined) this.unplaced.push(index);
      else {
        this.local ??= new Map();
        if (!this.local.get(executor)?.push(index)) this.local.set(executor, [index]);
      }
    }
    if (this.local) this.relaxedAtMs = locality.startMs + locality.waitMs;
  }

  requeue(index: number): void {
    if (this.isPending[index]) return;
    this.isPending[index] = 1;
    this.requeued.push(index);
    this.count++;
  }

  /** The task that any executor would get next, or -1 where tasks are not simply handed out in order. */
  get nextInOrder(): number {
    return this.requeued.length === 0 && !this.local && this.isPending[this.next] ? this.next : -1;
  }

  /** Keeps `nextInOrder` for this executor. Another gets it only when no other task is left. */
  reserveNextFor(executor: number): void {
    this.reserved ??= new Map();
    this.reserved.set(executor, this.next++);
  }

  hasReservedFor(executor: number): boolean {
    return this.reserved?.has(executor) ?? false;
  }

  /** The next task for this executor, or -1. */
  take(executor: number, nowMs: number): number {
    if (this.count === 0) return -1;
    if (this.reserved && (this.reserved.has(executor) || this.reserved.size === this.count)) {
      const owner = this.reserved.has(executor) ? executor : [...this.reserved.keys()][0];
      const index = this.reserved.get(owner) as number;
      this.reserved.delete(owner);
      return this.claim(index);
    }
    let index = this.takeFrom(this.requeued);
    if (index < 0 && this.local) {
      index = this.takeFrom(this.local.get(executor) ?? []);
      if (index < 0) index = this.takeFrom(this.unplaced);
      else if (this.locality.alwaysRestarts || !this.hasRefusedSlot) this.relaxedAtMs = nowMs + this.locality.waitMs;
    }
    if (index >= 0) return index;
    this.hasRefusedSlot = nowMs < this.relaxedAtMs;
    if (this.hasRefusedSlot) return -1;
    while (!this.isPending[this.next]) this.next++;
    return this.claim(this.next++);
  }

  private takeFrom(stack: number[]): number {
    while (stack.length > 0) {
      const index = stack.pop() as number;
      if (this.isPending[index]) return this.claim(index);
    }
    return -1;
  }

  private claim(index: number): number {
    this.isPending[index] = 0;
    this.count--;
    return index;
  }
}
