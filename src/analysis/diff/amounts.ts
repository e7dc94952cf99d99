import type { Figures } from '../../engine/results.js';
import { significant } from '../../kernel/statistics.js';
import { resourceCostOf } from '../cost.js';
import type { Amounts } from './results.js';

const COUNTS = ['duration_ms', 'memory_spilled_bytes', 'disk_spilled_bytes'] as const;
const COSTS = ['resource_cost', 'cost'] as const;

export const NOTHING: Amounts = { duration_ms: 0, memory_spilled_bytes: 0, disk_spilled_bytes: 0, resource_cost: 0 };

export function amountsOf(run: Figures): Amounts {
  const { duration_ms, memory_spilled_bytes, disk_spilled_bytes, cost } = run;
  const amounts = { duration_ms, memory_spilled_bytes, disk_spilled_bytes, resource_cost: resourceCostOf(run) };
  return cost === undefined ? amounts : { ...amounts, cost };
}

/** `total`, and so many times `more`. */
export function plus(total: Amounts, more: Amounts, times = 1): Amounts {
  const result = { ...total };
  for (const name of [...COUNTS, ...COSTS])
    if (more[name] !== undefined) result[name] = (total[name] ?? 0) + times * more[name];
  return result;
}

export function roundedAmounts(amounts: Amounts): Amounts {
  const result = { ...amounts };
  // Adding 0 turns -0 into 0.
  for (const name of COUNTS) result[name] = Math.round(amounts[name]) + 0;
  for (const name of COSTS)
    if (amounts[name] !== undefined) result[name] = significant(Number(amounts[name].toFixed(10)), 6) + 0;
  return result;
}
