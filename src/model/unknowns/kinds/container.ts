import { formatBytes, formatShare } from '../../../quantities/format.js';
import { MIB } from '../../../quantities/units.js';
import { hasTrait } from '../../job/tree.js';
import { type Cause, type Descriptor, type FailedStage, Suspicion } from '../descriptor.js';
import { PROCESS_SAMPLES, times, upTo } from './shared.js';

const NEGLIGIBLE_BYTES = 4 * MIB;

/** Reported kills of a JVM were cured by a little more room: up to this share of what was beside the heap. */
const OVERHEAD_SHORTFALL_SHARE = 0.5;

/** Native memory as the cause of a kill, in so many equal parts. */
function nativeCause({ kind, layout, limitBytes }: FailedStage, parts: number): Cause[] {
  if (kind !== 'container_killed') return [];
  const shortfallBytes = OVERHEAD_SHORTFALL_SHARE * Math.max(0, limitBytes - layout.maxHeapBytes);
  return [{ rank: Suspicion.nativeMemory, range: upTo(limitBytes), maxFor: (min) => min + shortfallBytes / parts }];
}

/** What the JVM holds outside its heap, and how much of all its memory is resident. */
export const CONTAINER_UNKNOWNS = {
  heap_overshoot: {
    measure: 'share',
    neutral: 0,
    bounds: { max: 1 },
    subject: "the JVM's resident memory",
    clause: (share) =>
      share > 0
        ? `the JVM grows its heap ${share >= 1 ? 'as far as' : `${formatShare(share)} of the way to what`} a job with so much garbage can`
        : 'the JVM grows its heap as usual',
    settleWith: PROCESS_SAMPLES,
    isOfJob: true,
    addsTo: 'container',
    // Python workers live in what the JVM leaves of the container.
    isOpenInJob: ({ stages }) => stages.some((stage) => hasTrait(stage, 'python')),
  },

  native_per_executor: {
    measure: 'size',
    neutral: 0,
    subject: "the JVM's resident memory",
    clause: (bytes) =>
      `the whole heap is resident${bytes < NEGLIGIBLE_BYTES ? '' : `, with ${formatBytes(bytes)} of native memory beyond the JVM's own`}`,
    settleWith: PROCESS_SAMPLES,
    addsTo: 'container',
    holds: (bytes) => ({ nativePerExecutor: bytes }),
    explains: (failure) => nativeCause(failure, 1),
  },

  native_per_task: {
    measure: 'size',
    neutral: 0,
    subject: 'the native memory of each task',
    clause: (bytes) => `the whole heap is resident, and each task holds ${formatBytes(bytes)} of native memory`,
    settleWith: PROCESS_SAMPLES,
    addsTo: 'container',
    holds: (bytes) => ({ nativePerTask: bytes }),
    explains: (failure) => (hasTrait(failure.stage, 'python') ? [] : nativeCause(failure, failure.layout.taskSlots)),
  },

  direct_per_task: {
    measure: 'size',
    neutral: 0,
    subject: 'the direct buffers of each task',
    clause: (bytes) => `each task holds ${formatBytes(bytes)} of direct buffers`,
    settleWith: 'Record a run with spark.eventLog.logStageExecutorMetrics=true.',
    holds: (bytes) => ({ directPerTask: bytes }),
    explains: ({ kind, layout }) =>
      kind === 'direct_oom' ? [{ rank: Suspicion.fixedMemory, range: upTo(1.01 * layout.directLimitBytes) }] : [],
  },

  touched_heap_factor: {
    measure: 'factor',
    neutral: 1,
    subject: 'how much of its heap the JVM keeps resident',
    clause: (factor) => `the JVM grows its heap to ${times(factor)} the usual size`,
    settleWith: PROCESS_SAMPLES,
    isOfJob: true,
  },

  sampled_native: {
    measure: 'size',
    neutral: 0,
    subject: "an executor's native memory",
    clause: (bytes) => `an executor holds ${formatBytes(bytes)} of native memory beyond the JVM's own`,
    settleWith: PROCESS_SAMPLES,
    isOfJob: true,
  },

  resident_factor: {
    measure: 'factor',
    neutral: 1,
    subject: 'the memory that counts against the container',
    clause: (factor) => `${formatShare(factor)} of the modelled memory counts against the container`,
    settleWith: PROCESS_SAMPLES,
    isOfJob: true,
    multiplies: 'container',
    lowerFor: { container_killed: 2 },
  },
} satisfies Record<string, Descriptor>;
