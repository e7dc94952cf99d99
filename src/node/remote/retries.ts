import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../../input/input-error.js';
import { parseDuration } from '../../quantities/units.js';
import type { Chunks } from '../logs/byte-reader.js';
import { type Remote, RemoteError, remoteErrorOf } from './remote-error.js';

/** Before the second try and the third. There is no fourth. */
const PAUSES_MS = [250, 1000];
export const DEFAULT_TIMEOUT = '30s';
/** The longest that a timer can wait. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export type Request<T> = (signal: AbortSignal) => Promise<T>;

function timeoutMs(): number {
  const text = process.env.SPILLWAY_TIMEOUT?.trim() || DEFAULT_TIMEOUT;
  const ms = /[a-z]$/i.test(text) ? parseDuration(text) : undefined;
  if (!ms)
    throw new InputError(`SPILLWAY_TIMEOUT cannot be ${text}.`, 'Write a time with its unit, such as 90s or 5min.');
  return Math.min(ms, MAX_TIMEOUT_MS);
}

/** The time-out is for silence, so a long download may take as long as it needs. */
async function inTime<T>(remote: Remote, ms: number, ask: () => Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const silence = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new RemoteError('timeout', remote)), ms);
  });
  try {
    return await Promise.race([ask(), silence]);
  } catch (error) {
    throw remoteErrorOf(error, remote);
  } finally {
    clearTimeout(timer);
  }
}

/** Waits for the next try, or throws the error if there is none. */
export async function pauseAfter(error: unknown, failures: number): Promise<void> {
  if (!(error instanceof RemoteError && error.isTransient) || failures > PAUSES_MS.length) throw error;
  await sleep(PAUSES_MS[failures - 1]);
}

export async function retried<T>(attempt: () => Promise<T>): Promise<T> {
  for (let failures = 1; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      await pauseAfter(error, failures);
    }
  }
}

/** A request with a small answer. */
export function asked<T>(remote: Remote, request: Request<T>): Promise<T> {
  return retried(() => {
    const ending = new AbortController();
    return inTime(remote, timeoutMs(), () => request(ending.signal)).catch((error: unknown) => {
      ending.abort();
      throw error;
    });
  });
}

/** One try at a download. */
export async function* downloaded(remote: Remote, request: Request<Chunks>): AsyncGenerator<Buffer> {
  const ending = new AbortController();
  const ms = timeoutMs();
  let isWhole = false;
  try {
    const chunks = (await inTime(remote, ms, () => request(ending.signal)))[Symbol.asyncIterator]();
    const next = (): Promise<IteratorResult<Buffer>> => inTime(remote, ms, () => chunks.next());
    for (let piece = await next(); !piece.done; piece = await next()) yield piece.value;
    isWhole = true;
  } finally {
    if (!isWhole) ending.abort();
  }
}
