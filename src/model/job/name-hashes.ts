import { digest } from '../../kernel/draws.js';
import type { Stage } from './stage.js';

// A log's tables and steps go by numbers, which tell nothing of their names. To find a table by its name, or a step in
// another log, takes a hash of the name, and that would confirm a guess. So a stage's `plan` has `LABEL=HASH` for each
// while it is in memory, and `withoutHashes` drops the hashes from whatever is written. Files from earlier releases, and
// those that keep their names, have hashes in place of the labels.

type Planned = Pick<Stage, 'plan'>;

export function withHash(label: string, hash: string): string {
  return `${label}=${hash}`;
}

/** The same for applications whose names differ only in digits and ids. */
export function applicationHash(name: string): string {
  const letters = name
    .slice(0, 200)
    .toLowerCase()
    .replace(/[\da-f]*\d[\da-f]*|[\W_]/g, '');
  return `app-${digest(letters)}`;
}

const labelOf = (entry: string): string => entry.split('=')[0];
const hasHash = (entry: string): boolean => entry.includes('=');
const isTable = (entry: string): boolean => entry.startsWith('table-');

/** The hash where the entry has one, and else its label. */
export const hashOf = (entry: string): string => entry.slice(entry.indexOf('=') + 1);

/** Whether this label is a number, such as `table-3` or `join-1`. A hash has eight digits. */
export const isNumbered = (label: string): boolean => /^[a-z]+-\d{1,7}$/.test(label);

/** A stage's steps, each as its hash where that is known. */
export function stepsOf({ plan = [] }: Planned): string[] {
  return plan.filter((entry) => !isTable(entry)).map(hashOf);
}

/** The hashes of the tables' names, by their labels. */
export function tableHashesOf(stages: readonly Planned[]): Map<string, string> {
  const entries = stages.flatMap(({ plan = [] }) => plan.filter(isTable));
  return new Map(entries.map((entry) => [labelOf(entry), hashOf(entry)]));
}

/** The scenario as it may be passed on. `named` are the labels of tables whose names stand beside it anyway. */
export function withoutHashes<T extends { stages: Planned[]; recorded?: { application?: string } }>(
  scenario: T,
  named: ReadonlySet<string | undefined> = new Set(),
): T {
  const stages = scenario.stages.map((stage) => {
    if (!stage.plan?.some(hasHash)) return stage;
    const kept = stage.plan.flatMap((entry) => {
      if (!isTable(entry)) return labelOf(entry);
      return named.has(labelOf(entry)) ? entry : [];
    });
    const { plan: _hashed, ...rest } = stage;
    return kept.length > 0 ? { ...stage, plan: kept } : rest;
  });
  const { application, ...recorded } = scenario.recorded ?? {};
  return { ...scenario, stages, ...(hasHash(application ?? '') && { recorded }) };
}
