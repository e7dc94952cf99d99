import type { Summary } from '../../analysis/summary.js';
import type { Assumption } from '../../engine/results.js';
import { usableHeapBytes } from '../../memory/process-memory.js';
import { stagesThatMatter } from '../../output/stage-table.js';
import { shortened } from '../../output/text.js';
import { formatCount } from '../../quantities/format.js';
import { layoutOf } from '../../scenario/platform.js';
import type { Scenario } from '../../scenario/schema.js';
import { publicScenario } from '../../scenario/secrets.js';
import type { RunDigest } from '../run-data.js';
import { controlsOf, keyedStageOf } from './controls.js';
import type { Recorder } from './recorder.js';
import { settingLines } from './setting-lines.js';

const MAX = { stages: 2000, executors: 96, assumptions: 200, stagesOfAssumption: 8, characters: 2000 };

function bounded<Note extends Assumption>(note: Note): Note {
  const { text, stages } = note;
  const more = stages.length - MAX.stagesOfAssumption;
  return {
    ...note,
    text: shortened(text, MAX.characters),
    stages: more > 1 ? [...stages.slice(0, MAX.stagesOfAssumption), `${formatCount(more)} more`] : stages,
  };
}

/** `keyedStage` keeps a what-if's controls on the stage that the starting point chose. */
export function digestRun(
  scenario: Scenario,
  summary: Summary,
  recorder: Recorder,
  keyedStage: number | undefined = keyedStageOf(scenario, summary),
): RunDigest {
  const stages = summary.stages.length > MAX.stages ? stagesThatMatter(summary, MAX.stages) : summary.stages;
  const ranked = recorder.executors();
  const worstId = summary.failure_report?.executor ?? ranked[0]?.id;
  const listed = ranked.filter(({ id }, rank) => rank < MAX.executors || id === worstId);
  const layout = layoutOf(scenario);
  const shown = publicScenario(scenario);
  return {
    summary: {
      ...summary,
      stages,
      assumptions: summary.assumptions.slice(0, MAX.assumptions).map(bounded),
      unknowns: summary.unknowns.slice(0, MAX.assumptions).map(bounded),
    },
    description: scenario.description && shortened(scenario.description, MAX.characters),
    stageCount: summary.stages.length,
    partitionSizes: stages.map(({ stage }) => recorder.sizesOf(stage)),
    layout,
    usableHeapBytes: usableHeapBytes(layout),
    executorCount: ranked.length,
    executors: listed.sort((a, b) => a.id - b.id),
    worst: recorder.historyOf(worstId),
    settings: settingLines(shown),
    controls: controlsOf(shown, summary, keyedStage),
    keyedStage,
  };
}
