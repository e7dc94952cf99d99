import { readFileSync } from 'node:fs';
import { parse } from 'node:path';
import { z } from 'zod';
import { accuracyPath, type PlannedRun, TOPICS } from '../plan.js';

const PLANS = [
  'shop',
  'transit',
  'clinic',
  'arcade',
  'freight',
  'meters',
  'resident',
  'campus',
  'radio',
  'ads',
  'ledger',
  'forum',
  'grid',
  'harbour',
  'mail',
  'auction',
  'insurer',
  'airline',
  'tpcds',
  'tpch',
  'wallet',
  'fleet',
  'parcel',
  'depot',
  'hotel',
  'hotel-python',
  'library',
  'library-streams',
];

const conf = z.record(z.string(), z.string()).default({});
const planSchema = z.object({
  script: z.string(),
  topic: z.enum(TOPICS).default('ordinary'),
  heldOut: z.boolean().default(false),
  blind: z.boolean().default(false),
  disturbed: z.boolean().default(false),
  facts: z.array(z.string()).default([]),
  data: z.record(
    z.string(),
    z.object({
      facts: z.number(),
      dimensions: z.number(),
      tables: z.record(z.string(), z.number()).optional(),
      day: z.number().optional(),
      hot: z.number().optional(),
    }),
  ),
  conf,
  families: z.array(
    z.object({
      name: z.string(),
      job: z.string().optional(),
      changeOf: z.string().optional(),
      heldOut: z.boolean().optional(),
      spark: z.literal([3, 4]).default(4),
      enforced: z.boolean().default(false),
      conf,
      runs: z.record(
        z.string(),
        z.object({
          conf,
          data: z.string().default('usual'),
          disturbed: z.boolean().default(false),
          laptop: z.boolean().default(false),
        }),
      ),
    }),
  ),
});

export function ordinaryRuns(): PlannedRun[] {
  return PLANS.flatMap((schema) => {
    const plan = planSchema.parse(JSON.parse(readFileSync(accuracyPath(`ordinary/${schema}.json`), 'utf8')));
    const script = accuracyPath(`ordinary/${plan.script}`);
    return plan.families.flatMap((family) =>
      Object.entries(family.runs).map(([name, change]) => ({
        id: `${family.name}/${name}`,
        name,
        family: {
          name: family.name,
          job: family.job ?? family.name,
          heldOut: plan.blind || (family.heldOut ?? plan.heldOut),
          blind: plan.blind,
          topic: plan.topic,
          changeOf: family.changeOf,
        },
        changes: change.conf,
        conf: { ...plan.conf, ...family.conf, ...change.conf },
        scale: plan.data[change.data].facts,
        facts: plan.facts,
        tableShares: plan.data[change.data].tables,
        day: plan.data[change.data].day,
        laptop: change.laptop,
        enforced: family.enforced,
        // More slots than the machine has processors say nothing about time.
        disturbed:
          plan.disturbed ||
          change.disturbed ||
          'spark.executor.cores' in change.conf ||
          'spark.executor.instances' in family.conf,
        recipe: {
          spark: family.spark,
          script,
          data: {
            name: `${parse(script).name}-${change.data}`,
            script,
            shape: [
              plan.data[change.data].facts,
              plan.data[change.data].dimensions,
              plan.data[change.data].hot ?? [],
            ].flat(),
          },
          conf: { 'spark.driver.memory': '2g' },
        },
        logPath: accuracyPath(`ordinary/runs/${family.name}/${name}.zstd`),
      })),
    );
  });
}
