import type { FailureKind } from '../../memory/failure.js';

/** The first match wins: Spark's refusal and a full direct pool are also kinds of `OutOfMemoryError`. */
const SIGNS: [FailureKind, RegExp][] = [
  ['result_too_large', /is bigger than spark\.driver\.maxResultSize/],
  ['broadcast_too_large', /Cannot broadcast the table (that is larger|over|with)/],
  ['driver_oom', /Not enough memory to build and broadcast/],
  [
    'unable_to_acquire',
    /SparkOutOfMemoryError|build hash relation|Unable to acquire \d+ bytes|UNABLE_TO_ACQUIRE_MEMORY/,
  ],
  ['python_oom', /\nMemoryError\b|ArrowMemoryError|_ArrayMemoryError|ImportError: .*failed to map segment/],
  ['direct_oom', /OutOfDirectMemoryError|direct buffer memory|arrow\.vector\.util\.OversizedAllocationException/i],
  // A GPU or native library may throw the JVM's error class about memory that is not the heap.
  ['heap_oom', /Java heap space|GC overhead limit|Requested array size|(code|status):? 52\b/],
  ['heap_oom', /java\.lang\.OutOfMemoryError(?!: (Could not allocate native|GPU|unable to create|Metaspace))/],
  [
    'container_killed',
    /exceeding (\w+ )?memory limits|beyond (the ')?\w+'? memory limit|OOMKilled|(code|status):? (is )?(137|-10[34])\b/,
  ],
  ['heartbeat_timeout', /heartbeat timed out/],
  // YARN's containers answer a full heap with SIGTERM; an ordinary shutdown is not reported as a bad node.
  ['heap_oom', /Container (from a bad node|marked as failed).{0,300}Exit status: 143\b/],
];

/** The kind of memory failure that an error or a loss reason describes, if it is one. */
export function failureKind(message: string): FailureKind | undefined {
  // Diagnostics echo the JVM's command line, whose options name errors that never happened.
  const told = message.replace(/-XX:\S+/g, '');
  return SIGNS.find(([, sign]) => sign.test(told))?.[0];
}

/** The same for the error that ended a job or query: a full heap that no task reported was the driver's. */
export function driverFailureKind(message: string): FailureKind | undefined {
  const kind = failureKind(message);
  return kind === 'heap_oom' && !/Lost task|stage failure/.test(message) ? 'driver_oom' : kind;
}
