import { largest } from '../kernel/statistics.js';
import { filledLines } from '../quantities/format.js';

type Paint = (text: string) => string;

/** How text is shown. The host knows whether there is a terminal, and how wide. */
export interface Style {
  width: number;
  colors: Record<'bold' | 'dim' | 'red' | 'green' | 'yellow', Paint>;
}

/** Users' text, without the characters that a terminal would act on. Each stays one character, to keep a caret in place. */
export function printable(text: string): string {
  return text.replaceAll('\t', ' ').replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, '\uFFFD');
}

export function shortened(text: string, width: number): string {
  const characters = [...text];
  return characters.length <= width ? text : `${characters.slice(0, width - 1).join('')}…`;
}

/** A space, other than between a figure and its unit, or before a cost. */
const BREAK = /(?<!, cost)(?:(?<!\d) | (?!(?:[KMGTP]iB|B|ms|s|min|h|GB-hours)\b))/;

/** Printable lines of at most the style's width, the first after `lead` and the others indented as far. */
export function wrap(text: string, { width }: Style, lead = ''): string[] {
  const lines = filledLines(printable(text).split(BREAK), width - lead.length);
  return lines.map((line, index) => (index === 0 ? lead : ' '.repeat(lead.length)) + line);
}

/** Printable lines with the cells in columns. `align` has an `l` or `r` for each; the default is `r`. */
export function columns(rows: string[][], align = 'l'): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells)
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, cell.length);
  const padded = (cell: string, index: number): string =>
    align[index] === 'l' ? cell.padEnd(widths[index]) : cell.padStart(widths[index]);
  return cells.map((row) => row.map(padded).join('  ').trimEnd());
}

/** `columns` with the first row as a heading. */
export function table(rows: string[][], { colors }: Style, align?: string): string[] {
  const [heading, ...body] = columns(rows, align);
  return [colors.bold(heading), ...body];
}

/** A stage's label says nothing in fewer characters. */
export const MIN_LABEL_WIDTH = 12;

/** How much of a line these rows leave free. */
export function roomBeside(rows: string[][], { width }: Style, align: string): number {
  return width - largest(columns(rows, align).map((line) => line.length));
}

/** Paragraphs, with an empty line between those that have any lines. */
export function paragraphs(blocks: string[][]): string {
  return `${blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}
