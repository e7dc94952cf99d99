import { changedKeys } from '../../conf/settings.js';
import { weightedMean } from '../../kernel/statistics.js';
import type { Scan, Shuffle } from '../../model/job/source.js';
import { type Stage, stageName } from '../../model/job/stage.js';
import { isUnnamedTable, unnamedTableOf } from '../../model/job/table-labels.js';
import { largestScans, scannedBytes, type TableScale } from '../../model/job/tables.js';
import type { Model, RecordedRun } from '../../model/model.js';
import type { LogRecording, Recorded } from '../../model/recording.js';
import { UNKNOWNS } from '../../model/unknowns/table.js';
import type { Unknown } from '../../model/unknowns/unknown.js';
import { listedUnknowns, withUnknowns } from '../../model/unknowns/unknowns.js';
import { Replay } from '../replay.js';
import { matchedShare, matchStages } from './match.js';
import { namingsOf } from './naming.js';

/** A run of the job, with any parameters that its file holds. */
export interface Log extends Model, RecordedRun {
  /** What people call the file. */
  name: string;
}

/** Another run, in the terms of the model. */
export interface MatchedRun {
  log: Log;
  /** What it did, under the names of the model's stages. */
  recording: LogRecording;
  /** Its stages, by the names of the model's that do the same work. */
  stages: Map<string, Stage>;
  /** The tables that it read, over the model's. */
  tables: TableScale;
  /** How many files each of those had. */
  files: Map<string, number | undefined>;
  /** All its input, over the model's. */
  data: number;
  /** The share of its steps and tables that the model has too. */
  matched: number;
  otherSettings: string[];
}

/** A run that was cut short for another reason than memory shows neither how long the job takes nor that it survives. */
export function isConclusive(recorded: Recorded): boolean {
  return Boolean(recorded.failure) || (recorded.outcome !== 'failed' && recorded.complete !== false && !recorded.gaps);
}

/** How a run with another plan ended bears on the model only where it failed in a stage that both have. */
export function bearsOnEnding({ matched, recording }: MatchedRun): boolean {
  return matched === 1 || (recording.failure?.stages.length ?? 0) > 0;
}

/** Its rows were counted, and not worked out from the tasks that finished. */
function hasCountedRows({ job, recording }: RecordedRun, position: number): boolean {
  const observed = recording.stages.get(stageName(job.stages[position], position));
  return observed !== undefined && !observed.failed_tasks;
}

function factorBetween(own: Scan | Shuffle, other: Scan | Shuffle, goesByRows: boolean): number {
  const ratioOf = (field: 'rows' | 'stored_size' | 'splits'): number => Number(other[field]) / Number(own[field]);
  const [rows, stored] = [own.guessed || other.guessed ? 0 : ratioOf('rows'), ratioOf('stored_size')];
  return (
    [...(goesByRows ? [rows, stored] : [stored, rows]), ratioOf('splits')].find(
      (ratio) => ratio > 0 && ratio < Infinity,
    ) ?? 1
  );
}

/** `own` is the run that the model is made of. */
export function matchRun(own: RecordedRun, log: Log): MatchedRun {
  const names = matchStages(own.job, log.job);
  const theirStages = new Map(log.job.stages.map((stage, position) => [stageName(stage, position), stage]));
  const [ownNaming, theirNaming] = namingsOf(own.job, log.job);
  const theirScans = new Map(
    [...largestScans(log.job.stages)].map(([table, scan]) => [
      isUnnamedTable(table) ? table : theirNaming.table(table),
      scan,
    ]),
  );
  const read = [...largestScans(own.job.stages)].flatMap(([table, { source, position }]) => {
    const theirName = names.get(stageName(own.job.stages[position], position));
    const other = theirScans.get(isUnnamedTable(table) ? unnamedTableOf(theirName ?? '') : ownNaming.table(table));
    if (!other) return [];
    const goesByRows = hasCountedRows(own, position) && hasCountedRows(log, other.position);
    const value = factorBetween(source, other.source, goesByRows);
    return { table, files: other.source.files, weight: scannedBytes(source), value };
  });
  return {
    log,
    recording: renamed(log.recording, names),
    stages: new Map([...names].map(([name, theirs]) => [name, theirStages.get(theirs) as Stage])),
    tables: Object.fromEntries(read.map(({ table, value }) => [table, value])),
    files: new Map(read.map(({ table, files }) => [table, files])),
    data: weightedMean(read) || 1,
    matched: matchedShare(own, log),
    otherSettings: changedKeys(own.setup.conf ?? {}, log.setup.conf ?? {}),
  };
}

/** `names` has the recording's name for each of the model's stages. */
function renamed({ totals, stages: theirs, failure }: LogRecording, names: Map<string, string>): LogRecording {
  const stages = new Map(
    [...names].flatMap(([name, theirName]) => {
      const observed = theirs.get(theirName);
      return observed ? [[name, observed]] : [];
    }),
  );
  const failing = [...stages].flatMap(([name, observed]) => (observed.failure === failure?.kind ? name : []));
  return { totals, stages, failure: failure && { ...failure, stages: failing } };
}

/** The model with that run's cluster, settings and data. */
export function asRun(model: Model, { log, stages: theirs, tables }: MatchedRun): Model {
  const stages = model.job.stages.map((stage, position) => {
    const same = theirs.get(stageName(stage, position));
    return same ? { ...stage, conf: same.conf } : stage;
  });
  return {
    ...model,
    job: { ...model.job, table_scale: tables, stages },
    setup: { ...log.setup, language: model.setup.language },
  };
}

export function replayOf(model: Model, run: MatchedRun): Replay {
  return new Replay(asRun(model, run), run.recording);
}

/** The model with what its replay of another run has found out about the unknowns. */
export function withUnknownsFrom(model: Model, replay: Replay): Model {
  const isLasting = ({ name }: Unknown): boolean => !UNKNOWNS[name].isOfOneRun;
  const kept = listedUnknowns(model).filter((unknown) => !isLasting(unknown));
  return withUnknowns(model, [...listedUnknowns(replay.model).filter(isLasting), ...kept]);
}
