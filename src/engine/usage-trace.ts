import type { Layout } from '../memory/layout.js';
import { Use } from '../memory/process-memory.js';
import { type Footprint, ResidentMemory, ResidentRules } from '../memory/resident-memory.js';
import type { Setup } from '../model/setup/setup.js';
import type { UnknownValues } from '../model/unknowns/table.js';
import type { Executor } from './executor.js';
import type { StageRun } from './stage-run.js';

/** A record is an executor, a stage's position or `GROWTH`, its usage, and three more numbers. */
const WIDTH = 9;
const GROWTH = -1;
/** Past this a run keeps none, as they would take more memory than the simulation does. */
const MAX_RECORDS = 2 ** 16;
const RECORDS_PER_PIECE = 2 ** 7;

/** The unknowns that bear on resident memory and on nothing else. */
export const RESIDENT_UNKNOWNS = [
  'sampled_native',
  'touched_heap_factor',
  'heap_overshoot',
  'resident_factor',
] as const;

export function residentRulesOf(layout: Layout, { jvm }: Setup, values: UnknownValues = {}): ResidentRules {
  const [nativeBytes, touchedFactor, overshoot, residentFactor] = RESIDENT_UNKNOWNS.map((name) => values[name]);
  return new ResidentRules(layout, {
    jvmBytes: jvm?.own_memory,
    nativeBytes,
    touchedFactor,
    overshoot,
    residentFactor,
  });
}

export interface ResidentPeaks {
  bytes: number;
  wholeHeapBytes: number;
  /** By each stage's position. */
  containerBytes: Float64Array;
  jvmBytes: Float64Array;
  /** Under another seed. */
  worstBytes: number;
}

/**
 * What each executor had in use whenever a run looked at its container. Until a container is killed, its resident memory
 * changes nothing else in a run, so this gives that memory under other rules without another simulation.
 */
export class UsageTrace {
  /** It has all that the run's resident memory followed from. */
  isWhole = false;
  private pieces: Float64Array[] = [];
  private records = 0;

  start(): void {
    this.isWhole = true;
  }

  touched(executor: Executor, stage: StageRun, garbageBytes: number): void {
    if (this.isWhole) this.add(executor, stage.priority, garbageBytes, executor.process.usedBytes[Use.python], 0);
  }

  /** Under another seed, the executor could hold so much more now. */
  mayGrow(executor: Executor, { heapBytes, objects, outsideBytes }: Footprint): void {
    if (this.isWhole) this.add(executor, GROWTH, heapBytes, objects, outsideBytes);
  }

  /** Undefined where a container passes its limit, after which the run would go otherwise. */
  peaksUnder(rules: ResidentRules, stages: number): ResidentPeaks | undefined {
    const [containerBytes, jvmBytes] = [new Float64Array(stages), new Float64Array(stages)];
    const peaks = { bytes: 0, wholeHeapBytes: 0, containerBytes, jvmBytes, worstBytes: 0 };
    const usage = { heapLiveBytes: 0, peakHeapBytes: 0, liveObjects: 0, outsideHeapBytes: 0 };
    const residents: ResidentMemory[] = [];
    for (let record = 0; record < this.records; record++) {
      const piece = this.pieces[Math.floor(record / RECORDS_PER_PIECE)];
      const at = WIDTH * (record % RECORDS_PER_PIECE);
      const stage = piece[at + 1];
      residents[piece[at]] ??= new ResidentMemory(rules);
      const resident = residents[piece[at]];
      usage.heapLiveBytes = piece[at + 2];
      usage.peakHeapBytes = piece[at + 3];
      usage.liveObjects = piece[at + 4];
      usage.outsideHeapBytes = piece[at + 5] + rules.nativeBytes;
      if (stage === GROWTH) {
        const more = { heapBytes: piece[at + 6], objects: piece[at + 7], outsideBytes: piece[at + 8], directBytes: 0 };
        peaks.worstBytes = Math.max(peaks.worstBytes, resident.bytesWith(usage, more, rules.layout.maxHeapBytes));
        continue;
      }
      if (resident.touch(usage, piece[at + 6])) return undefined;
      containerBytes[stage] = Math.max(containerBytes[stage], resident.bytes);
      jvmBytes[stage] = Math.max(jvmBytes[stage], resident.bytes - piece[at + 7]);
      peaks.bytes = Math.max(peaks.bytes, resident.bytes);
      peaks.wholeHeapBytes = Math.max(peaks.wholeHeapBytes, resident.peakWholeHeapBytes);
    }
    return peaks;
  }

  private add({ id, process }: Executor, stage: number, first: number, second: number, third: number): void {
    if (this.records === MAX_RECORDS || process.resident.isWholeHeapTouched) {
      this.isWhole = false;
      this.pieces = [];
      return;
    }
    const at = WIDTH * (this.records++ % RECORDS_PER_PIECE);
    if (at === 0) this.pieces.push(new Float64Array(WIDTH * RECORDS_PER_PIECE));
    const piece = this.pieces[this.pieces.length - 1];
    piece[at] = id;
    piece[at + 1] = stage;
    piece[at + 2] = process.heapLiveBytes;
    piece[at + 3] = process.peakHeapBytes;
    piece[at + 4] = process.liveObjects;
    piece[at + 5] = process.outsideHeapBytes - process.resident.rules.nativeBytes;
    piece[at + 6] = first;
    piece[at + 7] = second;
    piece[at + 8] = third;
  }
}
