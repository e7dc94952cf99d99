import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';

const settings = z.record(z.string(), z.string());
const shape = z.strictObject({
  events: z.number(),
  users: z.number(),
  payload_chars: z.number(),
  hot_share: z.number(),
  hot_keys: z.number(),
  files: z.number(),
});
const change = z.strictObject({
  conf: settings.default({}),
  data: z.string().optional(),
  processMetrics: z.boolean().optional(),
  cause: z.string().optional(),
  disturbed: z.boolean().default(false),
});
const family = z.strictObject({
  name: z.string(),
  job: z.string(),
  spark: z.literal([3, 4]).default(4),
  reference: z.boolean().default(false),
  heldOut: z.boolean().default(false),
  processMetrics: z.boolean().default(false),
  data: z.string(),
  conf: settings,
  runs: z.record(z.string(), change),
});
const planSchema = z.strictObject({ data: z.record(z.string(), shape), families: z.array(family) });

export type RunConf = z.infer<typeof settings>;

/** One run of a plan, with its family's settings and data filled in. */
export interface PlannedRun {
  /** `FAMILY/RUN` */
  id: string;
  name: string;
  family: { name: string; job: string; heldOut: boolean; reference?: boolean; ordinary?: boolean };
  /** What differs from the family's settings. */
  changes: RunConf;
  conf: RunConf;
  /** Rows, as a multiple of the family's. */
  scale: number;
  /** The recorder killed an executor that passed its container, as YARN does. */
  enforced?: boolean;
  /** The kind of failure, from the executor's own output, where the event log holds only an exit code. */
  cause?: string;
  /** Other programs competed for the CPU during the recording, so its times say little. */
  disturbed: boolean;
  logPath: string;
}

/** A run of `plan.json`, with what its recorder needs. */
export interface LaboratoryRun extends PlannedRun {
  family: z.infer<typeof family>;
  dataName: string;
  data: z.infer<typeof shape>;
  processMetrics: boolean;
}

export function accuracyPath(relativePath: string): string {
  return fileURLToPath(new URL(relativePath, import.meta.url));
}

export function laboratoryRuns(): LaboratoryRun[] {
  const plan = planSchema.parse(JSON.parse(readFileSync(accuracyPath('plan.json'), 'utf8')));
  return plan.families.flatMap((family) =>
    Object.entries(family.runs).map(([name, change]): LaboratoryRun => {
      const id = `${family.name}/${name}`;
      const dataName = change.data ?? family.data;
      return {
        id,
        name,
        family,
        changes: change.conf,
        conf: { ...family.conf, ...change.conf },
        dataName,
        data: plan.data[dataName],
        scale: plan.data[dataName].events / plan.data[family.data].events,
        processMetrics: change.processMetrics ?? family.processMetrics,
        cause: change.cause,
        disturbed: change.disturbed,
        logPath: accuracyPath(`runs/${id}.zstd`),
      };
    }),
  );
}
