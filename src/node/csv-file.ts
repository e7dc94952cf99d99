import { type CsvTable, csvHeader, csvRows } from '../output/csv.js';
import type { StagedFiles } from './staged-files.js';

const ROWS_PER_WRITE = 2000;
/** Later versions may add columns, so the first few tell that a file is ours. */
const SIGNATURE_COLUMNS = 4;

/** Holds at most one write's rows. Writes block, so the simulation never runs ahead of the disk. */
export class CsvFile<Row> {
  private readonly append: (text: string) => void;
  private readonly rows: Row[] = [];

  constructor(
    files: StagedFiles,
    private readonly table: CsvTable<Row>,
  ) {
    this.append = files.create(table.file, table.columns.slice(0, SIGNATURE_COLUMNS).join(','));
    this.append(csvHeader(table));
  }

  readonly add = (row: Row): void => {
    if (this.rows.push(row) === ROWS_PER_WRITE) this.flush();
  };

  /** Adds these rows, and writes all that are left. */
  end(rows: Iterable<Row> = []): void {
    for (const row of rows) this.add(row);
    this.flush();
  }

  private flush(): void {
    this.append(csvRows(this.table, this.rows.splice(0)));
  }
}
