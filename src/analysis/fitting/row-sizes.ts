import { simulate } from '../../engine/simulate.js';
import { formatShare } from '../../quantities/format.js';
import type { ReadEntry } from '../../scenario/read-schema.js';
import type { Scenario } from '../../scenario/schema.js';
import { sourcesOf, stageName } from '../../scenario/tree.js';
import { nearestThatHolds, withAssumption, withStage } from './edits.js';

/** Bytes in memory per stored byte. */
const MIN_EXPANSION = 0.8;
const MAX_EXPANSION = 30;

function lacksSize(entry: ReadEntry): boolean {
  const knowsRows = entry.stage !== undefined || (entry.rows !== undefined && entry.row_size !== undefined);
  return entry.stored_size !== undefined && entry.size === undefined && !knowsRows;
}

function expanded(entries: ReadEntry[], expansion: number): ReadEntry[] {
  return entries.map((entry) => {
    if (entry.read) return { ...entry, read: expanded(entry.read, expansion) };
    if (!lacksSize(entry)) return entry;
    // Observed sizes are in the measure of the entry's size, which changes here.
    const { skew } = entry;
    const quantiles = skew?.quantiles?.map((size) => Math.round(size * expansion));
    const partitions = skew?.partitions?.map(({ count, size }) => ({ count, size: Math.round(size * expansion) }));
    const size = Math.round((entry.stored_size as number) * expansion);
    return {
      ...entry,
      size,
      ...(skew && { skew: { ...skew, ...(quantiles && { quantiles }), ...(partitions && { partitions }) } }),
    };
  });
}

/** Where only compressed sizes are given, a stage's spill or peak tells how large its rows are in memory. */
export function fitRowSizes(given: Scenario): Scenario {
  let scenario = given;
  for (const [position, stage] of given.stages.entries()) {
    const figure = stage.observed?.memory_spilled_bytes ? 'memory_spilled_bytes' : 'peak_task_execution_bytes';
    const seen = stage.observed?.[figure];
    if (!seen || given.recorded || !sourcesOf(stage).some(lacksSize)) continue;
    const name = stageName(stage, position);
    const at = (expansion: number): Scenario =>
      withStage(scenario, position, { read: expanded(stage.read, expansion) });
    const reaches = (expansion: number): boolean => {
      const simulated = simulate(at(expansion)).stages.find((summary) => summary.stage === name);
      return simulated?.outcome !== 'ok' || simulated[figure] >= seen;
    };
    const expansion = nearestThatHolds(MIN_EXPANSION, MAX_EXPANSION, reaches);
    const text = `Stored data of stage ${name} take ${formatShare(1 / expansion)} of their size in memory, which fits its observed ${figure}.`;
    scenario = withAssumption(at(expansion), text);
  }
  return scenario;
}
