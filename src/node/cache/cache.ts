import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { gunzipSync, gzipSync } from 'node:zlib';
import { sum } from '../../kernel/statistics.js';
import { KIB } from '../../quantities/units.js';

/** An entry, or what a killed process left of one. */
const OWN_FILE = /^[\da-f]{32}(\.[\da-f-]{36})?$/;
/** Each write adds a byte to this file for each block of its entry, so that none has to list the folder. */
const TALLY = 'tally';
const BLOCK_BYTES = 4 * KIB;
/** Trimming leaves room, so that it is rare. */
const TRIMMED_SHARE = 0.75;

export function keyOf(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);
}

const blocksOf = (bytes: number): number => Math.ceil(bytes / BLOCK_BYTES);

/**
 * Values on disk, of which those go that were not used for longest. It only ever saves time, so nothing in it fails: an
 * entry that cannot be read is missing, and one that cannot be written is dropped.
 */
export class Cache {
  private constructor(
    private readonly folder: string,
    private readonly maxBytes: number,
    private readonly build: string,
  ) {}

  /** Undefined where the folder cannot be made, or is another user's, who could put an all-clear into it. */
  static in(folder: string, maxBytes: number, build: string): Cache | undefined {
    try {
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
      const { uid, mode } = fs.statSync(folder);
      if (uid !== (process.getuid?.() ?? uid)) return undefined;
      if (mode & 0o077) fs.chmodSync(folder, 0o700);
      return new Cache(folder, maxBytes, build);
    } catch {
      return undefined;
    }
  }

  /** One that is not still gives what it holds. */
  get isWritable(): boolean {
    try {
      fs.accessSync(this.folder, fs.constants.W_OK);
      return true;
    } catch {
      return false;
    }
  }

  read<Value>(key: string): Value | undefined {
    const path = this.pathOf(key);
    let value: Value | undefined;
    try {
      // A gzip file ends in its checksum and length, so one that was cut short or changed does not unpack.
      const entry = deserialize(gunzipSync(fs.readFileSync(path)));
      if (entry.key === key) value = entry.value;
      fs.utimesSync(path, new Date(), new Date());
    } catch {
      // It is missing or damaged, or else the folder can only be read.
    }
    return value;
  }

  /** Through a rename, so that no other process sees half of an entry. Unlike JSON, V8's format changes no value. */
  write(key: string, value: unknown): void {
    const [path, tally] = [this.pathOf(key), join(this.folder, TALLY)];
    const temporary = `${path}.${randomUUID()}`;
    try {
      const bytes = gzipSync(serialize({ key, value }), { level: 1 });
      const isCounted = fs.existsSync(tally);
      fs.appendFileSync(tally, Buffer.alloc(blocksOf(bytes.length)), { mode: 0o600 });
      fs.writeFileSync(temporary, bytes, { mode: 0o600 });
      fs.renameSync(temporary, path);
      if (!isCounted || fs.statSync(tally).size * BLOCK_BYTES > this.maxBytes) fs.truncateSync(tally, this.trim());
    } catch {
      fs.rm(temporary, { force: true }, () => undefined);
    }
  }

  /** Returns how many blocks are left. */
  private trim(): number {
    const files = fs.readdirSync(this.folder).flatMap((name) => {
      const path = join(this.folder, name);
      const stats = OWN_FILE.test(name) && fs.statSync(path, { throwIfNoEntry: false });
      return stats ? { path, blocks: blocksOf(stats.size), usedMs: stats.mtimeMs } : [];
    });
    let left = sum(files.map(({ blocks }) => blocks));
    for (const { path, blocks } of files.sort((a, b) => a.usedMs - b.usedMs)) {
      if (left * BLOCK_BYTES <= TRIMMED_SHARE * this.maxBytes) break;
      fs.rmSync(path, { force: true });
      left -= blocks;
    }
    return left;
  }

  private pathOf(key: string): string {
    return join(this.folder, keyOf(this.build, key));
  }
}
