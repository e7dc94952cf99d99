import { withoutBlanks } from '../../kernel/objects.js';
import { openUnknown } from '../../model/unknowns/unknown.js';
import { isImported } from '../model-of.js';
import type { Scenario } from '../schema/schema.js';

/** A local master gives these, and so says nothing of a cluster's. */
const LOCAL_KEYS = ['spark.executor.cores', 'spark.task.maxFailures'];

/**
 * Where a change takes a recorded run from a local master to a cluster, it drops what the log showed of the laptop,
 * and leaves the speed of the new machines open.
 * What the change itself sets stays: that is whatever differs from `before`, or is among `setKeys`.
 */
export function leaveLocalMode(before: Scenario, after: Scenario, setKeys: string[]): Scenario {
  if (!isImported(before) || before.cluster?.manager !== 'local' || after.cluster?.manager === 'local') return after;
  const changedFrom = <Fields extends object>(old: Fields | undefined, now: Fields | undefined, path: string): Fields =>
    Object.fromEntries(
      Object.entries(now ?? {}).filter(
        ([field, value]) =>
          setKeys.includes(`${path}.${field}`) ||
          JSON.stringify(value) !== JSON.stringify(Reflect.get(old ?? {}, field)),
      ),
    ) as Fields;
  const isLocal = (key: string): boolean =>
    LOCAL_KEYS.includes(key) && !setKeys.includes(key) && after.conf?.[key] === before.conf?.[key];
  const node = changedFrom(before.cluster.node, after.cluster?.node, 'cluster.node');
  return {
    ...after,
    cluster: withoutBlanks({ ...changedFrom(before.cluster, after.cluster, 'cluster'), node }),
    jvm: changedFrom(before.jvm, after.jvm, 'jvm'),
    conf: Object.fromEntries(Object.entries(after.conf ?? {}).filter(([key]) => !isLocal(key))),
    unknowns: [...(after.unknowns ?? []), openUnknown('machine_pace')],
    // A task that never leaves the driver's JVM is launched sooner than a cluster's.
    stages: after.stages.map((stage, position) =>
      stage.task_overhead === before.stages[position]?.task_overhead ? { ...stage, task_overhead: undefined } : stage,
    ),
  };
}
