import type { RunResult } from '../../engine/results.js';
import { tableHashesOf } from '../../model/job/name-hashes.js';
import { stageTitles } from '../../model/job/stage-title.js';
import { intervalOf } from '../../model/job/streaming.js';
import { findTable, largestScans, scannedBytes, tablesOf } from '../../model/job/tables.js';
import { stagesOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { spelled } from '../../scenario/text/spelling.js';
import type { Control } from '../run-data.js';

const STOPS = ['0.1', '0.25', '0.5', '0.75', '1', '1.25', '1.5', '2', '3', '4', '6', '8', '10'];
const LENGTHS = ['10min', '1h', '6h', '1d', '3d', '7d', '14d', '30d', '90d', '365d'];
const MAX_TABLES = 30;
const MAX_READERS_NAMED = 2;

function runForControls({ stream }: Scenario, { duration_ms: ms }: RunResult): Control[] {
  if (!stream || intervalOf(stream) === undefined) return [];
  const value = String(spelled('run_for', stream.run_for ?? 1000 * Math.ceil(ms / 1000)));
  const isDerived = stream.run_for === undefined;
  return [{ id: 'run-for', label: 'Runs for', target: { kind: 'run-for' }, value, isDerived, stops: LENGTHS }];
}

/** One for a stream's length and one for all the data, then one for each table: first those that are scaled already, then the largest. */
export function growthControls(scenario: Scenario, result: RunResult, scaledTables: string[]): Control[] {
  const readers = tablesOf(stagesOf(scenario));
  const tables = [...readers.keys()];
  const scans = largestScans(stagesOf(scenario));
  const hashes = tableHashesOf(scenario.stages);
  // A second spelling of a table would be a second flag, which multiplies the first.
  const spellings = new Map(scaledTables.map((written) => [findTable(written, tables, hashes), written]));
  const isScaled = (table: string): number => Number(Object.hasOwn(scenario.table_scale ?? {}, table));
  const bytesOf = (table: string): number => scannedBytes(scans.get(table)?.source ?? {});
  const titleOf = stageTitles(result);
  const byTable = tables
    .toSorted((a, b) => isScaled(b) - isScaled(a) || bytesOf(b) - bytesOf(a))
    .slice(0, MAX_TABLES)
    .map(
      (table): Control => ({
        id: `scale ${table}`,
        label: spellings.get(table) ?? table,
        group: 'Size of each table, times',
        target: { kind: 'scale', table: spellings.get(table) ?? table },
        value: '1',
        stops: STOPS,
        // A log's table has a label that says nothing, and a scenario's is often named as its stage.
        note: readers.get(table)?.includes(table)
          ? undefined
          : `It is read in ${titleOf(readers.get(table) ?? [], MAX_READERS_NAMED)}.`,
      }),
    );
  return [
    ...runForControls(scenario, result),
    { id: 'scale', label: 'Data size, times', target: { kind: 'scale' }, value: '1', stops: STOPS },
    ...byTable,
  ];
}
