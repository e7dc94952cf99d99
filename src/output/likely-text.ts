import { RANGED_FIGURES, type RangedFigure } from '../analysis/likely.js';
import type { Summary } from '../analysis/summary.js';
import { formatMetric } from '../model/metrics.js';

const LABELS: Readonly<Record<RangedFigure, string>> = {
  duration_ms: 'time',
  memory_spilled_bytes: 'memory spill',
  peak_task_execution_bytes: 'reported task peak',
  peak_container_bytes: 'resident memory',
};

/** The ranges of a prediction from a log. What a run that fails has done by then is of no interest. */
export function likelyText({ likely, outcome }: Summary): string | undefined {
  if (!likely || outcome === 'failed') return undefined;
  return RANGED_FIGURES.filter((name) => likely[name].high > 0)
    .map(
      (name) => `${LABELS[name]} ${formatMetric(name, likely[name].low)} to ${formatMetric(name, likely[name].high)}`,
    )
    .join('; ');
}
