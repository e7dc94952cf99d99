// Runs the plan's jobs on real Spark and keeps each event log. Runs that have a log already are skipped.
// Usage: tsx accuracy/record.ts SCRATCH_DIR [FAMILY | FAMILY/RUN]...
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { accuracyPath, type LaboratoryRun, laboratoryRuns, type RunConf } from './plan.js';
import { scrub } from './scrub.js';
import { jobsJar, sparkHome, submit } from './spark.js';

const PYTHON_JOB = 'apply-in-pandas';
const SHARED_CONF: RunConf = {
  'spark.ui.enabled': 'false',
  'spark.driver.host': '127.0.0.1',
  'spark.driver.memory': '3g',
  'spark.driver.maxResultSize': '2g',
  'spark.driver.extraJavaOptions': '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC',
  'spark.eventLog.enabled': 'true',
  'spark.eventLog.compress': 'false',
  'spark.eventLog.rolling.enabled': 'false',
  'spark.executor.instances': '1',
  'spark.scheduler.minRegisteredResourcesRatio': '1.0',
  'spark.sql.adaptive.enabled': 'false',
  'spark.sql.autoBroadcastJoinThreshold': '-1',
};
const PROCESS_METRICS: RunConf = {
  'spark.executor.processTreeMetrics.enabled': 'true',
  'spark.eventLog.logStageExecutorMetrics': 'true',
  'spark.executor.metrics.pollingInterval': '500ms',
};

function javaProgram(run: LaboratoryRun, scratch: string): string[] {
  return ['--class', 'Jobs', jobsJar(run.family.spark, scratch)];
}

/** Returns the folder of the run's data, which is generated on first use. */
async function prepareData(run: LaboratoryRun, scratch: string): Promise<string> {
  const data = join(scratch, 'data', run.dataName);
  if (existsSync(join(data, 'users', '_SUCCESS'))) return data;
  const { events, users, payload_chars, hot_share, hot_keys, files } = run.data;
  const shape = [events, users, payload_chars, hot_share, hot_keys, files].map(String);
  const folder = join(scratch, 'generate');
  const status = await submit({
    major: run.family.spark,
    master: 'local[2]',
    conf: { 'spark.ui.enabled': 'false', 'spark.driver.memory': '3g' },
    program: [...javaProgram(run, scratch), 'generate', data, ...shape],
    folder,
  });
  if (status !== 0) throw new Error(`Could not generate ${run.dataName}: see ${folder}/driver.log.`);
  return data;
}

async function record(run: LaboratoryRun, scratch: string): Promise<void> {
  const data = await prepareData(run, scratch);
  const { job, spark: major } = run.family;
  const folder = join(scratch, 'runs', run.id);
  const events = join(folder, 'events');
  const conf = { ...SHARED_CONF, ...(run.processMetrics ? PROCESS_METRICS : {}), ...run.conf };
  const executors = Number(conf['spark.executor.instances']);
  const cores = Number(conf['spark.executor.cores']);
  const program = job === PYTHON_JOB ? [accuracyPath('jobs/pandas_job.py')] : javaProgram(run, scratch);
  const startedMs = Date.now();
  const status = await submit({
    major,
    master: `local-cluster[${executors},${cores},16384]`,
    conf: { ...conf, 'spark.eventLog.dir': events, 'spark.cores.max': String(executors * cores) },
    program: [...program, job, data],
    folder,
  });
  console.log(`${run.id}: exit ${status} after ${Math.round((Date.now() - startedMs) / 1000)} s`);
  const log = readdirSync(events).find((name) => !name.startsWith('.'));
  if (status === null || !log) return;
  const python = process.env.PYSPARK_PYTHON;
  const folders = [scratch, sparkHome(major), accuracyPath('jobs'), ...(python ? [dirname(dirname(python))] : [])];
  const input = scrub(readFileSync(join(events, log), 'utf8'), folders);
  mkdirSync(dirname(run.logPath), { recursive: true });
  execFileSync('zstd', ['-q', '-12', '-o', run.logPath], { input });
}

const [scratch, ...wanted] = process.argv.slice(2);
if (!scratch) throw new Error('Usage: tsx accuracy/record.ts SCRATCH_DIR [FAMILY | FAMILY/RUN]...');
for (const run of laboratoryRuns()) {
  const isWanted = wanted.length === 0 || wanted.includes(run.id) || wanted.includes(run.family.name);
  if (isWanted && !existsSync(run.logPath)) await record(run, resolve(scratch));
}
