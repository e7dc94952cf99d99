import { subtle } from 'node:crypto';
import { closeSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { KIB, MIB } from '../../quantities/units.js';
import { isLogPart } from '../logs/layout.js';
import { keyOf } from './cache.js';

const EDGE_BYTES = 4 * KIB;
const BLOCK_BYTES = 4 * MIB;

/** A log that is one file, or a part of a rolling log. */
export interface LocalLogFile {
  path: string;
  /** Only a part's name bears on what is read. */
  name: string;
  bytes: number;
  /** Changes with any write, also one that sets the file's date back. */
  stamp: [bytes: number, modifiedMs: number, changedMs: number, inode: number];
}

/** None for a pipe, or for a folder that is no rolling log. Throws where the path cannot be read. */
export function filesOfLog(path: string): LocalLogFile[] {
  const names = statSync(path).isDirectory() ? readdirSync(path).filter(isLogPart).sort() : [''];
  return names.flatMap((name) => {
    const own = name ? join(path, name) : path;
    const stats = statSync(own);
    const stamp: LocalLogFile['stamp'] = [stats.size, stats.mtimeMs, stats.ctimeMs, stats.ino];
    return stats.isFile() ? { path: own, name, bytes: stats.size, stamp } : [];
  });
}

export function stampOf(files: LocalLogFile[]): string {
  return keyOf(files.map(({ name, stamp }) => [name, stamp]));
}

/** Tells nearly all logs apart by their first and last lines, which takes no time. */
export function edgesOf(files: LocalLogFile[]): string {
  return keyOf(
    files.map(({ path, name, bytes }) => {
      const [file, edges] = [openSync(path, 'r'), Buffer.alloc(2 * EDGE_BYTES)];
      try {
        readSync(file, edges, 0, EDGE_BYTES, 0);
        readSync(file, edges, EDGE_BYTES, EDGE_BYTES, Math.max(0, bytes - EDGE_BYTES));
      } finally {
        closeSync(file);
      }
      return [name, bytes, edges.toString('base64')];
    }),
  );
}

/** Of every byte. It is worked out on Node's own threads, so this one can parse the log meanwhile. */
export async function digestOf(files: LocalLogFile[], signal?: AbortSignal): Promise<string> {
  const digests: string[] = [];
  for (const { path, name, bytes } of files) {
    const [file, block] = [openSync(path, 'r'), Buffer.allocUnsafe(Math.min(bytes, BLOCK_BYTES))];
    try {
      digests.push(name);
      for (let done = 0; done < bytes; done += block.length) {
        signal?.throwIfAborted();
        const read = block.subarray(0, readSync(file, block, 0, block.length, done));
        digests.push(Buffer.from(await subtle.digest('SHA-256', read)).toString('base64'));
      }
    } finally {
      closeSync(file);
    }
  }
  return keyOf(digests);
}
