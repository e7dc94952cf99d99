import * as z from 'zod';
import { InputError } from '../input/input-error.js';
import type { Locator } from '../scenario/mistake.js';

const sourceSchema = z.union([
  z.string(),
  z.strictObject({
    file: z.string().describe("The definition's file."),
    path: z
      .union([z.string(), z.number()])
      .optional()
      .describe('Picks one job of several, by names or positions with dots between.'),
  }),
]);
export const confFromSchema = z
  .union([sourceSchema, z.array(sourceSchema).min(1)])
  .describe("The job's definition, or a list of them of which the later wins. `conf` wins over all.");

/** The files that `conf_from` names. */
export function confSources(written: unknown, locate: Locator): { file: string; part?: string }[] {
  if (written === undefined) return [];
  const { data, success } = confFromSchema.safeParse(written, { jitless: true });
  if (!success) {
    const hint = 'Write conf_from: job.conf, or conf_from: { file: job.json, path: tasks.load }.';
    throw new InputError(
      'conf_from takes a file, { file, path }, or a list of these.',
      hint,
      locate({ path: ['conf_from'] }),
    );
  }
  return [data]
    .flat()
    .map((source) =>
      typeof source === 'string' ? { file: source } : { file: source.file, part: source.path?.toString() },
    );
}
