/** An entry is three numbers in a row. */
const TIME = 0;
const SEQUENCE = 1;
const ID = 2;
const WIDTH = 3;

/**
 * A binary heap of small whole numbers, ordered by time, then by order of scheduling. Entries can be moved and removed.
 * It holds no object, so that sorting touches nothing but its own two arrays.
 */
export class EventQueue {
  private readonly heap: number[] = [];
  /** By id: where its entry starts, or -1. */
  private readonly places: number[] = [];
  private end = 0;
  private nextSequence = 0;

  /** The id that is due first, or -1. */
  get first(): number {
    return this.end > 0 ? this.heap[ID] | 0 : -1;
  }

  get firstTime(): number {
    return this.end > 0 ? this.heap[TIME] : Infinity;
  }

  /** Each call of `schedule` has a number of its own, so this tells whether the first entry is still the same. */
  get firstSequence(): number {
    return this.end > 0 ? this.heap[SEQUENCE] : -1;
  }

  /** Adds the id, or moves it if it is queued already. */
  schedule(id: number, time: number): void {
    while (this.places.length <= id) this.places.push(-1);
    let place = this.places[id];
    if (place < 0) {
      place = this.end;
      this.end += WIDTH;
      if (this.heap.length < this.end) this.heap.push(time, 0, id);
    }
    this.settle(time, this.nextSequence++, id, place);
  }

  remove(id: number): void {
    const place = id < this.places.length ? this.places[id] : -1;
    if (place < 0) return;
    this.places[id] = -1;
    this.end -= WIDTH;
    const { heap, end } = this;
    if (place < end) this.settle(heap[end + TIME], heap[end + SEQUENCE], heap[end + ID] | 0, place);
  }

  private settle(time: number, sequence: number, id: number, from: number): void {
    const { heap, end } = this;
    let place = from;
    while (place > 0) {
      const parent = WIDTH * (((place - WIDTH) / (2 * WIDTH)) | 0);
      if (isBefore(heap, parent, time, sequence)) break;
      this.move(parent, place);
      place = parent;
    }
    for (let child = 2 * place + WIDTH; child < end; child = 2 * place + WIDTH) {
      if (child + WIDTH < end && isBefore(heap, child + WIDTH, heap[child + TIME], heap[child + SEQUENCE]))
        child += WIDTH;
      if (!isBefore(heap, child, time, sequence)) break;
      this.move(child, place);
      place = child;
    }
    heap[place + TIME] = time;
    heap[place + SEQUENCE] = sequence;
    heap[place + ID] = id;
    this.places[id] = place;
  }

  private move(from: number, to: number): void {
    const { heap } = this;
    heap[to + TIME] = heap[from + TIME];
    heap[to + SEQUENCE] = heap[from + SEQUENCE];
    heap[to + ID] = heap[from + ID];
    this.places[heap[to + ID] | 0] = to;
  }
}

function isBefore(heap: number[], place: number, time: number, sequence: number): boolean {
  return heap[place + TIME] < time || (heap[place + TIME] === time && heap[place + SEQUENCE] < sequence);
}
