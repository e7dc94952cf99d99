import { createReadStream } from 'node:fs';
import { MAX_ENTRY_LENGTH } from '../errors/entries.js';
import { type Incident, IncidentReader, kindsOfIncident } from '../errors/incident.js';
import type { ToldFailure } from '../eventlog/record/failures.js';
import { InputError } from '../input/input-error.js';
import { explained, refuseUnlessText, STANDARD_INPUT } from './files.js';
import { ByteReader, type Chunks } from './logs/byte-reader.js';
import { decode } from './logs/codecs.js';
import { HEAD_BYTES, holdsEvents } from './logs/detect.js';
import { filesAt } from './logs/files-at.js';

/** A line of Spark 4's structured log holds a whole stack, and has to be parsed in one piece. */
const MAX_LINE_LENGTH = 16 * MAX_ENTRY_LENGTH;

/** What these texts say went wrong: messages, logs of a driver or of executors, or folders of those. `-` is standard input. */
export async function readIncident(paths: string[]): Promise<Incident> {
  const reader = new IncidentReader();
  for (const path of paths) {
    const name = path === STANDARD_INPUT ? 'standard input' : path;
    try {
      if (path === STANDARD_INPUT) await addText(reader, process.stdin, name);
      else for (const file of await filesAt(path)) await addText(reader, createReadStream(file), file, file !== path);
    } catch (error) {
      throw explained(error, 'read it', name);
    }
  }
  return reader.end();
}

/** The same as evidence beside an event log. */
export async function readToldFailure(paths: string[]): Promise<ToldFailure> {
  const incident = await readIncident(paths);
  const { message } = incident.cause ?? {};
  if (message) return { message, kind: kindsOfIncident(incident).kind, applicationId: incident.setup.id };
  throw new InputError(
    'This text has no error that Spillway knows, so it says nothing about the run.',
    "Give the driver's log, or leave out --error-log. `spillway explain` shows what a text holds.",
    { file: paths[0] },
  );
}

/** In a folder, a file of another kind is passed over. */
async function addText(reader: IncidentReader, stored: Chunks, file: string, isInFolder = false): Promise<void> {
  const bytes = new ByteReader(salvaged(stored));
  const head = await bytes.peek(HEAD_BYTES);
  if (isInFolder && (holdsEvents(head) || head.includes(0))) return bytes.close();
  if (holdsEvents(head))
    throw new InputError('This is an event log, which tells more than any message.', 'Give it to `spillway run`.', {
      file,
    });
  refuseUnlessText(head, file);
  reader.startFile(file);
  const decoder = new TextDecoder();
  let [rest, isContinued] = ['', false];
  for await (const chunk of bytes.rest()) {
    const lines = (rest + decoder.decode(chunk, { stream: true })).split('\n');
    rest = lines.pop() as string;
    for (const line of lines) {
      reader.addLine(line.trimEnd(), isContinued);
      isContinued = false;
    }
    if (rest.length < MAX_LINE_LENGTH) continue;
    reader.addLine(rest, isContinued);
    [rest, isContinued] = ['', true];
  }
  reader.addLine(rest, isContinued);
}

/** The log of a process that was killed ends anywhere, so what came before the damage counts. */
async function* salvaged(stored: Chunks): AsyncGenerator<Buffer> {
  try {
    yield* decode(stored);
  } catch (error) {
    if (error instanceof Error && 'syscall' in error) throw error;
  }
}
