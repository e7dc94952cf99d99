import { BYTES_PER_PREFIX } from '../../quantities/units.js';

/** One stop of a JVM in which it collected its young generation or its whole heap. */
export interface GcPause {
  /** Where the log has dates. */
  epochMs: number | undefined;
  /** Since the JVM's start, where the log has that. */
  uptimeMs: number | undefined;
  /** What stayed on the heap. The old generation's garbage is part of it. */
  afterBytes: number;
  /** The heap's size then. */
  capacityBytes: number;
}

const SIZE = '(\\d{1,12}(?:[.,]\\d+)?[BKMG])';
/** As `24M->4M(256M)`, or in the details of G1 on Java 8 as `24.0M(256.0M)->4321.0K(256.0M)`. */
const HEAP_CHANGE = new RegExp(`\\b${SIZE}(?:\\(${SIZE}\\))?->${SIZE}\\(${SIZE}\\)`);
/** Java 8 shows each generation in brackets before the whole heap. */
const GENERATION = /\[(PS\w+|Par\w+|DefNew|Tenured|CMS|Metaspace)[^[\]]*\]|^: \d+K->[^[\]]*\]/g;
const DATE = /^\[?(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)[.,](\d{3})(Z|[+-]\d\d:?\d\d)/;
const EPOCH = /\[(\d{13})ms\]/;
const UPTIME = /\[ *(\d+[.,]\d+)s *\]|(?:^|: )(\d+[.,]\d{3}): (?:#\d+: )?\[/;
/** The pauses of G1's marking leave the young generation as it is. */
const MARKING = /Pause (Remark|Cleanup)|\[GC (remark|cleanup)/;
/** A line that ends a collection, in the unified format and in Java 8's. */
const ENDING = /GC\(\d+\) Pause |\[(Full )?GC\b| Heap: | secs\]/;
/** Java 8's longest lines have some 600 characters. The job's own output may stand between them. */
const MAX_LINE_LENGTH = 2000;

const numberOf = (text: string): number => Number.parseFloat(text.replace(',', '.'));
const bytesOf = (size: string): number => numberOf(size) * (BYTES_PER_PREFIX[size.slice(-1).toLowerCase()] ?? 1);

/** Reads a GC log as G1 and Parallel write it on Java 8 to 21. Other lines are passed over. */
export class GcLogReader {
  /** The collections of each JVM. `yarn logs` puts several into one file, and time starts anew with each. */
  readonly logs: GcPause[][] = [];
  /** Java 8 spreads a collection over several lines, of which only the first has its time. */
  private epochMs: number | undefined;
  private uptimeMs: number | undefined;

  addLine(line: string): void {
    if (line.length > MAX_LINE_LENGTH || !ENDING.test(line) || MARKING.test(line)) return;
    const [date, epoch, uptime] = [DATE, EPOCH, UPTIME].map((pattern) => pattern.exec(line));
    if (date)
      this.epochMs = Date.parse(`${date[1]}.${date[2]}${date[3].replace(/(\d\d):?(\d\d)/, '$1:$2')}`) || undefined;
    else if (epoch) this.epochMs = Number(epoch[1]);
    if (uptime) this.uptimeMs = 1000 * numberOf(uptime[1] ?? uptime[2]);
    const whole = line.includes(' Heap: ') ? line.slice(line.indexOf(' Heap: ')) : line.replace(GENERATION, '');
    const [, , , after, capacity] = HEAP_CHANGE.exec(whole) ?? [];
    if (after === undefined) return;
    const { epochMs, uptimeMs } = this;
    const last = this.logs.at(-1)?.at(-1);
    if (!last || (uptimeMs ?? epochMs ?? 0) < (last.uptimeMs ?? last.epochMs ?? 0)) this.logs.push([]);
    this.logs.at(-1)?.push({ epochMs, uptimeMs, afterBytes: bytesOf(after), capacityBytes: bytesOf(capacity) });
  }
}
