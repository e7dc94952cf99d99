import { type Conf, isPerQuery, resolveSettings, type Settings } from '../../conf/settings.js';
import { picked, withoutBlanks } from '../../kernel/objects.js';
import type { ObjectLayout } from '../../memory/object-layout.js';
import type { Job } from '../../model/job/job.js';
import { isShuffle, type Shuffle, type Tree } from '../../model/job/source.js';
import type { Stage } from '../../model/job/stage.js';
import { hasOpenObjects, hasTrait, sourcesOf, stagesReadBy } from '../../model/job/tree.js';
import type { Observed } from '../../model/recording.js';
import { DEFAULT_SPARK, layoutOf, settingsOf } from '../../model/setup/platform.js';
import type { Setup } from '../../model/setup/setup.js';
import { sqlPartitionCount } from '../../plan/partition-count.js';
import type { Caveats } from '../caveats.js';
import type { Rdd } from '../record/application.js';
import { type Application, type LoggedStage, type Query, rddsOf } from '../record/application.js';
import { combinesValues, readsObjects } from '../record/rdd-kind.js';
import { planNodes } from '../record/sql-events.js';
import { emptyStage } from '../record/stage-events.js';
import { commonest, finishMs, launchMs } from '../recorded.js';
import { unmodelledNode } from '../rules/unmodelled.js';
import { modelledConf } from '../setup/conf.js';
import { type ExecutorSet, executorsAt } from '../setup/executors.js';
import { heapEvidenceIn } from '../stages/added-heap.js';
import { Caches } from '../stages/caches.js';
import { CollectedResults } from '../stages/collected.js';
import type { GcLogs } from '../stages/gc-logs.js';
import { failureOf, observedIn, resultSizeOf, sampledIn, tasksToDescribe } from '../stages/observed.js';
import { StageOrder, submittedMs } from '../stages/order.js';
import type { StageOutputs } from '../stages/outputs.js';
import { Shuffles } from '../stages/shuffles.js';
import type { StageFacts } from '../stages/stage-facts.js';
import type { TableNames } from '../stages/table-names.js';
import { TaskOverheads } from '../stages/task-overheads.js';
import { WrittenFiles } from '../stages/written-files.js';
import { type Fragment, shufflesOf } from '../tree/fragments.js';
import { queryRddOf } from '../tree/lineage.js';
import { exchangeId, isKind } from '../tree/nodes.js';
import type { CallSites } from './call-sites.js';
import { PlanSteps } from './plan-steps.js';
import { metricTotals, QueryPlan } from './query-plan.js';
import { StageDescriber } from './stage.js';

interface QueryState {
  plan: QueryPlan;
  /** The query's own settings, where they differ from the application's. */
  conf: Conf;
  settings: Settings;
}

/** Describes an application's stages one by one, in the order of their submission. */
export class StageImporter {
  readonly overheads: TaskOverheads;
  /** The figures of each stage that has been described. */
  readonly observed = new Map<string, Observed>();
  private readonly order: StageOrder;
  private readonly outputs: StageOutputs;
  private readonly describer: StageDescriber;
  private readonly steps: PlanSteps;
  private readonly metricTotals: Map<number, number>;
  private readonly queries = new Map<number, QueryState>();
  private readonly described = new Set<Fragment>();
  /** By RDD: those that may read it through a shuffle. */
  private readonly readers = new Map<number, Rdd[]>();
  private readonly settings: Settings;
  private readonly slotsPerExecutor: number;
  private readonly userBytesPerSlot: number;
  private readonly objects: ObjectLayout;
  private readonly isPython: boolean;
  private queryByMetric: Map<number, Query> | undefined;

  constructor(
    private readonly app: Application,
    private readonly setup: Setup,
    private readonly executors: ExecutorSet,
    private readonly caveats: Caveats,
    tables: TableNames,
    /** Only where names are kept. */
    private readonly callSites: CallSites | undefined,
    private readonly gcLogs: GcLogs | undefined,
  ) {
    this.steps = new PlanSteps(callSites !== undefined);
    this.settings = settingsOf(setup);
    const { taskSlots, userBytes, objects } = layoutOf(setup);
    this.objects = objects;
    this.isPython = setup.language === 'python';
    this.slotsPerExecutor = Math.max(1, taskSlots);
    this.userBytesPerSlot = userBytes / this.slotsPerExecutor;
    this.overheads = new TaskOverheads(this.slotsPerExecutor, this.settings['spark.locality.wait']);
    this.order = new StageOrder(executors);
    this.outputs = {
      shuffles: new Shuffles(),
      caches: new Caches(app),
      files: new WrittenFiles(),
      collected: new CollectedResults(),
      broadcasts: new Map(),
    };
    this.describer = new StageDescriber(this.outputs, tables);
    this.metricTotals = metricTotals(app);
    for (const rdd of [...app.rdds.values()].filter(readsObjects))
      for (const id of rdd.parentIds) if (!this.readers.get(id)?.push(rdd)) this.readers.set(id, [rdd]);
  }

