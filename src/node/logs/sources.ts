import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import yauzl, { type Entry, type Options, type ZipFile } from 'yauzl';
import { InputError } from '../../input/input-error.js';
import { ByteReader, type Chunks } from './byte-reader.js';
import { leadingBytes } from './detect.js';
import { type Attempt, archiveAttempts, folderAttempt, isLogPart, type LogFile } from './layout.js';
import { compressionOf, MAGIC_BYTES } from './magic.js';

export const MAX_ZIP_ENTRIES = 100_000;

/** Reads a log's attempts, which are valid only until it returns. */
type AttemptsReader<T> = (attempts: Attempt[]) => Promise<T>;

function diskFile(path: string, name: string, bytes?: number): LogFile {
  return { name, bytes, open: () => createReadStream(path, { highWaterMark: 2 ** 20 }) };
}

export async function withPath<T>(path: string, use: AttemptsReader<T>): Promise<T> {
  const stats = await stat(path);
  if (stats.isDirectory()) return use([await folder(path)]);
  if (!stats.isFile()) return withStream(createReadStream(path), path, use);
  const file = diskFile(path, path, stats.size);
  return compressionOf(await leadingBytes(path)) === 'zip'
    ? withZip(file, path, use)
    : use([{ files: [file], gaps: [] }]);
}

export async function withStream<T>(chunks: Chunks, name: string, use: AttemptsReader<T>): Promise<T> {
  const input = new ByteReader(chunks);
  if (compressionOf(await input.peek(MAGIC_BYTES)) !== 'zip')
    return use([{ files: [{ name, open: () => input.rest() }], gaps: [] }]);
  // A zip's directory is at its end, so it cannot be read from a pipe.
  const scratch = await mkdtemp(join(tmpdir(), 'spillway-'));
  try {
    const copy = join(scratch, 'log.zip');
    await pipeline(input.rest(), createWriteStream(copy));
    return await withZip(diskFile(copy, copy, (await stat(copy)).size), name, use);
  } finally {
    await rm(scratch, { recursive: true });
  }
}

async function folder(path: string): Promise<Attempt> {
  const names = (await readdir(path)).filter(isLogPart).sort();
  if (names.length === 0) {
    throw new InputError(
      'This folder is not an event log: it has no events_N_ID or eventlog files.',
      'Name one log: a file, or a folder such as eventlog_v2_ID.',
      { file: path },
    );
  }
  const files: LogFile[] = [];
  for (const name of names) files.push(diskFile(join(path, name), name, (await stat(join(path, name))).size));
  return folderAttempt(files);
}

async function withZip<T>(file: LogFile, name: string, use: AttemptsReader<T>): Promise<T> {
  const openZip = promisify<string, Options, ZipFile>(yauzl.open);
  const zip = await openZip(file.name, { autoClose: false }).catch(() => undefined);
  try {
    if (zip && zip.entryCount > MAX_ZIP_ENTRIES) {
      throw new InputError(
        `The zip has more files than the limit of ${MAX_ZIP_ENTRIES}.`,
        'Unzip it, and name one log.',
        { file: name },
      );
    }
    const files = zip && (await zipFiles(zip).catch(() => undefined));
    const damaged = { files: [file], gaps: ['The zip is cut off or damaged, so only its first file was read.'] };
    return await use(files ? archiveAttempts(files, name) : [damaged]);
  } finally {
    zip?.close();
  }
}

function zipFiles(zip: ZipFile): Promise<LogFile[]> {
  const openEntry = promisify<Entry, NodeJS.ReadableStream>(zip.openReadStream.bind(zip));
  const files: LogFile[] = [];
  return new Promise((resolve, reject) => {
    zip.on('entry', (entry: Entry) => {
      if (entry.fileName.endsWith('/')) return;
      files.push({
        name: entry.fileName,
        bytes: entry.uncompressedSize,
        packedBytes: entry.compressedSize,
        open: () => openEntry(entry) as Promise<Chunks>,
      });
    });
    zip.on('end', () => resolve(files)).on('error', reject);
  });
}
