import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type Node,
  parseDocument,
  visit,
} from 'yaml';
import { continuesSecret, quotable } from '../conf/quotable.js';
import { InputError, type SourcePosition } from '../input/input-error.js';
import { LIMITS } from '../input/limits.js';
import { formatCount } from '../quantities/format.js';
import type { Locator, Mistake } from './mistake.js';
import { COMMA_HINT, MAX_NESTING } from './shape.js';

/** A file's data, and the way back from a path in them to a line. */
export interface YamlSource {
  data: unknown;
  locate: Locator;
}

/** Typos that YAML's own messages explain badly, known by the look of their line. */
const TYPOS: ReadonlyArray<[line: RegExp, message: string, hint: string]> = [
  [/^ *\t/, 'YAML does not allow tabs for indentation.', 'Indent with spaces.'],
  [/\u00a0/, 'This line holds a no-break space, as text copied from a web page does.', 'Type its spaces again.'],
  [/^```/, 'This is a Markdown fence, not YAML.', 'Remove the line.'],
  [
    /[:,[-]\s*(>\s*=?\s*[\d.]|!=)/,
    'YAML gives a leading > or ! a meaning of its own.',
    'Put the bound in quotes, or use words: at least 1.5, more than 0, not failed.',
  ],
  [/^\s*spark\.[\w.]+(=| +[^\s:])/, 'This setting has no colon after its key.', 'Write it as KEY: VALUE.'],
];

/** Without a byte order mark, and with one kind of line end. */
export function normalized(written: string): string {
  return written.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

/** A line as a message may show it, which is without secrets. */
export function quotedLine(lineAt: (line: number) => string, line: number): string {
  return continuesSecret(lineAt, line) ? '' : quotable(lineAt(line));
}

export function readYaml(written: string, file: string): YamlSource {
  const text = normalized(written);
  refuseTooManyTokens(text, file);
  const lineCounter = new LineCounter();
  const document = parse(text, lineCounter);

  const lineAt = (line: number): string =>
    text.slice(lineCounter.lineStarts[line - 1], lineCounter.lineStarts[line]).trimEnd();
  function positionAt(offset: number): Required<SourcePosition> {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line, column: col, text: quotedLine(lineAt, line) };
  }
  const positionOf = (node: unknown): SourcePosition => positionAt((isNode(node) && node.range?.[0]) || 0);

  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    const position = positionAt(problem.pos[0]);
    const typo = TYPOS.find(([pattern]) => pattern.test(lineAt(position.line)));
    if (typo) throw new InputError(typo[1], typo[2], position);
    if (problem.code === 'MULTIPLE_DOCS')
      throw new InputError('A file holds one scenario.', 'Move what follows --- to a file of its own.', position);
    // The parser's message may quote the value.
    const isPublic = position.text === lineAt(position.line);
    throw new InputError(
      `This is not valid YAML: ${isPublic ? problem.message : problem.code.toLowerCase().replaceAll('_', ' ')}.`,
      'Check the indentation, brackets and quotes here and on the line before.',
      position,
    );
  }
  checkNodes(document.contents, positionOf);

  function locate({ path, isKey }: Pick<Mistake, 'path' | 'isKey'>): SourcePosition {
    let node: unknown = document.contents;
    let key: unknown;
    for (const step of path) {
      if (isAlias(node)) node = node.resolve(document);
      // A list of one may be written as its only entry.
      if (step === 0 && !isSeq(node)) continue;
      const pair = isMap(node) ? node.items.find((item) => String(item.key) === String(step)) : undefined;
      const next = isSeq(node) ? node.items[Number(step)] : pair?.value;
      if (!pair && !next) return positionOf(key ?? node);
      [key, node] = [pair?.key, next];
    }
    return positionOf(isScalar(node) && node.value !== null && !isKey ? node : (key ?? node));
  }

  try {
    return { data: document.toJS({ maxAliasCount: LIMITS.aliases + 1 }), locate };
  } catch (error) {
    const hint = `Aliases need an anchor before them, and may repeat it at most ${formatCount(LIMITS.aliases)} times.`;
    throw new InputError(`This is not valid YAML: ${(error as Error).message}.`, hint, { file });
  }
}

function parse(text: string, lineCounter: LineCounter): Document.Parsed {
  // The parser keeps an Error for every typo, and the stack traces of a million would exhaust memory.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    // The parser's own test for duplicate keys takes quadratic time.
    return parseDocument(text, {
      lineCounter,
      merge: true,
      uniqueKeys: false,
      prettyErrors: false,
      logLevel: 'error',
    });
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Counting takes no memory, and parsing takes much. */
function refuseTooManyTokens(text: string, file: string): void {
  // No character gives more than two tokens.
  if (2 * text.length < LIMITS.yamlTokens) return;
  let tokens = 0;
  for (const _token of new Lexer().lex(text)) {
    if (++tokens <= LIMITS.yamlTokens) continue;
    const message = `The file is over the limit of ${formatCount(LIMITS.yamlTokens)} YAML tokens.`;
    throw new InputError(message, 'Simulate a part of the job.', { file });
  }
}

/** `[0,5%]`, `[1,5g]` and `[1,000]` are lists of two to YAML. `[200,400]` is meant as one. */
function isSplitNumber(whole: unknown, rest: unknown): boolean {
  if (!isScalar(whole) || !isScalar(rest) || whole.type !== 'PLAIN' || rest.type !== 'PLAIN') return false;
  const isGlued = whole.range && rest.range && whole.range[1] + 1 === rest.range[0];
  return Boolean(isGlued) && /^\d+,(\d+ ?[%a-z]+|0\d+)$/i.test(`${whole.source},${rest.source}`);
}

function checkNodes(root: Node | null, positionOf: (node: unknown) => SourcePosition): void {
  let aliases = 0;
  const anchors = new Set<string | undefined>();
  visit(root, {
    Node(_key, node, ancestors): void {
      const fail = (message: string, hint: string, at: unknown = node): never => {
        throw new InputError(message, hint, positionOf(at));
      };
      // A map and its pair are two ancestors.
      if (ancestors.length > 2 * MAX_NESTING)
        fail(`This nests deeper than the limit of ${MAX_NESTING}.`, 'Split the stage.');
      anchors.add(node.anchor);
      if (isAlias(node)) {
        if (!anchors.has(node.source))
          fail('No anchor of this name comes before this alias.', 'Put text that starts with * in quotes.');
        if (++aliases > LIMITS.aliases)
          fail(`The limit is ${formatCount(LIMITS.aliases)} aliases.`, 'Write the values out.');
      }
      const split = isSeq(node)
        ? node.items.find((item, index) => isSplitNumber(item, node.items[index + 1]))
        : undefined;
      if (split) fail('A comma splits this number.', `${COMMA_HINT} Between two values, put a space after it.`, split);
      const seen = new Map<string, unknown>();
      for (const { key } of isMap(node) ? node.items : []) {
        const word = String(key);
        if (seen.has(word)) {
          if (/^\d+$/.test(word)) fail('A comma splits this number.', COMMA_HINT, key);
          fail(`${word} is given twice: first on line ${positionOf(seen.get(word)).line}.`, 'Remove one of them.', key);
        }
        seen.set(word, key);
      }
    },
  });
}
