import type { SparkPlanNode } from '../../record/application.js';
import { inputsOf, isShuffleReader, isWrapper } from './context.js';
import { isFixedWidth, keysOpening, listAfter, scannedColumns, shortenedList, WORD_BYTES } from './plan-text.js';

/** The part of a string, an array or a struct that lies after a row's fixed part. Copies of a column share it. */
export interface VariablePart {
  bytes: number;
  isMeasured: boolean;
}

export interface Column {
  /** Empty for an aggregate's result, which the plan's text does not name. */
  name: string;
  /** Empty for one that is computed. */
  type: string;
  variable?: VariablePart;
}

export const SHORT_TEXT_BYTES = 2 * WORD_BYTES;
const PASSES_ROWS =
  /^(Filter|Sort|\w*Exchange|\w*Limit|Coalesce|Sample|TakeOrderedAndProject|CollectMetrics|WriteFiles|Execute .*)$/;
const MAKES_TEXT = /concat|format|substr|md5|sha|uuid|json|array|struct|hex|lpad|as string/;
/** Their buffer and their result are one of their argument's values. */
const PICKS = /^(first|last|min|max|min_by|max_by|any_value)$/;
const HAS_TWO_FIELDS = /^(first|last|min_by|max_by|any_value|avg)$/;
export const KEEPS_OBJECTS = /^(collect_\w+|array_agg|percentile\w*|approx_percentile|median|mode|listagg)$/;

