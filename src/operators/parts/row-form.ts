import { OBJECTS } from '../../calibration/memory.js';
import type { Settings } from '../../conf/settings.js';
import { rowSize } from '../../input/fields.js';
import type { ObjectLayout } from '../../memory/object-layout.js';
import { emptyStringBytes, relaidBytes } from '../../memory/object-layout.js';
import type { PlanContext } from './operator.js';

/** How rows of objects are written as bytes. */
export const SERIALIZERS = ['java', 'kryo'] as const;
export type Serializer = (typeof SERIALIZERS)[number];

export function serializerOf(settings: Settings): Serializer {
  return settings['spark.serializer'].endsWith('KryoSerializer') ? 'kryo' : 'java';
}

/** Rows as Java objects. Each size follows from the bytes of a row's data. */
export interface ObjectForm {
  /** With the reference by which a collection keeps it. */
  heapBytes(rowBytes: number): number;
  serialisedBytes(rowBytes: number, serializer: Serializer): number;
  /** How many objects one row is. */
  objects(rowBytes: number): number;
}

/** Spark SQL's rows are binary, and an RDD's or a function's are objects. */
export type RowForm = 'binary' | ObjectForm;

/** What the two serializers add to an object: Java a tag and a handle of its class, and Kryo a mark against null. */
export const TAG_BYTES: Readonly<Record<Serializer, number>> = { java: 6, kryo: 1 };

/** Each stage of an RDD job asks for several. */
const untypedForms = new WeakMap<ObjectLayout, ObjectForm>();

/** Of a row whose fields are not known. It is taken to be one String of its data, beside a key. */
export function untypedForm(layout: ObjectLayout): ObjectForm {
  const form = untypedForms.get(layout) ?? newUntypedForm(layout);
  untypedForms.set(layout, form);
  return form;
}

function newUntypedForm(layout: ObjectLayout): ObjectForm {
  const compressed = { ...layout, referenceBytes: 4 } as const;
  const overheadBytes = emptyStringBytes(compressed) + compressed.referenceBytes;
  const objects = OBJECTS.perMapEntry;
  return {
    heapBytes: (rowBytes) => relaidBytes(rowBytes + overheadBytes, layout),
    serialisedBytes: (rowBytes, serializer) => rowBytes + objects * (TAG_BYTES[serializer] - TAG_BYTES.kryo),
    objects: () => objects,
  };
}

/** The objects that these rows are, or that they would be turned into. */
export function objectFormOf({ form }: { form: RowForm }, { layout }: Pick<PlanContext, 'layout'>): ObjectForm {
  return form === 'binary' ? untypedForm(layout.objects) : form;
}

/** The form of rows that an operator has made anew, so that nothing is known of their fields. */
export function remadeForm({ form }: { form: RowForm }, { layout }: Pick<PlanContext, 'layout'>): RowForm {
  return form === 'binary' ? form : untypedForm(layout.objects);
}

export const heapPerRow = rowSize
  .optional()
  .describe('The heap of one row as objects. Default: from its size and fields.');

/** The form with the heap that a scenario states for each row, if it states any. */
export function withStatedHeap(form: ObjectForm, statedBytes: number | undefined, context: PlanContext): ObjectForm {
  if (statedBytes === undefined) return form;
  const bytes = context.statedHeapBytes(statedBytes);
  return { ...form, heapBytes: () => bytes };
}

/** The form of rows that an operator keeps, of which the scenario may state the size, and an unknown correct it. */
export function keptForm(input: { form: RowForm }, statedBytes: number | undefined, context: PlanContext): ObjectForm {
  const form = withStatedHeap(objectFormOf(input, context), statedBytes, context);
  const factor = context.unknownValues.object_size_factor;
  return factor === undefined ? form : { ...form, heapBytes: (rowBytes) => factor * form.heapBytes(rowBytes) };
}
