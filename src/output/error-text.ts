import type { InputError, SourcePosition } from '../input/input-error.js';
import { formatCount } from '../quantities/format.js';
import { printable, type Style, shortened } from './text.js';

const LONGEST_MESSAGE = 600;
const KEPT_AT_EACH_END = 250;

/** A message is this long only where it quotes the input, and what is wrong or how to mend it may come after that. */
function abridged(text: string): string {
  const characters = [...printable(text)];
  if (characters.length <= LONGEST_MESSAGE) return characters.join('');
  const [head, tail] = [characters.slice(0, KEPT_AT_EACH_END), characters.slice(-KEPT_AT_EACH_END)];
  const leftOut = formatCount(characters.length - 2 * KEPT_AT_EACH_END);
  return `${head.join('')} … (${leftOut} characters left out) … ${tail.join('')}`;
}

/** The line with a caret under the column. Of a long line, the part around it. */
function excerpt({ line, column = 1, text }: SourcePosition, { width, colors }: Style): string[] {
  // A line that was cut before a secret may not reach the column.
  if (text === undefined || text.trim() === '' || column > text.length + 1) return [];
  const gutter = `  ${line ?? ''} | `;
  const room = width - gutter.length;
  const start = column > room - 10 ? column - Math.floor(room / 2) : 0;
  const shown = shortened(
    printable(start > 0 ? `…${text.slice(start + 1, start + 2 * room)}` : text.slice(0, 2 * room)),
    room,
  );
  return [
    colors.dim(gutter) + shown,
    `${colors.dim('| '.padStart(gutter.length))}${' '.repeat(column - 1 - start)}${colors.red('^')}`,
  ];
}

/** A mistake as compilers print them, so that editors and CI pages link to the place. */
export function errorText(error: InputError & { others?: InputError[] }, style: Style): string {
  const one = ({ message, hint, position }: InputError): string => {
    const place = position ? [position.file, position.line, position.column].filter(Boolean).join(':') : 'spillway';
    const lines = [
      `${style.colors.bold(printable(place))}: ${style.colors.red(abridged(message))}`,
      ...(position ? excerpt(position, style) : []),
      ...(hint ? [`  ${abridged(hint)}`] : []),
    ];
    return `${lines.join('\n')}\n`;
  };
  return [error, ...(error.others ?? [])].map(one).join('\n');
}
