import { basename, dirname } from 'node:path';
import { explained } from '../node/files.js';
import { refuseToReplace, StagedFiles } from '../node/staged-files.js';

/**
 * The writer of a file that a flag names, or undefined without the flag.
 * A file that is not ours is refused now, before the work is done.
 */
export function namedFile(path: string | undefined, signature: string): ((text: string) => Promise<void>) | undefined {
  if (path === undefined) return undefined;
  try {
    refuseToReplace(path, signature);
  } catch (error) {
    throw explained(error, 'write here', path);
  }
  return (text) => StagedFiles.write(dirname(path), (files) => files.create(basename(path), signature)(text));
}
