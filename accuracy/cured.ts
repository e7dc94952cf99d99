// Runs the first setting that `run` offers for a failed log on real Spark, finds the least memory that works instead,
// and writes cured.csv.
// Usage: tsx accuracy/cured.ts SCRATCH_DIR, after `npm run build`. Runs in SCRATCH_DIR are not made again.
import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import type { Summary } from '../src/analysis/summary.js';
import { readInput } from '../src/node/read-input.js';
import { GIB, MIB, parseSize } from '../src/quantities/units.js';
import { laboratoryRuns } from './laboratory.js';
import { readObservations } from './observation.js';
import { ordinaryRuns } from './ordinary/plan.js';
import { accuracyPath, type PlannedRun, type RunConf } from './plan.js';
import { AS_YARN } from './predict.js';
import { containerBytes, record } from './recorder.js';

/** Beside every failed run of the insurer's reports: Python, Scala and Java jobs, hot keys and the driver. */
const OTHERS = [
  'effort/mem600m-overhead384m',
  'anomalies/cores6-overhead1g',
  'deviation/cores6-overhead384m',
  'profiles/p2-mem500m',
  'boards_kryo/facts3',
  'declarations/p2-mem600m',
  'mail_domains/facts3-mem500m',
  'buffered-join/mem480m',
  'collect-list/mem1g',
  'driver-collect/driver512m',
];

/** Multiples of the memory that ran out. The last is taken to work. */
const FACTORS = [1.125, 1.25, 1.5, 2, 2.5, 3, 4, 8];
/** A search need not wait for the retries. */
const NO_RETRIES = { 'spark.task.maxFailures': '1' };
const MEMORY_KEYS: Record<string, string> = {
  container_killed: 'spark.executor.memoryOverhead',
  driver_oom: 'spark.driver.memory',
};

const [folder] = process.argv.slice(2);
if (!folder) throw new Error('Usage: tsx accuracy/cured.ts SCRATCH_DIR');
const scratch = resolve(folder);
const observations = readObservations('observed.csv');

const confOf = (run: PlannedRun): RunConf => ({ ...run.recipe.conf, ...run.conf });
const memoryKeyOf = ({ id }: PlannedRun): string =>
  MEMORY_KEYS[observations.get(id)?.failure ?? ''] ?? 'spark.executor.memory';

async function outcomeWith(from: PlannedRun, changes: RunConf): Promise<string> {
  const id = `cured/${from.id}/${Object.entries(changes).flat().join('-').replaceAll('spark.', '')}`;
  const run = { ...from, id, conf: { ...from.conf, ...changes }, logPath: join(scratch, `${id}.zstd`) };
  if (!existsSync(run.logPath)) await record(run, scratch);
  const { recorded } = existsSync(run.logPath) ? (await readInput(run.logPath)).scenario : {};
  return recorded?.complete ? recorded.outcome : 'failed';
}

async function leastThatWorks(run: PlannedRun): Promise<RunConf> {
  const key = memoryKeyOf(run);
  const confAt = (step: number): RunConf => ({
    [key]: `${Math.round((FACTORS[step] * Number(parseSize(confOf(run)[key]))) / MIB)}m`,
  });
  let [failing, working] = [-1, FACTORS.length - 1];
  while (working - failing > 1) {
    const step = Math.floor((failing + working) / 2);
    if ((await outcomeWith(run, { ...confAt(step), ...NO_RETRIES })) === 'ok') working = step;
    else failing = step;
  }
  return confAt(working);
}

/** The driver's heap where that ran out, and else an executor's container for each of its cores. */
function memoryOf(run: PlannedRun, changes: RunConf): number {
  const conf = { ...confOf(run), ...changes };
  if (memoryKeyOf(run) === 'spark.driver.memory') return Number(parseSize(conf['spark.driver.memory']));
  return containerBytes(conf) / Number(conf['spark.executor.cores']);
}

function firstSetting({ logPath, enforced }: PlannedRun): Summary['findings'][number]['remedies'][number] | undefined {
  const fields = Object.entries(enforced ? AS_YARN : {}).flatMap(([path, value]) => ['--set', `${path}=${value}`]);
  const command = [accuracyPath('../bin/spillway.js'), 'run', logPath, '--json', ...fields];
  const { findings }: Summary = JSON.parse(
    execFileSync(process.execPath, command, { encoding: 'utf8', maxBuffer: GIB }),
  );
  return findings[0]?.remedies.find(({ change }) => change === 'setting');
}

const failed = [...ordinaryRuns(), ...laboratoryRuns()].filter(
  ({ id, family }) =>
    OTHERS.includes(id) || (family.topic === 'failures' && !family.heldOut && observations.get(id)?.failure),
);
const least = new Map<PlannedRun, RunConf>();
for (const run of failed) least.set(run, await leastThatWorks(run));

const rows: object[] = [];
for (const [run, leastConf] of least) {
  const remedy = firstSetting(run);
  const changes = Object.fromEntries(
    Object.entries(remedy?.overrides.conf ?? {}).map(([key, value]) => [key, String(value)]),
  );
  const [offered, needed] = [changes, leastConf].map((conf) =>
    Object.entries(conf)
      .map((entry) => entry.join('='))
      .join(' '),
  );
  rows.push({
    start: run.id,
    failure: observations.get(run.id)?.failure,
    offered,
    verdict: remedy?.verdict,
    outcome: remedy && (await outcomeWith(run, changes)),
    least: needed,
    over_least: (memoryOf(run, changes) / memoryOf(run, leastConf)).toFixed(2),
  });
}
writeFileSync(accuracyPath('cured.csv'), stringify(rows, { header: true }));
