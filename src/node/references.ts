import { InputError } from '../input/input-error.js';
import type { Locator } from '../scenario/mistake.js';
import { besideFile } from './conf-from.js';
import { STANDARD_INPUT } from './files.js';
import { addressOf, isUnder, isUrl } from './remote/address.js';

/** Reads the file that a field names, relative to `path`. A fault that has no line of its own is shown at the field. */
export function referenceFollower(path: string, locate: Locator, allowedUrls: string[] = []) {
  return async <T>(field: string, written: unknown, read: (target: string) => Promise<T>): Promise<T | undefined> => {
    if (written === undefined) return undefined;
    // A URL may have a secret in it, so its line is not quoted.
    const place = locate({ path: [field] });
    const position = place && String(written).includes('://') ? { ...place, text: undefined } : place;
    if (typeof written !== 'string' || written === STANDARD_INPUT || written.includes('\0')) {
      throw new InputError(`${field} takes the path of one file.`, 'It is relative to this file.', position);
    }
    try {
      const target = addressOf(written);
      if (isUrl(target) && !isUnder(target, allowedUrls))
        throw new InputError(
          `${field} names ${target}, and a file may not send Spillway to an address with your credentials unasked.`,
          'If you trust it, give that address, or a folder or a server above it, to --allow-url.',
        );
      return await read(isUrl(target) ? target : besideFile(path, target));
    } catch (error) {
      if (!(error instanceof InputError) || error.position?.line !== undefined) throw error;
      throw new InputError(
        error.position ? `${error.position.file}: ${error.message}` : error.message,
        error.hint,
        position,
      );
    }
  };
}
