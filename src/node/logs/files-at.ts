import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { refuseTooManyFiles } from './archives.js';

/** The file at a path, or all those under a folder. */
export async function filesAt(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const entries = await readdir(path, { recursive: true, withFileTypes: true });
  refuseTooManyFiles(entries.length, { kind: 'folder', file: path });
  return entries
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .sort();
}
