import { HIDDEN } from '../../conf/quotable.js';
import { type Conf, isModelled, resolveSettings } from '../../conf/settings.js';
import { isPlainValue } from '../../conf/unmodelled-settings.js';
import { byText } from '../../kernel/objects.js';
import { stageName } from '../../model/job/stage.js';
import { DEFAULT_SPARK } from '../../model/setup/platform.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { publicConf } from '../../scenario/secrets.js';
import type { ChangedSetting } from './results.js';
import type { Side, Sides } from './side.js';
import type { StagePair } from './stage-pairs.js';

/** 4g is 4096m, and a default is the same whether or not it is written. */
function modelledChanges(sides: Sides, ofStages: (Conf | undefined)[]): ChangedSetting[] {
  const confs = sides.map(({ scenario }, index) => ({ ...scenario.conf, ...ofStages[index] }));
  const [was, now] = sides.map(({ scenario }, index) => resolveSettings(confs[index], scenario.spark ?? DEFAULT_SPARK));
  const [before, after] = confs.map(publicConf);
  return Object.keys({ ...before, ...after })
    .filter(isModelled)
    .filter((key) => JSON.stringify(was[key]) !== JSON.stringify(now[key]))
    .map((key) => ({ key, before: before[key] ?? null, after: after[key] ?? null, is_simulated: true }));
}

/** A log keeps only those that may bear on the job, and hides any value that could be a secret. */
function unmodelledChanges(sides: Sides): ChangedSetting[] {
  const confs = sides.map(({ scenario }) => ({ ...scenario.recorded?.conf, ...scenario.conf }));
  return Object.keys({ ...confs[0], ...confs[1] })
    .filter((key) => !isModelled(key) && String(confs[0][key]).toLowerCase() !== String(confs[1][key]).toLowerCase())
    .map((key) => {
      const [before, after] = confs.map((conf) =>
        key in conf ? (isPlainValue(conf[key]) ? conf[key] : HIDDEN) : null,
      );
      return { key, before, after, is_simulated: false };
    });
}

/** What the runs had that no key says. The rest of a log's cluster is measured, and differs between any two runs. */
const FIELDS: Readonly<Record<string, (own: Side, other: Side) => string | number | undefined>> = {
  spark: ({ scenario }) => scenario.spark,
  java: ({ scenario }) => scenario.java,
  'cluster.manager': ({ scenario }) => scenario.cluster?.manager,
  'cluster.node.type': ({ scenario }) => scenario.cluster?.node?.type,
  // Dynamic allocation shows the cluster's limit only in a run that asks for more.
  'cluster.max_executors': ({ scenario: { cluster, conf } }, other) =>
    String(conf?.['spark.dynamicAllocation.enabled']) === 'true' &&
    Number(cluster?.max_executors) < other.run.peak_executors
      ? cluster?.max_executors
      : undefined,
};

export function changedSettings(sides: Sides, pairs: StagePair[]): ChangedSetting[] {
  const [first, second] = sides;
  const fields = Object.entries(FIELDS).flatMap(([key, fieldOf]) => {
    const [before, after] = [fieldOf(first, second) ?? null, fieldOf(second, first) ?? null];
    return before === after ? [] : { key, before, after, is_simulated: true };
  });
  const ofStages = pairs.flatMap(({ before, after }) => {
    if (!before || !after) return [];
    const confs = [first.scenario.stages[before.position].conf, second.scenario.stages[after.position].conf];
    return confs.some(Boolean) ? modelledChanges(sides, confs) : [];
  });
  const all = [...ofStages, ...modelledChanges(sides, []), ...unmodelledChanges(sides)];
  const byKey = new Map(all.map((change) => [change.key, change]));
  return [...[...byKey.values()].sort((a, b) => byText(a.key, b.key)), ...fields].sort(
    (a, b) => Number(b.is_simulated) - Number(a.is_simulated),
  );
}

/** The scenario on the other one's cluster and under its settings. `counterparts` has the other's position of each stage. */
export function withSetupOf(scenario: Scenario, other: Scenario, counterparts: Map<string, number>): Scenario {
  const { spark, java, cluster, jvm, conf } = other;
  const stages = scenario.stages.map((stage, position) => {
    const theirs = other.stages[counterparts.get(stageName(stage, position)) ?? -1];
    return theirs && (theirs.conf ?? stage.conf) ? { ...stage, conf: theirs.conf } : stage;
  });
  return { ...scenario, spark, java, cluster, jvm: { ...jvm, cold_start: scenario.jvm?.cold_start }, conf, stages };
}
