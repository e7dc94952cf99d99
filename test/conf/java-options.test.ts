import { describe, expect, test } from 'vitest';
import { layoutOf } from '../../src/model/setup/platform.js';
import { scenarioSchema } from '../../src/scenario/schema/schema.js';
import { applyOverrides } from '../../src/scenario/what-if/overrides.js';
import { workspace } from '../cli/workspace.js';
import { conf, job, MIB, play } from '../support/jobs.js';

const [DEFAULT, EXTRA] = ['executor.defaultJavaOptions', 'executor.extraJavaOptions'];
const layout = (settings) => layoutOf({ conf: conf({ 'executor.memory': '4g', ...settings }) });
const SCAN = [{ read: { size: '10m' } }];

test.each([
  // Runtime.maxMemory of OpenJDK 17 under -Xmx4g.
  ['-XX:+UseParallelGC', 3_817_865_216],
  ['-XX:+UseParallelGC -Xmn3500m', 3_217_555_456],
  ['-XX:+UseParallelGC -Xms4g', 4_116_185_088],
  ['-XX:+UseParallelGC -Xms4g -Xmn1g', 4_160_749_568],
  ['-XX:+UseParallelGC -XX:NewRatio=1', 3_579_314_176],
  ['-XX:+UseSerialGC -Xmn3500m', 3_927_965_696],
])('under %s the JVM reports %i bytes, from either setting', (options, bytes) => {
  expect([DEFAULT, EXTRA].map((key) => layout({ [key]: options }).heapBytes)).toEqual([bytes, bytes]);
});

test('a limit on direct memory counts in the default options, unless the extra ones have their own', () => {
  const limit = (size) => `-XX:MaxDirectMemorySize=${size}`;
  expect(layout({ [DEFAULT]: limit('64m'), [EXTRA]: '-Dx=1' }).directLimitBytes).toBe(64 * MIB);
  expect(layout({ [DEFAULT]: limit('64m'), [EXTRA]: limit('1g') }).directLimitBytes).toBe(1024 * MIB);
});

describe('two collectors', () => {
  const PARALLEL = { [DEFAULT]: '-XX:+UseParallelGC' };

  test.each([
    [{ ...PARALLEL, [EXTRA]: '-XX:+UseG1GC' }],
    [{ [EXTRA]: '-XX:+UseG1GC -XX:+UseZGC' }],
    [{ 'driver.extraJavaOptions': '-XX:+UseSerialGC -XX:+UseG1GC' }],
  ])('in %j stop the JVM from starting', (settings) => {
    const { failure, failure_report: report } = play(job(settings, SCAN));
    expect([failure, report.spark_message]).toEqual(['cannot_start', expect.stringContaining('Multiple garbage')]);
  });

  test('start where the first is switched off', () => {
    const { collector, refusal } = layout({ ...PARALLEL, [EXTRA]: '-XX:-UseParallelGC -XX:+UseG1GC' });
    expect([collector, refusal]).toEqual(['g1', undefined]);
  });

  test.each([
    ['-Xss2m', '-Xss2m -XX:-UseParallelGC -XX:+UseG1GC', undefined],
    ['-Dtoken=abc', '-XX:-UseParallelGC -XX:+UseG1GC', expect.stringMatching(/Keep the job's other options.*append/)],
  ])('are never the remedy, which keeps %s or says to', async (own, options, instruction) => {
    const flags = ['-c', 'spark.executor.defaultJavaOptions=-XX:+UseParallelGC', '-c', `spark.${EXTRA}=${own}`];
    const { findings } = await workspace().json(['run', `${process.cwd()}/scenarios/crowded-executor.yaml`, ...flags]);
    const remedy = findings.flatMap(({ remedies }) => remedies).find(({ title }) => /G1/.test(title));
    expect([remedy.overrides.conf, remedy.instruction ?? undefined]).toEqual([conf({ [EXTRA]: options }), instruction]);
  });
});

test.each([
  [DEFAULT, '-XX:+UseZGC', true],
  [EXTRA, '-XX:SurvivorRatio=2', true],
  [EXTRA, '-Dio.netty.maxDirectMemory=0', true],
  [EXTRA, '-XX:+PrintGCDetails -Dlog4j.debug=true', false],
])('a change of %s to %s is said not to be modelled: %s', (key, options, isSaid) => {
  const changed = applyOverrides(scenarioSchema.parse(job({}, SCAN)), { conf: conf({ [key]: options }) });
  const said = [...(changed.unmodelled ?? []), ...play(job({ [key]: options }, SCAN)).assumptions];
  expect(/Z collector|SurvivorRatio|maxDirectMemory|JavaOptions/.test(JSON.stringify(said))).toBe(isSaid);
});

test('taking the options away adds no option, also beside a setting that is empty', async () => {
  const scenario = job({ 'driver.extraJavaOptions': '', [EXTRA]: '-XX:MaxDirectMemorySize=1g' }, SCAN);
  // In a process of its own, where the empty setting is the first to be read.
  const { launch } = workspace({ 'job.yaml': JSON.stringify(scenario) }, {});
  const { status, stdout } = await launch(['run', 'job.yaml', '--conf', `spark.${EXTRA}=`, '--json']);
  expect(status).toBe(0);
  expect(stdout).not.toContain('The Java option');
});
