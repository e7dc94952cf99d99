import { checkSetting } from '../../../conf/settings.js';
import { InputError } from '../../../input/input-error.js';
import { LIMITS } from '../../../input/limits.js';
import { significant, sum } from '../../../kernel/statistics.js';
import { RUN_FOR } from '../../../model/job/streaming.js';
import { formatCount } from '../../../quantities/format.js';
import { parseNumber, parseShare } from '../../../quantities/units.js';
import { parseKnownValue } from '../../../scenario/what-if/known-path.js';
import type { Overrides } from '../../../scenario/what-if/overrides.js';
import { parseRunFor, RUN_FOR_HINT } from '../../../scenario/what-if/run-for.js';
import type { Control, Target } from '../../run-data.js';

/** Takes off what floating point adds to a share that was typed in percent. */
const SHARE_DIGITS = 12;

function scaleOverrides(table: string | undefined, text: string, present: number): Overrides {
  const factor = parseShare(text.replace(/x$/i, ''));
  if (!factor) throw new InputError(`The data size cannot be "${text}".`, 'Write a factor above 0, such as 2 or 0.5.');
  return table === undefined ? { scale: factor / present } : { table_scale: { [table]: factor / present } };
}

function runForOverrides(text: string): Overrides {
  const time = parseRunFor(text);
  if (time) return { set: { [RUN_FOR]: time } };
  throw new InputError(`A stream cannot run for "${text}".`, RUN_FOR_HINT);
}

function saltOverrides(path: string, text: string): Overrides {
  const salt = parseNumber(text) ?? 0;
  if (Number.isInteger(salt) && salt >= 1 && salt <= LIMITS.salt) return { set: { [path]: salt } };
  throw new InputError(`The salt cannot be "${text}".`, `Write a whole number from 1 to ${formatCount(LIMITS.salt)}.`);
}

function hotKeyOverrides({ path, otherShares, skew }: Extract<Target, { kind: 'hot-key' }>, text: string): Overrides {
  const typed = parseShare(text);
  if (typed === undefined || typed > 1)
    throw new InputError(`The share cannot be "${text}".`, 'Write it as 30% or 0.3.');
  const [share, room] = [typed, 1 - sum(otherShares)].map((value) => significant(value, SHARE_DIGITS));
  if (share > room)
    throw new InputError(`The other hot keys leave ${significant(100 * room)}% of the rows.`, 'Write a smaller share.');
  return { set: { [path]: skew ? { ...skew, hot_keys: [share, ...otherShares] } : share } };
}

/** What takes a control from its value to `text`. It throws an InputError where the text is no value for it. */
export function overridesOf({ target, value }: Control, text: string): Overrides {
  switch (target.kind) {
    case 'setting':
      checkSetting(target.key, text);
      return { conf: { [target.key]: text } };
    case 'threads':
      checkSetting('spark.executor.cores', text);
      return { conf: { 'spark.master': `local[${text}${target.attempts > 1 ? `,${target.attempts}` : ''}]` } };
    case 'scale':
      return scaleOverrides(target.table, text, Number(value));
    case 'run-for':
      return runForOverrides(text);
    case 'salt':
      return saltOverrides(target.path, text);
    case 'hot-key':
      return hotKeyOverrides(target, text);
    case 'unknown': {
      const known = parseKnownValue(target.name, target.measure, text);
      return { set: { [target.path]: parseShare(text) === undefined ? text : significant(known, SHARE_DIGITS) } };
    }
  }
}
