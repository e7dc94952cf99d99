import { EXPLAIN } from '../../calibration/findings.js';
import type { FailureKind } from '../../memory/failure.js';
import { isContained } from '../../memory/layout.js';
import { heapKeyOf, overheadKeyOf, platformOf } from '../../model/setup/platform.js';
import { MIB } from '../../quantities/units.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { validateScenario } from '../../scenario/validate.js';
import { fitScenario } from '../fit-input.js';
import { type Case, resultBytesOf } from './advice.js';

/**
 * A job of one stage that fails as the text says, under the job's settings. Undefined where the text has no size to go
 * by: a full heap says nothing of how much more was needed, nor of what for.
 */
export function standInFor(kind: FailureKind, known: Case): Scenario | undefined {
  if (kind === 'container_killed') return killed(known);
  return kind === 'result_too_large' ? collecting(known) : undefined;
}

/** The fit finds each cause that takes the container as far as it was seen to go, and a bound above that. */
function killed({ setup: given, layout, sizes, knows }: Case): Scenario | undefined {
  // One executor with all its slots busy stands for any.
  const { manager, minAllocationBytes } = platformOf(given);
  const setup = {
    ...given,
    cluster: { manager, min_allocation: minAllocationBytes },
    conf: { ...given.conf, 'spark.executor.instances': 1, 'spark.dynamicAllocation.enabled': false },
  };
  const { used_bytes: usedBytes } = sizes;
  if (!usedBytes || !knows(heapKeyOf(setup)) || !isContained(platformOf(setup)) || layout.refusal) return undefined;
  const overheadBytes = layout.overheadBytes + Math.max(usedBytes, layout.containerBytes) - layout.requestedBytes;
  const stage = {
    name: 'failed',
    read: { splits: EXPLAIN.standInWaves * layout.taskSlots, size: EXPLAIN.standInWaves * layout.taskSlots * MIB },
    operators: [setup.language === 'python' ? { python: { function: 'udf' } } : 'transform'],
  };
  const asSeen = validateScenario({
    ...setup,
    cluster: { manager, min_allocation: MIB },
    conf: { ...setup.conf, [overheadKeyOf(setup)]: `${Math.ceil(overheadBytes / MIB)}m` },
    stages: [{ ...stage, observed: { failure: 'container_killed' } }],
  });
  const { replay, unknowns } = fitScenario(asSeen).fit ?? {};
  return replay?.contradiction ? undefined : { ...validateScenario({ ...setup, stages: [stage] }), fit: { unknowns } };
}

function collecting({ setup, sizes, incident, knows }: Case): Scenario | undefined {
  const bytes = resultBytesOf(sizes, incident);
  if (!bytes || !knows('spark.driver.memory')) return undefined;
  const read = { splits: incident.stageTasks, stored_size: Math.round(bytes) };
  // Only the driver is in question, so the executors get room for any task's result.
  const conf = { ...setup.conf, 'spark.executor.memory': EXPLAIN.standInHeap };
  const operators = [{ collect: { stored_size: Math.round(bytes) } }];
  return validateScenario({
    spark: setup.spark,
    language: setup.language,
    conf,
    stages: [{ name: 'failed', read, operators }],
  });
}
