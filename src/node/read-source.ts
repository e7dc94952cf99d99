import { createReadStream } from 'node:fs';
import { messageIn } from '../errors/read-message.js';
import { InputError } from '../input/input-error.js';
import { LIMITS } from '../input/limits.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { IMPORT_SIGNATURE } from '../scenario/text/import-signature.js';
import { readYaml, type YamlSource } from '../scenario/yaml-source.js';
import { explained, isFolder, readText, STANDARD_INPUT } from './files.js';
import { wasEdited } from './import-checksum.js';
import { ByteReader } from './logs/byte-reader.js';
import { HEAD_BYTES, isEventLog, looksLikeEventLog } from './logs/detect.js';
import type { EventLogOptions } from './logs/index.js';
import { readEventLog } from './logs/index.js';
import { isUrl } from './remote/address.js';

/** Some 1,300 stages. From here on, the usual parser would take most of a run's time and memory. */
const LONG_IMPORT_CHARACTERS = 400_000;

/** A scenario starts with one of its fields, whatever its comments or its description then quote. */
function isErrorText(start: string): boolean {
  const text = start.replace(/^([ \t]*(#.*)?\r?\n)*/, '').trimStart();
  if (/^(---|%|\{(?!"ts")|["']?[a-z_]+["']?\s*:)/.test(text)) return false;
  return /\b(INFO|WARN|ERROR)\b|\w(Exception|Error)\b|^Traceback/m.test(text) || messageIn(text) !== undefined;
}

/** One file as what its content shows it to be: an event log, or YAML. */
export async function readSource(
  path: string,
  options: EventLogOptions,
): Promise<{ imported: Scenario } | (YamlSource & { isEditedImport?: boolean })> {
  if (isUrl(path) || (path !== STANDARD_INPUT && ((await isFolder(path)) || (await isEventLog(path)))))
    return { imported: await (await import('./cache/imports.js')).loadEventLog(path, options) };
  const file = path === STANDARD_INPUT ? 'standard input' : path;
  const bytes = new ByteReader(path === STANDARD_INPUT ? process.stdin : createReadStream(path));
  const head = await bytes.peek(HEAD_BYTES).catch((error: unknown) => {
    throw explained(
      error,
      'read it',
      file,
      'Name a scenario file or a Spark event log. `spillway init` lists examples.',
    );
  });
  if (looksLikeEventLog(head)) return { imported: await readEventLog(bytes.rest(), options) };
  const start = new TextDecoder().decode(head);
  if (isErrorText(start))
    throw new InputError(
      'This is an error message or a log in text, and neither a scenario nor an event log.',
      'Give it to `spillway explain`. Beside the event log of that run, it goes with --error-log.',
      { file },
    );
  const isImport = start.startsWith(IMPORT_SIGNATURE);
  const text = await readText(file, bytes.rest(), isImport ? LIMITS.importBytes : LIMITS.fileBytes);
  if (!isImport) return readYaml(text, file);
  const parse =
    text.length < LONG_IMPORT_CHARACTERS ? readYaml : (await import('../scenario/long-yaml.js')).readLongYaml;
  return { ...(await parse(text, file)), isEditedImport: wasEdited(text) };
}
