import type { Span } from '../run-data.js';

/**
 * Tracks of spans in the order of time. Neighbours that together are no longer than a grain become one.
 * The grain doubles whenever there are too many, so memory is bounded and a long span always stays itself.
 */
export class Tracks<T extends Span> {
  private readonly all: T[][] = [];
  private grainMs = -1;
  private spans = 0;
  private latestMs = 0;

  constructor(
    private readonly maxSpans: number,
    /** Adds what is particular to `next` to `first`. */
    private readonly absorb: (first: T, next: T) => void,
    private readonly copy: (span: T) => T = (span) => ({ ...span }),
  ) {}

  open(): T[] {
    const track: T[] = [];
    this.all.push(track);
    return track;
  }

  add(track: T[], span: T): void {
    this.append(track, span);
    this.latestMs = Math.max(this.latestMs, span.endMs);
    while (this.spans > this.maxSpans && this.grainMs < this.latestMs) this.coarsen();
  }

  /** Copies of some tracks, with at most this many spans in all, or one each. */
  thinned(tracks: T[][], maxSpans: number): T[][] {
    const thinner = new Tracks(maxSpans, this.absorb, this.copy);
    return tracks.map((track) => {
      const copy = thinner.open();
      for (const span of track) thinner.add(copy, span);
      return copy;
    });
  }

  private append(track: T[], span: T): void {
    const last = track.at(-1);
    if (last && span.endMs - last.startMs <= this.grainMs) {
      this.absorb(last, span);
      last.endMs = span.endMs;
      last.count += span.count;
    } else {
      // Only copies live long, so the garbage collector can treat the millions of others as short-lived.
      track.push(this.copy(span));
      this.spans++;
    }
  }

  private coarsen(): void {
    this.grainMs = Math.max(1, 2 * this.grainMs);
    this.spans = 0;
    for (const track of this.all) for (const span of track.splice(0)) this.append(track, span);
  }
}
