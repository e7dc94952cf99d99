import yargs, { type Argv } from 'yargs';
import { SUBMIT_FLAGS } from '../conf/submit-flags.js';
import { InputError } from '../input/input-error.js';
import { suggest } from '../input/suggest.js';
import { explained } from '../node/files.js';
import { VERSION } from '../node/package.js';
import { addressOf, OWN_SERVER } from '../node/remote/address.js';
import { errorText } from '../output/error-text.js';
import { COMMANDS, type CommandSpec } from './commands.js';
import { flushWarnings, styleOf } from './terminal.js';

const BAD_INPUT = 2;
/** EX_SOFTWARE, so that a fault of ours cannot pass for a broken expectation. */
const OWN_FAULT = 70;

function examplesText(examples: CommandSpec['examples']): string {
  return `Examples:\n${examples.map(([command, explanation]) => `  # ${explanation}\n  spillway ${command}`).join('\n')}`;
}

/** yargs has this, and its type declarations lack it. */
interface UsageConfigurable {
  usageConfiguration(config: { 'hide-types': boolean }): Argv;
}

/** Operands are left in `_`: as named positionals, yargs would lose a lone `-`. */
function parserFor(args: string[], name: string | undefined): Argv {
  const parser = (yargs(args) as Argv & UsageConfigurable)
    .usageConfiguration({ 'hide-types': true })
    .scriptName('spillway')
    .locale('en')
    .version(VERSION)
    .alias('help', 'h')
    .exitProcess(false)
    .wrap(null)
    .parserConfiguration({
      'camel-case-expansion': false,
      'dot-notation': false,
      'parse-numbers': false,
      'parse-positional-numbers': false,
      'strip-aliased': true,
    })
    .fail((message) => {
      throw new InputError(`${message}.`, `See spillway ${name ?? ''} --help.`);
    });
  if (name !== undefined) {
    const { operands, describe, flags, examples, exits } = COMMANDS[name];
    const about = [`${describe}.`, operands.describe, exits].filter(Boolean).join('\n');
    // yargs would list a command's own flags last.
    const own = Object.keys(flags).filter((flag) => !flags[flag].group);
    return parser
      .usage(`spillway ${name} ${operands.usage} [options]\n\n${about}`)
      .group(own, 'Options:')
      .options(flags)
      .epilogue(examplesText(examples));
  }
  for (const [other, { operands, describe }] of Object.entries(COMMANDS))
    parser.command(`${other} ${operands.usage}`, describe);
  return parser
    .usage(
      `spillway COMMAND [options]\n\nPredicts spill, eviction, GC and out-of-memory failures of a Spark job.\n${COMMANDS.run.operands.describe}`,
    )
    .epilogue(
      examplesText([
        ...COMMANDS.run.examples.slice(0, 2),
        COMMANDS.init.examples[1],
        ['run --help', "A command's own options"],
      ]),
    );
}

function checkUsage(name: string, operands: string[], given: Record<string, unknown>): void {
  const { flags, operands: wanted } = COMMANDS[name];
  const help = `See spillway ${name} --help.`;
  for (const [flag, value] of Object.entries(given)) {
    if (!Object.hasOwn(flags, flag)) {
      const key = flag.startsWith('spark.') ? flag : Object.hasOwn(SUBMIT_FLAGS, flag) && SUBMIT_FLAGS[flag];
      const meant = key && 'conf' in flags ? `conf ${key}=${value}` : suggest(flag, Object.keys(flags));
      const dashes = flag.length === 1 ? '-' : '--';
      throw new InputError(
        `${name} has no flag ${dashes}${flag}.`,
        meant && flag.length > 1 ? `Did you mean --${meant}?` : help,
      );
    }
    if (Array.isArray(value) && !flags[flag].array) throw new InputError(`--${flag} is given twice.`, 'Remove one.');
    if (flags[flag].type === 'string' && [value].flat().some((text) => !text))
      throw new InputError(`--${flag} needs a value.`, help);
  }
  if (operands.length < wanted.min) throw new InputError(`${name} needs ${wanted.usage}.`, help);
  if (operands.length > wanted.max) {
    const extra = operands[wanted.max];
    throw new InputError(
      `${name} takes ${wanted.usage}, and "${extra}" is one too many.`,
      extra.includes('=')
        ? 'Each setting needs its own --conf or --set.'
        : 'error-log' in flags
          ? `An error message or a driver's log goes with --error-log. ${help}`
          : help,
    );
  }
}

/** Each URL loses what could be a secret before any message can quote it, and a --history alone gets its meaning. */
function normalised(args: string[]): string[] {
  return args.map((arg, index) => {
    if (arg === '--history' && /^(-.|$)/.test(args[index + 1] ?? '')) return `${arg}=${OWN_SERVER}`;
    const [, flag = '', value] = /^(--[\w-]+=)?(.*)$/s.exec(arg) as string[];
    // --scale may name a table by its path, which is never read.
    return flag === '--scale=' || args[index - 1] === '--scale' ? arg : flag + addressOf(value);
  });
}

async function dispatch(given: string[]): Promise<number> {
  const args = normalised(given);
  const [name = '--help', ...rest] = args[0] === 'help' ? [...args.slice(1, 2), '--help'] : args;
  if (['--help', '-h', '--version'].includes(name)) {
    parserFor([name], undefined).parseSync();
    return 0;
  }
  if (!Object.hasOwn(COMMANDS, name)) {
    const meant = suggest(name, Object.keys(COMMANDS));
    throw new InputError(
      `${name} is not a command.`,
      meant ? `Did you mean ${meant}?` : `Start with one of: ${Object.keys(COMMANDS).join(', ')}.`,
    );
  }
  const { _: words, $0: _script, help, version, ...flags } = parserFor(rest, name).parseSync();
  if (help || version) return 0;
  const operands = words.map(String);
  checkUsage(name, operands, flags);
  (await import('./v8-flags.js')).setSimulationFlags();
  return (await COMMANDS[name].load()).main(operands, flags as never);
}

function report(error: unknown): number {
  if (error instanceof InputError) {
    process.stderr.write(errorText(error, styleOf(process.stderr)));
    return BAD_INPUT;
  }
  console.error('spillway: this is a fault in Spillway, not in your input. Please report it.\n', error);
  return OWN_FAULT;
}

/** Runs one command line, and returns the exit status. */
export async function main(args: string[]): Promise<number> {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    // A reader such as `head` has seen enough, which changes no verdict.
    if (error.code !== 'EPIPE') process.exit(report(explained(error, 'write', 'standard output')));
  });
  process.stderr.on('error', () => undefined);
  return dispatch(args).catch(report).finally(flushWarnings);
}
