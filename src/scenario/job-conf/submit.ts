import { SUBMIT_FLAGS } from '../../conf/submit-flags.js';
import { InputError, type SourcePosition } from '../../input/input-error.js';
import { choicesHint } from '../mistake.js';
import { type Entry, type JobConf, unresolved, variableIn } from './entries.js';
import { commandsOf } from './shell.js';

export interface Argument {
  text: string;
  position: SourcePosition;
}

const SWITCHES = ['--verbose', '-v', '--supervise', '--load-spark-defaults'];
const LAUNCHER = /(^|\/)(spark\d?-(submit|sql)|\$\{?SPARK_SUBMIT\w*\}?)$/;

export const isLauncher = (word: string): boolean => LAUNCHER.test(word);

/** Whether a variable in the application's place is rather more options: what follows it is still spark-submit's. */
function hidesOptions([{ text }, next]: Argument[]): boolean {
  if (!/^(\$|\{\{)/.test(text) || /\.(jar|py|R)$/.test(text)) return false;
  if (/OPT|CONF|ARGS|FLAGS|PARAM/i.test(text)) return true;
  const flag = /^--([\w-]+)/.exec(next?.text ?? '')?.[1] ?? '';
  return (
    Object.hasOwn(SUBMIT_FLAGS, flag) ||
    /^(conf|class|master|jars|py-files)$/.test(flag) ||
    /\.(jar|py|R)$/.test(next?.text ?? '')
  );
}

/** The options before the application. As in Spark, a flag such as --executor-memory wins over --conf. */
export function parseSubmitArguments(all: Argument[]): JobConf {
  const [settings, flagged]: Entry[][] = [[], []];
  let propertiesFile: JobConf['propertiesFile'];
  let index = 0;
  const hint = 'Fill it in before the check: it may hold settings.';
  while (all[index]?.text.startsWith('-')) {
    const { text } = all[index++];
    if (SWITCHES.includes(text)) continue;
    const [, flag, attached] = /^--?([^=]*)(?:=([\s\S]*))?$/.exec(text) as RegExpExecArray;
    const { position } = all[attached === undefined ? Math.min(index, all.length - 1) : index - 1];
    const value = attached ?? all[index++]?.text;
    if (value === undefined)
      throw new InputError(`${text} has no value.`, 'If it is on the next line, end this one with \\.', position);
    if (Object.hasOwn(SUBMIT_FLAGS, flag)) flagged.push({ key: SUBMIT_FLAGS[flag], value, position });
    else if (flag === 'properties-file') propertiesFile = { value, position };
    else if (flag === 'conf' || flag === 'c') {
      const [key, ...rest] = value.split('=');
      const variable = /^spark\.(hadoop|executorEnv|yarn\.appMasterEnv)\./.test(key) ? undefined : variableIn(key);
      if (variable) throw unresolved(variable, '--conf', hint, position);
      if (rest.length === 0) throw new InputError('--conf takes KEY=VALUE.', 'Put no space around the =.', position);
      // spark-submit ignores other keys.
      if (key.startsWith('spark.')) settings.push({ key, value: rest.join('=').trim(), position });
    }
  }
  const application = all[index];
  if (application?.text.trim() === '')
    throw new InputError(
      'A space follows the \\ that should continue this line.',
      'Remove the space.',
      application.position,
    );
  if (application && hidesOptions(all.slice(index)))
    throw unresolved(
      variableIn(application.text) ?? 'a variable',
      "spark-submit's options",
      hint,
      application.position,
    );
  return { entries: [...settings, ...flagged], propertiesFile };
}

/** Whether the text calls spark-submit, and does not just name it in a comment or a property. */
export function isSubmitScript(text: string): boolean {
  return text.startsWith('#!') || /^(?![ \t]*(#|spark\.)).*\bspark\d?-(submit|sql)\b/m.test(text);
}

/** Of several calls, `part` picks one by its --name, its application or its position. */
export function parseSubmitScript(text: string, file: string, part: string | undefined): JobConf {
  const commands = commandsOf(text, file).filter(([first]) => !['echo', 'which', 'command'].includes(first?.text));
  const calls = commands.flatMap((words) => {
    const start = words.findIndex((word) => isLauncher(word.text));
    return start < 0 ? [] : [words.slice(start + 1).map(({ text, line }) => ({ text, position: { file, line } }))];
  });
  const orphan = commands.find(([first]) => /^--(conf|executor-|num-executors|driver-memory)/.test(first?.text));
  if (orphan) {
    const hint = 'End the line before with \\, and put no comment or empty line between them.';
    throw new InputError('This option is not part of the spark-submit command.', hint, { file, line: orphan[0].line });
  }
  if (calls.length === 0)
    throw new InputError('This script does not call spark-submit.', 'Name the one that does.', { file });
  const names = calls.map((call, position) => {
    const named = call.findIndex((word) => word.text === '--name');
    const application = call.findLast((word) => /^[^-].*\.(jar|py|R)$/.test(word.text));
    return (named < 0 ? application?.text.split('/').at(-1) : call[named + 1]?.text) ?? String(position);
  });
  if (part === undefined && calls.length === 1) return parseSubmitArguments(calls[0]);
  const chosen = calls.filter((_call, position) => names[position] === part || String(position) === part);
  if (chosen.length === 1) return parseSubmitArguments(chosen[0]);
  const choices = new Set(names).size === names.length ? names : names.map((_name, position) => String(position));
  throw new InputError(
    part === undefined
      ? `This script calls spark-submit ${calls.length} times.`
      : `No single call of spark-submit is named ${part}.`,
    `Pick one with conf_from: { file, path }. ${choicesHint(part ?? '', choices)}`,
    { file },
  );
}