  /** Undefined for a stage that finished no task, and not for want of memory. */
  describe(logged: LoggedStage): Stage | undefined {
    const { app } = this;
    const { caches } = this.outputs;
    const name = String(logged.id);
    const job = app.jobs.get(logged.jobId ?? -1);
    const ofJob = app.queries.get(job?.queryId ?? -1);
    const query = ofJob ?? this.queryUnderRdds(logged);
    const unpersist = caches.drop(logged.unpersistedRddIds);
    const tasks = tasksToDescribe(logged, job, (text) => this.caveats.assume(text, name));
    if (tasks === 0) return undefined;

    const state = query && this.stateOf(query);
    const fragment = state?.plan.fragments.ofStage(logged, rddsOf(app, logged), this.described);
    const planned = state && fragment && isReadable(logged, fragment) ? { query: state.plan, fragment } : undefined;
    if (planned) this.described.add(planned.fragment);
    const stage = this.factsOf(logged, name, tasks, state, planned !== undefined && ofJob !== undefined);
    const foreign = fragment && shufflesOf(fragment).find(({ implementation }) => implementation === 'plugin');
    if (foreign) stage.caveats.cannotModel(unmodelledNode(foreign));
    const { read, operators } = this.describer.describe(stage, planned);
    const recomputed = caches.recomputedIn(logged);
    const areAlike = recomputed.recomputed_tasks === undefined;
    const { warm_up: warmUpMs, idleMs, ...times } = this.overheads.measure(logged, areAlike);
    const { after, delay = 0 } = this.order.place(logged, name, stagesReadBy({ read, operators }));
    const observed = {
      ...observedIn(logged, failureOf(logged, job), warmUpMs),
      ...recomputed,
      ...sampledIn(logged, this.settings),
      ...(hasOpenObjects({ read, operators }) && heapEvidenceIn(stage)),
    };
    this.observed.set(name, observed);
    return withoutBlanks({
      name,
      execution: job?.queryId,
      call_site: this.callSites?.ofStage(logged),
      api: stage.isSql ? undefined : 'rdd',
      plan: this.steps.of(stage, ofJob && fragment, job?.queryId !== undefined),
      after,
      delay: delay + idleMs || undefined,
      unpersist,
      conf: state && { ...state.conf, ...coalescedCacheConf({ read, operators }, stage) },
      read,
      operators,
      ...times,
      result_size: resultSizeOf(logged, { read, operators }),
      observed,
    });
  }

  /** The parts of a failed query's plan that no stage reached. */
  describeUnreached(query: Query, after: string[]): Stage[] {
    const state = this.stateOf(query);
    const unreached = state.plan.fragments.all.filter(
      (fragment) => !this.described.has(fragment) && fragment.nodes.length > 0,
    );
    return unreached.flatMap((fragment, index) => {
      const shuffles = fragment.inputs.filter(isKind('shuffle'));
      const areWritten = shuffles.every((shuffle) => this.outputs.shuffles.byExchange.has(exchangeId(shuffle)));
      if (fragment.inputs.length === 0 || !areWritten) return [];
      const name = `unreached-${query.id}-${index}`;
      const stage = { ...this.factsOf(emptyStage(-1), name, 1, state, true), isUnreached: true };
      stage.caveats.assume(
        'It never ran. Its operators come from the query plan, and are taken to pass on all their rows.',
      );
      const { read, operators } = this.describer.describe(stage, { query: state.plan, fragment });
      return withoutBlanks({
        name,
        execution: query.id,
        plan: this.steps.of(stage, fragment, true),
        after: shuffles.length > 0 ? [] : after,
        conf: state.conf,
        read,
        operators,
      });
    });
  }

  /** The names of the queries that were described. Undefined unless names are kept. */
  queryNames(): Job['queries'] {
    const { app, callSites } = this;
    if (!callSites) return undefined;
    const named = [...this.queries].map(
      ([id, { plan }]) => [id, callSites.ofQuery(app.queries.get(id) as Query, plan.roots[0])] as const,
    );
    return Object.fromEntries(named.filter(([, names]) => Object.keys(names).length > 0));
  }

