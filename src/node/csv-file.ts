import type { CsvTable } from '../output/csv.js';
import { CsvWriter, csvLine } from '../output/csv-writer.js';
import { KIB } from '../quantities/units.js';
import type { StagedFiles } from './staged-files.js';

const BYTES_PER_WRITE = 64 * KIB;
/** Later versions may add columns, so the first few tell that a file is ours. */
const SIGNATURE_COLUMNS = 4;

/** Holds at most one write's rows. Writes block, so the simulation never runs ahead of the disk. */
export class CsvFile<Row> {
  private readonly append: (content: string | Uint8Array) => void;
  private readonly writer: CsvWriter<Row>;

  constructor(files: StagedFiles, { file, columns }: CsvTable<Row>) {
    this.writer = new CsvWriter(columns);
    this.append = files.create(file, columns.slice(0, SIGNATURE_COLUMNS).join(','));
    this.append(csvLine(columns));
  }

  add(row: Row): void {
    this.writer.add(row);
    if (this.writer.length >= BYTES_PER_WRITE) this.append(this.writer.take());
  }

  /** Adds these rows, and writes all that are left. */
  end(rows: Iterable<Row> = []): void {
    for (const row of rows) this.add(row);
    this.append(this.writer.take());
  }
}
