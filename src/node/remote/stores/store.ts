import type { Chunks } from '../../logs/byte-reader.js';

export interface StoredFile {
  key: string;
  bytes: number;
  modifiedMs: number;
  /** Changes when its content does. */
  version: string;
}

export interface Listing {
  files: StoredFile[];
  /** The cursors of the listings that are still to be asked for. */
  more: string[];
}

/** A bucket, a container or a file system. Each method makes one try, and throws what its library throws. */
export interface Store {
  /** Where its credentials come from, as a sentence. */
  credentials: string;
  stat(key: string, signal: AbortSignal): Promise<StoredFile>;
  /** A part of all the files under a prefix, which is empty or ends in a slash. */
  list(prefix: string, cursor: string | undefined, signal: AbortSignal): Promise<Listing>;
  /** The bytes of that version from `start` to just before `end`. */
  read(file: StoredFile, start: number, end: number, signal: AbortSignal): Promise<Chunks>;
}
