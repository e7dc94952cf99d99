import { inWords } from '../../src/quantities/format.js';

/** What stands for each `{{name}}` of a template. */
export type Slots = Record<string, string | number>;

/** A slot that the template lacks is refused too, as it may be a new command or table that the page would leave out. */
export function filled(template: string, slots: Slots): string {
  const unused = Object.keys(slots).find((name) => !template.includes(`{{${name}}}`));
  if (unused) throw new Error(`The template has no {{${unused}}}.`);
  return template.replace(/\{\{(\w+)\}\}/g, (_, name: string) => {
    if (!Object.hasOwn(slots, name)) throw new Error(`Nothing fills {{${name}}}.`);
    return String(slots[name]);
  });
}

export const code = (text: string | number | boolean): string => `\`${text}\``;

export const codeList = (names: readonly string[]): string => names.map(code).join(', ');

/** "a, b or c". */
export function eitherOf(items: readonly string[]): string {
  return items.length > 1 ? `${items.slice(0, -1).join(', ')} or ${items.at(-1)}` : items[0];
}

export const paragraphs = (...texts: (string | false | undefined)[]): string => texts.filter(Boolean).join('\n\n');

/** A column in which no row has anything is left out. */
export function table(head: string[], rows: string[][]): string {
  const columns = [...head.keys()].filter((column) => rows.some((row) => row[column]));
  const line = (cells: string[]): string =>
    `|${columns.map((column) => (cells[column] ? ` ${cells[column].replaceAll('|', '\\|')} |` : ' |')).join('')}`;
  return [line(head), `|${'-|'.repeat(columns.length)}`, ...rows.map(line)].join('\n');
}

export function described(name: string, description: string | undefined): string {
  if (!description?.trim()) throw new Error(`${name} has no description.`);
  return description;
}

/** A description ends in "Default: X." where there is a default. */
export function splitDefault(description: string): [meaning: string, fallback: string] {
  const [meaning, fallback = ''] = description.split(' Default: ');
  return [meaning, fallback.replace(/\.$/, '')];
}

/** Typed by the names that the code has, so that one which is missing or stale fails the type check. */
export type Meanings<Name extends PropertyKey> = Readonly<Record<Name, string>>;

/** Neighbours with the same meaning share a row. */
export function meaningTable<Name extends PropertyKey>(head: [string, string], meanings: Meanings<Name>): string {
  const rows: string[][] = [];
  for (const [name, meaning] of Object.entries<string>(meanings)) {
    const last = rows.at(-1);
    if (last?.[1] === meaning) last[0] += `, ${code(name)}`;
    else rows.push([code(name), described(name, meaning)]);
  }
  return table(head, rows);
}

export const fieldTable = <T>(meanings: Meanings<keyof T>): string => meaningTable(['Field', 'Meaning'], meanings);

const glossed = (glosses: Meanings<string>): string[] =>
  Object.entries(glosses).map(([name, gloss]) => (gloss ? `${code(name)} (${gloss})` : code(name)));

/** The fields of a small object, within a sentence. One whose name says enough has '' for its gloss. */
export const fieldsOf = <T>(glosses: Meanings<keyof T>): string => inWords(glossed(glosses));

/** The same for the words that a field may hold. */
export const oneOf = <Word extends string>(glosses: Meanings<Word>): string => eitherOf(glossed(glosses));
