import type { Figures, RunResult } from '../engine/results.js';
import { withoutBlanks } from '../kernel/objects.js';
import { FIGURE_NAMES } from '../model/metrics.js';

/** A run's figures alone, in the order of every table. */
export function figuresOf(result: Figures): Figures {
  const numbers = Object.fromEntries(FIGURE_NAMES.map((name) => [name, result[name]]));
  const { outcome, failure, cost, batch_ms, is_late } = result;
  return { outcome, failure, ...numbers, ...withoutBlanks({ cost, batch_ms, is_late }) } as Figures;
}

/** A stream counts as failed from its first failure, though it may limp on from one executor to the next. */
export function countsAsFailed({ outcome, stream }: RunResult): boolean {
  return outcome === 'failed' || Boolean(stream?.first_failure);
}
