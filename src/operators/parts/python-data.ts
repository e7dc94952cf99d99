import { PYTHON, type PythonFormat } from '../../calibration/python.js';
import { decimalNumber, size } from '../../input/fields.js';

export const stringFields = {
  strings: decimalNumber(0, 1e6)
    .optional()
    .describe('Values in a row that become Python objects: strings, decimals, lists and the like. Default: 1.'),
  string_size: size.optional().describe("Bytes of a row's strings together. Default: half the row."),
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
