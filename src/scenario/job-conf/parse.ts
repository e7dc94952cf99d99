import { InputError } from '../../input/input-error.js';
import { parseJobDocument } from './document.js';
import type { JobConf } from './entries.js';
import { parseProperties } from './properties.js';
import { isSubmitScript, parseSubmitScript } from './submit.js';

/** Any file in which a job is configured. `part` picks one of several jobs in it. */
export function parseJobConf(text: string, file: string, part?: string): JobConf {
  // A failed export leaves an empty file, which would put every setting back to its default.
  if (text.trim() === '')
    throw new InputError('The file is empty.', 'If the job has no settings, put a # comment in it.', { file });
  if (/\.(json|ya?ml)$/i.test(file) || /^\s*[{[]/.test(text) || /^apiVersion:/m.test(text))
    return parseJobDocument(text, file, part);
  if (/\.(ba)?sh$/i.test(file) || isSubmitScript(text)) return parseSubmitScript(text, file, part);
  if (part !== undefined) throw new InputError('A properties file has no parts.', 'Remove `path`.', { file });
  return { entries: parseProperties(text, file) };
}
