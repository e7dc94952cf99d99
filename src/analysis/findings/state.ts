import { MIN_BLAMED_HEAP_SHARE } from '../../calibration/findings.js';
import { inflowIn } from '../../model/growth/grow.js';
import { firstBatchOf } from '../../model/job/streaming.js';
import { about, formatBytes, formatCount } from '../../quantities/format.js';
import { obvious } from './change.js';
import { containerKill } from './container.js';
import type { Explain, Explanation } from './explanation.js';
import { moreMemory } from './setting-changes.js';
import * as cures from './stream-changes.js';
import { type ExaminedStage, operatorsWithPaths, type Subject } from './subject.js';

const HOT_KEY = "A hot key's state is in one partition, so more executors do not spread it.";

/** Only a join or a list keeps more for a key that has more rows. It is hot if it outweighs an executor's share. */
function hasHotKey({ result }: Subject, target: ExaminedStage): boolean {
  const { largest_key_bytes: keyBytes, input_bytes: inputBytes } = target.summary;
  const keepsRows = operatorsWithPaths(target).some(
    ({ entry: { state } }) => state?.kind === 'join' || state?.added_size,
  );
  return keepsRows && keyBytes * result.peak_executors > inputBytes;
}

function growthText({ result: { stream }, model }: Subject): string {
  const inflow = inflowIn(model.job);
  if (inflow && model.job.stream?.backlog && stream?.batches === 0)
    return ` The backlog gives the first batch ${formatCount(Math.round(firstBatchOf(inflow) / inflow.usualBatch))} times the usual input.`;
  const rows = `It has ${formatCount(stream?.state_rows ?? 0)} rows in all`;
  return stream?.state_rows ? ` ${rows}, and ${stream.levels_off ? 'has levelled off' : 'is still growing'}.` : '';
}

/** What a stream's state has to do with a full heap or container. Undefined where it holds too little to be the cause. */
export function stateExplanation(limit: 'heap' | 'container', ...given: Parameters<Explain>): Explanation | undefined {
  const [subject, , held] = given;
  const { result, layout } = subject;
  const [target] = cures.statefulStages(subject);
  const bytes = Math.max(
    held.rocksdb ?? 0,
    result.stream?.peak_state_bytes ?? 0,
    result.stream?.needed_state_bytes ?? 0,
  );
  const isNative = result.stream?.state_store === 'rocksdb';
  const roomBytes = isNative ? (layout.limitBytes ?? Infinity) - layout.maxHeapBytes : layout.heapBytes;
  if (!target || (isNative && limit === 'heap') || bytes < MIN_BLAMED_HEAP_SHARE * roomBytes) return undefined;
  const common = [
    cures.capsForEachTrigger(subject),
    cures.rocksDb(subject),
    cures.watermarks(subject),
    cures.moreExecutors(subject, target),
  ];
  const ofContainer = limit === 'container' ? containerKill(...given).candidates.slice(0, 2) : [];
  return {
    kind: 'state',
    title: isNative ? 'RocksDB outgrows the container' : `The state outgrows the ${limit}`,
    text: isNative
      ? `RocksDB takes ${about(formatBytes(bytes))} beside the heap, where the container leaves ${formatBytes(roomBytes)} for it and the JVM.${growthText(subject)}`
      : `One executor needs ${about(formatBytes(bytes))} for state on its ${formatBytes(layout.maxHeapBytes)} heap, where it cannot spill.${growthText(subject)}`,
    caveats: hasHotKey(subject, target) ? [HOT_KEY] : [],
    candidates: [
      ...ofContainer,
      ...common,
      ...(isNative ? [] : [cures.fewerVersions(subject, target), obvious(...moreMemory(subject, [2, 4, 8, 16]))]),
    ],
  };
}
