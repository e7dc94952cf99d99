import type { Slots } from './markdown.js';
import { auditSlots } from './results/audit.js';
import { checkSlots } from './results/check.js';
import { csvSlots } from './results/csv.js';
import { diffSlots } from './results/diff.js';
import { explainSlots } from './results/explain.js';
import { findingSlots } from './results/findings.js';
import { layoutSlots } from './results/layout.js';
import { summarySlots } from './results/summary.js';
import { sweepSlots } from './results/sweep.js';
import { tuneSlots } from './results/tune.js';

export function results(): Slots {
  const parts = [
    summarySlots,
    findingSlots,
    csvSlots,
    explainSlots,
    diffSlots,
    sweepSlots,
    checkSlots,
    tuneSlots,
    auditSlots,
    layoutSlots,
  ];
  return Object.assign({}, ...parts.map((part) => part()));
}
