import { type Conf, isPerQuery, resolveSettings, type Settings } from '../../conf/settings.js';
import { picked, withoutBlanks } from '../../kernel/objects.js';
import { sum } from '../../kernel/statistics.js';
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
import { Counts } from '../estimates/counts.js';
import { withReusedExchanges } from '../estimates/reuse.js';
import { RowEstimates } from '../estimates/row-estimates.js';
import type { Rdd } from '../record/application.js';
import { type Application, type LoggedJob, type LoggedStage, type Query, rddsOf } from '../record/application.js';
import { failedQueryIds } from '../record/failures.js';
import { combinesValues, readsObjects } from '../record/rdd-kind.js';
import { planNodes } from '../record/sql-events.js';
import { emptyStage } from '../record/stage-events.js';
import { finishMs, launchMs } from '../record/task-totals.js';
import { commonest } from '../recorded.js';
import { mayPickHashJoin } from '../rules/join-strategies.js';
import { unmodelledNode } from '../rules/unmodelled.js';
import { modelledConf } from '../setup/conf.js';
import { type ExecutorSet, executorsAt } from '../setup/executors.js';
import { heapEvidenceIn } from '../stages/added-heap.js';
import { Caches } from '../stages/caches.js';
import { CollectedResults } from '../stages/collected.js';
import type { GcLogs } from '../stages/gc-logs.js';
import { failureOf, healthyIn, observedIn, resultSizeOf, sampledIn, tasksToDescribe } from '../stages/observed.js';
import { StageOrder, submittedMs } from '../stages/order.js';
import type { StageOutputs } from '../stages/outputs.js';
import { Shuffles } from '../stages/shuffles.js';
import type { StageFacts } from '../stages/stage-facts.js';
import type { TableNames } from '../stages/table-names.js';
import { type StageOverheads, TaskOverheads } from '../stages/task-overheads.js';
import { asCutShort, hasWork, neededStages, replacesLostOutput } from '../stages/unfinished.js';
import { WrittenFiles } from '../stages/written-files.js';
import { type Fragment, shufflesOf } from '../tree/fragments.js';
import { queryRddOf } from '../tree/lineage.js';
import { exchangeId, isKind } from '../tree/nodes.js';
import type { CallSites } from './call-sites.js';
import { PlanSteps } from './plan-steps.js';
import { metricTotals, QueryPlan } from './query-plan.js';
import { type Planned, StageDescriber } from './stage.js';
import { recordedDistributionConf } from './table-write.js';

interface QueryState {
  plan: QueryPlan;
  /** The query's own settings, where they differ from the application's. */
  conf: Conf;
  settings: Settings;
  mayPickHashJoin: boolean;
  /** Set where memory ended it. */
  estimates: RowEstimates | undefined;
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
  /** Set where memory ended some query. */
  private readonly counts: Counts | undefined;
  private readonly failedQueries: Set<Query>;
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
    private readonly states: StageFacts['states'] = new Map(),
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
    const failedIds = failedQueryIds(app);
    this.failedQueries = new Set([...app.queries.values()].filter(({ id }) => failedIds.has(id)));
    this.counts = this.failedQueries.size > 0 ? new Counts(app.driverMetrics) : undefined;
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
    if (tasks === 0 || (this.outputs.shuffles.isWrittenFrom(logged.rddIds[0]) && replacesLostOutput(app, logged)))
      return undefined;

