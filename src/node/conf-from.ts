import type { Conf } from '../conf/settings.js';
import { parseProperties } from '../scenario/properties.js';
import { readText } from './files.js';

/** Spark's settings from where a job is configured. It serves both `conf_from` and `--properties-file`. */
export async function readConf(file: string): Promise<Conf> {
  return parseProperties(await readText(file), file);
}
