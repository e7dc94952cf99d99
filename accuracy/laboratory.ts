import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { accuracyPath, type PlannedRun, type RunConf } from './plan.js';

const PYTHON_JOB = 'apply-in-pandas';
/** Each job shows one operator, which Spark must not plan away. */
const SHARED_CONF: RunConf = {
  'spark.driver.memory': '3g',
  'spark.driver.maxResultSize': '2g',
  'spark.sql.adaptive.enabled': 'false',
  'spark.sql.autoBroadcastJoinThreshold': '-1',
};
const PROCESS_METRICS: RunConf = {
  'spark.executor.processTreeMetrics.enabled': 'true',
  'spark.eventLog.logStageExecutorMetrics': 'true',
  'spark.executor.metrics.pollingInterval': '500ms',
};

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

export function laboratoryRuns(): PlannedRun[] {
  const plan = planSchema.parse(JSON.parse(readFileSync(accuracyPath('plan.json'), 'utf8')));
  return plan.families.flatMap((family) =>
    Object.entries(family.runs).map(([name, change]): PlannedRun => {
      const id = `${family.name}/${name}`;
      const dataName = change.data ?? family.data;
      const { events, users, payload_chars, hot_share, hot_keys, files } = plan.data[dataName];
      return {
        id,
        name,
        family,
        changes: change.conf,
        conf: { ...family.conf, ...change.conf },
        scale: events / plan.data[family.data].events,
        cause: change.cause,
        disturbed: change.disturbed,
        recipe: {
          spark: family.spark,
          script: accuracyPath(family.job === PYTHON_JOB ? 'jobs/pandas_job.py' : 'jobs/Jobs.java'),
          data: {
            name: dataName,
            script: accuracyPath('jobs/Jobs.java'),
            shape: [events, users, payload_chars, hot_share, hot_keys, files],
          },
          conf: { ...SHARED_CONF, ...((change.processMetrics ?? family.processMetrics) ? PROCESS_METRICS : {}) },
        },
        logPath: accuracyPath(`runs/${id}.zstd`),
      };
    }),
  );
}
