import { digest } from '../../kernel/draws.js';
import type { LoggedRun } from './logged-run.js';

const TAG_LENGTH = 4;

export interface LogGroup<Run> {
  /** Its name and a tag. No other job has it, and later logs do not change it. */
  id: string;
  /** With the tag only where several jobs have the same name. */
  name: string;
  /** The oldest first. */
  runs: Run[];
}

/**
 * Names the jobs of one name, which come in the order of their first runs. A tag stands for the outline of a job's first
 * plan, so that other logs may come and go. A hash of the plan's names would confirm a guess at them.
 */
export function namedJobs<Run extends LoggedRun>(name: string, jobs: Run[][]): LogGroup<Run>[] {
  const taken = new Set<string>();
  return jobs.map((runs) => {
    const [{ outlineKey, engine, started }] = runs;
    let hash = digest(outlineKey + engine);
    // Nothing but its time tells a job from an earlier one of the same outline.
    while (taken.has(hash.slice(0, TAG_LENGTH))) hash = digest(hash + started);
    const tag = hash.slice(0, TAG_LENGTH);
    taken.add(tag);
    return { id: `${name}-${tag}`, name: jobs.length > 1 ? `${name} #${tag}` : name, runs };
  });
}
