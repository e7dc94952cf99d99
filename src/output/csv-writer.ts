import { KIB } from '../quantities/units.js';

const [COMMA, NEWLINE, ZERO] = [',', '\n', '0'].map((mark) => mark.charCodeAt(0));
/** A spreadsheet runs a text that starts so as a formula. */
const FORMULA = /^[=+\-@\t\r\uFF1D\uFF0B\uFF0D\uFF20]/;
const MAX_INT32 = 2 ** 31 - 1;
const MAX_DIGITS = 10;

/** A list's entries are parted by semicolons, and a key's columns stand together between those. */
function cellText(value: unknown): string {
  if (typeof value === 'number') return String(value);
  const text = Array.isArray(value) ? value.map((entry) => [entry].flat().join(', ')).join('; ') : String(value ?? '');
  const safe = FORMULA.test(text) ? `'${text}` : text;
  return /[",\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

export function csvLine(cells: readonly unknown[]): string {
  return `${cells.map(cellText).join(',')}\n`;
}

/** Gives the bytes of `csvLine` for each of millions of rows, and makes no string on the way. */
export class CsvWriter<Row> {
  length = 0;
  private bytes = new Uint8Array(4 * KIB);
  private readonly encoder = new TextEncoder();
  /** A column's text is mostly that of the row before. */
  private readonly latest: { value: unknown; bytes: Uint8Array }[];

  constructor(private readonly columns: readonly (keyof Row)[]) {
    this.latest = columns.map(() => ({ value: '', bytes: new Uint8Array() }));
  }

  add(row: Row): void {
    const { columns } = this;
    for (let column = 0; column < columns.length; column++) {
      const value: unknown = row[columns[column]];
      if (typeof value === 'number' && Number.isSafeInteger(value) && value >= 0) this.addWholeNumber(value);
      else this.addOther(value, column);
      this.bytes[this.length++] = column + 1 < columns.length ? COMMA : NEWLINE;
    }
  }

  /** What has been added since the last call. It holds until the next `add`. */
  take(): Uint8Array {
    const taken = this.bytes.subarray(0, this.length);
    this.length = 0;
    return taken;
  }

  private addWholeNumber(value: number): void {
    this.makeRoom(2 * MAX_DIGITS);
    if (value <= MAX_INT32) this.addDigits(value | 0, 1);
    else {
      const low = value % 1e9;
      this.addDigits(((value - low) / 1e9) | 0, 1);
      this.addDigits(low | 0, 9);
    }
  }

  private addDigits(value: number, minDigits: number): void {
    let digits = 1;
    for (let rest = value; rest > 9; rest = (rest / 10) | 0) digits++;
    const { bytes, length: start } = this;
    this.length += Math.max(digits, minDigits);
    for (let at = this.length - 1, rest = value; at >= start; at--, rest = (rest / 10) | 0)
      bytes[at] = ZERO + (rest % 10);
  }

  private addOther(value: unknown, column: number): void {
    const latest = this.latest[column];
    if (latest.value !== value) [latest.value, latest.bytes] = [value, this.encoder.encode(cellText(value))];
    const { bytes } = latest;
    this.makeRoom(bytes.length + 1);
    for (let at = 0; at < bytes.length; at++) this.bytes[this.length++] = bytes[at];
  }

  private makeRoom(bytes: number): void {
    if (this.length + bytes <= this.bytes.length) return;
    const larger = new Uint8Array(2 * (this.length + bytes));
    larger.set(this.bytes);
    this.bytes = larger;
  }
}
