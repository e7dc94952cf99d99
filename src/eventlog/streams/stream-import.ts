import { withoutBlanks } from '../../kernel/objects.js';
import { largest, median } from '../../kernel/statistics.js';
import type { ObjectLayout } from '../../memory/object-layout.js';
import type { Stage } from '../../model/job/stage.js';
import { intervalOf, type Streaming } from '../../model/job/streaming.js';
import { hasTrait, stagesReadBy, withOperators } from '../../model/job/tree.js';
import type { Observed, Recorded } from '../../model/recording.js';
import type { StateFields } from '../../operators/parts/state-growth.js';
import type { OperatorEntry } from '../../operators/table.js';
import { counted, formatCount } from '../../quantities/format.js';
import type { Application, LoggedBatch, LoggedStage, LoggedStream } from '../record/application.js';
import { eventMsPerRowOf, streamingOf } from './arrival.js';
import { observedOverAll, repeatable, withHiddenState, withoutWritersBut, withStaticScans } from './batch-stages.js';
import { stateFieldsOf } from './state-fields.js';
import { stateNodeNamed, stateNodesOf } from './state-nodes.js';

/** Inputs within this factor of the median are equally typical, and a note tells of a batch that is so many times as large. */
const TYPICAL_FACTOR = 1.1;
const BURST_FACTOR = 2;

/** One streaming query, the batch that stands for all of its own, and its state. */
interface Part {
  stream: LoggedStream;
  batch: LoggedBatch;
  states: { metricId: number | undefined; fields: StateFields }[];
}

const inputRowsOf = ({ progress }: LoggedBatch): number => progress?.inputRows ?? 0;
const allRowsOf = ({ trend }: LoggedStream): number => trend.samples.items.at(-1)?.allInputRows ?? 0;

/** The latest of those with the usual input and the usual stages. The first is cold. */
function typicalBatchOf({ healthy, trend }: LoggedStream): LoggedBatch {
  const batches = healthy.items.slice(healthy.count > 1 ? 1 : 0);
  const rows = median(trend.samples.items.map(({ inputRows }) => inputRows));
  const stages = median(batches.map((batch) => batch.stages.length));
  const distance = (batch: LoggedBatch): number =>
    Math.abs(batch.stages.length - stages) +
    Math.max(Math.log(TYPICAL_FACTOR), Math.abs(Math.log(inputRowsOf(batch) / rows)));
  return batches.reduce((best, batch) => (distance(batch) <= distance(best) ? batch : best));
}

/** Takes an application's streams as one repeated batch. Its other jobs run once. */
export class StreamImport {
  readonly streaming: Streaming;
  /** As `StageFacts` has them. */
  readonly states = new Map<number, StateFields>();
  private readonly parts: Part[];

  constructor(
    private readonly app: Application,
    objects: ObjectLayout,
  ) {
    // The busiest sets the pace.
    const [main, ...others] = [...app.streams.values()].sort((a, b) => b.totals.task_run_ms - a.totals.task_run_ms);
    const batch = typicalBatchOf(main);
    const lostBatches = main.troubled.filter(({ progress }) => !progress).length;
    this.streaming = streamingOf(main.trend, inputRowsOf(batch), lostBatches);
    const batches = allRowsOf(main) / inputRowsOf(batch);
    this.parts = [main, ...others].map((stream) => this.partOf(stream, allRowsOf(stream) / batches, objects));
    for (const { metricId, fields } of this.parts.flatMap(({ states }) => states))
      if (metricId !== undefined) this.states.set(metricId, fields);
  }

  /** Of the stages that ran, those to describe. */
  select(ran: LoggedStage[]): LoggedStage[] {
    const ofBatches = new Set(this.parts.flatMap(({ stream }) => stream.held.flatMap(({ stages }) => stages)));
    for (const { batch } of this.parts) for (const stage of batch.stages) ofBatches.delete(stage);
    return ran.filter((stage) => !ofBatches.has(stage));
  }

