import type { Figures, RunResult } from '../engine/results.js';
import { InputError } from '../input/input-error.js';
import { choicesHint } from '../input/suggest.js';
import { formatMetric } from '../model/metrics.js';
import type { Comparison, Expectation } from '../scenario/expectation.js';

/** A run, with the figures that take several runs where an expectation asks for them. */
export type Measured = RunResult & { failure_chance?: number; headroom?: number; survives?: number };

export interface Verdict {
  expectation: Expectation;
  holds: boolean;
  seen: number | string;
  /** For people: `stages.join.max_task_ms`, `< 0.5x (6 min)` and `4.2 min`. */
  name: string;
  expected_text: string;
  seen_text: string;
}

const HOLDS: Readonly<Record<Comparison, (seen: number, bound: number) => boolean>> = {
  '=': (seen, bound) => seen === bound,
  '!=': (seen, bound) => seen !== bound,
  '<': (seen, bound) => seen < bound,
  '<=': (seen, bound) => seen <= bound,
  '>': (seen, bound) => seen > bound,
  '>=': (seen, bound) => seen >= bound,
};

const NODES_HINT = 'Give cluster.node a type or a size, or give cluster.nodes.';
const STREAM_HINT = 'Only a stream has it.';
const UNMEASURED_HINTS: Readonly<Record<string, string>> = {
  cost: "Give the price of this node's type for an hour as cluster.node_price.",
  batch_ms: STREAM_HINT,
  lag_ms: STREAM_HINT,
  node_hours: NODES_HINT,
  peak_nodes: NODES_HINT,
};

/** For an expectation whose bound is a plain number. */
export function meetsBound({ comparison, value }: Expectation, seen: number): boolean {
  return HOLDS[comparison](seen, Number(value));
}

export function gcShareOf({
  task_gc_ms: gcMs,
  task_run_ms: runMs,
}: Pick<Figures, 'task_gc_ms' | 'task_run_ms'>): number {
  return runMs > 0 ? gcMs / runMs : 0;
}

function measure({ metric, stage }: Expectation, run: Measured): number | string {
  const figures = stage === undefined ? run : run.stages.find((other) => other.stage === stage);
  if (!figures) {
    throw new InputError(
      `No stage is named ${stage}.`,
      choicesHint(
        String(stage),
        run.stages.map((other) => other.stage),
      ),
    );
  }
  const value =
    metric === 'gc_share'
      ? gcShareOf(figures)
      : (Reflect.get(metric in figures ? figures : (run.stream ?? {}), metric) as number | string | null | undefined);
  if (value === undefined)
    throw new InputError(
      `${metric} was not measured.`,
      UNMEASURED_HINTS[metric] ?? 'It takes more than one simulation.',
    );
  return value ?? 'none';
}

/** `base` is the run that a multiple such as `0.5x` refers to. */
export function evaluateExpectation(expectation: Expectation, run: Measured, base?: Measured): Verdict {
  const { metric, stage, comparison, value, isRelative } = expectation;
  const seen = measure(expectation, run);
  const name = stage === undefined ? metric : `stages.${stage}.${metric}`;
  const verdict = (holds: boolean, expectedText: string): Verdict => ({
    expectation,
    holds,
    seen,
    name,
    expected_text: expectedText,
    seen_text: formatMetric(metric, seen),
  });
  if (Array.isArray(value)) {
    const isWanted = comparison === '=';
    return verdict(value.includes(String(seen)) === isWanted, `${isWanted ? '' : 'not '}${value.join(' or ')}`);
  }
  if (isRelative && !base) {
    throw new InputError(
      `${name} has the relative bound ${value}x, but there is no other run to compare with.`,
      'Write the figure itself, with its unit.',
    );
  }
  const bound = isRelative && base ? value * Number(measure(expectation, base)) : value;
  const boundText = isRelative ? `${value}x (${formatMetric(metric, bound)})` : formatMetric(metric, bound);
  return verdict(HOLDS[comparison](Number(seen), bound), comparison === '=' ? boundText : `${comparison} ${boundText}`);
}
