import { EventQueue } from './event-queue.js';

export class Timer {
  /** Its id in the clock's queue, or -1. Only the clock writes it. */
  id = -1;

  constructor(readonly fire: () => void) {}

  get isSet(): boolean {
    return this.id >= 0;
  }
}

/** Simulated time: it jumps from one timer to the next. */
export class Clock {
  nowMs = 0;
  private readonly queue = new EventQueue();
  private readonly timers: (Timer | undefined)[] = [];
  private readonly freeIds: number[] = [];

  set(timer: Timer, timeMs: number): void {
    if (!timer.isSet) {
      timer.id = this.freeIds.pop() ?? this.timers.length;
      this.timers[timer.id] = timer;
    }
    this.queue.schedule(timer.id, Math.max(timeMs, this.nowMs));
  }

  after(delayMs: number, fire: () => void): void {
    this.set(new Timer(fire), this.nowMs + delayMs);
  }

  cancel(timer: Timer): void {
    if (!timer.isSet) return;
    this.queue.remove(timer.id);
    this.timers[timer.id] = undefined;
    this.freeIds.push(timer.id);
    timer.id = -1;
  }

  /** Fires the next timer. Returns false when there is none. */
  tick(): boolean {
    const { first, firstTime, firstSequence } = this.queue;
    if (first < 0) return false;
    const timer = this.timers[first] as Timer;
    this.nowMs = firstTime;
    // Most timers set themselves again, and one move in the heap is cheaper than a removal and an insertion.
    timer.fire();
    if (this.queue.firstSequence === firstSequence) this.cancel(timer);
    return true;
  }
}
