import type { RunResult, StageSummary } from '../../engine/results.js';
import { sum } from '../../kernel/statistics.js';

/**
 * The run's time, dealt out to its stages. Stages that run side by side share it by the slots that they keep busy, and
 * time on the driver goes to the stage that waits for it.
 */
export function wallTimes({ stages, duration_ms: durationMs }: RunResult): Map<StageSummary, number> {
  const ran = stages.filter(({ outcome }) => outcome !== 'not_run');
  const slotsOf = (stage: StageSummary): number => (stage.task_run_ms + 1) / (stage.end_ms - stage.start_ms + 1);
  const edges = [
    ...ran.map((stage) => ({ ms: stage.start_ms, stage, isStart: true })),
    ...ran.map((stage) => ({ ms: stage.end_ms, stage, isStart: false })),
  ].sort((a, b) => a.ms - b.ms);
  const times = new Map<StageSummary, number>();
  let [lastMs, running, slots, msPerSlot] = [0, 0, 0, 0];
  for (const { ms, stage, isStart } of edges) {
    const idleMs = running === 0 ? ms - lastMs : 0;
    if (running > 0) msPerSlot += (ms - lastMs) / slots;
    const sign = isStart ? 1 : -1;
    times.set(stage, (times.get(stage) ?? idleMs) - sign * slotsOf(stage) * msPerSlot);
    [lastMs, running, slots] = [ms, running + sign, slots + sign * slotsOf(stage)];
  }
  const stretch = durationMs / (sum([...times.values()]) || 1);
  return new Map([...times].map(([stage, ms]) => [stage, ms * stretch]));
}
