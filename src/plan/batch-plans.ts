import type { Settings } from '../conf/settings.js';
import { significant } from '../kernel/statistics.js';
import { grownBatch } from '../model/growth/grow.js';
import type { FittedJob, FittedStage } from '../model/job/fitted-job.js';
import { stageName } from '../model/job/stage.js';
import type { Inflow, Streaming } from '../model/job/streaming.js';
import { hasTrait } from '../model/job/tree.js';
import { buildGraph, type StageGraph } from './stage-graph.js';

/** Batches whose inputs agree to so many digits have one plan. */
const SIZE_DIGITS = 3;
const MAX_KEPT_GRAPHS = 64;

/** The plans of a stream's batches, which differ in how much input they get. */
export class BatchPlans {
  private readonly graphs = new Map<string, StageGraph>();

  /** `job` is under its parameters, and not yet grown. */
  constructor(
    private readonly job: FittedJob,
    readonly stream: Streaming,
    readonly inflow: Inflow,
    private readonly spark: number,
    private readonly settings: Settings,
  ) {}

  graphOf(size: number, isFirst: boolean): StageGraph {
    const planned = significant(size, SIZE_DIGITS);
    const key = `${planned} ${isFirst}`;
    const graph = this.graphs.get(key) ?? buildGraph(this.batchOf(planned, isFirst), this.spark, this.settings);
    if (this.graphs.size < MAX_KEPT_GRAPHS) this.graphs.set(key, graph);
    return graph;
  }

  private batchOf(size: number, isFirst: boolean): FittedJob {
    const batch = grownBatch(this.job, this.inflow, size);
    const named = batch.stages.map((stage, position) => ({ ...stage, name: stageName(stage, position) }));
    return { ...batch, stages: named.filter(({ once }) => isFirst || !once).map((stage) => this.unadapted(stage)) };
  }

  /** Spark turns adaptive execution off in a stream. A log shows for itself where it was on, as under foreachBatch. */
  private unadapted(stage: FittedStage): FittedStage {
    const off = { 'spark.sql.adaptive.enabled': false };
    if (hasTrait(stage, 'keepsState')) return { ...stage, conf: { ...stage.conf, ...off } };
    return stage.once || this.job.origin.kind === 'log' ? stage : { ...stage, conf: { ...off, ...stage.conf } };
  }
}
