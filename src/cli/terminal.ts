import picocolors from 'picocolors';
import { printable, type Style } from '../output/text.js';

const WIDEST = 100;
const NARROWEST = 40;

export function styleOf(stream: NodeJS.WriteStream): Style {
  return {
    width: Math.max(NARROWEST, Math.min(WIDEST, stream.columns || WIDEST)),
    colors: picocolors.createColors(stream.isTTY === true && stream.hasColors()),
  };
}

const closingWarnings: string[] = [];

/** For what is only about the command's own files, so that its answer comes first. */
export function warnAtEnd(message: string): void {
  closingWarnings.push(message);
}

export function flushWarnings(): void {
  for (const message of closingWarnings.splice(0)) warn(message);
}

export function warn(message: string): void {
  process.stderr.write(`${styleOf(process.stderr).colors.yellow(printable(message))}\n`);
}
