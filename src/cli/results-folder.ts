import { createHash } from 'node:crypto';
import { realpathSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { STANDARD_INPUT } from '../node/files.js';
import { isUrl } from '../node/remote/address.js';
import { claimFolder, noteWriteTo } from '../node/result-owners.js';
import { safeFileName } from '../node/staged-files.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { publicScenario } from '../scenario/secrets.js';
import { warnAtEnd } from './terminal.js';

export interface ResultsOf {
  /** What the folder is called. */
  name: string | undefined;
  /** The command's own folder within that one. */
  part?: string;
  paths: string[];
  /** What the paths held, by which those of pipes are told apart. */
  scenarios?: Scenario[];
}

/** Where a file or a folder is, however its path is spelled. A pipe is nowhere. */
function placeOf(path: string): string | undefined {
  if (isUrl(path)) return path;
  try {
    const stats = statSync(path);
    const isStored = path !== STANDARD_INPUT && (stats.isFile() || stats.isDirectory());
    return isStored ? relative(realpathSync('.'), realpathSync(path)) : undefined;
  } catch {
    return undefined;
  }
}

/** An input that was edited is still the same input. */
function ownerOf({ paths, scenarios = [] }: ResultsOf): string {
  const places = [...new Set(paths.map(placeOf))].sort();
  const piped = places.includes(undefined) ? scenarios.map(publicScenario) : [];
  return createHash('sha256')
    .update(JSON.stringify([places, piped]))
    .digest('hex');
}

/** The folder of `--out`, or else one in results/ that holds no other input's results. Ask just before writing to it. */
export function resultsFolder(out: string | undefined, results: ResultsOf): string {
  if (out !== undefined) {
    noteWriteTo(out, ownerOf(results));
    return out;
  }
  const { folder, taken, keptIn } = claimFolder(safeFileName(results.name ?? ''), ownerOf(results));
  if (keptIn) warnAtEnd(`${folder} held results whose input is not known. They are kept in ${keptIn}`);
  if (taken) warnAtEnd(`This input's results go to ${folder}, so as not to replace another's in ${taken}`);
  return join(folder, results.part ?? '');
}

/** With --json, a command writes files only where it is told where, or is to open them. */
export function writesFiles({ json, open, out }: { json?: boolean; open?: boolean; out?: string }): boolean {
  return !json || open === true || out !== undefined;
}
