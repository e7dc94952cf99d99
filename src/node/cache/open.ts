import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { InputError } from '../../input/input-error.js';
import { parseSize } from '../../quantities/units.js';
import { Cache } from './cache.js';

/** A hash of the source and its libraries, which the build puts in. Code that runs unbuilt has no cache. */
declare const SPILLWAY_BUILD: string | undefined;

export const DEFAULT_SIZE = '1g';
/** In CI a cache often lies in the checkout, so no search for jobs or logs enters a folder of this name. */
export const ENTRIES_FOLDER = 'spillway-entries';

function usersFolder(): string | undefined {
  const { XDG_CACHE_HOME: stated = '', LOCALAPPDATA: onWindows } = process.env;
  if (isAbsolute(stated)) return join(stated, 'spillway');
  if (process.platform === 'win32') return onWindows && join(onWindows, 'spillway', 'Cache');
  try {
    const folder = join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache', 'spillway');
    return isAbsolute(folder) ? folder : undefined;
  } catch {
    // A container's user may have no home.
    return undefined;
  }
}

function maxBytes(): number {
  const text = process.env.SPILLWAY_CACHE_SIZE?.trim() || DEFAULT_SIZE;
  const bytes = parseSize(text);
  if (bytes !== undefined) return bytes;
  throw new InputError(
    `SPILLWAY_CACHE_SIZE is "${text}", which is not a size.`,
    'Write one such as 4g, or 0 for no cache.',
  );
}

/** The cache that all commands share. Undefined where it is switched off, or its folder is of no use. */
export function openCache(folder: string | undefined = usersFolder()): Cache | undefined {
  const bytes = maxBytes();
  if (!folder || bytes === 0 || typeof SPILLWAY_BUILD === 'undefined') return undefined;
  // Another Node may round a logarithm otherwise.
  return Cache.in(join(folder, ENTRIES_FOLDER), bytes, [SPILLWAY_BUILD, process.version, process.arch].join());
}
