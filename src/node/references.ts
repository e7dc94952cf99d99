import { InputError } from '../input/input-error.js';
import type { Locator } from '../scenario/mistake.js';
import { besideFile } from './conf-from.js';
import { STANDARD_INPUT } from './files.js';

/** Reads the file that a field names, relative to `path`. A fault that has no line of its own is shown at the field. */
export function referenceFollower(path: string, locate: Locator) {
  return async <T>(field: string, written: unknown, read: (target: string) => Promise<T>): Promise<T | undefined> => {
    if (written === undefined) return undefined;
    const position = locate({ path: [field] });
    if (typeof written !== 'string' || written === STANDARD_INPUT || written.includes('\0')) {
      throw new InputError(`${field} takes the path of one file.`, 'It is relative to this file.', position);
    }
    try {
      return await read(besideFile(path, written));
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
