import { largest } from '../../../kernel/statistics.js';
import type { Bar, ExecutorHistory, Mark, MemoryPoint } from '../../run-data.js';

/** An executor at the cursor. */
export interface Moment {
  timeMs: number;
  bytes: MemoryPoint['bytes'];
  /** The nearest of each kind. */
  marks: Mark[];
  running: Bar[];
}

/** A failure lasts no time, so a cursor within `reachMs` of one goes to it, and shows the memory that it struck. */
export function momentAt({ memory, marks, lanes }: ExecutorHistory, cursorMs: number, reachMs: number): Moment {
  const distanceOf = ({ startMs, endMs }: Mark): number => largest([startMs - cursorMs, cursorMs - endMs]);
  const near = marks.filter((mark) => distanceOf(mark) <= reachMs).sort((a, b) => distanceOf(a) - distanceOf(b));
  const failure = near.find(({ kind }) => kind === 'failure');
  const timeMs = failure?.startMs ?? cursorMs;
  const point = memory.findLast((sample) => sample.timeMs <= timeMs) ?? memory[0];
  return {
    timeMs,
    bytes: failure?.held ?? point.bytes,
    marks: near.filter((mark) => mark === near.find(({ kind }) => kind === mark.kind)),
    running: lanes.flatMap((lane) => lane.find(({ startMs, endMs }) => startMs <= timeMs && timeMs <= endMs) ?? []),
  };
}
