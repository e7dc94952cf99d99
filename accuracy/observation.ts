import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { z } from 'zod';
import { accuracyPath } from './plan.js';

/** The figures that a recording and a prediction have in common, under the names of `spillway run --json`. */
export const figuresSchema = z.object({
  outcome: z.enum(['ok', 'retried', 'failed']),
  failure: z.string().nullable(),
  certainty: z.enum(['high', 'low', 'none']).default('high'),
  duration_ms: z.coerce.number(),
  tasks: z.coerce.number(),
  memory_spilled_bytes: z.coerce.number(),
  disk_spilled_bytes: z.coerce.number(),
  peak_task_execution_bytes: z.coerce.number(),
  task_gc_ms: z.coerce.number(),
  task_run_ms: z.coerce.number(),
  evicted_blocks: z.coerce.number(),
  /** In a recording, the most resident memory of one executor with its Python workers; 0 where not recorded. */
  peak_container_bytes: z.coerce.number().default(0),
  /** In a stream, the batch in which memory first runs out; 0 where it does not. */
  failed_batch: z.coerce.number().default(0),
  /** In a prediction. */
  likely: z.record(z.string(), z.object({ low: z.number(), high: z.number() })).optional(),
  /** In a recording, the fact tables that it read, with spaces between. */
  facts: z.string().default(''),
});

export type ScoredFigures = z.infer<typeof figuresSchema>;
export type ScoredFigure = Exclude<keyof ScoredFigures, 'outcome' | 'failure' | 'certainty' | 'likely' | 'facts'>;

/** Reads observed.csv or repeat.csv, by `FAMILY/RUN`. */
export function readObservations(file: string): Map<string, ScoredFigures> {
  const rows = parse<Record<string, string>>(readFileSync(accuracyPath(file)), { columns: true });
  return new Map(rows.map((row) => [`${row.family}/${row.run}`, figuresSchema.parse(row)]));
}
