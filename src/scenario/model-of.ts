import { changedKeys, isModelled } from '../conf/settings.js';
import { withoutBlanks } from '../kernel/objects.js';
import { recordedStages } from '../model/job/edits.js';
import type { Job } from '../model/job/job.js';
import { growthRuleOf, type Origin } from '../model/job/origin.js';
import { type Stage, stageName } from '../model/job/stage.js';
import { hasTrait } from '../model/job/tree.js';
import type { Model, RecordedRun } from '../model/model.js';
import { createRecording, type Recording } from '../model/recording.js';
import type { Setup } from '../model/setup/setup.js';
import { type Scenario, scenarioSchema } from './schema/schema.js';

// A scenario is the written form of a model and its recording. The two forms share their parts.

export function modelOf(scenario: Scenario): Model {
  const { speeds, unknowns, rejects_retries } = scenario.fit ?? {};
  return {
    job: jobOf(scenario),
    setup: setupOf(scenario),
    parameters: { speeds, unknowns, rejects_retries },
    seed: scenario.seed ?? 0,
    isFull: scenario.full,
  };
}

export function jobOf(scenario: Scenario): Job {
  const { name, scale, table_scale, measured_with, queries, unknowns, unmodelled, assumptions, recorded } = scenario;
  const origin: Origin = recorded ? { kind: 'log', plannedUnder: recorded.conf } : { kind: 'hand-written' };
  const growth = growthRuleOf(origin, table_scale !== undefined);
  const stages = stagesOf(scenario);
  const edited = scenario.fit?.edited;
  return {
    name,
    origin,
    growth,
    scale,
    table_scale,
    stages,
    stream: scenario.stream,
    measured_with,
    edited,
    queries,
    unknowns,
    unmodelled,
    assumptions,
  };
}

/** The checks let each entry of `read` have only the fields of one kind of source. */
export function stagesOf({ stages }: Pick<Scenario, 'stages'>): Stage[] {
  return stages as Stage[];
}

function setupOf({ spark, java, language, cluster, jvm, conf }: Scenario): Setup {
  return { spark, java, language, cluster, jvm, conf };
}

export function hasState(scenario: Scenario): boolean {
  return scenario.stream !== undefined && stagesOf(scenario).some((stage) => hasTrait(stage, 'keepsState'));
}

/** Whether its job and its cluster were read from a log, and not written by hand. */
export function isImported({ recorded }: Pick<Scenario, 'recorded'>): boolean {
  return recorded !== undefined;
}

function observedStages({ stages }: Scenario): Recording['stages'] {
  return new Map(
    stages.flatMap((stage, position) => (stage.observed ? [[stageName(stage, position), stage.observed]] : [])),
  );
}

/** Undefined where it has no measured figure. */
export function recordingOf(scenario: Scenario): Recording | undefined {
  const stages = observedStages(scenario);
  return scenario.recorded || stages.size > 0 ? createRecording(scenario.recorded, stages) : undefined;
}

/** The run that an imported scenario records, under the settings that it really had. */
export function recordedRunOf(scenario: Scenario): Model & RecordedRun {
  if (!scenario.recorded) throw new Error('The scenario records no run.');
  return { ...modelOf(asRecorded(scenario)), recording: createRecording(scenario.recorded, observedStages(scenario)) };
}

/** The scenario as it really ran. Settings, sizes and executors that were edited since then are a what-if. */
export function asRecorded(scenario: Scenario): Scenario {
  const conf = scenario.recorded?.conf;
  if (!conf) return scenario;
  const { scale: _ofWhatIf, table_scale: _ofItsTables, ...rest } = withoutEdits(scenario);
  return {
    ...rest,
    ...(scenario.recorded?.stream && { stream: scenario.recorded.stream }),
    conf: Object.fromEntries(Object.entries(conf).filter(([key]) => isModelled(key))),
  };
}

/** Whether no what-if has changed what the engine is given. */
export function isSameRun({ conf = {}, ...recorded }: Scenario, { conf: asked = {}, ...scenario }: Scenario): boolean {
  const fields = Object.keys({ ...recorded, ...scenario }) as (keyof typeof scenario)[];
  return changedKeys(conf, asked).length === 0 && fields.every((field) => recorded[field] === scenario[field]);
}

/** A log shows these for certain. Another field of `cluster` may have been edited to say what it did not show. */
const LOGGED_COUNTS = ['nodes', 'max_executors', 'ready_executors'] as const;

function withoutEdits(scenario: Scenario): Scenario {
  const { edited, changed, ...fit } = scenario.fit ?? {};
  if (!edited && !changed) return scenario;
  const cluster = { ...scenario.cluster };
  for (const field of LOGGED_COUNTS) {
    const change = changed?.find(({ path }) => path === `cluster.${field}`);
    if (change) cluster[field] = typeof change.recorded === 'number' ? change.recorded : undefined;
  }
  return { ...scenario, cluster, stages: recordedStages({ stages: stagesOf(scenario), edited }), fit };
}

/** The scenario with the unknowns of a changed model of it. */
export function withUnknownsOf(scenario: Scenario, { parameters }: Model): Scenario {
  return { ...scenario, fit: { ...scenario.fit, unknowns: parameters.unknowns } };
}

/** What a log shows, as a scenario. */
export function scenarioOf({ job, setup, recording }: RecordedRun): Scenario {
  const { name, measured_with, queries, stream, assumptions, unknowns, unmodelled } = job;
  const stages = job.stages.map((stage, position) => {
    const observed = recording.stages.get(stageName(stage, position));
    return observed ? { ...stage, observed } : stage;
  });
  // In the schema's order, so that a log and its imported file give the same bytes.
  const recorded = scenarioSchema.shape.recorded.parse(recording.totals);
  return withoutBlanks({
    name,
    ...setup,
    measured_with,
    queries,
    stream,
    stages,
    assumptions,
    unknowns,
    unmodelled,
    recorded,
  });
}
