/** Something that is due at a time. It stands in at most one queue, at most once. */
export interface Queued {
  /** Its place in the queue, or -1. Only the queue writes this and `sequence`. */
  queueIndex: number;
  sequence: number;
}

/** A binary heap ordered by time, then by order of scheduling. Entries can be moved and removed. */
export class EventQueue<T extends Queued> {
  private readonly items: T[] = [];
  private readonly times: number[] = [];
  private nextSequence = 0;

  get first(): T | undefined {
    return this.items.length > 0 ? this.items[0] : undefined;
  }

  get firstTime(): number {
    return this.times.length > 0 ? this.times[0] : Infinity;
  }

  /** Adds the item, or moves it if it is queued already. */
  schedule(item: T, time: number): void {
    item.sequence = this.nextSequence++;
    if (item.queueIndex < 0) {
      item.queueIndex = this.items.length;
      this.items.push(item);
      this.times.push(time);
    }
    this.settle(item, time, item.queueIndex);
  }

  remove(item: T): void {
    const index = item.queueIndex;
    if (index < 0) return;
    item.queueIndex = -1;
    const last = this.items.pop() as T;
    const lastTime = this.times.pop() as number;
    if (last !== item) this.settle(last, lastTime, index);
  }

  private settle(item: T, time: number, from: number): void {
    const { items, times } = this;
    let index = from;
    while (index > 0) {
      const parent = (index - 1) >> 1;
      if (times[parent] < time || (times[parent] === time && items[parent].sequence < item.sequence)) break;
      this.place(items[parent], times[parent], index);
      index = parent;
    }
    for (let child = 2 * index + 1; child < items.length; child = 2 * index + 1) {
      const right = child + 1;
      if (right < items.length) {
        const tied = times[right] === times[child];
        if (tied ? items[right].sequence < items[child].sequence : times[right] < times[child]) child = right;
      }
      if (time < times[child] || (time === times[child] && item.sequence < items[child].sequence)) break;
      this.place(items[child], times[child], index);
      index = child;
    }
    this.place(item, time, index);
  }

  private place(item: T, time: number, index: number): void {
    this.items[index] = item;
    this.times[index] = time;
    item.queueIndex = index;
  }
}
