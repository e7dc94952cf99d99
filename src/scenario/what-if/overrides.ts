import { MASTER_HINT, managerOf } from '../../conf/managers.js';
import { type Conf, checkSetting, isPerQuery } from '../../conf/settings.js';
import { InputError } from '../../input/input-error.js';
import { choicesHint } from '../../input/suggest.js';
import { roundFactor } from '../../model/growth/factor.js';
import { intervalOf, RUN_FOR } from '../../model/job/streaming.js';
import { resolveTables, type TableScale } from '../../model/job/tables.js';
import { withMaster } from '../../model/setup/platform.js';
import { resolveScenario } from '../checks/checks.js';
import { caught } from '../mistake.js';
import { stagesOf } from '../model-of.js';
import { type Scenario, type StageEntry, scenarioSchema } from '../schema/schema.js';
import { parseShape } from '../shape.js';
import { withSettled } from '../unread.js';
import { withEditsSince } from './edits.js';
import { withKnown } from './known.js';
import { KNOWN_PREFIX } from './known-path.js';
import { leaveLocalMode } from './local-mode.js';
import { destinationIn, movedTo, withPriceByType } from './node-change.js';
import { setPath } from './set-path.js';
import { withUnmodelledChanges } from './unmodelled-changes.js';

/** A what-if. */
export interface Overrides {
  /** Spark settings. They win over the scenario's and over each stage's own. */
  conf?: Conf;
  /**
   * Scenario fields by path, such as `stages.join.read.0.salt`, written as in a file. null removes one.
   * A path such as `known.heap_per_task` gives an unknown its value.
   */
  set?: Record<string, unknown>;
  /** Multiplies the scenario's own scale. */
  scale?: number;
  /** Multiplies that of single tables, by their names. */
  table_scale?: TableScale;
  seed?: number;
  /** Play every task. */
  full?: boolean;
  /** Keys of `conf` and paths of `set` that come from a job's definition, and so settle nothing that it leaves unread. */
  of_definition?: string[];
}

/** The Spark keys and the paths that a what-if gives a value, with `conf.KEY` as its key. */
export function statedKeys({ conf = {}, set = {} }: Overrides): string[] {
  return [...Object.keys(conf), ...Object.keys(set).map((path) => path.replace(/^conf\./, ''))];
}

const numbersSchema = scenarioSchema.pick({ scale: true, table_scale: true, seed: true });

/** A checked copy of the scenario that shares what is unchanged. Only `set` has the whole checked again. */
export function applyOverrides(scenario: Scenario, overrides: Overrides): Scenario {
  const { conf = {}, set = {}, scale, table_scale: tables, seed, full } = overrides;
  const master = 'cluster.manager' in set ? undefined : conf['spark.master'];
  if (master !== undefined && !managerOf(String(master).trim()))
    throw new InputError('spark.master is no master that Spark knows.', MASTER_HINT);
  const known = Object.entries(set).filter(([path]) => path.startsWith(KNOWN_PREFIX));
  const fields = Object.fromEntries(Object.entries(set).filter(([path]) => !path.startsWith(KNOWN_PREFIX)));
  const moved = withMaster(withConf(withFields(scenario, fields), conf), master);
  const changed = leaveLocalMode(scenario, moved, [...Object.keys(conf), ...Object.keys(set)]);
  const numbers = {
    ...(scale !== undefined && { scale: roundFactor(scale * (changed.scale ?? 1)) }),
    ...(tables && { table_scale: scaledTables(changed, tables) }),
    ...(seed !== undefined && { seed }),
  };
  const noted = withSettled(
    changed === scenario ? changed : withUnmodelledChanges(scenario, changed),
    statedKeys(overrides).filter((key) => !overrides.of_definition?.includes(key)),
  );
  // What is unknown depends on the settings and the scale, so these come last.
  return known.reduce<Scenario>((open, [path, value]) => withKnown(open, path, value), {
    ...noted,
    ...parseShape(numbersSchema, numbers),
    ...(full !== undefined && { full }),
  });
}

function scaledTables(scenario: Scenario, factors: TableScale): TableScale {
  const products = Object.entries(resolveTables(stagesOf(scenario), scenario.table_scale ?? {}, factors));
  return Object.fromEntries(products.map(([table, factor]) => [table, roundFactor(factor)]));
}

