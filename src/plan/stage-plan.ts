import type { Settings } from '../conf/settings.js';
import { isScan } from '../model/job/source.js';
import { sentToDriver } from '../operators/collect.js';
import type { Broadcast } from '../operators/parts/broadcast-value.js';
import type { PlanNode } from '../operators/parts/operator.js';
import { chooseWriter, type ShuffleWriter, writeShuffle } from '../operators/shuffle-write.js';
import { inputTotals } from './input-sizes.js';
import { type Partitioning, shufflePartitions } from './partition-count.js';
import { planScan } from './scan.js';
import { type RunState, StageContext } from './stage-context.js';
import type { JobStage } from './stage-graph.js';
import { TreePlanner } from './tree-planner.js';

export interface StagePlan {
  /** Its partitions are the stage's tasks. */
  root: PlanNode;
  tasks: number;
  partitioning: Partitioning;
  /** The run's, with the stage's own on top. */
  settings: Settings;
  input: { rows: number; bytes: number; storedBytes: number; shuffleBytes: number };
  files: number;
  shuffle: { writer: ShuffleWriter; partitions: number; compression: number } | undefined;
  /** `rows`: the driver turns the results into objects. `table`: it builds a broadcast of them. */
  result: 'rows' | 'table' | undefined;
  /** What a row of its result takes in the driver's Python process, where it ends in toPandas. */
  pandasRowBytes: number | undefined;
  broadcasts: Broadcast[];
}

/** A stage is planned when it is submitted: adaptive execution, file splits and caches need the state of the run. */
export function planStage(stage: JobStage, run: RunState): StagePlan {
  const context = new StageContext(stage, run);
  const planner = new TreePlanner(stage.stage, context);
  let root = planner.build(stage.stage);
  let shuffle: StagePlan['shuffle'];
  if (stage.isBroadcast && !context.result.isCollected && !stage.shuffle)
    root = sentToDriver(root, root.compression, context);
  if (stage.shuffle) {
    const { source, reader } = stage.shuffle;
    const parentTasks = source.isRdd
      ? Math.max(
          root.partitions,
          ...source.partners.map(({ writer }) => (writer && writer !== stage ? foreseenTasks(writer, run) : 0)),
        )
      : undefined;
    const [partitions] = shufflePartitions(
      source.partners,
      { settings: run.settingsOf(reader), isPython: context.isPython },
      parentTasks,
    );
    const written = inputTotals(source.entry, { assume: () => {} }, root);
    const isRowSizeGiven = written.rowBytes !== root.rowBytes;
    const rowsAreGiven = (source.entry.rows ?? source.entry.size) !== undefined && !root.followsTasks;
    const target = {
      partitions,
      isRoundRobin: source.entry.by === 'round_robin',
      growth: source.copies * (rowsAreGiven && root.rows > 0 ? written.rows / root.rows : 1),
      rowBytes: isRowSizeGiven ? written.rowBytes : undefined,
      compression: context.settings['spark.shuffle.compress'] ? written.compression : 1,
    };
    shuffle = { writer: chooseWriter(root, partitions, context), partitions, compression: target.compression };
    root = writeShuffle(root, target, context.forWorkOn(source.entry));
  }
  const result = context.result.isCollected ? 'rows' : stage.isBroadcast ? 'table' : undefined;
  return {
    root,
    tasks: root.partitions,
    partitioning: planner.partitioning,
    settings: context.settings,
    input: context.input,
    files: context.input.files,
    shuffle,
    result,
    pandasRowBytes: context.result.pandasRowBytes,
    broadcasts: [...context.broadcasts],
  };
}

/** The task count of a stage that may not have been submitted yet, or 0 where only running those before it tells. */
function foreseenTasks(stage: JobStage, run: RunState): number {
  const [entry, other] = stage.stage.read;
  const planned = run.plannedTasksOf(stage);
  if (planned !== undefined || other || !isScan(entry) || entry.written_by) return planned ?? 0;
  const context = new StageContext(stage, run);
  const { pinned, coalesced } = context.linkOf(entry);
  return planScan(entry, pinned, coalesced, context).partitions;
}
