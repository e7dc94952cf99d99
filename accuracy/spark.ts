import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, openSync, rmSync, statSync } from 'node:fs';
import { join, parse } from 'node:path';
import type { RunConf } from './plan.js';
import { type Watched, watch } from './processes.js';

const TIME_LIMIT_MS = 300_000;

export interface Submission {
  major: number;
  master: string;
  conf: RunConf;
  /** The program and its arguments, as spark-submit takes them. */
  program: string[];
  /** Emptied first. Receives `events/`, `driver.log`, `resident.csv` and each JVM's `gc-PID.log`. */
  folder: string;
  /** An executor whose processes hold more is killed. */
  containerBytes?: number;
}

export interface Ending extends Watched {
  /** The exit status of spark-submit, or null when it ran past the time limit. */
  status: number | null;
}

export function sparkHome(major: number): string {
  const home = process.env[`SPARK${major}_HOME`];
  if (!home) throw new Error(`Set SPARK${major}_HOME to the folder of a pyspark ${major} package.`);
  return home;
}

/** Spark 3.5 needs an older Python than Spark 4 comes with. */
export function pythonFor(major: number): string | undefined {
  return process.env[`PYSPARK${major}_PYTHON`] ?? process.env.PYSPARK_PYTHON;
}

/** Compiles a Scala or Java file against one Spark version, unless that is done already. */
function compiled(source: string, major: number, scratch: string): string {
  const { name, ext } = parse(source);
  const classes = join(scratch, `spark${major}`, name);
  const jar = `${classes}.jar`;
  if (existsSync(jar) && statSync(jar).mtimeMs > statSync(source).mtimeMs) return jar;
  const sparkJars = ['-cp', `${sparkHome(major)}/jars/*`];
  mkdirSync(classes, { recursive: true });
  if (ext === '.java') execFileSync('javac', ['-proc:none', ...sparkJars, '-d', classes, source]);
  else execFileSync('java', [...sparkJars, 'scala.tools.nsc.Main', '-usejavacp', '-d', classes, source]);
  execFileSync('jar', ['cf', jar, '-C', classes, '.']);
  return jar;
}

/** What spark-submit takes to run a source file. A compiled one has a main class of the file's name. */
export function program(source: string, major: number, scratch: string): string[] {
  return source.endsWith('.py') ? [source] : ['--class', parse(source).name, compiled(source, major, scratch)];
}

export async function submit({ major, master, conf, program, folder, containerBytes }: Submission): Promise<Ending> {
  const localDir = join(folder, 'local');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(join(folder, 'events'), { recursive: true });
  mkdirSync(localDir);
  const home = sparkHome(major);
  const flags = Object.entries(conf).flatMap(([key, value]) => ['--conf', `${key}=${value}`]);
  const log = openSync(join(folder, 'driver.log'), 'w');
  const driver = spawn('bash', [join(home, 'bin/spark-submit'), '--master', master, ...flags, ...program], {
    cwd: folder,
    stdio: ['ignore', log, log],
    // Its own process group, so that the executors can be killed with it.
    detached: true,
    env: {
      ...process.env,
      SPARK_HOME: home,
      PYSPARK_PYTHON: pythonFor(major),
      SPARK_LOCAL_IP: '127.0.0.1',
      SPARK_LOCAL_HOSTNAME: 'localhost',
      SPARK_LOCAL_DIRS: localDir,
      SPARK_SCALA_VERSION: major === 4 ? '2.13' : '2.12',
      // Through the environment, so that the recorded settings stay as a user would have them.
      JAVA_TOOL_OPTIONS: `-Xlog:gc,gc+init,gc+heap,gc+cpu:file=${folder}/gc-%p.log:time,uptime,level,tags ${process.env.JAVA_TOOL_OPTIONS ?? ''}`,
    },
  });
  const timer = setTimeout(() => driver.pid && process.kill(-driver.pid, 'SIGKILL'), TIME_LIMIT_MS);
  const stopWatching = watch(driver.pid as number, join(folder, 'resident.csv'), containerBytes);
  const [status] = await once(driver, 'exit');
  clearTimeout(timer);
  closeSync(log);
  rmSync(localDir, { recursive: true, force: true });
  return { status, ...stopWatching() };
}
