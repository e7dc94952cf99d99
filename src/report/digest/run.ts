import type { QuerySummary } from '../../analysis/queries.js';
import type { Summary } from '../../analysis/summary.js';
import type { StageSummary } from '../../engine/results.js';
import { usableHeapBytes } from '../../memory/process-memory.js';
import { tablesOf } from '../../model/job/tables.js';
import { layoutOf } from '../../model/setup/platform.js';
import { stagesThatMatter } from '../../output/stage-table.js';
import { shortened } from '../../output/text.js';
import { stagesOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { publicScenario } from '../../scenario/secrets.js';
import type { Overrides } from '../../scenario/what-if/overrides.js';
import type { KeyPlace, RunDigest } from '../run-data.js';
import { settingControls } from './controls.js';
import { growthControls } from './growth-controls.js';
import { keyControls } from './key-controls.js';
import type { Recorder } from './recorder.js';
import { settingLines } from './setting-lines.js';
import { knownNotes, unknownControls } from './unknown-controls.js';

/** A list may be cut, and the page then says so. No entry of one ever is. */
const MAX = {
  stages: 2000,
  executors: 96,
  notes: 200,
  settings: 400,
  descriptionCharacters: 2000,
  queryCharacters: 300,
};

/** What keeps a what-if's controls on the same things as those of its starting point. */
export interface Continuity {
  keyPlace?: KeyPlace;
  /** Tables as the flags so far spell them. */
  scaledTables?: string[];
  /** What `--set` has so far. */
  set?: Overrides['set'];
}

/** Those that have one of these stages. A query's text may be a whole script, and its start is enough to know it by. */
function queriesWith(stages: StageSummary[], queries: QuerySummary[]): QuerySummary[] {
  const executions = new Set(stages.map(({ execution }) => execution));
  return queries
    .filter(({ execution }) => executions.has(execution))
    .map(({ description, ...query }) => ({
      ...query,
      ...(description && { description: shortened(description, MAX.queryCharacters) }),
    }));
}

export function digestRun(scenario: Scenario, summary: Summary, recorder: Recorder, from: Continuity = {}): RunDigest {
  const { scaledTables = [] } = from;
  const stages = summary.stages.length > MAX.stages ? stagesThatMatter(summary, MAX.stages) : summary.stages;
  const ranked = recorder.executors();
  // A stream's later failures are on new executors, which do not show how the state grew.
  const worstId = (summary.stream?.first_failure ?? summary.failure_report)?.executor ?? ranked[0]?.id;
  const listed = ranked.filter(({ id }, rank) => rank < MAX.executors || id === worstId);
  const layout = layoutOf(scenario);
  const shown = publicScenario(scenario);
  const settings = settingLines(shown);
  const { place: keyPlace, controls: ofKey } = keyControls(shown, summary, from.keyPlace);
  return {
    summary: {
      ...summary,
      stages,
      ...(summary.queries && { queries: queriesWith(stages, summary.queries) }),
      assumptions: summary.assumptions.slice(0, MAX.notes),
      unknowns: summary.unknowns.slice(0, MAX.notes),
    },
    description: scenario.description && shortened(scenario.description, MAX.descriptionCharacters),
    stageCount: summary.stages.length,
    partitionSizes: stages.map(({ stage }) => recorder.sizesOf(stage)),
    layout,
    usableHeapBytes: usableHeapBytes(layout),
    executorCount: ranked.length,
    executors: listed.sort((a, b) => a.id - b.id),
    worst: recorder.historyOf(worstId),
    settings: settings.slice(0, MAX.settings),
    controls: [
      ...settingControls(shown, summary, keyPlace?.stage),
      ...growthControls(shown, summary, scaledTables),
      ...ofKey,
      ...unknownControls(shown, summary),
    ],
    knownNotes: knownNotes(from.set ?? {}),
    keyPlace,
    counts: {
      assumptions: summary.assumptions.length,
      unknowns: summary.unknowns.length,
      settings: settings.length,
      tables: tablesOf(stagesOf(scenario)).size,
    },
  };
}
