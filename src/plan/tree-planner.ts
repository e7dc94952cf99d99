import type { Conf } from '../conf/settings.js';
import { adaptiveThresholdOf } from '../conf/settings.js';
import { LIMITS, refuseOver } from '../input/limits.js';
import { isShuffle, type Source, type Subtree, type Tree } from '../model/job/source.js';
import { keepsInputsApart, shuffleJoinOf, sourcesOf } from '../model/job/tree.js';
import { joinWithBroadcast } from '../operators/broadcast-join.js';
import { regroup } from '../operators/parts/combine.js';
import { joinedRows } from '../operators/parts/join.js';
import type { PlanNode } from '../operators/parts/operator.js';
import type { ShuffleJoin } from '../operators/parts/traits.js';
import { groupsByKey, traitsOf, unpack } from '../operators/table.js';
import { broadcastSideOf } from './join-choice.js';
import { type Partitioning, shufflePartitions } from './partition-count.js';
import { ShuffleInput } from './shuffle-read.js';
import { planGroup, type SourceGroup, storedBytesOf } from './sources.js';
import type { StageContext } from './stage-context.js';
import { coalescesOutput } from './stage-graph.js';

/** Spark does not broadcast a side with fewer partitions in use than this share. */
const MIN_FILLED_SHARE = 0.2;

const CHANGE_CACHED = 'spark.sql.optimizer.canChangeCachedPlanOutputPartitioning';

/** Decides the partitions of a stage's sources, group by group, and then puts the operators on top. */
export class TreePlanner {
  private readonly decider: Partitioning;
  /** Adaptive execution may change the partitions of what is cached. */
  private readonly changesCached: boolean;
  private isCoalesced = false;
  private readonly groups: SourceGroup[] = [];
  private readonly nodes = new Map<Source, PlanNode>();
  private readonly shuffles = new Map<Source, ShuffleInput>();
  /** Joins that adaptive execution turns into broadcasts, with the side that it sends. */
  private readonly broadcastSides = new Map<Tree, ShuffleInput>();

  constructor(
    tree: Tree & { conf?: Conf },
    private readonly context: StageContext,
  ) {
    // Spark 3.5.0 coalesces under a cache, and later 3.5 releases do not. A log that shows it has the key in its stage.
    this.changesCached =
      context.settings[CHANGE_CACHED] && (context.spark !== 3.5 || tree.conf?.[CHANGE_CACHED] !== undefined);
    for (const entry of sourcesOf(tree)) {
      if (isShuffle(entry)) this.shuffles.set(entry, new ShuffleInput(entry, context.forWorkOn(entry)));
    }
    this.gather(tree, this.newGroup(), false, false);
    const groups = this.groups.filter(({ shuffles, others }) => shuffles.length + others.length > 0);
    const readsOthers = groups.some(({ others }) => others.length > 0);
    // Before Spark 3.3, adaptive execution takes a stage's shuffles only all together.
    for (const group of context.spark < 3.3 ? groups : []) {
      if (this.shuffles.size > 2) group.splittableJoin = undefined;
      group.keepsPartitions ||= readsOthers;
    }
    const free: ShuffleInput[] = [];
    for (const { shuffles } of groups)
      for (const shuffle of shuffles) if (context.linkOf(shuffle.entry).pinned === undefined) free.push(shuffle);
    const storedBytes = storedBytesOf(free) || 1;
    const deciders = groups.map((group) =>
      planGroup(group, Math.min(1, storedBytesOf(group.shuffles) / storedBytes), this.nodes, context),
    );
    this.decider = deciders.find((decider) => decider.startsWith('spark.')) ?? deciders[0];
  }

  get partitioning(): Partitioning {
    return this.isCoalesced ? 'pinned' : this.decider;
  }

  build(tree: Tree): PlanNode {
    const small = this.broadcastSides.get(tree);
    const entries = tree.read.filter((entry) => entry !== small?.entry);
    let inputs = entries.map((entry) => (entry.read ? this.buildSubtree(entry) : (this.nodes.get(entry) as PlanNode)));
    if (!keepsInputsApart(tree)) {
      const partitions = inputs.reduce((max, input) => Math.max(max, input.partitions), 0);
      inputs = inputs.map((input) => regroup(input, partitions));
    }
    if (small) inputs = [this.broadcastInstead(tree, small, inputs[0])];
    for (const entry of (tree.operators ?? []).slice(small ? 1 : 0)) {
      const { operator, fields } = unpack(entry);
      inputs = [operator.plan(fields, inputs, this.context.forWorkOn(fields))];
      refuseOver(LIMITS.rows, inputs[0].rows, 'rows out of one operator', 'Lower its `keep` or `rows`.');
    }
    return inputs[0];
  }

