import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const SAMPLE = fileURLToPath(new URL('../accuracy/ordinary/runs/wallet_live/base.zstd', import.meta.url));
const SAMPLE_BATCH = 10;
const TRIGGER_MS = 3000;
const ID_KEYS =
  /^(ID|accumulatorId|(rootE|e)xecutionId|spark\.sql\.execution(\.root)?\.id|(Stage|Job|RDD|Parent) IDs?)$/;
const TIME_KEYS = /^(time|(Launch|Finish|Submission|Completion) Time)$/;
const MARK = /"<([\d.]+) ([\d.]+) (\w+)>"/;

/** A figure that rises by `step` with each batch, as a mark that `streamLog` fills in. */
function marked(key: string, value: unknown, newRows: number): unknown {
  const mark = (first: unknown, step: number): string => `<${first} ${step} ${typeof first}>`;
  if (ID_KEYS.test(key)) return Array.isArray(value) ? value.map((id) => mark(id, 10_000)) : mark(value, 10_000);
  if (TIME_KEYS.test(key) && Number(value) > 0) return mark(value, TRIGGER_MS);
  if (key === 'batchId' || key === 'streaming.sql.batchId') return mark(value, 1);
  if (key === 'timestamp') return `<${Date.parse(String(value))} ${TRIGGER_MS} date>`;
  if (key === 'numRowsTotal') return mark(newRows, newRows);
  if (key === 'numRowsUpdated') return newRows;
  return key === 'stateOnCurrentVersionSizeBytes' ? mark(200 * newRows, 200 * newRows) : value;
}

/** The text of a log that is still being written: one recorded batch so many times, each with `newRows` more of state. */
export function* streamLog(batches: number, newRows: number): Generator<string> {
  const lines = execFileSync('zstd', ['-dc', SAMPLE], { encoding: 'utf8', maxBuffer: Infinity }).split('\n');
  const ends = lines.flatMap((line, index) => (line.includes('QueryProgressEvent') ? index + 1 : []));
  const head = lines
    .slice(0, ends[0])
    .filter((line) => !/"Event":"[\w.]*(Job|Stage|Task|SQL|Driver|StreamingQuery)/.test(line));
  const pieces = lines
    .slice(ends[SAMPLE_BATCH - 1], ends[SAMPLE_BATCH])
    .map((line) => `${JSON.stringify(JSON.parse(line), (key, value) => marked(key, value, newRows))}\n`)
    .join('')
    .split(MARK);
  yield `${head.join('\n')}\n`;
  for (let batch = 0; batch < batches; batch++) {
    let text = pieces[0];
    for (let at = 1; at < pieces.length; at += 4) {
      const [value, kind] = [Number(pieces[at]) + batch * Number(pieces[at + 1]), pieces[at + 2]];
      text += `${kind === 'number' ? value : `"${kind === 'date' ? new Date(value).toISOString() : value}"`}${pieces[at + 3]}`;
    }
    yield text;
  }
}