/** The variant as a scenario of its own, named `SCENARIO/VARIANT`. It expects only what the variant expects. */
export function applyVariant(scenario: Scenario, name: string): Scenario {
  const { variants = {}, expect: _ofBase, ...base } = scenario;
  if (!Object.hasOwn(variants, name)) {
    throw new InputError(`No variant is named ${name}.`, choicesHint(name, Object.keys(variants)));
  }
  const { expect, ...overrides } = variants[name];
  const stages = base.stages.map(({ expect: _ofStage, ...stage }) => stage);
  const changed = applyOverrides({ ...base, stages }, overrides);
  return { ...changed, name: base.name === undefined ? name : `${base.name}/${name}`, ...(expect && { expect }) };
}

function withFields(scenario: Scenario, set: Record<string, unknown>): Scenario {
  const entries = Object.entries(set);
  if (entries.length === 0) return scenario;
  const measured = Object.keys(set).find((path) => /^(recorded|stages\..+\.observed)(\.|$)/.test(path));
  if (measured) {
    throw new InputError(
      `${measured} is what really happened, which no what-if changes.`,
      'To make a stage slower or faster, set its cpu_factor. If the figure is wrong, edit the imported file and delete its `fit`.',
    );
  }
  const streamPaths = Object.keys(set).filter((path) => /^stream\b/.test(path));
  if (!scenario.stream && streamPaths.length === 1 && streamPaths[0] === RUN_FOR)
    throw new InputError(
      'Only a stream can run for a time, and this job is none.',
      'Leave out --run-for. In a scenario, a block such as `stream: { trigger: 30s }` makes the stages a micro-batch.',
    );
  // Under another trigger, the input arrives as fast as before.
  const intervalMs = scenario.stream && 'stream.trigger' in set ? intervalOf(scenario.stream) : undefined;
  if (intervalMs !== undefined) entries.unshift(['stream.interval', intervalMs]);
  const stated = withEntries(scenario, entries);
  const moved = movedTo(scenario, destinationIn(stated.cluster));
  const base = entries.some(([path]) => path.startsWith('cluster.node_price.')) ? withPriceByType(moved) : moved;
  // The move has set a type in place of all before it, and may have removed a field that is to go.
  const typeAt = entries.findIndex(([path, value]) => path === 'cluster.node' && typeof value === 'string');
  const isDone = ([path, value]: Entry, index: number): boolean =>
    (index <= typeAt && /^cluster\.node(\.|$)/.test(path)) ||
    (value === null && base !== scenario && isGone(base, path));
  const data = withEntries(
    base,
    entries.filter((entry, index) => !isDone(entry, index)),
  );
  const changed = resolveScenario(data, { mayLackStages: scenario.stages.length === 0 });
  // A stage that no path leads into is still the same object.
  const edited = withEditsSince(scenario, changed, new Set([data.stages].flat()));
  return entries.some(([path]) => CHANGES_JOB.test(path)) ? withJobChanged(edited) : edited;
}

const CHANGES_JOB = /^(stages|measured_with|jvm|spark|java|language|cluster(?!\.node_price))\b/;

/** The runs of its history were then of another job, or ran on other machines. */
function withJobChanged(scenario: Scenario): Scenario {
  const { fit } = scenario;
  return fit?.history ? { ...scenario, fit: { ...fit, history: { ...fit.history, is_job_changed: true } } } : scenario;
}

type Entry = [path: string, value: unknown];

function withEntries(scenario: Scenario, entries: Entry[]): Record<string, unknown> {
  const data = entries.reduce<unknown>((changed, [path, value]) => setPath(changed, path, value), scenario);
  return data as Record<string, unknown>;
}

function isGone(scenario: Scenario, path: string): boolean {
  return /^(cluster|conf)\./.test(path) && [...caught([], () => setPath(scenario, path, null))].length > 0;
}

function withConf(scenario: Scenario, conf: Conf): Scenario {
  const keys = Object.keys(conf);
  if (keys.length === 0) return scenario;
  for (const key of keys) checkSetting(key, conf[key]);
  const perQuery = keys.filter(isPerQuery);
  const hasOwnValue = ({ conf: own }: StageEntry): boolean => own !== undefined && perQuery.some((key) => key in own);
  const yielding = (stage: StageEntry): StageEntry => ({
    ...stage,
    conf: Object.fromEntries(Object.entries(stage.conf ?? {}).filter(([key]) => !perQuery.includes(key))),
  });
  const { stages } = scenario;
  return {
    ...scenario,
    conf: { ...scenario.conf, ...conf },
    stages: stages.some(hasOwnValue) ? stages.map((stage) => (hasOwnValue(stage) ? yielding(stage) : stage)) : stages,
  };
}
