import type { Settings } from '../conf/settings.js';
import { applyParameters, jobValuesOf, stageValuesOf } from '../model/apply-parameters.js';
import { grown, inflowIn } from '../model/growth/grow.js';
import type { FittedJob } from '../model/job/fitted-job.js';
import { firstBatchOf } from '../model/job/streaming.js';
import type { Model } from '../model/model.js';
import { DEFAULT_SPARK, settingsOf } from '../model/setup/platform.js';
import { BatchPlans } from './batch-plans.js';
import { planKeyOf } from './replan.js';
import { buildGraph, type StageGraph } from './stage-graph.js';

/** What a run starts from. Its job is under the parameters and at its scale. */
export interface PlannedModel extends Model {
  job: FittedJob;
  settings: Settings;
  /** For a stream, that of its first batch. */
  graph: StageGraph;
  batches?: BatchPlans;
}

export function planModel(model: Model, settings: Settings = settingsOf(model.setup)): PlannedModel {
  const fitted = applyParameters(model);
  const [job, inflow, spark] = [grown(fitted), inflowIn(fitted), model.setup.spark ?? DEFAULT_SPARK];
  const batches = fitted.stream && inflow && new BatchPlans(fitted, fitted.stream, inflow, spark, settings);
  const graph = batches?.graphOf(firstBatchOf(batches.inflow), true) ?? buildGraph(job, spark, settings);
  return { ...model, job, settings, graph, batches };
}

/** Enough for two sizes of the data at each bound of a few unknowns, and in all for so many stages. */
const KEPT = { plans: 12, stages: 12_000 };

interface Kept {
  model: Model;
  key: string;
  plan: PlannedModel;
}

/** Plans once for all what-ifs that differ only in settings or seeds. Those share their stages and their speeds. */
export class Planner {
  private kept: Kept[] = [];

  plan(model: Model): PlannedModel {
    const { job, setup, parameters } = model;
    const settings = settingsOf(setup);
    const { scale, table_scale: tables, growth, edited, stream } = job;
    const key = JSON.stringify([
      stageValuesOf(model),
      scale,
      tables,
      growth,
      edited,
      stream,
      setup.spark,
      planKeyOf(settings),
    ]);
    const known = this.kept.find(
      (other) =>
        other.model.job.stages === job.stages &&
        other.model.parameters.speeds === parameters.speeds &&
        other.key === key,
    );
    const room = Math.min(KEPT.plans, KEPT.stages / job.stages.length);
    // A large plan goes before the next is made.
    this.kept = this.kept.filter((other) => other !== known).slice(0, Math.max(0, room - 1));
    const used = known ?? { model, key, plan: planModel(model, settings) };
    this.kept.unshift(used);
    const {
      job: { stages },
      graph,
      batches,
    } = used.plan;
    return { ...model, job: { ...job, stages, unknownValues: jobValuesOf(model) }, settings, graph, batches };
  }
}
