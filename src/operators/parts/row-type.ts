import * as z from 'zod';
import { OBJECTS } from '../../calibration/memory.js';
import { wholeNumber, yesOrNo } from '../../input/fields.js';
import { sum } from '../../kernel/statistics.js';
import { arrayHeaderBytes, emptyStringBytes, instanceBytes } from '../../memory/object-layout.js';
import { fixedRowBytes, WORD_BYTES } from './binary-row.js';
import type { PlanContext } from './operator.js';
import type { ObjectForm, RowForm, Serializer } from './row-form.js';
import { objectFormOf, TAG_BYTES } from './row-form.js';

/** A field's bytes as a primitive, or else the primitives and references of the objects that it points to. */
type FieldShape = { bytes: number } | { objects: [primitiveBytes: number, references: number][] };

/** By the names that Spark SQL has for them. */
const FIXED_FIELDS = {
  boolean: { bytes: 1 },
  tinyint: { bytes: 1 },
  smallint: { bytes: 2 },
  int: { bytes: 4 },
  float: { bytes: 4 },
  bigint: { bytes: 8 },
  double: { bytes: 8 },
  date: { objects: [[8, 1]] },
  timestamp: { objects: [[12, 1]] },
  // Scala's BigDecimal around Java's.
  decimal: {
    objects: [
      [4, 2],
      [16, 2],
    ],
  },
} satisfies Record<string, FieldShape>;

const NESTED_FIELDS = ['array', 'map', 'struct'] as const;
const VARIABLE_FIELDS = ['string', 'binary', ...NESTED_FIELDS] as const;

export type FieldType = keyof typeof FIXED_FIELDS | (typeof VARIABLE_FIELDS)[number];
export const FIELD_TYPES = [...Object.keys(FIXED_FIELDS), ...VARIABLE_FIELDS] as FieldType[];

const MAX_FIELDS = 1_000_000;

/** Of an operator that gets binary rows as objects. */
export const rowTypeFields = {
  fields: z
    .strictObject(Object.fromEntries(FIELD_TYPES.map((type) => [type, wholeNumber(0, MAX_FIELDS).optional()])))
    .optional()
    .describe(
      'How many fields of each type a row has, as in `{ bigint: 2, string: 3 }`. Default: a row is one String.',
    ),
  boxed: yesOrNo.optional().describe('Each field is an object of its own, as in a Row or a tuple.'),
};

export interface RowType {
  fields?: Partial<Record<FieldType, number>>;
  boxed?: boolean;
}

export function hasNestedFields({ fields }: RowType): boolean {
  return NESTED_FIELDS.some((type) => fields?.[type]);
}

/** Java writes a class's description once for each 100 objects, and Kryo its name for each row. */
const CLASS_BYTES: Readonly<Record<Serializer, number>> = { java: 9, kryo: 8 };
/** A binary row pads each value of variable length to whole words. */
const MEAN_PADDING_BYTES = 3.5;

/** The objects that binary rows of this type become. Without fields, rows that are objects keep their form. */
export function formOfType(
  { fields, boxed }: RowType,
  input: { form: RowForm },
  context: Pick<PlanContext, 'layout'>,
): ObjectForm {
  if (!fields) return objectFormOf(input, context);
  const layout = context.layout.objects;
  const { string: strings = 0, binary: binaries = 0 } = fields;
  const count = sum(FIELD_TYPES.map((type) => fields[type] ?? 0));
  const variables = sum(VARIABLE_FIELDS.map((type) => fields[type] ?? 0));
  const collections = variables - strings - binaries;
  let [inlineBytes, dataBytes, references] = [0, 0, variables];
  let objects = 2 * (strings + collections) + binaries;
  let pointedBytes = (strings + collections) * emptyStringBytes(layout) + binaries * arrayHeaderBytes(layout);
  for (const [type, shape] of Object.entries<FieldShape>(FIXED_FIELDS)) {
    const many = fields[type as FieldType] ?? 0;
    const parts = 'objects' in shape ? shape.objects : boxed ? [[shape.bytes, 0]] : [];
    dataBytes += many * ('bytes' in shape ? shape.bytes : WORD_BYTES);
    if (parts.length > 0) references += many;
    else if ('bytes' in shape) inlineBytes += many * shape.bytes;
    objects += many * parts.length;
    pointedBytes += many * sum(parts.map(([bytes, pointers]) => instanceBytes(layout, bytes, pointers)));
  }
  // A Row keeps its values in an array, beside a reference to its schema.
  const ownBytes = boxed
    ? instanceBytes(layout, 0, 2) + arrayHeaderBytes(layout) + references * layout.referenceBytes
    : instanceBytes(layout, inlineBytes, references);
  const variableBytesOf = (rowBytes: number): number => (variables ? Math.max(0, rowBytes - fixedRowBytes(count)) : 0);
  const nestedGrowth =
    sum(NESTED_FIELDS.map((type) => (fields[type] ?? 0) * OBJECTS.nestedGrowth[type])) / (variables || 1);
  const growth = (strings * layout.charBytes + binaries) / (variables || 1) + nestedGrowth;
  return {
    heapBytes: (rowBytes) => layout.referenceBytes + ownBytes + pointedBytes + growth * variableBytesOf(rowBytes),
    serialisedBytes: (rowBytes, serializer) =>
      CLASS_BYTES[serializer] +
      references * TAG_BYTES[serializer] +
      dataBytes +
      Math.max(0, variableBytesOf(rowBytes) - variables * MEAN_PADDING_BYTES),
    objects: (rowBytes) =>
      objects + (boxed ? 2 : 1) + (nestedGrowth * variableBytesOf(rowBytes)) / OBJECTS.nestedObjectBytes,
  };
}
