import { posix } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { getSystemErrorMap } from 'node:util';
import type { Application } from '../../eventlog/record/application.js';
import { LogReader, type LogReaderOptions } from '../../eventlog/record/log-reader.js';
import { InputError } from '../../input/input-error.js';
import { isSystemError } from '../files.js';
import { isUrl } from '../remote/address.js';
import type { Chunks } from './byte-reader.js';
import { decode } from './codecs.js';
import { type AppAttempt, COMPACTED, type LogFile } from './layout.js';
import { LOG_LIMITS, type LogLimits, refuseExpansion } from './limits.js';
import { withPath, withStream } from './sources.js';

export interface ReadLogOptions extends LogReaderOptions {
  /** Counts stored bytes. A pipe has no total. */
  onProgress?: (doneBytes: number, totalBytes: number | undefined) => void;
  limits?: LogLimits;
}

/** Reads an event log from a file, a folder, an archive, a URL, or a stream such as standard input. */
export async function readLog(source: string | Chunks, options: ReadLogOptions = {}): Promise<Application> {
  const name = typeof source === 'string' ? source : 'standard input';
  const { limits = LOG_LIMITS } = options;
  const readLastWithTasks = async (attempts: AppAttempt[]): Promise<LogReader> => {
    let reader = new LogReader(name);
    for (const attempt of attempts) {
      reader = await new AttemptReading(attempt, name, options).read();
      if (reader.hasTasks) break;
    }
    return reader;
  };
  const read = async (): Promise<LogReader> => {
    if (typeof source !== 'string') return withStream(source, name, limits, readLastWithTasks);
    if (!isUrl(source)) return withPath(source, limits, readLastWithTasks);
    const { withUrl } = await import('./url-sources.js');
    return withUrl(source, { limits, use: readLastWithTasks, onProgress: options.onProgress });
  };
  try {
    return (await read()).finish();
  } catch (error) {
    if (!isSystemError(error)) throw error;
    const reason = getSystemErrorMap().get(error.errno ?? 0)?.[1] ?? error.code;
    throw new InputError(`Cannot read the log: ${reason}.`, undefined, { file: error.path ?? name });
  }
}

/** Small enough that the text of a piece dies young. */
const PIECE_BYTES = 2 ** 16;

class AttemptReading {
  private readonly reader: LogReader;
  private readonly limits: LogLimits;
  private readonly totalBytes: number | undefined;
  private doneBytes = 0;
  private storedBytes = 0;
  private expandedBytes = 0;

  constructor(
    private readonly attempt: AppAttempt,
    private readonly name: string,
    private readonly options: ReadLogOptions,
  ) {
    this.reader = new LogReader(name, options);
    this.limits = options.limits ?? LOG_LIMITS;
    this.totalBytes = attempt.files.reduce((sum, file) => sum + (file.bytes ?? 0), 0) || undefined;
  }

  async read(): Promise<LogReader> {
    if (this.attempt.note) this.reader.addNote(this.attempt.note);
    for (const gap of this.attempt.gaps) this.reader.addGap(gap, gap === COMPACTED);
    const { files } = this.attempt;
    for (const [index, file] of files.entries()) {
      // A part's name is Spark's own, with no more in it than the application's id or a date.
      const part = files.length > 1 ? posix.basename(file.name).slice(0, 200) : undefined;
      this.reader.startFile(part);
      const rest = await this.readLines(this.salvaged(file, part));
      this.reader.endFile(rest, index === files.length - 1);
    }
    return this.reader;
  }

  private async *counted(file: LogFile): AsyncGenerator<Buffer> {
    const packedShare = file.packedBytes && file.bytes ? file.packedBytes / file.bytes : 1;
    for await (const chunk of await file.open()) {
      this.doneBytes += chunk.length;
      this.storedBytes += chunk.length * packedShare;
      this.options.onProgress?.(this.doneBytes, this.totalBytes);
      yield chunk;
    }
  }

  /** The file's content up to any damage. */
  private async *salvaged(file: LogFile, part: string | undefined): AsyncGenerator<Buffer> {
    try {
      yield* decode(this.counted(file));
    } catch (error) {
      // Node's errors of reading name no file.
      if (isSystemError(error))
        throw part ? Object.assign(error, { path: error.path ?? posix.join(this.name, part) }) : error;
      this.reader.addGap(
        `${part ? `The part ${part}` : 'The log'} is cut off or damaged inside its compressed data: what follows that point is missing.`,
        file === this.attempt.files.at(-1),
      );
    }
  }

  /** Returns what follows the last line break. */
  private async readLines(chunks: Chunks): Promise<string> {
    const decoder = new StringDecoder();
    let unfinished = '';
    for await (const chunk of chunks) {
      this.expandedBytes += chunk.length;
      refuseExpansion(this.expandedBytes, this.storedBytes, this.limits, this.name);
      for (let offset = 0; offset < chunk.length; offset += PIECE_BYTES) {
        const text = decoder.write(chunk.subarray(offset, offset + PIECE_BYTES));
        let start = 0;
        for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
          this.reader.addLine(unfinished + text.slice(start, end));
          unfinished = '';
          start = end + 1;
        }
        unfinished += text.slice(start);
        if (unfinished.length > this.limits.lineBytes) {
          throw new InputError(
            `A line is longer than the limit of ${this.limits.lineBytes / 2 ** 20} MiB.`,
            'If it holds a query plan, run the job with spark.sql.maxPlanStringLength=1m.',
            { file: this.name },
          );
        }
      }
    }
    return unfinished;
  }
}
