import { simulate } from '../../engine/simulate.js';
import type { FailureKind } from '../../memory/failure.js';
import type { OperatorFields } from '../../operators/table.js';
import { formatBytes, formatShare } from '../../quantities/format.js';
import { layoutOf } from '../../scenario/platform.js';
import type { Scenario, Stage } from '../../scenario/schema.js';
import { stageName } from '../../scenario/tree.js';
import { nearestThatHolds, withAssumption, withStage } from './edits.js';

/** Memory that no log shows, and that could have caused a failure. */
interface Cause {
  label: string;
  range: [min: number, max: number];
  apply(stage: Stage, amount: number): Partial<Stage>;
  format(amount: number): string;
}

const PROCESS_METRICS = 'spark.executor.processTreeMetrics.enabled and spark.eventLog.logStageExecutorMetrics';
const HEAP_METRICS = 'spark.eventLog.logStageExecutorMetrics with spark.executor.metrics.pollingInterval=1s';

function userMemory(field: keyof OperatorFields<'user_code'>, label: string, maxBytes: number): Cause {
  return {
    label,
    range: [maxBytes / 4096, maxBytes],
    format: formatBytes,
    apply({ operators = [] }: Stage, amount: number): Partial<Stage> {
      const position = operators.at(-1)?.collect ? operators.length - 1 : operators.length;
      return { operators: operators.toSpliced(position, 0, { user_code: { [field]: amount, inferred: true } }) };
    },
  };
}

const KEY_VALUES: Cause = {
  label: "one key's values, which take more heap than their rows suggest",
  range: [1, 8],
  format: (factor: number): string => `${factor} times as much`,
  apply: (_stage: Stage, factor: number): Partial<Stage> => ({ key_heap_factor: factor }),
};

/** A hot key in the input whose rows an operator gathers by key, where the log shows no skew in it. */
function unseenHotKey(stage: Stage): Cause[] {
  const [first] = stage.operators ?? [];
  const position = first?.sort_merge_join && first.sort_merge_join.type !== 'right' ? 1 : 0;
  const entry = stage.read[position];
  const gathers = first?.group_by_key ?? first?.collect_list ?? first?.sort_merge_join;
  if (!gathers || entry.read || entry.skew?.hot_keys || entry.skew?.zipf !== undefined) return [];
  return [
    {
      label: 'a hot key in a task that never finished',
      range: [0.001, 1],
      format: (share: number): string => `${formatShare(share)} of the rows`,
      apply: ({ read }: Stage, share: number): Partial<Stage> => ({
        read: read.with(position, { ...entry, skew: { ...entry.skew, hot_keys: [share] } }),
      }),
    },
  ];
}

/** The likeliest first. `largestRows` is set where one task has far more rows than the others. */
function causesOf(kind: FailureKind, scenario: Scenario, stage: Stage, largestRows: number | undefined): Cause[] {
  const { containerBytes, heapBytes, directLimitBytes } = layoutOf(scenario);
  const perTask = userMemory('heap_per_task', 'objects of user code in each task', heapBytes);
  const perRow = largestRows
    ? [userMemory('heap_per_row', 'objects of user code for each row', (2 * heapBytes) / largestRows)]
    : [];
  const python = [
    ...(largestRows
      ? [userMemory('python_per_row', 'Python memory for each row of a group', (4 * containerBytes) / largestRows)]
      : []),
    userMemory('python_per_task', "each task's Python worker", containerBytes),
  ];
  const native = [
    userMemory('native_per_task', 'native memory of each task', containerBytes),
    userMemory('native_leak_per_task', 'native memory that each task leaks', containerBytes),
  ];
  if (kind === 'container_killed') return [...(scenario.language === 'python' ? python : []), ...native, perTask];
  if (kind === 'heap_oom' || kind === 'heartbeat_timeout')
    return [...(largestRows ? [KEY_VALUES] : unseenHotKey(stage)), ...perRow, perTask];
  if (kind === 'python_oom') return python;
  return kind === 'direct_oom'
    ? [userMemory('direct_per_task', 'direct buffers of each task', 1.01 * directLimitBytes)]
    : [];
}

/** A failure is evidence. Where the model does not meet it, this adds the least of the likeliest cause that does. */
export function fitFailure(scenario: Scenario): Scenario {
  const position = scenario.stages.findLastIndex((stage) => stage.observed?.failure);
  if (position < 0) return scenario;
  const stage = scenario.stages[position];
  const kind = stage.observed?.failure as FailureKind;
  const reproduces = (candidate: Scenario): boolean => {
    const { outcome, failure } = simulate(candidate);
    return outcome === 'failed' && failure === kind;
  };
  if (reproduces(scenario)) return scenario;

  const name = stageName(stage, position);
  const sizes = simulate(scenario).stages.find((summary) => summary.stage === name);
  const isSkewed = sizes !== undefined && sizes.max_task_input_bytes > 2 * sizes.median_task_input_bytes;
  const causes = causesOf(
    kind,
    scenario,
    stage,
    isSkewed ? (sizes.input_rows * sizes.max_task_input_bytes) / sizes.input_bytes : undefined,
  );
  for (const [rank, cause] of causes.entries()) {
    const at = (amount: number): Scenario => withStage(scenario, position, cause.apply(stage, amount));
    const [min, max] = cause.range;
    if (!reproduces(at(max))) continue;
    const amount = nearestThatHolds(min, max, (value) => reproduces(at(value)));
    const others = causes.slice(rank + 1).map(({ label }) => label);
    const text = [
      `The log does not show what caused ${kind} in stage ${name}.`,
      `The likeliest cause is ${cause.label}: at least ${cause.format(amount)}, a lower bound that just reproduces the failure.`,
      others.length > 0 && `Next come: ${others.join('; ')}.`,
      `To record it next time, set ${kind === 'container_killed' || kind === 'python_oom' ? PROCESS_METRICS : HEAP_METRICS}.`,
    ];
    return withAssumption(at(amount), text.filter(Boolean).join(' '));
  }
  return scenario;
}
