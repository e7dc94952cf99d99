import type { Conf } from '../../conf/settings.js';
import type { Observed } from '../recording.js';
import type { Tree } from './source.js';

export const MAX_CALL_SITE_LENGTH = 500;

/** How fast a stage's work goes. A fit finds those that the stage does not state. */
export interface Speeds {
  cpu_factor?: number;
  warm_cpu_factor?: number;
  gc_factor?: number;
  key_time_factor?: number;
  recompute_factor?: number;
  time_per_task?: number;
  warm_up?: number;
  task_spread?: number;
  spill_time_factor?: number;
  disk_spill_factor?: number;
}

export const SPEED_FIELDS: ReadonlySet<string> = new Set<keyof Speeds>([
  'cpu_factor',
  'warm_cpu_factor',
  'gc_factor',
  'key_time_factor',
  'recompute_factor',
  'time_per_task',
  'warm_up',
  'task_spread',
  'spill_time_factor',
  'disk_spill_factor',
]);

/** A task that takes longer than its data explain. */
export interface Straggler {
  task: number;
  of: number;
  extra?: number;
  wait?: number;
  overtaken?: boolean;
  every_attempt?: boolean;
}

/** One of Spark's stages, by its causes. docs/reference/scenario.md describes each field. */
export interface Stage extends Tree, Speeds {
  name?: string;
  execution?: number;
  call_site?: string;
  api?: 'sql' | 'rdd';
  /** What finds it in other logs. See `name-hashes.ts`. */
  plan?: string[];
  after?: string[];
  /** In a stream, it runs only with the first batch. */
  once?: boolean;
  delay?: number;
  unpersist?: string[];
  conf?: Conf;
  key_heap_factor?: number;
  task_overhead?: number;
  result_size?: number;
  launch_stall?: number;
  stragglers?: Straggler[];
  /** How much of a real run its speeds and sizes rest on. The figures that a fit has to meet are in the `Recording`. */
  observed?: Pick<Observed, 'tasks' | 'duration_ms' | 'task_run_ms' | 'failure'>;
}

/** A stage at the job's scale. */
export interface GrownStage extends Stage {
  /** How many times its input has grown. */
  growth?: number;
}

export function stageName(stage: Pick<Stage, 'name'>, position: number): string {
  return stage.name ?? String(position);
}

/** A stage that feeds two different shuffles runs again as "NAME (2)", and a new shuffle cuts off "NAME (part 1)". */
export function declaredName(simulated: string, declared: Pick<ReadonlySet<string>, 'has'>): string {
  return declared.has(simulated) ? simulated : simulated.replace(/( \((part )?\d+\))+$/, '');
}
