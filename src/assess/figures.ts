import type { Figures } from '../engine/results.js';
import { withoutBlanks } from '../kernel/objects.js';
import { FIGURE_NAMES } from '../model/metrics.js';

/** A run's figures alone, in the order of every table. */
export function figuresOf(result: Figures): Figures {
  const numbers = Object.fromEntries(FIGURE_NAMES.map((name) => [name, result[name]]));
  const { outcome, failure, cost, batch_ms, is_late } = result;
  return { outcome, failure, ...numbers, ...withoutBlanks({ cost, batch_ms, is_late }) } as Figures;
}
