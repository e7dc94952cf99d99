import { type Pair, parseLines } from 'dot-properties';
import { InputError } from '../conf/input-error.js';
import { type Conf, checkSetting, isModelled } from '../conf/settings.js';

/** A file such as spark-defaults.conf. As in Spark, values are trimmed and the last of two equal keys wins. */
export function parseProperties(text: string, file: string): Conf {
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
      const hasComment = showsValue && /\s#/.test(value);
      throw new InputError(
        error.message,
        hasComment ? 'In a properties file, a comment needs a line of its own.' : error.hint,
        {
          file,
          line: lines.length,
          column: indent.length + 1 + (showsValue ? valueStart - keyStart : 0),
          text: indent + text.slice(keyStart, showsValue ? valueEnd : keyEnd),
        },
      );
    }
  }
  return Object.fromEntries([...latest].map(([key, { value }]) => [key, value.trim()]));
}
