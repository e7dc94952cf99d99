import type { Figures } from '../../engine/results.js';
import type { Overrides } from '../../scenario/what-if/overrides.js';

/** In the order in which an expert looks. */
export const FINDING_KINDS = [
  'setup',
  'state',
  'lag',
  'skew',
  'partitions',
  'gc',
  'memory',
  'cache',
  'driver',
  'oversized',
] as const;
export type FindingKind = (typeof FINDING_KINDS)[number];

export interface Finding {
  kind: FindingKind;
  /** `failure`: it fails the job or some attempts. `warning`: it costs time, or is close to a limit. `note`: nothing is wrong. */
  severity: 'failure' | 'warning' | 'note';
  /** null where it is about the whole job. */
  stage: string | null;
  /** That stage's label. */
  label: string | null;
  /** Its tables, its keys and its line of code, as a sentence or two. null where none has a name. */
  where: string | null;
  /** A few words: "A hot key fills the heap". */
  title: string;
  /** The evidence, as a sentence or two. */
  text: string;
  /** The same evidence as figures. Units end their names. */
  evidence: Record<string, number>;
  /** What the answer depends on, such as a cause that was only inferred. */
  caveats: string[];
  /** The best first. Empty with `--no-remedies`. */
  remedies: Remedy[];
  /** Changes that the budget left no room to simulate, as in a very large job. Nothing is known of their effect. */
  untried: Pick<Remedy, 'title' | 'change' | 'instruction' | 'flags'>[];
}

/**
 * `cures`: the problem is gone. `helps`: it is smaller. `uncertain`: it works only with some seeds, or for some values
 * of the unknowns. `no_help`: the job finishes, and is no better. `fails`: the job fails.
 */
export type RemedyVerdict = 'cures' | 'helps' | 'uncertain' | 'no_help' | 'fails';

/** A change that was simulated. */
export interface Remedy {
  /** "Salt the key by 16". */
  title: string;
  /** `code`: the job itself has to change. `cluster`: its machines or their manager. */
  change: 'setting' | 'code' | 'cluster';
  /** What to write in the job's code, in the terms of its tables and keys. null for any other change. */
  instruction: string | null;
  verdict: RemedyVerdict;
  /** "finishes in 12 min, no spill". */
  effect: string;
  /** The ways in which it may not work, each as a clause. `effect` has the first. */
  risks: string[];
  /** Added to the same command, these give `result`. Quoted for a POSIX shell. */
  flags: string;
  /** The same, for `applyOverrides`. */
  overrides: Pick<Overrides, 'conf' | 'set'>;
  result: Figures;
  /** Where `result` is close to a limit: the share of a few seeds with which the job fails. */
  failure_chance?: number;
  /** Where a cause was only inferred: the cure with that cause so many times as large. */
  inferred_range?: { factor: number; outcome: Figures['outcome'] }[];
}

export function works({ verdict }: Remedy): boolean {
  return verdict !== 'no_help' && verdict !== 'fails';
}
