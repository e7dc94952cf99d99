import * as z from 'zod';
import { isModelled } from '../../conf/settings.js';
import { InputError } from '../../input/input-error.js';
import { isMap, type Locator } from '../mistake.js';
import type { Scenario } from '../schema.js';
import { confOf, type JobConf } from './entries.js';

export const RESET_LEAD = "Back at Spark's defaults, as conf_from does not set them";

const sourceSchema = z.union([
  z.string(),
  z.strictObject({
    file: z.string(),
    path: z
      .union([z.string(), z.number()])
      .optional()
      .describe('Picks one job of several, by names or positions with dots between.'),
  }),
]);
export const confFromSchema = z
  .union([sourceSchema, z.array(sourceSchema).min(1)])
  .describe("The file with the job's Spark settings, relative to this one. Of several, the later wins.");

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

/** The base with the job's present settings in place of its own. `ownConf` will go on top, so its keys need no value here. */
export function withJobConf(base: Scenario, jobs: JobConf[], ownConf: unknown): Scenario {
  if (jobs.length === 0) return base;
  const own = isMap(ownConf) ? ownConf : {};
  const overridden = Object.keys(own).filter((key) => own[key] !== null);
  const stated = confOf(
    jobs.flatMap(({ entries }) => entries),
    overridden,
  );
  const elsewhere = jobs.flatMap(({ decidedElsewhere = [] }) => decidedElsewhere);
  const unstated = Object.entries(base.conf ?? {}).filter(([key]) => isModelled(key) && !(key in stated || key in own));
  const kept = unstated.filter(([key]) => elsewhere.includes(key));
  const reset = unstated.filter(([key]) => !elsewhere.includes(key));
  const listed = (lead: string, entries: [string, unknown][]): string[] =>
    entries.length > 0 ? [`${lead}: ${entries.map(([key]) => key).join(', ')}.`] : [];
  const assumptions = [
    ...(base.assumptions ?? []),
    ...listed(RESET_LEAD, reset),
    ...listed('As in the file that it extends, since the node type decides them', kept),
  ];
  return { ...base, conf: { ...Object.fromEntries(kept), ...stated }, ...(assumptions.length > 0 && { assumptions }) };
}
