import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { accuracyPath, type PlannedRun, type Recipe, type RunConf } from './plan.js';
import { postdate, scrub } from './scrub.js';
import { program, pythonFor, sparkHome, submit } from './spark.js';

const SHARED_CONF: RunConf = {
  'spark.ui.enabled': 'false',
  'spark.driver.host': '127.0.0.1',
  'spark.driver.extraJavaOptions': '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC',
  'spark.eventLog.enabled': 'true',
  'spark.eventLog.compress': 'false',
  'spark.eventLog.rolling.enabled': 'false',
  'spark.executor.instances': '1',
  'spark.scheduler.minRegisteredResourcesRatio': '1.0',
};

/** Returns the folder of the run's data, which is generated on first use. */
async function prepareData({ data, spark }: Recipe, scratch: string): Promise<string> {
  const tables = join(scratch, 'data', data.name);
  const done = join(tables, 'generated');
  if (existsSync(done)) return tables;
  const folder = join(scratch, 'generate');
  const { status } = await submit({
    major: spark,
    master: 'local[2]',
    conf: { 'spark.ui.enabled': 'false', 'spark.driver.memory': '3g' },
    program: [...program(data.script, spark, scratch), 'generate', tables, ...data.shape.map(String)],
    folder,
  });
  if (status !== 0) throw new Error(`Could not generate ${data.name}: see ${folder}/driver.log.`);
  writeFileSync(done, '');
  return tables;
}

export function containerBytes(conf: RunConf): number {
  const bytes = (size: string): number => Number.parseInt(size, 10) * 2 ** (size.endsWith('g') ? 30 : 20);
  return bytes(conf['spark.executor.memory']) + bytes(conf['spark.executor.memoryOverhead'] ?? '0m');
}

function onLaptop(conf: RunConf): RunConf {
  const isOfCluster = (key: string): boolean => /^spark\.(executor\.|scheduler\.|driver\.extraJava)/.test(key);
  const kept = Object.entries(conf).filter(([key]) => !isOfCluster(key));
  return { ...Object.fromEntries(kept), 'spark.driver.memory': conf['spark.executor.memory'] };
}

function keepLog(run: PlannedRun, log: string, scratch: string): void {
  const python = pythonFor(run.recipe.spark);
  const folders = [scratch, sparkHome(run.recipe.spark), accuracyPath('jobs'), accuracyPath('ordinary')];
  const text = scrub(readFileSync(log, 'utf8'), python ? [...folders, dirname(dirname(python))] : folders);
  const input = run.day ? postdate(text, run.day) : text;
  mkdirSync(dirname(run.logPath), { recursive: true });
  execFileSync('zstd', ['-q', '-12', '-o', run.logPath], { input });
}

/** The GC log of each executor, in the order in which they started. */
function keepGcLogs(run: PlannedRun, folder: string, executorPids: number[]): void {
  const target = run.logPath.replace(/zstd$/, 'gc');
  rmSync(target, { recursive: true, force: true });
  mkdirSync(target);
  // An executor that was stopped as it started has none.
  const logs = executorPids.map((pid) => join(folder, `gc-${pid}.log`)).filter((log) => existsSync(log));
  for (const [index, log] of logs.entries())
    execFileSync('zstd', ['-q', '-19', '-o', join(target, `executor-${index}.zstd`), log]);
}

/** Runs it on real Spark, and keeps its event log at `logPath`. */
export async function record(run: PlannedRun, scratch: string): Promise<void> {
  const { recipe } = run;
  const data = await prepareData(recipe, scratch);
  const folder = join(scratch, 'runs', run.id);
  const events = join(folder, 'events');
  const conf = { ...SHARED_CONF, ...recipe.conf, ...run.conf };
  const executors = Number(conf['spark.executor.instances']);
  const cores = Number(conf['spark.executor.cores']);
  const startedMs = Date.now();
  const { status, peakResidentBytes, otherCores, executorPids } = await submit({
    major: recipe.spark,
    master: run.laptop ? `local[${cores}]` : `local-cluster[${executors},${cores},16384]`,
    conf: {
      ...(run.laptop ? onLaptop(conf) : { ...conf, 'spark.cores.max': String(executors * cores) }),
      'spark.eventLog.dir': events,
    },
    program: [...program(recipe.script, recipe.spark, scratch), run.family.job, data],
    folder,
    containerBytes: run.enforced ? containerBytes(conf) : undefined,
  });
  const seconds = Math.round((Date.now() - startedMs) / 1000);
  console.log(`${run.id}: exit ${status} after ${seconds} s; other programs used ${otherCores.toFixed(2)} cores`);
  const log = readdirSync(events).find((name) => !name.startsWith('.'));
  if (status === null || !log) return;
  keepLog(run, join(events, log), scratch);
  if (run.family.topic) writeFileSync(run.logPath.replace(/zstd$/, 'resident'), `${peakResidentBytes}\n`);
  if (run.family.topic === 'objects') keepGcLogs(run, folder, executorPids);
}
