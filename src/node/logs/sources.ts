import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, readdir, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { isMainThread } from 'node:worker_threads';
import { InputError } from '../../input/input-error.js';
import { removeLeftovers, temporaryPathIn } from '../temporary-files.js';
import { refuseTooManyFiles, unpackTar, withZipFiles } from './archives.js';
import { ByteReader, type Chunks } from './byte-reader.js';
import { decode } from './codecs.js';
import { HEAD_BYTES, holdsEvents, leadingBytes } from './detect.js';
import {
  type AppAttempt,
  type Bundle,
  bundleAttempts,
  diskFile,
  folderAttempt,
  isLogPart,
  type LogFile,
} from './layout.js';
import type { LogLimits } from './limits.js';
import { compressionOf, isTar, unreadPackerOf } from './magic.js';

/** Reads a log's attempts, which are valid only until it returns. */
export type AttemptsReader<T> = (attempts: AppAttempt[]) => Promise<T>;

/** Enough packed bytes for any codec's first block to show what is in it. */
const SNIFFED_BYTES = 2 ** 20;

export async function withPath<T>(path: string, limits: LogLimits, use: AttemptsReader<T>): Promise<T> {
  const stats = await stat(path);
  if (stats.isDirectory()) return use(await folderAttempts(path));
  if (!stats.isFile()) return withStream(createReadStream(path), path, limits, use);
  const file = diskFile(path, path, stats.size);
  const head = await leadingBytes(path);
  return compressionOf(head) === 'zip' ? withZip(file, path, use) : withFile(file, head, limits, use);
}

/** A file that can be opened twice, and is no zip. */
export async function withFile<T>(file: LogFile, head: Buffer, limits: LogLimits, use: AttemptsReader<T>): Promise<T> {
  refuseUnreadPacker(head, file.name);
  return isTar(await unpackedHead(await file.open()))
    ? withTar(file, file.name, limits, use)
    : use([{ files: [file], gaps: [] }]);
}

export async function withStream<T>(
  chunks: Chunks,
  name: string,
  limits: LogLimits,
  use: AttemptsReader<T>,
): Promise<T> {
  const input = new ByteReader(chunks);
  const head = await input.peek(SNIFFED_BYTES);
  refuseUnreadPacker(head, name);
  const file: LogFile = { name, open: () => input.rest() };
  if (compressionOf(head) !== 'zip') {
    const sniffed = await unpackedHead(Readable.from([head]));
    return isTar(sniffed) ? withTar(file, name, limits, use) : use([{ files: [file], gaps: [] }]);
  }
  // A zip's directory is at its end, so it cannot be read from a pipe.
  return inScratch(async (scratch) => {
    const copy = join(scratch, 'log.zip');
    await pipeline(input.rest(), createWriteStream(copy));
    return withZip(diskFile(copy, copy, (await stat(copy)).size), name, use);
  });
}

function refuseUnreadPacker(head: Buffer, file: string): void {
  const packer = unreadPackerOf(head);
  if (packer)
    throw new InputError(`This is packed with ${packer}, which Spillway does not read.`, 'Unpack it first.', { file });
}

export async function inScratch<T>(use: (folder: string) => Promise<T>): Promise<T> {
  // A long download is often interrupted, and leaves its folder behind.
  if (isMainThread) removeLeftovers(tmpdir());
  const scratch = temporaryPathIn(tmpdir());
  await mkdir(scratch, { mode: 0o700 });
  try {
    return await use(scratch);
  } finally {
    await rm(scratch, { recursive: true });
  }
}

/** What lies under all layers of compression, as far as they are sound. */
async function unpackedHead(chunks: Chunks): Promise<Buffer> {
  const pieces: Buffer[] = [];
  try {
    let bytes = 0;
    for await (const piece of decode(chunks)) {
      pieces.push(piece.subarray(0, HEAD_BYTES));
      bytes += piece.length;
      if (bytes >= HEAD_BYTES) break;
    }
  } catch {
    // The reading itself reports damage.
  }
  return Buffer.concat(pieces);
}

/** Other files may lie beside a log. A part is known by its name, as it may be the one that is damaged. */
export async function attemptsAmong(files: LogFile[], bundle: Bundle): Promise<AppAttempt[]> {
  const logs: LogFile[] = [];
  const visible = files.filter(({ name }) => !/^(\.|appstatus_)/.test(posix.basename(name)));
  for (const file of visible) {
    const name = posix.basename(file.name);
    const isNamedSo =
      isLogPart(name) ||
      /^(application_\d+_|app-\d+-|local-\d|spark-[\da-f]{32})[\d_]*(\.(zstd|lz4|lzf|snappy|inprogress))*$/.test(name);
    const chunks = isNamedSo ? undefined : await Promise.resolve(file.open()).catch(() => undefined);
    if (!chunks || holdsEvents(await unpackedHead(chunks))) logs.push(file);
  }
  return bundleAttempts(logs, bundle);
}

async function folderAttempts(path: string): Promise<AppAttempt[]> {
  const files: LogFile[] = [];
  const isRolling = (await readdir(path)).some(isLogPart);
  for (const folders = ['']; folders.length > 0; ) {
    const folder = folders.pop() as string;
    for (const entry of await readdir(join(path, folder), { withFileTypes: true })) {
      const name = posix.join(folder, entry.name);
      if (entry.name.startsWith('.') || (isRolling && !isLogPart(name))) continue;
      if (entry.isDirectory() && !isRolling) folders.push(name);
      else if (isRolling || entry.isFile())
        files.push(diskFile(join(path, name), name, (await stat(join(path, name))).size));
      refuseTooManyFiles(files.length + folders.length, { kind: 'folder', file: path });
    }
  }
  files.sort((a, b) => (a.name < b.name ? -1 : 1));
  return isRolling ? [folderAttempt(files)] : attemptsAmong(files, { kind: 'folder', file: path });
}

function withZip<T>(file: LogFile, name: string, use: AttemptsReader<T>): Promise<T> {
  const damaged = { files: [file], gaps: ['The zip is cut off or damaged, so only its first file was read.'] };
  const bundle: Bundle = { kind: 'zip', file: name };
  return withZipFiles(file.name, bundle, async (files) => use(files ? await attemptsAmong(files, bundle) : [damaged]));
}

function withTar<T>(file: LogFile, name: string, limits: LogLimits, use: AttemptsReader<T>): Promise<T> {
  const bundle: Bundle = { kind: 'tar', file: name };
  return inScratch(async (scratch) => {
    const { files, isWhole } = await unpackTar(await file.open(), scratch, bundle, limits);
    const attempts = await attemptsAmong(files, bundle);
    const gaps = isWhole ? [] : ['The tar is cut off or damaged: what follows that point is missing.'];
    return use(attempts.map((attempt) => ({ ...attempt, gaps: [...attempt.gaps, ...gaps] })));
  });
}
