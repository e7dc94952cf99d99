import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { accuracyPath, type PlannedRun } from '../plan.js';

const PLANS = ['shop.json', 'transit.json'];

const conf = z.record(z.string(), z.string()).default({});
const planSchema = z.object({
  heldOut: z.boolean().default(false),
  disturbed: z.boolean().default(false),
  data: z.record(z.string(), z.object({ facts: z.number() })),
  conf,
  families: z.array(
    z.object({
      name: z.string(),
      enforced: z.boolean().default(false),
      conf,
      runs: z.record(z.string(), z.object({ conf, data: z.string().default('usual') })),
    }),
  ),
});

export function ordinaryRuns(): PlannedRun[] {
  return PLANS.flatMap((file) => {
    const plan = planSchema.parse(JSON.parse(readFileSync(accuracyPath(`ordinary/${file}`), 'utf8')));
    return plan.families.flatMap((family) =>
      Object.entries(family.runs).map(([name, change]) => ({
        id: `${family.name}/${name}`,
        name,
        family: { name: family.name, job: family.name, heldOut: plan.heldOut, ordinary: true },
        changes: change.conf,
        conf: { ...plan.conf, ...family.conf, ...change.conf },
        scale: plan.data[change.data].facts,
        enforced: family.enforced,
        // More slots than the machine has processors say nothing about time.
        disturbed: plan.disturbed || 'spark.executor.cores' in change.conf,
        logPath: accuracyPath(`ordinary/runs/${family.name}/${name}.zstd`),
      })),
    );
  });
}