  /** From Spark 4, `.rdd` logs its plan as a query. The jobs that then run it show that only by their metrics. */
  private queryUnderRdds(logged: LoggedStage): Query | undefined {
    const { app } = this;
    if (logged.metrics.size === 0 || this.isPython || !queryRddOf(rddsOf(app, logged))) return undefined;
    this.queryByMetric ??= new Map(
      [...app.queries.values()].flatMap((query) =>
        planNodes(query.plan).flatMap(({ metricIds }) => Object.values(metricIds).map((id) => [id, query] as const)),
      ),
    );
    // A cache's plan is part of every query that reads it, so the query with most of the metrics is the one.
    return commonest(picked([...logged.metrics.keys()], (id) => this.queryByMetric?.get(id)));
  }

  private factsOf(
    logged: LoggedStage,
    name: string,
    tasks: number,
    state: QueryState | undefined,
    hasPlan: boolean,
  ): StageFacts {
    const { app, executors } = this;
    const rdds = rddsOf(app, logged);
    const readers = logged.writesShuffle ? (this.readers.get(logged.rddIds[0]) ?? []) : [];
    // Of two shuffles of one RDD, only the one that combines has a peak.
    const combinesOutput =
      readers.some(combinesValues) && (readers.every(combinesValues) || logged.succeeded.sum('peakExecutionBytes') > 0);
    const isOfRdd = !this.isPython && rdds[0]?.call !== 'sql_exchange' && queryRddOf(rdds) !== undefined;
    const holdsObjects = combinesOutput || isOfRdd || rdds.some(readsObjects);
    const hasSqlRows = rdds.some(({ type }) => type === 'shuffled_rows') || rdds[0]?.call === 'sql_exchange';
    return {
      logged,
      tasks,
      allTasksFactor: tasks / Math.max(1, logged.succeeded.length),
      isDetached: tasks < (rdds[0]?.partitions ?? 0),
      settings: state?.settings ?? this.settings,
      cores: executors.cores * Math.max(1, executorsAt(executors, submittedMs(logged))),
      slotsPerExecutor: this.slotsPerExecutor,
      userBytesPerSlot: this.userBytesPerSlot,
      objects: this.objects,
      readerPartitions: readers[0]?.partitions,
      isPython: this.isPython,
      gcLogs: this.gcLogs,
      name,
      launchMs: launchMs(logged),
      finishMs: finishMs(logged),
      rdds,
      rddById: new Map(rdds.map((rdd) => [rdd.id, rdd])),
      driverMetrics: app.driverMetrics,
      isUnreached: false,
      isSql: hasPlan || (hasSqlRows && !holdsObjects),
      combinesOutput: combinesOutput && !hasPlan,
      caveats: this.caveats.ofStage(name),
    };
  }

  private stateOf(query: Query): QueryState {
    let state = this.queries.get(query.id);
    if (!state) {
      const own = Object.entries(modelledConf(query.settings));
      const conf = Object.fromEntries(
        own.filter(([key, value]) => isPerQuery(key) && value !== this.setup.conf?.[key]),
      );
      state = {
        plan: new QueryPlan([query.plan, ...query.droppedPlans], this.metricTotals, this.callSites !== undefined),
        conf,
        settings: resolveSettings(conf, this.setup.spark ?? DEFAULT_SPARK, this.settings),
      };
      this.queries.set(query.id, state);
    }
    return state;
  }
}

/** A plug-in's exchanges report other metrics, so that only the RDDs link its stages. */
function isReadable(stage: LoggedStage, fragment: Fragment): boolean {
  const readsUnplannedShuffle = stage.succeeded.sum('shuffleReadRows') > 0 && !fragment.inputs.some(isKind('shuffle'));
  return (
    !readsUnplannedShuffle &&
    shufflesOf(fragment).every((shuffle) => shuffle.implementation === 'spark' && exchangeId(shuffle) >= 0)
  );
}

/**
 * By default Spark does not coalesce the partitions of a stage that fills a cache. Where a log shows that it did, its
 * version had the other default, which the stage then states.
 */
function coalescedCacheConf(tree: Tree, { settings, tasks }: StageFacts): Conf {
  const key = 'spark.sql.optimizer.canChangeCachedPlanOutputPartitioning';
  const followsSetting = ({ stage, partitions, by }: Shuffle): boolean =>
    stage !== undefined && partitions === undefined && by !== 'single';
  const isCoalesced =
    settings['spark.sql.adaptive.enabled'] &&
    tasks < sqlPartitionCount(settings) &&
    sourcesOf(tree).filter(isShuffle).some(followsSetting) &&
    hasTrait(tree, 'cache');
  return isCoalesced && !settings[key] ? { [key]: true } : {};
}
