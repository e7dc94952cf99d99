import { type Pair, parseLines } from 'dot-properties';
import { InputError } from '../conf/input-error.js';
import { type Conf, checkSetting, isModelled } from '../conf/settings.js';

const SLIPS: ReadonlyArray<[value: RegExp, hint: string]> = [
  [/\s#/, 'In a properties file, a comment needs a line of its own.'],
  [/^["']/, 'In a properties file, quotes are part of the value. Remove them.'],
];

/** A file such as spark-defaults.conf. As in Spark, values are trimmed and the last of two equal keys wins. */
export function parseProperties(text: string, file: string): Conf {
  // A failed export leaves an empty file, which would put every setting back to its default.
  if (text.trim() === '')
    throw new InputError('The file is empty.', 'If the job has no settings, put a # comment in it.', { file });
  const pairs = parseLines(text, true).filter((node) => node.type === 'PAIR') as Required<Pair>[];
  const latest = new Map(pairs.map((pair) => [pair.key, pair]));
  for (const { key, value, range } of latest.values()) {
    try {
      checkSetting(key, value.trim());
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const [keyStart, keyEnd, valueStart, valueEnd] = range;
      // Only a value that the message quotes anyway is shown: others may be secrets.
      const showsValue = isModelled(key) && !key.endsWith('JavaOptions');
      const lines = text.slice(0, keyStart).split(/\r\n?|\n/);
      const indent = lines.at(-1) ?? '';
      const hint = (showsValue && SLIPS.find(([pattern]) => pattern.test(value))?.[1]) || error.hint;
      throw new InputError(error.message, hint, {
        file,
        line: lines.length,
        column: indent.length + 1 + (showsValue ? valueStart - keyStart : 0),
        text: indent + text.slice(keyStart, showsValue ? valueEnd : keyEnd),
      });
    }
  }
  return Object.fromEntries([...latest].map(([key, { value }]) => [key, value.trim()]));
}
