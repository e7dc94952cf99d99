import { createReadStream } from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { InputError } from '../input/input-error.js';
import { LIMITS } from '../input/limits.js';
import { formatBytes } from '../quantities/format.js';

export const STANDARD_INPUT = '-';

/** Turns the operating system's refusal into a message. Any other error comes back as it is. */
export function explained(error: unknown, action: string, file: string, hint?: string): unknown {
  const { errno, code, syscall } = error as NodeJS.ErrnoException;
  if (syscall === undefined) return error;
  return new InputError(`Cannot ${action}: ${getSystemErrorMap().get(errno ?? 0)?.[1] ?? code}.`, hint, { file });
}

/** A scenario or a file of settings, from its path unless its bytes are given. */
export async function readText(file: string, source?: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of source ?? createReadStream(file)) {
      bytes += chunk.length;
      if (bytes > LIMITS.fileBytes) {
        const message = `The file is over the limit of ${formatBytes(LIMITS.fileBytes)} for a scenario or settings.`;
        throw new InputError(message, 'Check that it is the file you meant.', { file });
      }
      chunks.push(chunk);
    }
  } catch (error) {
    throw explained(error, 'read it', file);
  }
  const text = new TextDecoder().decode(Buffer.concat(chunks));
  if (text.includes('\0'))
    throw new InputError('This is not UTF-8 text.', 'If it was saved as UTF-16, save it as UTF-8.', { file });
  return text;
}
