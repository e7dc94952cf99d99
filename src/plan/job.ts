import { resolveSettings, type Settings } from '../conf/settings.js';
import type { FittedScenario, FittedStage } from '../scenario/apply-fit.js';
import { DEFAULT_SPARK } from '../scenario/platform.js';
import type { ReadEntry } from '../scenario/read-schema.js';
import type { Stage } from '../scenario/schema.js';
import { labelOf } from '../scenario/stage-label.js';
import {
  broadcastStagesOf,
  dependenciesOf,
  isRddStage,
  isUnion,
  shuffleJoinOf,
  sourceKind,
  sourcesOf,
} from '../scenario/tree.js';
import { replanJoins } from './replan-joins.js';
import type { NamedStage } from './stage-editor.js';

/** A stage as the scheduler sees it. */
export interface JobStage {
  name: string;
  label: string;
  stage: FittedStage;
  settings: Settings;
  isRdd: boolean;
  /** What must be done before it starts. */
  parents: JobStage[];
  /** The shuffle that it writes, as its first reader describes it. */
  shuffle: { source: Source; reader: JobStage } | undefined;
  isBroadcast: boolean;
}

/** A source of rows in a stage's tree, with what it takes over from the entries around it. */
export interface Source {
  entry: ReadEntry;
  pinned: number | undefined;
  coalesced: number | undefined;
  /** How often its rows are copied to meet the other side's salt. */
  copies: number;
  writer: JobStage | undefined;
  /** The shuffles that its stage joins it with, itself included. They are written in one number of partitions. */
  partners: Source[];
}

export interface Job {
  stages: JobStage[];
  /** Stages of the scenario for which the plan of its joins has no use. */
  unused: JobStage[];
  byName: Map<string, JobStage>;
  sources: Map<ReadEntry, Source>;
}

/** Links stages by their shuffles. Like Spark, it runs a stage once for each different shuffle that is made of its output. */
export function buildJob(scenario: FittedScenario, settings: Settings): Job {
  const { stages, unused } = replanJoins(scenario, settings);
  // A YAML alias can put one entry in several places, and each needs an identity of its own.
  const declare = (stage: NamedStage): JobStage => ({
    name: stage.name,
    label: labelOf(stage),
    stage: { ...stage, read: copyEntries(stage.read) },
    settings: resolveSettings(stage.conf ?? {}, scenario.spark ?? DEFAULT_SPARK, settings),
    isRdd: isRddStage(stage),
    parents: [],
    shuffle: undefined,
    isBroadcast: false,
  });
  const declared = stages.map(declare);
  const byName = new Map(declared.map((stage) => [stage.name, stage]));
  const sources = new Map<ReadEntry, Source>();
  const writers = new Map<JobStage, Map<string, JobStage>>();
  for (const [position, parents] of dependenciesOf(stages).entries()) {
    declared[position].parents.push(...parents.map((parent) => declared[parent]));
    for (const name of broadcastStagesOf(stages[position])) (byName.get(name) as JobStage).isBroadcast = true;
  }

  const writerFor = (source: Source, reader: JobStage, original: JobStage): JobStage => {
    const {
      name: _name,
      coalesce: _coalesce,
      estimated_size: _estimate,
      key_columns: _columns,
      ...described
    } = source.entry;
    const description = JSON.stringify([Object.entries(described).sort(), source.pinned, source.copies]);
    const known = writers.get(original) ?? new Map<string, JobStage>();
    writers.set(original, known);
    const writer =
      known.get(description) ??
      (known.size === 0 ? original : { ...original, name: `${original.name} (${known.size + 1})` });
    if (!known.has(description)) writer.shuffle = { source, reader };
    known.set(description, writer);
    if (!reader.parents.includes(writer)) reader.parents.push(writer);
    return writer;
  };
  for (const reader of declared) {
    for (const source of sourcesIn(
      reader.stage,
      { pinned: undefined, coalesced: undefined, copies: 1, partners: [] },
      true,
    )) {
      const original = source.entry.stage === undefined ? undefined : byName.get(source.entry.stage);
      source.writer = original && writerFor(source, reader, original);
      if (sourceKind(source.entry) === 'shuffle') source.partners.push(source);
      sources.set(source.entry, source);
    }
  }
  return {
    stages: declared.flatMap((stage) => [...(writers.get(stage)?.values() ?? [stage])]),
    unused: unused.map(declare),
    byName,
    sources,
  };
}

/** A subtree's `coalesce` merges what its operators put out. A stage's, or a source's, merges the input. */
export function coalescesOutput({ coalesce, operators = [] }: Pick<ReadEntry, 'coalesce' | 'operators'>): boolean {
  return coalesce !== undefined && operators.length > 0;
}

function copyEntries(entries: ReadEntry[]): ReadEntry[] {
  return entries.map((entry) => (entry.read ? { ...entry, read: copyEntries(entry.read) } : { ...entry }));
}

function sourcesIn(entry: ReadEntry | Stage, around: Omit<Source, 'entry' | 'writer'>, isStage = false): Source[] {
  const coalesce = isStage || !coalescesOutput(entry) ? entry.coalesce : undefined;
  const own = { ...around, pinned: entry.partitions ?? around.pinned, coalesced: coalesce ?? around.coalesced };
  const { read } = entry;
  if (!read) return [{ ...own, entry, writer: undefined }];
  const salts = read.map((input) => Math.max(...sourcesOf({ read: [input] }).map((source) => source.salt ?? 1)));
  return read.flatMap((input, index) => {
    // A union's inputs share a task count between them.
    const partOf = (count: number | undefined): number | undefined =>
      count === undefined || !isUnion(entry) ? count : Math.max(1, Math.floor((count + index) / read.length));
    const copies = shuffleJoinOf(entry) && salts[index] === 1 ? Math.max(own.copies, salts[1 - index]) : own.copies;
    // What is merged first no longer has the partitions of its shuffles.
    const isApart = isUnion(entry) || coalescesOutput(input);
    const sources = sourcesIn(input, {
      pinned: partOf(own.pinned),
      coalesced: partOf(own.coalesced),
      copies,
      partners: isApart ? [] : own.partners,
    });
    return sources.map((source) => (sourceKind(source.entry) === 'shuffle' ? source : { ...source, copies: 1 }));
  });
}