  private buildSubtree(entry: Subtree): PlanNode {
    const node = this.build(entry);
    if (!coalescesOutput(entry) || (entry.coalesce as number) >= node.partitions) return node;
    this.isCoalesced = true;
    return regroup(node, entry.coalesce as number, true);
  }

  private newGroup(): SourceGroup {
    const group = { shuffles: [], others: [] };
    this.groups.push(group);
    return group;
  }

  /** `isKeyedLater`: an operator further up relies on how these rows are partitioned. `isCachedLater`: so may a cache's readers. */
  private gather(tree: Tree, group: SourceGroup, isKeyedLater: boolean, isCachedLater: boolean): void {
    const { settings, spark } = this.context;
    const operators = tree.operators ?? [];
    const isCached =
      isCachedLater || (!this.changesCached && operators.some((entry) => traitsOf(entry).cache !== undefined));
    // Until Spark 4 the plan under a cache is not adaptive at all without that setting.
    const isFixed = isCached && spark < 4 && !settings[CHANGE_CACHED];
    const join = shuffleJoinOf(tree);
    const isKeyedAfterJoin = isKeyedLater || operators.slice(1).some(groupsByKey);
    const small = join && !isFixed ? this.sideToBroadcast(tree, join) : undefined;
    if (small) this.broadcastSides.set(tree, small);
    const entries = tree.read.filter((entry) => entry !== small?.entry);
    if (join && entries.every((entry) => this.shuffles.has(entry))) {
      const { type = 'inner', skew_split: isAllowed = true } = join;
      const isForced = settings['spark.sql.adaptive.forceOptimizeSkewedJoin'] && group.shuffles.length === 0;
      const isSplittable = isAllowed && !isFixed && (spark >= 3.2 || traitsOf(operators[0]).hashesInput === undefined);
      if (small) group.isLocalRead = !isKeyedAfterJoin;
      else if (isSplittable && (!isKeyedAfterJoin || isForced)) group.splittableJoin = type;
    }
    for (const entry of entries) {
      const own = keepsInputsApart(tree) || coalescesOutput(entry) ? this.newGroup() : group;
      own.keepsPartitions ||= isCached;
      if (entry.read)
        this.gather(
          entry,
          own,
          !coalescesOutput(entry) && (isKeyedAfterJoin || (!small && operators.slice(0, 1).some(groupsByKey))),
          isCached,
        );
      else if (isShuffle(entry)) own.shuffles.push(this.shuffles.get(entry) as ShuffleInput);
      else own.others.push(entry);
    }
    if (group.shuffles.length + group.others.length > 2) group.splittableJoin = undefined;
  }

  /** Adaptive execution's choice among a join's bare shuffles. Only of those does it see the empty partitions. */
  private sideToBroadcast(tree: Tree, join: ShuffleJoin): ShuffleInput | undefined {
    const { settings, spark } = this.context;
    const { isRdd } = this.context.linkOf(sourcesOf(tree)[0]);
    const { type = 'inner' } = join;
    if (isRdd || spark < 3 || !settings['spark.sql.adaptive.enabled']) return undefined;
    const isFilled = (shuffle: ShuffleInput): boolean => {
      const [partitions] = shufflePartitions([this.context.linkOf(shuffle.entry)], this.context, undefined);
      return 1 - Math.exp(-shuffle.totals.keys / partitions) >= MIN_FILLED_SHARE;
    };
    // With few partitions in use, most of a merge join's tasks end at once. For an outer join that is so by its other side.
    const mayStayMerged = (shuffle: ShuffleInput): boolean => {
      if (spark < 3.3 || !['left', 'right', 'anti'].includes(type)) return !isFilled(shuffle);
      const other = tree.read.flatMap((entry) => (entry === shuffle.entry ? [] : (this.shuffles.get(entry) ?? [])));
      return isFilled(shuffle) && !other.every(isFilled);
    };
    const sides = tree.read.map((entry) => this.shuffles.get(entry));
    const sideBytes = sides.map((side) =>
      side && !mayStayMerged(side) ? side.totals.rows * side.totals.rowBytes : Infinity,
    );
    return sides[broadcastSideOf(join, sideBytes, adaptiveThresholdOf(settings)) ?? -1];
  }

  private broadcastInstead(tree: Tree, small: ShuffleInput, streamed: PlanNode): PlanNode {
    const join = shuffleJoinOf(tree) ?? {};
    const { type, key, row_size } = join;
    const rows = joinedRows(
      join,
      tree.read.map((entry) => (entry === small.entry ? small.totals : streamed)),
    );
    const keep = rows === undefined || streamed.rows === 0 ? 1 : rows / streamed.rows;
    this.context.assume(
      'Adaptive execution turns the join into a broadcast, as one side is small. `hinted: true` prevents that.',
    );
    return joinWithBroadcast({ type, key, keep, row_size }, small.totals, streamed, this.context);
  }
}
