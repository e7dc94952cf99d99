import { type LabelledStage, stagesTitle } from '../scenario/stage-label.js';

export { stageTitle } from '../scenario/stage-label.js';

const MAX_LISTED = 8;

/**
 * Names stages of a result with their labels, as "stage 50 (sort)" or "stages 3, 5 (sort) and 4 (window)". One that the
 * result does not list goes by its name alone.
 */
export function stageTitles({ stages }: { stages: LabelledStage[] }): (names: string[], max?: number) => string {
  const labels = new Map(stages.map(({ stage, label }) => [stage, label]));
  return (names, max = MAX_LISTED) =>
    stagesTitle(
      names.map((stage) => ({ stage, label: labels.get(stage) ?? '' })),
      max,
    );
}
