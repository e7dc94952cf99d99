import { createReadStream, readFileSync, statSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import { InputError } from '../input/input-error.js';
import { LIMITS } from '../input/limits.js';
import { formatBytes } from '../quantities/format.js';
import { isUrl } from './remote/address.js';

export const STANDARD_INPUT = '-';

export function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && 'syscall' in error;
}

/** Turns the operating system's refusal into a message. Any other error comes back as it is. */
export function explained(error: unknown, action: string, file: string, hint?: string): unknown {
  const { errno, code, syscall } = error as NodeJS.ErrnoException;
  if (syscall === undefined) return error;
  if (isUrl(file))
    return new InputError('Only event logs are read from a URL.', 'Download this, and name the file.', { file });
  return new InputError(`Cannot ${action}: ${getSystemErrorMap().get(errno ?? 0)?.[1] ?? code}.`, hint, { file });
}

export function isFolder(path: string): Promise<boolean> {
  return stat(path).then(
    (stats) => stats.isDirectory(),
    () => false,
  );
}

function refuseOversized(bytes: number, file: string, maxBytes: number = LIMITS.fileBytes): void {
  if (bytes <= maxBytes) return;
  const message = `The file is over the limit of ${formatBytes(maxBytes)} for a scenario or settings.`;
  throw new InputError(message, 'Check that it is the file you meant.', { file });
}

function textOf(bytes: Buffer, file: string): string {
  refuseUnlessText(bytes, file);
  return new TextDecoder().decode(bytes);
}

export function refuseUnlessText(bytes: Buffer, file: string): void {
  if (!bytes.includes(0)) return;
  const isUtf16 = /^(\xff\xfe|\xfe\xff|([ -~]\0){2})/.test(bytes.toString('latin1', 0, 4));
  throw isUtf16
    ? new InputError('This is not UTF-8 text.', 'It was saved as UTF-16. Save it as UTF-8.', { file })
    : new InputError('This is a binary file of a kind that Spillway does not read.', 'If it is packed, unpack it.', {
        file,
      });
}

/** A scenario or a file of settings, from its path unless its bytes are given. */
export async function readText(file: string, source?: AsyncIterable<Buffer>, maxBytes?: number): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of source ?? createReadStream(file)) {
      bytes += chunk.length;
      refuseOversized(bytes, file, maxBytes);
      chunks.push(chunk);
    }
  } catch (error) {
    throw explained(error, 'read it', file);
  }
  return textOf(Buffer.concat(chunks), file);
}

/** The same for a file that another one names. A pipe or a device might never end. */
export function readTextSync(file: string): string {
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new InputError('This is not a regular file.', undefined, { file });
    refuseOversized(stats.size, file);
    return textOf(readFileSync(file), file);
  } catch (error) {
    throw explained(error, 'read it', file);
  }
}
