import * as z from 'zod';
import { FAILURE_KINDS } from '../../src/memory/failure.js';
import { FIGURE_NAMES } from '../../src/model/metrics.js';
import { UNKNOWN_NAMES } from '../../src/model/unknowns/table.js';
import { code, codeList, described, eitherOf, paragraphs, splitDefault, table } from './markdown.js';

/** As much of JSON Schema as zod writes for ours. */
interface Node {
  type?: string | string[];
  title?: string;
  description?: string;
  enum?: string[];
  const?: string;
  anyOf?: Node[];
  items?: Node;
  properties?: Record<string, Node>;
  additionalProperties?: Node | false;
  required?: string[];
  $ref?: string;
  $defs?: Record<string, Node>;
}

/** A map or a choice is known by its names, wherever the schema has it. */
const signatureOf = (node: Node): string => String(node.enum ?? Object.keys(node.properties ?? {}));

/** Lists of choices that are too long for a cell. */
const LONG_CHOICES: [names: readonly string[], link: string][] = [
  [FAILURE_KINDS, '[failure](failures.md#kinds)'],
  [UNKNOWN_NAMES, '[unknown](unknowns.md#unknowns)'],
  [[...FIGURE_NAMES, 'max_task_ms'], '[figure](results.md#figures)'],
];

/** A description may end in where to look the value up, which gets a column of its own. */
const PLACE = / (In the Spark UI|In a progress event): (.*)\.$/;

/** The tables of one page. A map that has no section of its own is listed in its parent's table, so no field is left out. */
export class SchemaTables {
  private readonly root: Node;
  private readonly links = new Map(LONG_CHOICES.map(([names, link]) => [String(names), link]));
  /** The heading under which each field was first listed, by its name and description. */
  private readonly listedUnder = new Map<string, string>();

  constructor(schema: z.ZodType) {
    this.root = z.toJSONSchema(schema, { io: 'input', reused: 'inline' }) as Node;
  }

  /** Has the map at this path go by the link, as another section describes it. */
  refer(path: string, link: string): void {
    this.links.set(signatureOf(this.mapAt(path)), link);
  }

  /** `heading` is a link to the section that it stands in. */
  tableAt(path: string, heading: string): string {
    const head = ['Field', 'Type', 'Default', 'Meaning', ''];
    const rows: string[][] = [];
    const repeated = new Map<string, string[]>();
    for (const { path: fieldPath, name, node, isRequired } of this.fieldsIn(this.mapAt(path), '', new Set())) {
      const description = described(fieldPath, node.description);
      const earlier = this.listedUnder.get(name + description);
      if (earlier) {
        repeated.set(earlier, [...(repeated.get(earlier) ?? []), fieldPath]);
        continue;
      }
      this.listedUnder.set(name + description, heading);
      const [, placeHead = head[4], place = ''] = PLACE.exec(description) ?? [];
      const [meaning, fallback] = splitDefault(description.replace(PLACE, ''));
      head[4] = placeHead;
      rows.push([code(fieldPath), this.typeOf(node), isRequired ? 'required' : fallback, meaning, place]);
    }
    const others = [...repeated].map(([under, names]) => `${codeList(names)} as in ${under}`);
    return paragraphs(
      rows.length > 0 && table(head, rows),
      others.length > 0 && `Shared fields: ${others.join('; ')}.`,
    );
  }

  private *fieldsIn(
    map: Node,
    prefix: string,
    entered: Set<string>,
  ): Generator<{ path: string; name: string; node: Node; isRequired: boolean }> {
    for (const [name, written] of Object.entries(map.properties ?? {})) {
      const node = this.resolved(written);
      yield { path: prefix + name, name, node, isRequired: map.required?.includes(name) ?? false };
      const inner = this.mapIn(node);
      if (!inner || this.links.has(signatureOf(inner)) || entered.has(signatureOf(inner))) continue;
      yield* this.fieldsIn(inner, `${prefix}${name}.`, entered.add(signatureOf(inner)));
    }
  }

  private resolved({ $ref, ...node }: Node): Node {
    return $ref ? { ...this.root.$defs?.[$ref.replace('#/$defs/', '')], ...node } : node;
  }

  /** The map with fixed fields that the value is, or holds as its entries. */
  private mapIn(written: Node): Node | undefined {
    const node = this.resolved(written);
    if (node.properties) return node;
    const parts = node.anyOf ?? [node.items ?? node.additionalProperties];
    return parts.map((part) => (part ? this.mapIn(part) : undefined)).find(Boolean);
  }

  private mapAt(path: string): Node {
    let map = this.root;
    for (const name of path.split('.').filter(Boolean)) {
      const inner = this.mapIn(map.properties?.[name] ?? {});
      if (!inner) throw new Error(`The schema has no map at ${path}.`);
      map = inner;
    }
    return map;
  }

  private typeOf(written: Node): string {
    const node = this.resolved(written);
    const named = node.title ?? this.links.get(signatureOf(node));
    if (named) return named;
    if (node.enum) return eitherOf(node.enum.map(code));
    if (node.const) return code(node.const);
    if (node.anyOf) {
      // Any list may be written as its only entry.
      const list = node.anyOf.find(({ items }) => items);
      return list ? this.typeOf(list) : eitherOf([...new Set(node.anyOf.map((part) => this.typeOf(part)))]);
    }
    if (node.items) return `${this.typeOf(node.items).replace(/.* or .*/, '($&)')}[]`;
    if (node.type !== 'object') return eitherOf([node.type ?? 'any'].flat()).replace('string', 'text');
    const entry = node.properties ? undefined : this.mapIn(node);
    const link = entry && this.links.get(signatureOf(entry));
    return link ? `map of ${link}` : 'map';
  }
}
