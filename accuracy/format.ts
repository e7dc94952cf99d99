import type { Case } from './cases.js';
import { gcPercent, type Measure, type Scores, shortfall } from './measures.js';
import type { ScoredFigures } from './observation.js';

const MIB = 2 ** 20;
const mebibytes = (bytes: number): string => (bytes / MIB).toFixed(0);
const RUN_COLUMNS: Record<string, (run: ScoredFigures) => string> = {
  outcome: (run) =>
    `${run.outcome === 'failed' ? run.failure || 'failed' : run.outcome}${run.failed_batch ? ` in ${run.failed_batch}` : ''}`,
  seconds: (run) => (run.duration_ms / 1000).toFixed(1),
  tasks: (run) => String(run.tasks),
  'spill MiB': (run) => mebibytes(run.memory_spilled_bytes),
  'disk MiB': (run) => mebibytes(run.disk_spilled_bytes),
  'peak MiB': (run) => mebibytes(run.peak_task_execution_bytes),
  'GC %': (run) => gcPercent(run).toFixed(1),
  evicted: (run) => String(run.evicted_blocks),
  'resident MiB': (run) => (run.peak_container_bytes > 0 ? mebibytes(run.peak_container_bytes) : '-'),
};

function align(rows: string[][]): string {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const pad = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(widths[column]) : cell.padStart(widths[column]);
  return `${rows.map((row) => row.map(pad).join('  ').trimEnd()).join('\n')}\n`;
}

export function formatRuns(cases: Case[], predictions: (ScoredFigures | null)[]): string {
  const rows = cases.map(({ base, target }, index) => {
    const predicted = predictions[index];
    const cells = Object.values(RUN_COLUMNS).map(
      (show) => `${predicted ? show(predicted) : '?'}/${show(target.observed)}`,
    );
    const label = base.name === 'base' ? target.id : `${target.id} from ${base.name}`;
    return [base.disturbed || target.disturbed ? `${label} (disturbed)` : label, predicted?.certainty ?? '?', ...cells];
  });
  return align([['predicted/observed', 'certainty', ...Object.keys(RUN_COLUMNS)], ...rows]);
}

function targetCells(measure: Measure, value: number | null): string[] {
  if (measure.target === undefined) return ['', ''];
  const isMissed = value !== null && shortfall(measure, value, measure.target) > 0;
  return [`${measure.better === 'higher' ? '>=' : '<='} ${measure.target}`, isMissed ? 'missed' : ''];
}

export function formatScores(
  title: string,
  measures: Measure[],
  simulator: Scores,
  baselines: Record<string, Scores>,
): string {
  const rows = measures.map((measure) => [
    measure.name,
    ...[simulator, ...Object.values(baselines)].map((scores) => String(scores[measure.name] ?? '-')),
    ...targetCells(measure, simulator[measure.name]),
  ]);
  return align([[title, 'simulator', ...Object.keys(baselines), 'target', ''], ...rows]);
}
