export const FAILURE_KINDS = [
  'heap_oom',
  'unable_to_acquire',
  'direct_oom',
  'container_killed',
  'heartbeat_timeout',
  'python_oom',
  'driver_oom',
  'result_too_large',
  'broadcast_too_large',
  'broadcast_timeout',
  'cannot_start',
] as const;
export type FailureKind = (typeof FAILURE_KINDS)[number];

export function isDriverKind(kind: FailureKind): boolean {
  return /^(driver_oom|result_too_large|broadcast_)/.test(kind);
}

/** Only the task that is too large meets such a failure. Its executor goes on. */
export function failsAlone(kind: FailureKind | undefined): boolean {
  return kind === 'unable_to_acquire' || kind === 'python_oom';
}

/** What a failure takes with it. A failed fetch ends the attempt of the whole stage. */
export type Casualty = 'task' | 'fetch' | 'executor' | 'job';

/** A failure of the simulated job, thrown where it happens. It is no Error: it is expected, and needs no stack. */
export class Failure {
  constructor(
    readonly kind: FailureKind,
    readonly casualty: Casualty,
    /** What happened, with its figures. It follows "Task 3 of stage x" where a task met it. */
    readonly explanation: string,
    /** What Spark or the cluster manager prints. */
    readonly sparkMessage: string,
    readonly bytes = 0,
  ) {}
}
