import { PYTHON, type PythonFormat } from '../../calibration/python.js';
import { decimalNumber, size } from '../../input/fields.js';
import { formatShare } from '../../quantities/format.js';

export const stringFields = {
  strings: decimalNumber(0, 1e6)
    .optional()
    .describe('The values in a row that become Python objects, such as strings and decimals. Default: 1.'),
  string_size: size
    .optional()
    .describe(`The bytes of a row's strings together. Default: ${formatShare(PYTHON.stringShare)} of the row.`),
};

/** A row as it is sent to Python. */
export interface PythonRow {
  bytes: number;
  strings: number;
  stringBytes: number;
}

export function pythonRow(fields: { strings?: number; string_size?: number }, bytes: number): PythonRow {
  const { strings = 1, string_size: stringBytes = strings > 0 ? PYTHON.stringShare * bytes : 0 } = fields;
  return { bytes, strings, stringBytes: Math.min(bytes, stringBytes) };
}

/** What the row takes once it is loaded. */
export function bytesInPython({ bytes, strings, stringBytes }: PythonRow, format: PythonFormat): number {
  const numberBytes = format.numberCopies * (bytes - stringBytes);
  return format.perRowBytes + numberBytes + format.perStringBytes * strings + format.stringCopies * stringBytes;
}
