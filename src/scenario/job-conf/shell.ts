import { InputError } from '../../input/input-error.js';
import { LIMITS } from '../../input/limits.js';

/** A word of a command. A variable with no known value stays in it as written. */
export interface Word {
  text: string;
  line: number;
}

const QUOTED = String.raw`'[^']*'|"(?:[^"\\]|\\[^])*"`;
const EXPANSION = String.raw`\$\{[^}\n]*\}|\$\((?:[^()\n]|\([^()\n]*\))*\)|\{\{[^}\n]*\}\}|\x60[^\x60]*\x60`;
/** Blanks, a comment or a continued line; the end of a command; a word; a quote that is never closed. */
const TOKEN = new RegExp(
  String.raw`([^\S\n]+|\\\n|#.*|\d*[<>]+&[\d-]*)|([\n;&|()])|((?:${QUOTED}|${EXPANSION}|\\[^]|[^\s;&|()'"\\])+)|([^])`,
  'gy',
);
const PIECE = new RegExp(String.raw`${QUOTED}|(?:${EXPANSION}|\\[^]|[^'"\\])+`, 'g');
const REFERENCE = /\\([\s\S])|\$\{(\w+)(?:\[[@*]\])?(?::?[-=]([^}]*))?\}|\$(\w+)|`[^`]*`/g;
const ASSIGNMENT = /^([A-Za-z_]\w*)(\+?)=/;
const PREFIXES = ['export', 'readonly', 'local', 'declare', 'then', 'else', 'do', '{'];
const BRANCH_DEPTH: Readonly<Record<string, number>> = { if: 1, case: 1, for: 1, while: 1, fi: -1, esac: -1, done: -1 };

/** Reads a script as far as that takes no running: quotes, continued lines, and variables that it sets for certain. */
class Script {
  readonly commands: Word[][] = [];
  /** Null for one whose value depends on a branch. */
  private readonly variables = new Map<string, string[] | null>();
  private depth = 0;
  private isChained = false;
  private expandedBytes = 0;

  constructor(private readonly file: string) {}

  read(text: string): this {
    let [line, words, isInList] = [1, [] as Word[], false];
    for (const match of `${text}\n`.matchAll(TOKEN)) {
      const [token, , end, word, stray] = match;
      if (stray) throw new InputError('A quote here is never closed.', 'Close it.', { file: this.file, line });
      if (word) words.push({ text: word, line });
      if (end === '(' && words.at(-1)?.text.endsWith('=')) isInList = true;
      else if (end && (!isInList || end === ')')) {
        this.run(words, isInList);
        this.isChained = end === '&' || end === '|';
        [words, isInList] = [[], false];
      }
      line += token.split('\n').length - 1;
    }
    return this;
  }

  private run(all: Word[], isList: boolean): void {
    const start = all.findIndex(({ text }) => !PREFIXES.includes(text) && !/^-[a-z]$/i.test(text));
    if (start < 0) return;
    const words = all.slice(start);
    if (Object.hasOwn(BRANCH_DEPTH, words[0].text)) this.depth += BRANCH_DEPTH[words[0].text];
    if (isList)
      this.assign(
        words[0].text,
        words.slice(1).flatMap(({ text }) => this.expand(text)),
      );
    else if (words.every(({ text }) => ASSIGNMENT.test(text)))
      for (const { text } of words)
        this.assign(text, [this.expand(text.replace(ASSIGNMENT, ''), false).join(' ')], true);
    else
      this.commands.push(words.flatMap(({ text, line }) => this.expand(text).map((field) => ({ text: field, line }))));
  }

  /** A list grows by entries, and with `isText` by characters. */
  private assign(target: string, values: string[], isText = false): void {
    const [, name, adds] = ASSIGNMENT.exec(target) ?? [];
    const old = adds ? this.variables.get(name) : [];
    const all = [...(old ?? []), ...values];
    this.variables.set(name, this.depth > 0 || this.isChained || old === null ? null : isText ? [all.join('')] : all);
  }

  /** The fields that one word stands for. */
  private expand(word: string, splits = true): string[] {
    const list = this.variables.get(/^"\$\{(\w+)\[@\]\}"$/.exec(word)?.[1] ?? '');
    if (list) return this.counted(list);
    const pieces = word.match(PIECE) ?? [];
    const texts = pieces.map((piece) => {
      if (piece.startsWith("'")) return piece.slice(1, -1);
      const isQuoted = piece.startsWith('"');
      return (isQuoted ? piece.slice(1, -1) : piece).replace(REFERENCE, (written, escaped, braced, fallback, bare) => {
        if (escaped) return escaped === '\n' ? '' : escaped;
        if (written.startsWith('`')) return '$(...)';
        const known = this.variables.get(braced ?? bare);
        const value = known === null ? undefined : (known?.join(' ') ?? fallback?.replace(/^["']|["']$/g, ''));
        // A NUL marks where an unquoted value splits into words.
        return value === undefined
          ? written
          : this.counted([isQuoted || !splits ? value : value.replace(/\s+/g, '\0')])[0];
      });
    });
    return texts.join('').split('\0').filter(Boolean);
  }

  /** Variables that double one another would fill the memory. */
  private counted(values: string[]): string[] {
    for (const value of values) this.expandedBytes += value.length + 16;
    if (this.expandedBytes <= LIMITS.fileBytes) return values;
    throw new InputError("The script's variables expand past the limit for a file.", 'Write the settings out.', {
      file: this.file,
    });
  }
}

export function commandsOf(script: string, file: string): Word[][] {
  // The text of a here-document is no shell code. Its lines stay, for the line numbers.
  const code = script
    .replace(/\r\n?/g, '\n')
    .replace(
      /<<(?<=^[^#\n]{0,500})-?\s*['"]?([A-Z_]+)['"]?(.*\n)([\s\S]*?)^\s*\1$/gm,
      (_all, _mark, rest, body) => rest + body.replace(/.+/g, ''),
    );
  return new Script(file).read(code).commands;
}
