import { DRIVER } from '../calibration/memory.js';
import { Holding } from '../memory/holding.js';
import { Use } from '../memory/process-memory.js';
import { MAX_EXACT_PARTITIONS } from '../plan/adaptive.js';
import type { StagePlan } from '../plan/stage-plan.js';
import { MIB } from '../quantities/units.js';
import type { Executor } from './executor.js';

/** Less than this is part of what an idle executor was measured to hold. */
const NEGLIGIBLE_BYTES = MIB;

/** What a map task reports of its blocks: a byte for each up to 2,000 partitions, and past that only their mean. */
export function blockSizesBytes({ shuffle }: StagePlan): number {
  return shuffle && shuffle.partitions <= MAX_EXACT_PARTITIONS ? shuffle.partitions : 0;
}

/** Where a shuffle's blocks lie. The driver keeps that, and so does each executor that reads any of them. */
export class MapStatuses {
  readonly bytes: number;
  private copies: Map<Executor, Holding> | undefined = undefined;

  constructor(plan: StagePlan) {
    this.bytes = plan.shuffle ? plan.tasks * (DRIVER.mapStatusBytes + blockSizesBytes(plan)) : 0;
  }

  get isNegligible(): boolean {
    return this.bytes < NEGLIGIBLE_BYTES;
  }

  fetchTo(executor: Executor): void {
    this.copies ??= new Map();
    if (this.copies.has(executor)) return;
    const copy = new Holding(executor.process, Use.unseen);
    copy.resize(this.bytes);
    this.copies.set(executor, copy);
  }

  forget(): void {
    for (const [executor, copy] of this.copies ?? []) if (executor.isAlive) copy.release();
    this.copies = undefined;
  }
}
