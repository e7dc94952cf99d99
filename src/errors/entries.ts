/** One record of a log with the lines that follow it, such as its stack. A pasted message is one too. */
export interface Entry {
  file: string;
  /** Of its first line, from 1. */
  line: number;
  text: string;
  /** All its lines stand in one line of JSON. */
  isOneLine: boolean;
}

/** Past this an entry is split, so that a text with no records takes no more memory than one with many. */
export const MAX_ENTRY_LENGTH = 2 ** 17;

/** Any prefix may come before the level: a time, a container's name, or what Airflow adds. */
const STARTS_ENTRY =
  /^(?!\s*at ).{0,120}?\b(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b|^Exception in thread|^Traceback/;
/** A scheduler's log repeats its own prefix before each line of Spark's, those of a stack too. */
const RELAYED = /^\[[^\]]+\] \{[\w.]+:\d+\} \w+ - /;

interface StructuredRecord {
  level?: string;
  logger?: string;
  msg?: string;
  exception?: { class?: string; msg?: string; stacktrace?: string | { class?: string; method?: string }[] };
}

/** A line of Spark 4's structured log, as the plain layout has it. Any other line stays as it is. */
function asPlainText(line: string): string {
  if (!line.startsWith('{"ts"')) return line;
  try {
    const { level, logger, msg, exception }: StructuredRecord = JSON.parse(line);
    const { stacktrace = [] } = exception ?? {};
    const frames =
      typeof stacktrace === 'string' ? [stacktrace] : stacktrace.map((frame) => `\tat ${frame.class}.${frame.method}(`);
    const thrown = exception ? [`${exception.class}: ${exception.msg}`, ...frames] : [];
    return [`${level} ${logger}: ${msg}`, ...thrown].join('\n');
  } catch {
    return line;
  }
}

/** Groups lines into entries, and hands each on when it is whole. */
export class EntryReader {
  private file = '';
  private lines = 0;
  private open: Entry | undefined;

  constructor(private readonly onEntry: (entry: Entry) => void) {}

  startFile(file: string): void {
    this.end();
    [this.file, this.lines] = [file, 0];
  }

  /** `isContinued`: it is a further piece of a line that was too long to hold. */
  addLine(given: string, isContinued = false): void {
    if (!isContinued) this.lines++;
    const line = asPlainText(given).replace(RELAYED, '');
    if (this.open && this.open.text.length < MAX_ENTRY_LENGTH && !STARTS_ENTRY.test(line)) {
      this.open.text += `\n${line}`;
      return;
    }
    this.end();
    this.open = { file: this.file, line: this.lines, text: line, isOneLine: given.startsWith('{"ts"') };
  }

  end(): void {
    if (this.open) this.onEntry(this.open);
    this.open = undefined;
  }
}
