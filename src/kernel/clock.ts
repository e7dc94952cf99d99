import { EventQueue, type Queued } from './event-queue.js';

export class Timer implements Queued {
  queueIndex = -1;
  sequence = 0;

  constructor(readonly fire: () => void) {}

  get isSet(): boolean {
    return this.queueIndex >= 0;
  }
}

/** Simulated time: it jumps from one timer to the next. */
export class Clock {
  nowMs = 0;
  private readonly queue = new EventQueue<Timer>();

  set(timer: Timer, timeMs: number): void {
    this.queue.schedule(timer, Math.max(timeMs, this.nowMs));
  }

  after(delayMs: number, fire: () => void): void {
    this.set(new Timer(fire), this.nowMs + delayMs);
  }

  cancel(timer: Timer): void {
    this.queue.remove(timer);
  }

  /** Fires the next timer. Returns false when there is none. */
  tick(): boolean {
    const timer = this.queue.first;
    if (!timer) return false;
    this.nowMs = this.queue.firstTime;
    const { sequence } = timer;
    // Most timers set themselves again, and one move in the heap is cheaper than a removal and an insertion.
    timer.fire();
    if (timer.sequence === sequence) this.queue.remove(timer);
    return true;
  }
}
