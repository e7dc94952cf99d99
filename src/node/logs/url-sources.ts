import { createWriteStream } from 'node:fs';
import { join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { LogReader } from '../../eventlog/record/log-reader.js';
import { InputError } from '../../input/input-error.js';
import { isSystemError } from '../files.js';
import { type ServerAddress, type StoreAddress, serverAddressOf, storeAddressOf } from '../remote/address.js';
import { HistoryServer } from '../remote/history-server.js';
import { RemoteError } from '../remote/remote-error.js';
import { retried } from '../remote/retries.js';
import { StoredFiles } from '../remote/stored-files.js';
import type { StoredFile } from '../remote/stores/store.js';
import { refuseTooManyFiles, withZipFiles } from './archives.js';
import { ByteReader } from './byte-reader.js';
import { HEAD_BYTES, looksLikeEventLog } from './detect.js';
import { type Bundle, folderAttempt, isLogPart, type LogFile } from './layout.js';
import type { LogLimits } from './limits.js';
import { compressionOf } from './magic.js';
import { type AttemptsReader, attemptsAmong, inScratch, withFile, withStream } from './sources.js';

/** Enough to show what a file is, and as a rule which application's log. The rest is asked for only if it is read. */
const FIRST_RANGE_BYTES = 2 ** 17;

export interface UrlReading {
  limits: LogLimits;
  use: AttemptsReader<LogReader>;
  onProgress?(doneBytes: number, totalBytes: number | undefined): void;
}

/** The server packs the zip as it sends it, so only the directory at its end shows that it is whole. */
async function fromServer(url: string, address: ServerAddress, { use, onProgress }: UrlReading): Promise<LogReader> {
  const server = new HistoryServer(address.root, url);
  if (address.application === undefined) {
    await server.refuseUnlessServer();
    const hint =
      "Open the application in the browser, and copy that page's address. `spillway audit` and --history take a whole server.";
    throw new InputError('This is a History Server, and not one of its applications.', hint, { file: url });
  }
  const { attempts: served } = await server.application(address);
  const bundle: Bundle = { kind: 'zip', file: url };
  const download = async (zip: string): Promise<LogReader> => {
    let bytes = 0;
    async function* counted(): AsyncGenerator<Buffer> {
      for await (const chunk of server.zipOf(address)) {
        bytes += chunk.length;
        onProgress?.(bytes, undefined);
        yield chunk;
      }
    }
    await pipeline(counted(), createWriteStream(zip));
    const reader = await withZipFiles(zip, bundle, async (files) => {
      if (!files?.length) return undefined;
      const attempts = await attemptsAmong(files, bundle);
      const noteOf = (index: number): string =>
        `Only attempt ${attempts.length - index} of the ${attempts.length} on the server was read. To read another, give the address of its page.`;
      return use(attempts.map((attempt, index) => ({ ...attempt, note: attempt.note && noteOf(index) })));
    });
    // A server that fails to read its own storage still closes the zip.
    if (!reader || (!reader.hasEnded && served.every(({ completed, endTime }) => completed && endTime > 0)))
      throw new RemoteError('broken', server.remote);
    return reader;
  };
  return inScratch((scratch) => retried(() => download(join(scratch, 'log.zip'))));
}

async function fromStore(url: string, address: StoreAddress, { limits, use }: UrlReading): Promise<LogReader> {
  const stored = await StoredFiles.at(url, address);
  let failure: unknown;
  // A file is opened once to see what it is, and again to read it.
  let head: { file: StoredFile; bytes: Buffer } | undefined;
  const logFileOf = (file: StoredFile, name: string): LogFile => {
    const firstBytes = Math.min(file.bytes, FIRST_RANGE_BYTES);
    async function* open(): AsyncGenerator<Buffer> {
      try {
        if (head?.file !== file)
          head = { file, bytes: await new ByteReader(stored.read(file, 0, firstBytes)).peek(Infinity) };
        yield head.bytes;
        yield* stored.read(file, firstBytes, file.bytes);
      } catch (error) {
        failure ??= error;
        throw error;
      }
    }
    return { name, bytes: file.bytes, open };
  };
  const read = async (): Promise<LogReader> => {
    const files = (await stored.list()).map((file) => logFileOf(file, stored.nameOf(file) || url));
    const [first] = files;
    if (first.name !== url) {
      refuseTooManyFiles(files.length, { kind: 'folder', file: url });
      const parts = files.filter(({ name }) => posix.dirname(name) === '.' && isLogPart(name));
      return use(parts.length > 0 ? [folderAttempt(parts)] : await attemptsAmong(files, { kind: 'folder', file: url }));
    }
    const leading = await new ByteReader(await first.open()).peek(HEAD_BYTES);
    if (!looksLikeEventLog(leading)) throw new InputError('This is not a Spark event log.', undefined, { file: url });
    if (compressionOf(leading) !== 'zip') return withFile(first, leading, limits, use);
    return withStream(await first.open(), url, limits, use);
  };
  // A reader takes any error in a file for damage, and keeps what came before it.
  const reader = await read().catch((error: unknown) => {
    throw failure ?? error;
  });
  if (failure) throw failure;
  return reader;
}

/** Reads the log at a URL. A download that breaks gives no log, and never a partial one. */
export async function withUrl(url: string, reading: UrlReading): Promise<LogReader> {
  const server = serverAddressOf(url);
  try {
    return await (server
      ? fromServer(url, server, reading)
      : fromStore(url, storeAddressOf(url) as StoreAddress, reading));
  } catch (error) {
    // The network's errors are RemoteErrors by now, so this one is of the local disk, and says nothing about the log.
    throw isSystemError(error) ? new RemoteError('unstored', { url, credentials: '' }, ` (${error.code})`) : error;
  }
}
