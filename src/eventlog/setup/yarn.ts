import { LIMITS } from '../../input/limits.js';
import { withoutBlanks } from '../../kernel/objects.js';
import { layoutOf } from '../../model/setup/platform.js';
import type { Setup } from '../../model/setup/setup.js';
import { MIB } from '../../quantities/units.js';
import type { Application } from '../record/application.js';
import type { ExecutorSet } from './executors.js';

// A log has the Hadoop settings that the driver knew. Those may be only Hadoop's defaults, or those of another kind of
// node, so a size counts only where it is no default and the running executors do not disprove it.

const DEFAULT_MEMORY_MB = 8192;
const DEFAULT_VCORES = 8;

function countOf({ yarnSettings }: Application, key: string): number | undefined {
  const logged = yarnSettings.get(key)?.trim() ?? '';
  return /^[1-9]\d{0,8}$/.test(logged) ? Number(logged) : undefined;
}

/** The fair scheduler rounds requests by an increment of its own. */
function roundingMb(app: Application): number | undefined {
  if (!app.yarnSettings.get('yarn.resourcemanager.scheduler.class')?.endsWith('FairScheduler'))
    return countOf(app, 'yarn.scheduler.minimum-allocation-mb');
  return (
    countOf(app, 'yarn.resource-types.memory-mb.increment-allocation') ??
    countOf(app, 'yarn.scheduler.increment-allocation-mb')
  );
}

function killsContainers({ yarnSettings, executors }: Application): boolean {
  const isOn = (key: string): boolean => yarnSettings.get(`yarn.nodemanager.${key}`) === 'true';
  return (
    yarnSettings.get('yarn.nodemanager.pmem-check-enabled') !== 'false' ||
    isOn('resource.memory.enabled') ||
    isOn('elastic-memory-control.enabled') ||
    [...executors.values()].some(({ loss }) => loss?.kind === 'container_killed')
  );
}

/** The setup with what the log says of YARN's containers and nodes. */
export function withYarn(setup: Setup, app: Application, { peak, hosts }: ExecutorSet): Setup {
  const inBytes = (megabytes: number | undefined): number | undefined => megabytes && megabytes * MIB;
  const rounded = withoutBlanks({ ...setup.cluster, min_allocation: inBytes(roundingMb(app)) });
  const { requestedBytes, containerBytes, cores } = layoutOf({ ...setup, cluster: rounded });
  const perNode = Math.ceil(peak / hosts);
  const statedSize = (key: string, fallback: number, needed: number): number | undefined => {
    const count = countOf(app, key);
    return count !== undefined && count !== fallback && count >= needed ? count : undefined;
  };
  // YARN places containers by memory alone, unless its calculator counts cores too.
  const countsCores = app.yarnSettings
    .get('yarn.scheduler.capacity.resource-calculator')
    ?.endsWith('DominantResourceCalculator');
  const vcores = countsCores
    ? statedSize('yarn.nodemanager.resource.cpu-vcores', DEFAULT_VCORES, perNode * cores)
    : undefined;
  const cluster = withoutBlanks({
    ...rounded,
    max_allocation: inBytes(
      statedSize('yarn.scheduler.maximum-allocation-mb', DEFAULT_MEMORY_MB, requestedBytes / MIB),
    ),
    enforced: killsContainers(app) ? undefined : false,
    node: withoutBlanks({
      memory: inBytes(
        statedSize('yarn.nodemanager.resource.memory-mb', DEFAULT_MEMORY_MB, (perNode * containerBytes) / MIB),
      ),
      cores: vcores && Math.min(vcores, LIMITS.coresPerExecutor),
    }),
  });
  return { ...setup, cluster };
}
