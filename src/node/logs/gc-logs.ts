import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import type { GcPause } from '../../eventlog/record/gc-log.js';
import { GcLogReader } from '../../eventlog/record/gc-log.js';
import { InputError } from '../../input/input-error.js';
import { explained } from '../files.js';
import { decode } from './codecs.js';
import { filesAt } from './files-at.js';

/** The collections in each GC log among these files and folders. EMR and Databricks write them to an executor's stdout. */
export async function readGcLogs(paths: string[]): Promise<GcPause[][]> {
  const logs: GcPause[][] = [];
  for (const path of paths) {
    const found = logs.length;
    try {
      for (const file of await filesAt(path)) logs.push(...(await collectionsIn(file)));
    } catch (error) {
      throw explained(error, 'read it', path);
    }
    if (logs.length > found) continue;
    throw new InputError(
      'There is no collection of G1 or Parallel in it.',
      'Give the stdout of the executors, after a run with -verbose:gc in spark.executor.extraJavaOptions.',
      { file: path },
    );
  }
  return logs;
}

/** A log that is cut off or damaged still bounds the stages that ended before that point. */
async function collectionsIn(file: string): Promise<GcPause[][]> {
  const reader = new GcLogReader();
  try {
    const input = Readable.from(decode(createReadStream(file)));
    for await (const line of createInterface({ input, crlfDelay: Infinity })) reader.addLine(line);
  } catch (error) {
    if (error instanceof Error && 'syscall' in error) throw error;
  }
  return reader.logs;
}
