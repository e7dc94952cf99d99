import type { RunResult, StageSummary } from '../../engine/results.js';
import type { Log } from '../../fit/history/runs.js';
import { grouped } from '../../kernel/objects.js';
import { sum } from '../../kernel/statistics.js';
import { isShuffle } from '../../model/job/source.js';
import { declaredName, type Stage, stageName } from '../../model/job/stage.js';
import { sourcesOf } from '../../model/job/tree.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { JobNames } from '../job-names.js';
import type { ComparedStage, Place } from './results.js';

const LOGGED_FIGURES = [
  'tasks',
  'duration_ms',
  'disk_spilled_bytes',
  'shuffle_read_bytes',
  'shuffle_write_bytes',
] as const;

type Shuffled = Partial<Pick<ComparedStage, 'shuffle_read_bytes' | 'shuffle_write_bytes'>>;

/** What a log counted of each stage's shuffles. The simulation of a failed run may stop before it gets to them. */
function countedShuffles(stages: Stage[]): Map<string, Shuffled> {
  const byStage = new Map<string, Shuffled>();
  const note = (stage: string, figures: Shuffled): unknown => byStage.set(stage, { ...byStage.get(stage), ...figures });
  for (const [position, stage] of stages.entries()) {
    const read = sourcesOf(stage)
      .filter(isShuffle)
      .filter(({ guessed }) => !guessed);
    if (read.length > 0)
      note(stageName(stage, position), { shuffle_read_bytes: sum(read.map(({ stored_size: bytes = 0 }) => bytes)) });
    for (const { stage: writer, stored_size: bytes } of read) if (writer) note(writer, { shuffle_write_bytes: bytes });
  }
  return byStage;
}

/** One of the two runs: its log, and its model at the size and under the settings that were asked for. */
export class Side {
  readonly names: JobNames;
  private readonly loggedNames: Set<string>;
  private readonly shuffled: Map<string, Shuffled>;
  private readonly simulated: Map<string, StageSummary[]>;

  constructor(
    readonly log: Log,
    readonly scenario: Scenario,
    readonly run: RunResult,
  ) {
    this.names = new JobNames(scenario);
    this.loggedNames = new Set(scenario.stages.map(stageName));
    this.shuffled = countedShuffles(log.job.stages);
    this.simulated = this.byLoggedStage(run);
  }

  /** A simulation may cut a logged stage into parts, or run it twice. */
  loggedNameOf(simulated: string): string {
    return declaredName(simulated, this.loggedNames);
  }

  byLoggedStage({ stages }: RunResult): Map<string, StageSummary[]> {
    return grouped(stages, ({ stage }) => this.loggedNameOf(stage));
  }

  partsOf(stage: string): StageSummary[] {
    return this.simulated.get(stage) ?? [];
  }

  placeOf(stage: string): Place {
    const label = this.partsOf(stage).find((part) => part.stage === stage)?.label ?? '';
    const { own, query } = this.names.callSitesOf(stage);
    return { stage, label, call_site: own ?? query ?? null };
  }

  /** What the log shows of a stage, or else what the simulation does. */
  figuresOf(stage: string, isPredicted: boolean): ComparedStage {
    const parts = this.partsOf(stage);
    const logged: Partial<ComparedStage> = isPredicted
      ? {}
      : { ...this.log.recording.stages.get(stage), ...this.shuffled.get(stage) };
    const figures = LOGGED_FIGURES.map((name) => [
      name,
      Math.round(logged[name] ?? sum(parts.map((part) => part[name]))),
    ]);
    return {
      ...this.placeOf(stage),
      ...this.names.of(stage),
      execution: parts[0]?.execution ?? null,
      ...Object.fromEntries(figures),
    };
  }
}

export type Sides = [before: Side, after: Side];
