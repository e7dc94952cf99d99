import { dirname, isAbsolute, join } from 'node:path';
import type { Conf } from '../conf/settings.js';
import { InputError } from '../input/input-error.js';
import { confOf, type JobConf, unresolved, variableIn } from '../scenario/job-conf/entries.js';
import { parseJobConf } from '../scenario/job-conf/parse.js';
import { readText } from './files.js';

export function besideFile(file: string, written: string): string {
  return isAbsolute(written) ? written : join(dirname(file), written);
}

/** Where a job is configured, with the properties file that its spark-submit names. */
export async function readJobConf(file: string, part?: string): Promise<JobConf> {
  const job = parseJobConf(await readText(file), file, part);
  if (!job.propertiesFile) return job;
  const { value, position } = job.propertiesFile;
  const variable = variableIn(value);
  if (variable) throw unresolved(variable, '--properties-file', 'Write its path relative to this file.', position);
  const path = besideFile(file, value);
  const text = await readText(path).catch((error: InputError) => {
    throw new InputError(`${path}: ${error.message}`, 'It is looked for relative to this file.', position);
  });
  return { ...job, entries: [...parseJobConf(text, path).entries, ...job.entries] };
}

/** For `--properties-file`, which takes the same files as `conf_from`. */
export async function readConf(file: string): Promise<Conf> {
  return confOf((await readJobConf(file)).entries);
}
