import * as z from 'zod';
import { confFromSchema } from '../src/definitions/conf-from.js';
import { LIMITS } from '../src/input/limits.js';
import { OPERATORS } from '../src/operators/table.js';
import { isMap } from '../src/scenario/mistake.js';
import { detailsSchema, repeatsSchema } from '../src/scenario/repeats/form.js';
import { listOf } from '../src/scenario/schema/read-schema.js';
import { scenarioSchema, stageSchema } from '../src/scenario/schema/schema.js';

type Schema = Record<string, unknown>;

/** zod describes what its preprocessors give. A file may also use the short forms that they take. */
function withShortForms(node: unknown): unknown {
  if (Array.isArray(node)) return node.map(withShortForms);
  if (!isMap(node)) return node;
  const schema: Schema = Object.fromEntries(Object.entries(node).map(([key, value]) => [key, withShortForms(value)]));
  const { description, ...plain } = schema;
  if (schema.type === 'array') return { description, anyOf: [plain, schema.items] };
  if (schema.type !== 'object' || !isMap(schema.properties)) return schema;
  // What a file lacks may come from the one that it extends.
  if ('stages' in schema.properties || 'observed' in schema.properties) return { ...schema, required: undefined };
  // A node may be its type alone, and a skew may be a placeholder.
  if ('reserve' in schema.properties || 'hot_keys' in schema.properties)
    return { description, anyOf: [plain, { type: 'string' }] };
  if (!('sort_merge_join' in schema.properties)) return schema;
  const orEmpty = Object.entries(schema.properties).map(([name, fields]) => [
    name,
    { anyOf: [fields, { type: 'null' }] },
  ]);
  return {
    anyOf: [{ enum: Object.keys(OPERATORS) }, { ...schema, properties: Object.fromEntries(orEmpty), maxProperties: 1 }],
  };
}

/** All that a file may hold: a scenario, and the fields that are resolved as it is read. */
export const fileSchema = scenarioSchema
  .extend({
    stages: listOf(stageSchema.extend({ repeats: repeatsSchema.optional() }), 1, LIMITS.stages).meta({
      description: scenarioSchema.shape.stages.description,
    }),
    extends: z
      .string()
      .optional()
      .describe(
        'A scenario or an event log to start from. Maps merge, stages merge by name, other lists are replaced, and `null` removes.',
      ),
    conf_from: confFromSchema.optional(),
    history: listOf(z.string()).optional().describe('Other event logs of the job, or folders of them.'),
    details: detailsSchema.optional(),
    imported: z
      .looseObject({})
      .optional()
      .describe('What the file said when `import` wrote it, by which edits are found.'),
  })
  .meta({ title: 'Spillway scenario' });

/** The JSON Schema with which editors complete and check scenario files. */
export function scenarioJsonSchema(): unknown {
  return withShortForms(z.toJSONSchema(fileSchema, { io: 'input', target: 'draft-7', reused: 'inline' }));
}
