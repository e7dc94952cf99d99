import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import { InputError } from '../../input/input-error.js';
import { LIMITS } from '../../input/limits.js';
import { formatBytes } from '../../quantities/format.js';
import { ByteReader, type Chunks } from '../logs/byte-reader.js';
import { BadAnswer, type Remote, RemoteError } from './remote-error.js';

const MAX_REDIRECTS = 5;
/** Enough of a refusal to tell whether a token has expired. */
const REFUSAL_BYTES = 2000;

export interface HttpOptions {
  remote: Remote;
  signal: AbortSignal;
  /** Only the host that was named gets it. */
  authorization?: string;
  /** A NameNode has no data, and sends every reader on to a DataNode. */
  mayLeaveHost?: boolean;
}

function bodyOf({ body }: Response): Chunks {
  return body ? Readable.fromWeb(body as ReadableStream) : Readable.from([]);
}

/** A server may send us from http to its own https. */
function isSameServer(named: URL, target: URL): boolean {
  const isUpgrade = target.protocol === 'https:' && target.hostname === named.hostname && !named.port && !target.port;
  return target.origin === named.origin || isUpgrade;
}

export async function httpGet(
  url: string,
  { remote, signal, authorization, mayLeaveHost }: HttpOptions,
): Promise<Chunks> {
  const named = new URL(url);
  let target = named;
  for (let redirects = 0; ; redirects++) {
    const headers: Record<string, string> = authorization && isSameServer(named, target) ? { authorization } : {};
    const response = await fetch(target, { headers, signal, redirect: 'manual' });
    if (response.ok) return bodyOf(response);
    const location = response.status < 400 && redirects < MAX_REDIRECTS && response.headers.get('location');
    if (!location) {
      const text = await new ByteReader(bodyOf(response)).peek(REFUSAL_BYTES);
      throw new BadAnswer(response.status, `${response.headers.get('www-authenticate')} ${text}`);
    }
    await response.body?.cancel();
    target = new URL(location, target);
    if (!mayLeaveHost && !isSameServer(named, target)) throw new RemoteError('redirect', remote, target.origin);
  }
}

/** Undefined where the answer is not JSON, as a page for signing in is not. */
export async function jsonOf(chunks: Chunks, { url }: Remote): Promise<unknown> {
  const bytes = await new ByteReader(chunks).peek(LIMITS.listingBytes + 1);
  if (bytes.length > LIMITS.listingBytes)
    throw new InputError(
      `The server's list is over the limit of ${formatBytes(LIMITS.listingBytes)}.`,
      'Ask for less, as with --since 30d.',
      { file: url },
    );
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}
