import { OVERSIZED } from '../../calibration/findings.js';
import { executorCountConf } from '../../model/setup/platform.js';
import { about, formatBytes, formatCount, formatShare } from '../../quantities/format.js';
import { costOf } from '../cost.js';
import { type Change, obvious, series, setting } from './change.js';
import type { Diagnosis } from './diagnosis.js';
import { executorMemory, roundSize } from './setting-changes.js';
import type { Subject } from './subject.js';

function dynamicAllocation({ result, settings, platform: { spark } }: Subject): Change {
  const shuffleKey = spark < 3 ? 'spark.shuffle.service.enabled' : 'spark.dynamicAllocation.shuffleTracking.enabled';
  return setting('dynamic allocation', {
    'spark.dynamicAllocation.enabled': true,
    'spark.dynamicAllocation.maxExecutors': result.peak_executors,
    ...(!settings['spark.shuffle.service.enabled'] && !settings[shuffleKey] && { [shuffleKey]: true }),
  });
}

/** For a run with nothing wrong: the memory or executors that it does not need. */
export function diagnoseOversized(subject: Subject): Diagnosis[] {
  const { result, layout, settings } = subject;
  const { heapPerLiveByte, minHeapBytes, maxHeapShare, idle, cures } = OVERSIZED;
  const liveBytes = result.margins.find(({ limit }) => limit === 'heap')?.peak ?? layout.heapBytes;
  const neededBytes = roundSize(Math.max(minHeapBytes, heapPerLiveByte * liveBytes));
  const sizes = [1, 2, 4]
    .map((factor) => factor * neededBytes)
    .filter((bytes) => bytes <= maxHeapShare * layout.maxHeapBytes);
  const executors = result.peak_executors;
  const isIdle =
    result.slot_use < idle.slotUse && executors >= idle.minExecutors && !settings['spark.dynamicAllocation.enabled'];
  const counts = (isIdle ? [4, 2] : []).map((divisor) => Math.ceil(executors / divisor));
  if (sizes.length + counts.length === 0) return [];
  return [
    {
      kind: 'oversized',
      severity: 'note',
      target: undefined,
      title: sizes.length > 0 ? 'It has more memory than it uses' : 'It has more executors than it uses',
      text: `At their peak, live objects fill ${about(formatBytes(liveBytes))} of the ${formatBytes(layout.maxHeapBytes)} heap. The cores are busy about ${formatShare(result.slot_use)} of the time.`,
      evidence: { heap_live_bytes: liveBytes, heap_bytes: layout.heapBytes, slot_use: result.slot_use },
      caveats:
        sizes.length > 0 ? ["The model may miss objects that the job's own code keeps, so step down gradually."] : [],
      candidates: [
        obvious(...sizes.map((bytes) => executorMemory(subject, bytes))),
        series(
          ...counts.map((count) =>
            setting(
              `${formatCount(count)} of the ${formatCount(executors)} executors`,
              executorCountConf(subject.scenario, count),
            ),
          ),
        ),
        series(isIdle && dynamicAllocation(subject)),
      ],
      judge({ result: after }) {
        const isAsGood =
          after.duration_ms <= cures.timeAndSpill * result.duration_ms &&
          after.disk_spilled_bytes <= cures.timeAndSpill * result.disk_spilled_bytes;
        return isAsGood && costOf(after) <= cures.cost * costOf(result) ? 'cures' : 'no_help';
      },
    },
  ];
}
