import type { Conf } from '../../conf/settings.js';
import type { RunResult } from '../../engine/results.js';
import { LIMITS } from '../../input/limits.js';
import { clamp } from '../../kernel/statistics.js';
import { type Layout, outsideBytesOf } from '../../memory/layout.js';
import { formatSparkSize } from '../../quantities/format.js';
import { MIB } from '../../quantities/units.js';
import { layoutOf, platformOf, settingsOf } from '../../scenario/platform.js';
import type { Scenario } from '../../scenario/schema.js';
import { type TunableName, type Tunables, tunablesOf } from './tunables.js';

/** A value for each setting. */
export type Choice = Readonly<Record<TunableName, number>>;

/** How many times today's cores an answer may ask for, where nothing else bounds them. */
const MAX_CORE_GROWTH = 4;
const NEED_ADAPTIVE: readonly TunableName[] = ['coalesce', 'skewJoin', 'advisory'];

/** The settings that tune may give this job on its cluster. */
export class Space {
  readonly tunables: Tunables;
  readonly names: TunableName[];
  readonly today: Choice;
  readonly todayLayout: Layout;
  /** A log shows what its job did, and not what user code kept on the heap or beside it. */
  readonly isFromLog: boolean;
  /** The cluster has so many nodes of an unknown size, so only today's cores are known to fit. */
  readonly hasUnknownNodes: boolean;
  private readonly todayCores: number;
  private readonly maxCores: number;

  constructor(
    readonly scenario: Scenario,
    run: RunResult,
    private readonly keepsCores: boolean,
  ) {
    this.isFromLog = scenario.recorded !== undefined;
    this.tunables = tunablesOf(scenario, run, this.isFromLog);
    this.names = Object.keys(this.tunables) as TunableName[];
    this.today = Object.fromEntries(this.names.map((name) => [name, this.tunables[name].today])) as Choice;
    this.todayLayout = layoutOf(scenario);
    const { cluster } = scenario;
    this.hasUnknownNodes = cluster?.nodes !== undefined && cluster.node?.cores === undefined;
    this.todayCores = this.today.cores * Math.min(this.today.executors, this.fitting(this.todayLayout) || Infinity);
    const granted = platformOf(scenario).manager === 'standalone' ? settingsOf(scenario)['spark.cores.max'] : undefined;
    this.maxCores = Math.min(
      this.todayCores * (this.hasUnknownNodes ? 1 : MAX_CORE_GROWTH),
      granted ?? Infinity,
      LIMITS.slots,
    );
  }

  /** Only what differs from today's settings. */
  confOf(choice: Choice): Conf {
    const changed = this.names.filter((name) => choice[name] !== this.today[name]);
    const conf: Conf = Object.fromEntries(
      changed.map((name) => [this.tunables[name].key, this.tunables[name].format(choice[name])]),
    );
    if (this.tunables.executors.key === 'spark.cores.max') {
      // A standalone cluster is asked for cores, so the count of executors goes by both.
      const [stated, total] = [settingsOf(this.scenario)['spark.cores.max'], choice.executors * choice.cores];
      const isCounted = changed.includes('executors') || (changed.includes('cores') && stated !== undefined);
      if (isCounted && total !== stated) conf['spark.cores.max'] = total;
      else delete conf['spark.cores.max'];
    }
    if (choice.offHeap > 0 !== this.today.offHeap > 0) conf['spark.memory.offHeap.enabled'] = choice.offHeap > 0;
    if (choice.offHeap === 0) delete conf['spark.memory.offHeap.size'];
    const keptBytes = this.isFromLog ? this.overheadToKeep(this.layoutUnder(conf)) : undefined;
    if (keptBytes) conf['spark.executor.memoryOverhead'] = formatSparkSize(Math.ceil(keptBytes / MIB) * MIB);
    return conf;
  }

  layoutOf(choice: Choice): Layout {
    return this.layoutUnder(this.confOf(choice));
  }

  /** The choice with these changes, within each setting's bounds and with as many executors as fit. */
  with(choice: Choice, changes: Partial<Choice>): Choice {
    const next = { ...choice };
    for (const [name, value] of Object.entries(changes) as [TunableName, number][])
      next[name] = clamp(value, this.tunables[name].min, this.tunables[name].max);
    if (!next.adaptive) for (const name of NEED_ADAPTIVE) next[name] = this.today[name];
    const min = this.keepsCores ? Math.ceil(this.todayCores / next.cores) : 1;
    const max = Math.min(Math.floor(this.maxCores / next.cores), this.fitting(this.layoutOf(next)), LIMITS.executors);
    next.executors = Math.max(this.tunables.executors.min, clamp(next.executors, min, max));
    return next;
  }

  /** Each of these settings times its factor, and moved by at least one step of its rounding. */
  scaled(choice: Choice, factors: Partial<Choice>): Choice {
    const changes = (Object.entries(factors) as [TunableName, number][]).map(([name, factor]) => {
      const { round } = this.tunables[name];
      let value = choice[name] * factor;
      while (value > 0 && factor !== 1 && round(value) === choice[name]) value *= factor > 1 ? 1.05 : 0.95;
      return [name, factor === 1 ? value : round(value)];
    });
    return this.with(choice, Object.fromEntries(changes));
  }

  /** Whether Spark would start it, within the cores that the job may have. */
  allows(choice: Choice): boolean {
    return choice.cores <= this.maxCores && !this.layoutOf(choice).refusal;
  }

  private layoutUnder(conf: Conf): Layout {
    return layoutOf({ ...this.scenario, conf: { ...this.scenario.conf, ...conf } });
  }

  private fitting({ executorsPerNode }: Layout): number {
    const { nodes, max_executors: granted = Infinity } = this.scenario.cluster ?? {};
    return Math.min(granted, nodes === undefined ? Infinity : nodes * (executorsPerNode ?? Infinity));
  }

  /** The overhead that leaves each executor, and each of its tasks, today's room beside the heap; undefined if it has that. */
  private overheadToKeep(layout: Layout): number | undefined {
    const { todayLayout: today } = this;
    const growth = Math.max(1, layout.taskSlots / Math.max(1, today.taskSlots));
    if (today.overheadBytes === 0) return undefined;
    if (outsideBytesOf(layout) < growth * outsideBytesOf(today)) return growth * outsideBytesOf(today);
    return layout.overheadBytes < growth * today.overheadBytes ? growth * today.overheadBytes : undefined;
  }
}
