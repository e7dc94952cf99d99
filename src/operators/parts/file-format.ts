import { FILES } from '../../calibration/memory.js';
import { choice, size, wholeNumber } from '../../input/fields.js';
import { MIB } from '../../quantities/units.js';

export const formatFields = {
  format: choice(['parquet', 'orc', 'text'])
    .optional()
    .describe("The files' format. `text` stands for CSV, JSON and Avro. In the Spark UI: SQL, the node's name."),
  columns: wholeNumber(1, 1e6)
    .optional()
    .describe(
      `The columns, with those nested in others. Default: one for each ${FILES.columnBytes} bytes of a row, up to ${FILES.maxColumns}. In the Spark UI: SQL, a scan's ReadSchema.`,
    ),
  row_group_size: size
    .optional()
    .describe('The stored size of a row group or a stripe. Default: 128m, or 64m for ORC.'),
};

export interface FileFormat {
  format?: 'parquet' | 'orc' | 'text';
  columns?: number;
  row_group_size?: number;
}

/** Undefined for a format that has no row groups. */
export function rowGroupBytesOf({ format, row_group_size: bytes }: FileFormat): number | undefined {
  if (format === undefined || format === 'text') return undefined;
  return Math.max(1, bytes ?? (format === 'orc' ? 64 : 128) * MIB);
}

export function columnCountOf({ columns }: FileFormat, rowBytes: number): number {
  return columns ?? Math.min(FILES.maxColumns, Math.ceil(rowBytes / FILES.columnBytes));
}

/** What a reader or a writer of a columnar file keeps for its columns, once `rows` have passed through it. */
export function columnBufferBytes(
  format: FileFormat,
  rows: number,
  rowBytes: number,
  { bytesPerColumn, copiesOfPage }: { bytesPerColumn: number; copiesOfPage: number },
): number {
  const count = columnCountOf(format, rowBytes);
  const filledShare = Math.min(1, rows / FILES.pageRows);
  // A page also ends at 1 MiB.
  const pageBytes = Math.min(filledShare * FILES.pageRows * rowBytes, count * Math.max(MIB, rowBytes));
  return filledShare * count * bytesPerColumn + copiesOfPage * pageBytes;
}