    const state = query && this.stateOf(query);
    const fragment = state?.plan.fragments.ofStage(logged, rddsOf(app, logged), this.described);
    const planned = state && fragment && isReadable(logged, fragment) ? { query: state.plan, fragment } : undefined;
    if (planned) this.described.add(planned.fragment);
    const whole = this.factsOf(logged, name, tasks, state, planned !== undefined && ofJob !== undefined);
    const stage = logged.isCutShort ? asCutShort(whole, this.shuffledRowsOf(planned?.fragment)) : whole;
    if (planned) this.counts?.add(stage, planned.fragment);
    if (planned && stage.logged.succeeded.length === 0) stage.estimates = state?.estimates;
    const foreign = fragment && shufflesOf(fragment).find(({ implementation }) => implementation === 'plugin');
    if (foreign) stage.caveats.cannotModel(unmodelledNode(foreign));
    const { read, operators } = this.describer.describe(stage, planned);
    const recomputed = caches.recomputedIn(logged);
    const areAlike = recomputed.recomputed_tasks === undefined;
    const overheads = this.overheads.measure(logged, areAlike);
    // Waits in a stage that ran out of memory were for executors that were collecting, or were being replaced.
    const {
      warm_up: warmUpMs,
      idleMs,
      ...times
    }: StageOverheads = logged.failures.some(({ kind }) => kind) ? { idleMs: 0 } : overheads;
    const { after, delay = 0 } = this.order.place(logged, name, stagesReadBy({ read, operators }));
    const observed = {
      ...observedIn(logged, failureOf(logged, job), warmUpMs),
      ...healthyIn(logged, app, stage.allTasksFactor),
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
      conf: state && {
        ...state.conf,
        ...coalescedCacheConf({ read, operators }, stage),
        ...recordedDistributionConf({ read, operators }, stage),
      },
      read,
      operators,
      ...times,
      result_size: resultSizeOf(logged, { read, operators }),
      observed,
    });
  }

  /** The work that the failures kept from starting. `stages` are all those that ran. */
  describeUnreached(stages: Stage[]): Stage[] {
    const ofQueries = [...this.failedQueries].flatMap((query) => {
      const last = stages.findLast(({ execution }) => execution === query.id)?.name;
      return last ? this.restOfQuery(query, last) : [];
    });
    const ofJobs = [...this.app.jobs.values()].flatMap((job) => {
      const last = job.failure?.kind && stages.findLast(({ name }) => job.stageIds.includes(Number(name)))?.name;
      return last ? this.restOfJob(job, last) : [];
    });
    return [...ofQueries, ...ofJobs];
  }

  private restOfQuery(query: Query, last: string): Stage[] {
    const state = this.stateOf(query);
    const { shuffles, broadcasts } = this.outputs;
    const isOpen = (fragment: Fragment): boolean => {
      const id = fragment.sink ? exchangeId(fragment.sink) : -1;
      return !this.described.has(fragment) && !shuffles.byExchange.has(id) && !broadcasts.has(id) && hasWork(fragment);
    };
    return state.plan.fragments.all.filter(isOpen).flatMap((fragment, index) => {
      if (!fragment.inputs.filter(isKind('shuffle')).every((input) => shuffles.byExchange.has(exchangeId(input))))
        return [];
      const run = (name: string, writesShuffle: boolean, after: string): Stage => {
        const facts = this.factsOf({ ...emptyStage(-1), writesShuffle }, name, 1, state, true);
        const stage = this.unreached({ ...facts, estimates: state.estimates }, after, { query: state.plan, fragment });
        return withoutBlanks({ name, execution: query.id, ...stage, conf: state.conf });
      };
      const [name, { sink }] = [`unreached-${query.id}-${index}`, fragment];
      if (sink?.kind !== 'shuffle' || sink.by !== 'range') return run(name, sink?.kind === 'shuffle', last);
      // Spark runs it twice, the first time to sample the keys.
      return [run(`${name}-sample`, false, last), run(name, true, `${name}-sample`)];
    });
  }

  /** For a job on RDDs, whose stages Spark announces when it starts. */
  private restOfJob(job: LoggedJob, last: string): Stage[] {
    const isDone = ({ id, rddIds }: LoggedStage): boolean =>
      this.observed.has(String(id)) || this.outputs.shuffles.isWrittenFrom(rddIds[0]);
    return neededStages(job, isDone).map((logged) => {
      const name = String(logged.id);
      const facts = this.factsOf(logged, name, Math.max(1, logged.taskCount), undefined, false);
      return withoutBlanks({ name, call_site: this.callSites?.ofStage(logged), ...this.unreached(facts, last) });
    });
  }

  private unreached(facts: StageFacts, after: string, planned?: Planned): Stage {
    const stage = { ...facts, isUnreached: true };
    stage.caveats.assume('It never ran, so its rows are estimated from its plan and from the stages that did.');
    const tree = this.describer.describe(stage, planned);
    return {
      api: stage.isSql ? undefined : 'rdd',
      plan: this.steps.of(stage, planned?.fragment, planned !== undefined),
      // Else it would start beside the stage that failed, and take the blame for that.
      after: stagesReadBy(tree).includes(after) ? [] : [after],
      read: tree.read,
      operators: tree.operators,
    };
  }

  /** Undefined where it reads anything but shuffles that are in the scenario. */
  private shuffledRowsOf(fragment: Fragment | undefined): number | undefined {
    if (!fragment || fragment.nodes.some(({ inputs }) => inputs.length === 0)) return undefined;
    const written = fragment.inputs
      .filter(isKind('shuffle'))
      .map((input) => this.outputs.shuffles.byExchange.get(exchangeId(input)));
    return sum(written.map((one) => one?.rows ?? Number.NaN)) || undefined;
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
      mayPickHashJoin: state?.mayPickHashJoin ?? false,
      gcLogs: this.gcLogs,
      name,
      launchMs: launchMs(logged),
      finishMs: finishMs(logged),
      rdds,
      rddById: new Map(rdds.map((rdd) => [rdd.id, rdd])),
      driverMetrics: app.driverMetrics,
      states: this.states,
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
      const hasFailed = this.failedQueries.has(query);
      const plans = [hasFailed ? withReusedExchanges(query.plan) : query.plan, ...query.droppedPlans];
      const plan = new QueryPlan(plans, this.metricTotals, this.callSites !== undefined);
      const { counts, executors } = this;
      counts?.addFiles(plan.nodes);
      const slots = this.slotsPerExecutor * Math.max(1, executorsAt(executors, query.endedMs ?? executors.startMs));
      state = {
        plan,
        conf,
        settings: resolveSettings(conf, this.setup.spark ?? DEFAULT_SPARK, this.settings),
        mayPickHashJoin: mayPickHashJoin((key) => query.settings.get(key) ?? this.app.sparkSettings.get(key)),
        estimates: counts && hasFailed ? new RowEstimates(plan.nodes, plan.rowSizes, counts, slots) : undefined,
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
 * By default Spark does not coalesce the partitions of a stage that fills a cache. Where a log shows that it did,
 * as one of Spark 3.5.0 does, the stage states that.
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
  return isCoalesced ? { [key]: true } : {};
}