  /** The described stages as a stream has them. `observed` gets their figures over all batches. */
  arrange(all: Stage[], observed: Map<string, Observed>, { failure }: Pick<Recorded, 'failure'>): Stage[] {
    const namesOf = ({ batch }: Part): Set<string | undefined> => new Set(batch.stages.map(({ id }) => String(id)));
    const repeated = new Set(this.parts.flatMap((part) => [...namesOf(part)]));
    // Files outlive the job that wrote them. A shuffle or a broadcast that a batch reads has to be made in each.
    const described = all.map((stage) => (repeated.has(stage.name) ? withoutWritersBut(stage, repeated) : stage));
    for (const stage of described.toReversed())
      if (repeated.has(stage.name)) for (const name of stagesReadBy(stage)) repeated.add(name);
    const once = repeatable(
      described.filter(({ name }) => !repeated.has(name)),
      [],
      0,
    ).map((stage) => ({ ...stage, once: true }));
    const after = once.slice(-1).flatMap(({ name }) => name ?? []);
    const batches = this.parts[0].stream.trend.samples.count;
    const batchFailure = (this.failedBatch !== undefined && failure) || undefined;
    const ofParts = this.parts.flatMap((part) => {
      const { stream, batch } = part;
      const names = namesOf(part);
      const own = withAllState(
        described.filter(({ name }) => names.has(name)),
        part,
      );
      for (const stage of own) {
        const name = stage.name ?? '';
        const collects = part.states.length === 0 || hasTrait(stage, 'keepsState');
        observed.set(name, observedOverAll(observed.get(name) ?? {}, collects, stream, batch, batches, batchFailure));
      }
      const driverMs = stream.driverMs / Math.max(1, batches - 1);
      return repeatable(withStaticScans(own, batch), after, driverMs);
    });
    const inBatches = new Set(ofParts.map(({ name }) => name));
    return [
      ...once,
      ...repeatable(
        described.filter(({ name }) => repeated.has(name) && !inBatches.has(name)),
        after,
        0,
      ),
      ...ofParts,
    ];
  }

  /** The first batch in which memory ran out, by the numbers of the stream that sets the pace. */
  get failedBatch(): number | undefined {
    const hasFailure = ({ jobs, stages }: LoggedBatch): boolean =>
      jobs.some(({ failure }) => failure?.kind) || stages.some(({ failures }) => failures.some(({ kind }) => kind));
    const [own, ...others] = this.parts.map(({ stream }) => stream.troubled.find(hasFailure));
    return own?.id ?? (others.some(Boolean) ? this.parts[0].stream.held.at(-1)?.id : undefined);
  }

  get assumptions(): string[] {
    const [{ stream, batch }, ...others] = this.parts;
    const { samples } = stream.trend;
    const mostRows = largest(samples.items.slice(1).map(({ inputRows }) => inputRows));
    return [
      `The stages are those of batch ${batch.id}, which stands for all ${formatCount(samples.count)} with input. The log names neither the trigger nor a cap, so \`stream\` is read from when the batches began and what they took.`,
      ...(mostRows > BURST_FACTOR * inputRowsOf(batch)
        ? [
            `Input is taken to arrive evenly, though a batch had ${formatCount(mostRows)} rows and the usual one ${formatCount(inputRowsOf(batch))}.`,
          ]
        : []),
      ...(others.length > 0
        ? [
            `The application has ${counted(others.length, 'more stream')}. All are taken to run together, at the pace of the busiest.`,
          ]
        : []),
    ];
  }

  /** `batchRows` is what the stream gets while one batch as stated arrives. */
  private partOf(stream: LoggedStream, batchRows: number, objects: ObjectLayout): Part {
    const batch = typicalBatchOf(stream);
    const { samples, firstRows } = stream.trend;
    const operators = batch.progress?.state ?? [];
    const plans = batch.queryIds.flatMap((id) => this.app.queries.get(id)?.plan ?? []);
    const nodes = plans.map(stateNodesOf).find(({ length }) => length === operators.length);
    const states = operators.map(({ name }, index) => {
      const node = nodes?.[index] ?? stateNodeNamed(name);
      const fields = stateFieldsOf({
        node,
        points: samples.items.flatMap(({ state, allInputRows }) =>
          state[index] ? { ...state[index], input: allInputRows / batchRows } : [],
        ),
        firstRows: firstRows[index] ?? 0,
        eventMs: this.streaming.event_time ?? intervalOf(this.streaming) ?? 1,
        hasMovingWatermark: eventMsPerRowOf(samples.items) !== undefined,
        objects,
      });
      return { metricId: node.metricId, fields };
    });
    return { stream, batch, states };
  }
}

/** A state that no stage's plan has shown goes to the stage that counted its rows, or else to the last that reads a shuffle. */
function withAllState(described: Stage[], { batch, states }: Part): Stage[] {
  const shown = new Set<StateFields>();
  // Each action of a foreachBatch runs the operator again, on the one state that it has.
  const withoutRepeat = (entry: OperatorEntry): OperatorEntry => {
    if (!entry.state) return entry;
    if (shown.has(entry.state)) return { transform: {} };
    shown.add(entry.state);
    return entry;
  };
  const stages = described.map((stage) => withoutBlanks(withOperators(stage, withoutRepeat)));
  for (const { metricId = -1, fields } of states.filter((state) => !shown.has(state.fields))) {
    const logged =
      batch.stages.find(({ metrics }) => metrics.has(metricId)) ??
      batch.stages.findLast(({ succeeded }) => succeeded.sum('shuffleReadRows') > 0);
    const position = stages.findIndex(({ name }) => name === String(logged?.id));
    const at = position < 0 ? stages.length - 1 : position;
    stages[at] = withHiddenState(stages[at], fields);
  }
  return stages;
}
