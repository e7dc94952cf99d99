import { WARM } from '../../calibration/growth.js';
import { TIME } from '../../calibration/time.js';
import { isScan } from '../job/source.js';
import type { Speeds, Stage } from '../job/stage.js';
import { hasTrait, isRddStage, sourcesOf } from '../job/tree.js';

/** A slot's time in the observed stage: all but its `warm_up`, and the part of that in which the code was compiled. */
function slotTimeOf({ observed, warm_up: warmUpMs = 0 }: Stage): { fittedMs: number; compiledMs: number } | undefined {
  const { task_run_ms: runMs = Infinity, duration_ms: durationMs = Infinity } = observed ?? {};
  const ms = Math.min(runMs, durationMs);
  if (ms === Infinity) return undefined;
  const coldMs = -WARM.maxColdMs * Math.expm1((-WARM.coldShare * ms) / WARM.maxColdMs);
  return { fittedMs: Math.max(1, ms - warmUpMs), compiledMs: Math.max(1, ms - Math.max(warmUpMs, coldMs)) };
}

/** How far the stage's own time shows what a row costs, from 0 to 1. */
export function speedWeight(stage: Stage): number {
  const time = slotTimeOf(stage);
  return time ? time.compiledMs / (time.compiledMs + WARM.halfWeightMs) : 1;
}

function blended(stage: Stage, own: number, usual: number): number {
  const weight = speedWeight(stage);
  return own ** weight * usual ** (1 - weight);
}

/** The `cpu_factor` of compiled code. The shorter the stage, the more of it is the usual one. */
export function warmCpuFactor(stage: Stage): number {
  const { fittedMs = 1, compiledMs = 1 } = slotTimeOf(stage) ?? {};
  const parses =
    hasTrait(stage, 'python') || sourcesOf(stage).some((source) => isScan(source) && source.format === 'text');
  const own = ((stage.cpu_factor ?? 1) * compiledMs) / fittedMs;
  const usual = parses ? WARM.parsingCpuFactor : WARM.usualCpuFactor;
  // The usual speed is that of Spark SQL. An RDD's functions may do far less, and do not get slower once compiled.
  const slowest = (isRddStage(stage) && stage.cpu_factor) || Infinity;
  return stage.warm_cpu_factor ?? blended(stage, own, Math.min(usual, slowest));
}

/** The rows that were observed cost what they did. Further ones meet compiled code. */
export function speedsAfter(stage: Stage, factor: number): Speeds {
  const { cpu_factor: cpuFactor, gc_factor: gcFactor = 1, task_spread: spread = TIME.taskSpread, observed } = stage;
  if (factor <= 1 || !cpuFactor) return {};
  const overall = (own: number, further: number): number => (own + (factor - 1) * further) / factor;
  // A few tasks differ by which of them met the cold code, or had no row group.
  const showsSpread = (observed?.tasks ?? Infinity) >= WARM.minTasksForSpread;
  return {
    cpu_factor: overall(cpuFactor, warmCpuFactor(stage)),
    gc_factor: overall(gcFactor, blended(stage, gcFactor, WARM.usualGcFactor)),
    task_spread: showsSpread ? spread : overall(spread, Math.min(spread, TIME.taskSpread)),
  };
}
