import { type OperatorEntry, traitsOf, unpack } from '../../operators/table.js';
import { mapStageOf, type Source, sourceKind, type Tree } from './source.js';

/** The fields of an input or an operator that say how much data it has, each with its letter in `figuresText`. */
const LETTERS = {
  rows: 'r',
  row_size: 'w',
  size: 'z',
  stored_size: 's',
  estimated_size: 'e',
  built_size: 'b',
  files: 'f',
  splits: 'p',
  keys: 'y',
  groups: 'g',
  keep: 'k',
  new_rows: 'n',
  added_size: 'a',
  retention: 't',
} as const;

export type FigureField = keyof typeof LETTERS;
export type Figures = Partial<Record<FigureField, number>>;
export const FIGURE_FIELDS = Object.keys(LETTERS) as FigureField[];

/** One input or operator of a stage. */
export interface Part {
  /** An operator's name, or a kind of source. A part is only ever compared with one of its kind. */
  kind: string;
  /** A mark of the stage that a shuffle comes from, which tells the sides of a join apart. */
  from?: string;
  figures: Figures;
}

export interface StatedPart extends Part {
  /** An input or an operator's entry, as it stands in the stage. */
  node: Source | OperatorEntry;
  /** Which of its figures are those of the rows that it passes on. */
  describes: 'output' | 'output but rows' | 'nothing';
}

function partOf(
  node: StatedPart['node'],
  kind: string,
  fields: Figures,
  describes: StatedPart['describes'],
): StatedPart {
  const figures: Figures = {};
  for (const field of FIGURE_FIELDS) if (typeof fields[field] === 'number') figures[field] = fields[field];
  return { node, kind, figures, describes };
}

function inputPart(source: Source): StatedPart {
  const part = partOf(source, sourceKind(source), source, source.read ? 'nothing' : 'output');
  return { ...part, from: mapStageOf(source)?.replace(/\W/g, '_') };
}

function operatorPart(entry: OperatorEntry): StatedPart {
  const { name, fields } = unpack(entry);
  const { broadcast, python, keepsState } = traitsOf(entry);
  // A broadcast's rows are those of its table, and a Python function's row size is that of its arguments.
  return partOf(
    entry,
    name,
    fields as Figures,
    python || keepsState ? 'nothing' : broadcast ? 'output but rows' : 'output',
  );
}

/** The tree's inputs and operators, in the order in which rows pass them. */
export function partsOf(tree: Tree): StatedPart[] {
  return [
    ...tree.read.flatMap((source) => [...(source.read ? partsOf(source) : []), inputPart(source)]),
    ...(tree.operators ?? []).map(operatorPart),
  ];
}

/** A copy of the tree in which each part has these figures on top of its own. They are in the order of `partsOf`. */
export function withFigures<T extends Tree>(stage: T, figures: (Figures | undefined)[]): T {
  let next = 0;
  const changed = <Node extends Tree>(tree: Node): Node => {
    const read = tree.read.map((source) => ({ ...(source.read ? changed(source) : source), ...figures[next++] }));
    const operators = tree.operators?.map((entry) => {
      const { name, fields } = unpack(entry);
      return { [name]: { ...(fields as object), ...figures[next++] } };
    });
    return { ...tree, read, ...(operators && { operators }) };
  };
  return changed(stage);
}

/**
 * All the tree's figures on one line, such as `shuffle:5 r2e3 w4e1, transform k5e-1`. Stored files hold it, and with the
 * exponents an editor's "replace all" of a figure passes it by.
 */
export function figuresText(tree: Tree): string {
  return partsOf(tree)
    .map(({ kind, from, figures }) => {
      const stated = FIGURE_FIELDS.filter((field) => field in figures);
      const words = stated.map((field) => `${LETTERS[field]}${figures[field]?.toExponential().replace('+', '')}`);
      return [from === undefined ? kind : `${kind}:${from}`, ...words].join(' ');
    })
    .join(', ');
}

export function parseFigures(text: string): Part[] {
  return text.split(', ').map((part) => {
    const [head, ...words] = part.split(' ');
    const [kind, from] = head.split(':');
    const figures: Figures = {};
    for (const word of words) {
      const [field, value] = [FIGURE_FIELDS.find((known) => LETTERS[known] === word[0]), Number(word.slice(1))];
      if (field && Number.isFinite(value) && value >= 0) figures[field] = value;
    }
    return { kind, from, figures };
  });
}
