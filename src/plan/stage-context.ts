import type { Settings } from '../conf/settings.js';
import { defaultParallelismOf } from '../conf/settings.js';
import { LIMITS, refuseOver } from '../input/limits.js';
import { Draws } from '../kernel/draws.js';
import type { Layout } from '../memory/layout.js';
import { relaidBytes } from '../memory/object-layout.js';
import type { FittedJob } from '../model/job/fitted-job.js';
import type { Leaf } from '../model/job/source.js';
import { machineFactorOf } from '../model/machine-factor.js';
import { DEFAULT_SPARK } from '../model/setup/platform.js';
import type { Setup } from '../model/setup/setup.js';
import type { UnknownValues } from '../model/unknowns/table.js';
import type { Broadcast } from '../operators/parts/broadcast-value.js';
import type { CachedDataset } from '../operators/parts/cached-dataset.js';
import type { PlanContext, Totals } from '../operators/parts/operator.js';
import type { RowForm, Serializer } from '../operators/parts/row-form.js';
import { serializerOf, untypedForm } from '../operators/parts/row-form.js';
import type { StateStore, StateStores } from '../operators/parts/state-stores.js';
import { inputTotals } from './input-sizes.js';
import type { Paced } from './stage-editor.js';
import type { JobStage, SourceLink, StageGraph } from './stage-graph.js';

export interface StageOutput extends Totals {
  tasks: number;
  /** How many it wrote, where that follows from its tasks. */
  files: number | undefined;
}

/** What planning needs to know of the run so far. */
export interface RunState {
  readonly job: FittedJob;
  readonly setup: Setup;
  readonly seed: number;
  readonly graph: StageGraph;
  readonly layout: Layout;
  /** Executors that are up now. */
  readonly executors: number;
  readonly caches: Map<string, CachedDataset>;
  readonly namedBroadcasts: Map<string, Broadcast>;
  /** Set for a stream. */
  readonly state: StateStores | undefined;
  settingsOf(stage: JobStage): Settings;
  outputOf(stage: JobStage): StageOutput;
  /** Undefined until it is submitted. */
  plannedTasksOf(stage: JobStage): number | undefined;
  /** Throws, failing the task's fetch, where some of the stage's shuffle output is lost. */
  requireOutput(stage: JobStage): void;
  assume(text: string, stage?: string): void;
}

/** Answers operators' questions while one stage is planned, and notes what they ask for. */
export class StageContext implements PlanContext {
  readonly settings: Settings;
  readonly layout: Layout;
  readonly spark: number;
  readonly serializer: Serializer;
  readonly measuredSerializer: Serializer;
  readonly isPython: boolean;
  readonly cpuFactor: number;
  readonly machineFactor: number;
  readonly diskSpillFactor: number;
  readonly spillTimeFactor: number;
  readonly unknownValues: UnknownValues;
  readonly defaultParallelism: number;
  readonly broadcasts = new Set<Broadcast>();
  private statefulOperators = 0;
  readonly input = { rows: 0, bytes: 0, storedBytes: 0, shuffleBytes: 0, files: 0 };
  readonly result: { isCollected: boolean; pandasRowBytes?: number } = { isCollected: false };

  constructor(
    readonly stage: JobStage,
    readonly run: RunState,
  ) {
    const { setup } = run;
    this.settings = run.settingsOf(stage);
    this.layout = run.layout;
    this.spark = setup.spark ?? DEFAULT_SPARK;
    this.serializer = serializerOf(this.settings);
    this.measuredSerializer = run.job.measured_with?.serializer ?? this.serializer;
    this.isPython = setup.language === 'python';
    this.cpuFactor = stage.stage.cpu_factor ?? 1;
    this.machineFactor = machineFactorOf(stage.stage);
    this.diskSpillFactor = stage.stage.disk_spill_factor ?? 1;
    this.spillTimeFactor = stage.stage.spill_time_factor ?? 1;
    this.unknownValues = stage.stage.unknownValues ?? {};
    this.defaultParallelism = defaultParallelismOf(this.settings, run.executors * run.layout.cores);
  }

  get writtenCompression(): number | undefined {
    const entry = this.stage.shuffle?.source.entry;
    return entry && inputTotals(entry, { assume: () => {} }).compression;
  }

  /** For a source, or the fields of an operator, that a new plan has added or has moved here from another stage. */
  forWorkOn(work: unknown): this {
    const { ownFactor } = work as Paced;
    return ownFactor === undefined ? this : Object.create(this, { cpuFactor: { value: ownFactor } });
  }

  readonly assume = (text: string): void => this.run.assume(text, this.stage.name);

  statedHeapBytes(bytesPerRow: number): number {
    const { objects } = this.layout;
    return relaidBytes(bytesPerRow, objects, this.run.job.measured_with?.reference_size ?? objects.referenceBytes);
  }

  /** The form in which a source hands its rows on. */
  formOf(entry: Leaf): RowForm {
    return this.linkOf(entry).isRdd ? untypedForm(this.layout.objects) : 'binary';
  }

  draws(purpose: string): Draws {
    return new Draws(this.run.seed, `${purpose}/${this.stage.name}`);
  }

  linkOf(entry: Leaf): SourceLink {
    return this.run.graph.sources.get(entry) as SourceLink;
  }

  countInput({ rows, rowBytes, compression }: Totals): void {
    this.input.rows += rows;
    this.input.bytes += rows * rowBytes;
    this.input.storedBytes += rows * rowBytes * compression;
  }

  outputOf(stage: string): StageOutput {
    return this.run.outputOf(this.run.graph.byName.get(stage) as JobStage);
  }

  broadcast(name: string | undefined, create: () => Broadcast): Broadcast {
    const broadcast = (name === undefined ? undefined : this.run.namedBroadcasts.get(name)) ?? create();
    if (name !== undefined) this.run.namedBroadcasts.set(name, broadcast);
    this.broadcasts.add(broadcast);
    return broadcast;
  }

  keep(name: string, create: () => CachedDataset): CachedDataset {
    const dataset = this.run.caches.get(name) ?? create();
    refuseOver(LIMITS.cachedBlocks, dataset.node.partitions, 'blocks in one cache', 'Cache it in fewer partitions.');
    this.run.caches.set(name, dataset);
    return dataset;
  }

  stateStore(create: (all: StateStores) => StateStore): { store: StateStore; all: StateStores } {
    const all = this.run.state as StateStores;
    const key = `${this.stage.name}/${this.statefulOperators++}`;
    const store = all.stores.get(key) ?? create(all);
    all.stores.set(key, store);
    return { store, all };
  }

  collect(pandasRowBytes?: number): void {
    Object.assign(this.result, { isCollected: true, pandasRowBytes });
  }
}
