import {
  closeSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, parse, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../input/input-error.js';
import { explained } from './files.js';
import { releaseIfEmpty } from './result-owners.js';
import { removeLeftovers, temporaryPathIn } from './temporary-files.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const LOCK = '.spillway-lock';
/** The lock is held for a few renames, so one this old was left by a process that died. */
const STALE_LOCK_MS = 5000;
const HINT = 'Nothing was written. Choose another place with --out.';

interface StagedFile {
  target: string;
  temporary: string;
  descriptor: number | undefined;
  /** Set once a file that outlives an interrupt has something to keep. */
  onKept?(path: string): void;
}

/** One path segment that shows the name and cannot lead anywhere else. */
export function safeFileName(name: string): string {
  const safe = [...name.replace(/[^\p{L}\p{N}._-]+/gu, '-').replace(/^[.-]+|[.-]+$/g, '')].slice(0, 60).join('');
  return safe === '' ? 'scenario' : safe;
}

/**
 * Files that appear in a folder together, or not at all. The one created last marks the set as whole:
 * its predecessor goes first and it arrives last.
 */
export class StagedFiles {
  private readonly files: StagedFile[] = [];
  /** The outermost folder that did not exist before. */
  private firstCreated: string | undefined;

  private constructor(private readonly folder: string) {}

  /** Puts the files in place if `write` returns. On an error, an exit or a signal, the folder stays as it was. */
  static async write<T>(folder: string, write: (files: StagedFiles) => Promise<T> | T): Promise<T> {
    const staged = new StagedFiles(folder);
    const finish = (): void => {
      staged.discard();
      process.off('exit', finish);
      for (const signal of SIGNALS) process.off(signal, interrupt);
    };
    const interrupt = (signal: NodeJS.Signals): void => {
      // A host program with a listener of its own decides whether to exit.
      if (process.listenerCount(signal) > 1) return;
      finish();
      process.kill(process.pid, signal);
    };
    process.on('exit', finish);
    for (const signal of SIGNALS) process.on(signal, interrupt);
    try {
      staged.firstCreated = mkdirSync(folder, { recursive: true });
      removeLeftovers(folder);
      const result = await write(staged);
      await staged.commit();
      return result;
    } catch (error) {
      throw explained(error, 'write here', folder, HINT);
    } finally {
      finish();
    }
  }

  /**
   * Returns the function that appends to the file, and that returns only once the text is with the operating system.
   * A file of that name is replaced only if it starts with `signature`, and so is ours. With none, it never is.
   */
  create(name: string, signature?: string): (text: string | Uint8Array) => void {
    const target = join(this.folder, name);
    refuseToReplace(target, signature);
    const temporary = temporaryPathIn(this.folder);
    const descriptor = openSync(temporary, 'wx');
    this.files.push({ target, temporary, descriptor });
    return (text: string | Uint8Array): void => writeFileSync(descriptor, text);
  }

  /**
   * Like `create`, for a table that takes long to write. It grows as NAME.partial.EXTENSION. If the set is never whole,
   * that stays, with whole rows only, and `onKept` is told.
   */
  createGrowing(
    name: string,
    signature: string,
    heading: string,
    onKept: (path: string) => void,
  ): (text: string) => void {
    const target = join(this.folder, name);
    refuseToReplace(target, signature);
    const { path: temporary, descriptor } = openPartial(target);
    const file: StagedFile = { target, temporary, descriptor };
    this.files.push(file);
    writeFileSync(descriptor, heading);
    let wholeBytes = Buffer.byteLength(heading);
    return (text: string): void => {
      try {
        writeFileSync(descriptor, text);
      } catch (error) {
        ftruncateSync(descriptor, wholeBytes);
        throw explained(error, 'write here', this.folder, 'Make room, or choose another place with --out.');
      }
      wholeBytes += Buffer.byteLength(text);
      file.onKept = onKept;
    };
  }

  private async commit(): Promise<void> {
    for (const file of this.files) close(file);
    const lock = join(this.folder, LOCK);
    while (!tryLock(lock)) await sleep(20);
    try {
      if (this.files.length > 1) rmSync(this.files[this.files.length - 1].target, { force: true });
      for (const { temporary, target } of this.files) renameSync(temporary, target);
      this.files.length = 0;
    } finally {
      rmdirSync(lock);
    }
  }

  private discard(): void {
    for (const file of this.files.splice(0)) {
      close(file);
      if (file.onKept) file.onKept(file.temporary);
      else rmSync(file.temporary, { force: true });
    }
    if (this.firstCreated !== undefined) removeEmptyFolders(resolve(this.folder), resolve(this.firstCreated));
    releaseIfEmpty(this.folder);
  }
}

/** Throws unless the path is free, or holds a file that starts with `signature`. */
export function refuseToReplace(path: string, signature: string | undefined): void {
  if (isReplaceable(path, signature)) return;
  const hint = 'Nothing was written. Remove it, or choose another place.';
  throw new InputError('This exists already, and Spillway will not overwrite it.', hint, { file: path });
}

/** The rows of an earlier interrupt, or of a run beside this one, are left alone. */
function openPartial(target: string): { path: string; descriptor: number } {
  const { dir, name, ext } = parse(target);
  for (let number = 1; ; number++) {
    const path = join(dir, `${name}.partial${number > 1 ? `-${number}` : ''}${ext}`);
    try {
      return { path, descriptor: openSync(path, 'wx') };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
  }
}

function removeEmptyFolders(innermost: string, outermost: string): void {
  try {
    for (let folder = innermost; folder.startsWith(outermost); folder = dirname(folder)) rmdirSync(folder);
  } catch {
    // It holds a result.
  }
}

function close(file: StagedFile): void {
  const { descriptor } = file;
  file.descriptor = undefined;
  if (descriptor !== undefined) closeSync(descriptor);
}

function tryLock(lock: string): boolean {
  const held = statSync(lock, { throwIfNoEntry: false });
  try {
    if (held && Math.abs(Date.now() - held.mtimeMs) > STALE_LOCK_MS) rmdirSync(lock);
    mkdirSync(lock);
    return true;
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === 'EEXIST' || (code === 'ENOENT' && syscall === 'rmdir')) return false;
    throw error;
  }
}

function isReplaceable(path: string, signature: string | undefined): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || signature === undefined) return stats === undefined;
  const head = Buffer.alloc(Buffer.byteLength(signature));
  const descriptor = openSync(path, 'r');
  try {
    readSync(descriptor, head);
  } finally {
    closeSync(descriptor);
  }
  return stats.size === 0 || head.toString() === signature;
}