const fixed = (name: string): Column => ({ name, type: '' });
const guessed = (name: string, bytes: number): Column => ({ name, type: '', variable: { bytes, isMeasured: false } });
const nameIn = (attribute: string): string => attribute.replace(/#\d+L?( (ASC|DESC).*)?$/, '');

export function functionName(call: string): string {
  return /^(?:partial_|merge_|finalmerge_)?(\w*)/.exec(call)?.[1] ?? '';
}

/** Looks up the columns that a node's expressions refer to. */
class Scope {
  private readonly byName = new Map<string, Column>();
  private readonly unnamed: Column[];

  constructor(readonly columns: Column[]) {
    for (const column of columns.toReversed()) this.byName.set(column.name, column);
    this.unnamed = columns.filter(({ name }) => name === '');
  }

  columnOf(entry: string): Column {
    const at = entry.lastIndexOf(' AS ');
    const [expression, alias] = at < 0 ? [entry, entry] : [entry.slice(0, at), entry.slice(at + 4)];
    const name = nameIn(alias);
    const attribute = /^(?:empty2null\()?([^#]*)#\d+L?\)?$/.exec(expression)?.[1];
    const same = attribute === undefined ? undefined : this.byName.get(attribute);
    if (same) return { ...same, name };
    if (alias.endsWith('L')) return fixed(name);
    if (at < 0 && attribute !== undefined) return { ...(this.unnamed.shift() ?? fixed(name)), name };
    if (isFixedWidth(/^cast\(.* as ([\w(,)]+)\)$/.exec(expression)?.[1] ?? '')) return fixed(name);
    const [source] = this.variablesIn(expression);
    // What is computed from a string or a struct is mostly a part of it.
    if (source) return guessed(name, Math.max(WORD_BYTES, source.bytes / 2));
    return MAKES_TEXT.test(expression) ? guessed(name, SHORT_TEXT_BYTES) : fixed(name);
  }

  variablesIn(expression: string): VariablePart[] {
    return [...expression.matchAll(/(\w+)#\d/g)].flatMap(([, name]) => this.byName.get(name)?.variable ?? []);
  }

  /** The columns that a shortened list leaves out are taken to be those of the input that it does not show. */
  select(text: string, opening = '['): Column[] {
    const { shown, more } = shortenedList(text, opening);
    const columns = shown.map((entry) => this.columnOf(entry));
    const names = new Set(columns.map(({ name }) => name));
    const others = more > 0 ? this.columns.filter(({ name }) => !names.has(name)).slice(-more) : [];
    return [...columns, ...others, ...Array.from({ length: more - others.length }, () => fixed('?'))];
  }
}

/** The columns of each node of a query's plan, as far as its text shows them. */
export class PlanColumns {
  private readonly known = new Map<SparkPlanNode, Column[] | undefined>();

  /** `firstGuess` gives the bytes of each variable part of a scan's rows. */
  constructor(private readonly firstGuess: (scan: SparkPlanNode) => number) {}

  of(node: SparkPlanNode): Column[] | undefined {
    if (!this.known.has(node)) this.known.set(node, this.outputOf(node));
    return this.known.get(node);
  }

  /** Those that the first list in the text refers to, among the columns of `node`. */
  named(text: string, opening: string, node: SparkPlanNode): Column[] | undefined {
    const columns = this.of(node);
    return columns && new Scope(columns).select(text, opening);
  }

  private outputOf(node: SparkPlanNode): Column[] | undefined {
    const { name, detail } = node;
    const inputs = inputsOf(node).map((input) => this.of(input));
    const [first, second] = inputs;
    if (inputs.length === 0) return this.scanned(node);
    if (!first) return undefined;
    if (isWrapper(node) || isShuffleReader(node) || PASSES_ROWS.test(name)) return first;
    if (name.includes('Join')) return /, Left(Semi|Anti)\b/.test(detail) ? first : second && [...first, ...second];
    const scope = new Scope(first);
    const anew = ({ variable, ...column }: Column): Column =>
      variable ? { ...column, variable: { bytes: variable.bytes, isMeasured: false } } : column;
    if (/^(Project|InMemoryTableScan|Scan In-memory)/.test(name)) return scope.select(detail);
    if (name === 'Window') return [...first, ...listAfter(detail, '[').map((entry) => scope.columnOf(entry))];
    // Its rows are a mixture, in which each column has a size of its own.
    if (name === 'Union') return first.map(anew);
    if (name === 'Expand') return scope.select(detail.slice(detail.lastIndexOf('[')));
    if (/EvalPython$/.test(name)) return [...first, ...returnedBy(detail)];
    if (/^(FlatMap|Map|PythonMap).*In(Pandas|Arrow)$/.test(name)) return returnedBy(detail);
    if (name === 'Generate') return generated(detail, scope);
    return name.endsWith('Aggregate') ? aggregated(detail, scope) : undefined;
  }

  private scanned(node: SparkPlanNode): Column[] | undefined {
    if (node.name === 'Range') return [{ name: 'id', type: 'bigint' }];
    const read = scannedColumns(node);
    if (read.length === 0) return undefined;
    const bytes = this.firstGuess(node);
    const columns = read.map(([name, type]) => ({
      ...(isFixedWidth(type) ? fixed(name) : guessed(name, bytes)),
      type,
    }));
    // The columns that a table is partitioned by are in no file.
    const partitionColumns = listAfter(node.detail, '[').slice(read.length);
    return [...columns, ...partitionColumns.map((entry) => fixed(nameIn(entry)))];
  }
}

/** The last list in a Python node's text. It shows no types, but for the L of a long. */
function returnedBy(detail: string): Column[] {
  return listAfter(detail.slice(detail.lastIndexOf('[')), '[').map(untyped);
}

function untyped(entry: string): Column {
  return entry.endsWith('L') ? fixed(nameIn(entry)) : guessed(nameIn(entry), SHORT_TEXT_BYTES);
}

function generated(detail: string, scope: Scope): Column[] {
  const [, kept = '[]', made = '[]'] = /(?:, (\[[^[\]]*\]))?, (?:true|false), (\[[^[\]]*\])$/.exec(detail) ?? [];
  return [...scope.select(kept), ...listAfter(made, '[').map(untyped)];
}

/** Undefined where a buffer is an object, whose size says nothing of the columns that went into it. */
function aggregated(detail: string, scope: Scope): Column[] | undefined {
  const calls = listAfter(detail, 'functions=[');
  if (calls.some((call) => KEEPS_OBJECTS.test(functionName(call)))) return undefined;
  const results = calls.flatMap((call) => {
    const name = functionName(call);
    const isBuffer = /^(partial|merge)_/.test(call);
    const [picked] = PICKS.test(name) ? scope.variablesIn(listAfter(call, '(')[0] ?? '') : [];
    // A sum of decimals is wider than a word, and the text does not show its type.
    const value = isBuffer && name === 'sum' ? guessed('', WORD_BYTES / 2) : { ...fixed(''), variable: picked };
    return isBuffer && HAS_TWO_FIELDS.test(name) ? [value, fixed('')] : [value];
  });
  return [...scope.select(detail, keysOpening(detail)), ...results];
}
