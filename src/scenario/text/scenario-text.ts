import { withoutHashes } from '../../model/job/name-hashes.js';
import { strayNames } from '../repeats/stray-names.js';
import type { Scenario, StageEntry } from '../schema/schema.js';
import { detailsText } from './details-text.js';
import { foldRepeats, type NamedEntry } from './fold-repeats.js';
import { IMPORT_SIGNATURE } from './import-signature.js';
import { importedBlockOf } from './imported-block.js';
import { spelled } from './spelling.js';
import { stagesText } from './stages-text.js';
import { comment, field, LINE_WIDTH } from './yaml-lines.js';

const HEADER = [
  `${IMPORT_SIGNATURE} Stage names and execution numbers are those of the Spark UI.`,
  '# Change a setting or a size here, then: spillway run FILE',
];

const RULE = `# ${'='.repeat(LINE_WIDTH - 2)}`;
const DIVIDER = [RULE, '# Recorded detail. All that follows was measured or fitted, and needs no review.', RULE];

/** Fields that are not named here stand between these and the recorded detail. */
const REVIEWED = ['name', 'description', 'spark', 'java', 'language', 'cluster', 'conf', 'stream', 'stages', 'queries'];
const RECORDED = ['jvm', 'measured_with', 'recorded', 'details', 'imported', 'fit'];

const SECTION_NOTES: Record<string, string[]> = {
  cluster: ['What the job ran on.'],
  conf: ['The settings that the model uses. A change here is a what-if.'],
  stream: ['How the input arrives. The stages below are one micro-batch of it.'],
  stages: ['What each stage does: `read` is its data, and `operators` is its work.'],
  queries: ["What the job's code calls each query."],
  assumptions: ['What the log does not show.'],
  unknowns: ['What the log leaves open, and how far each could go.'],
  unmodelled: ['What the job has and the model lacks. While an entry stands here, no result is certain.'],
  measured_with: ['What the sizes of objects and the GC times were measured with.'],
  jvm: ["What the log shows of the executors' JVM."],
  recorded: ['What really happened. No setting changes it.'],
  details: [
    'A line for each stage, in the order of the job. `after` is what it waited for, `delay` is time on the driver, and `observed` is what Spark measured.',
  ],
  imported: [
    'What this file said when it was written. A size that is edited above is set against it, so that later stages follow.',
  ],
  fit: [
    'Guesses, not facts: speeds, and the values that the recording allows for each unknown.',
    'Delete this block to have it fitted again.',
  ],
};

const REPEATS_NOTE = 'A stage that repeats is written once, and an edit of it holds for all its `repeats`.';
const PLACEHOLDER_NOTE =
  'Where they differ, a placeholder such as $rows stands for the value on the line of each under `details`. Write a figure in its place to give that to all of them; their own values then no longer count.';

const isNamed = (stage: StageEntry): stage is NamedEntry => stage.name !== undefined;

function section(key: string, lines: string[], furtherNotes: string[] = []): string[] {
  const notes = [...(SECTION_NOTES[key] ?? []), ...furtherNotes].flatMap((note) => comment(note));
  return notes.length > 0 ? ['', ...notes, ...lines] : lines;
}

/** `stages` and `details`. Names tie the two together, so a scenario whose names do not add up is written as it is. */
function stageSections(scenario: Scenario): Record<string, string[]> {
  const { stages, queries } = scenario;
  const [stray] = strayNames(scenario, new Set(stages.map(({ name }) => name)));
  if (stray || stages.length === 0 || !stages.every(isNamed)) return {};
  const folds = foldRepeats(stages);
  const notes = [
    ...(folds.length < stages.length ? [REPEATS_NOTE] : []),
    ...(folds.some(({ placeholders }) => placeholders.length > 0) ? [PLACEHOLDER_NOTE] : []),
  ];
  return {
    stages: section('stages', stagesText(stages, folds, queries), notes),
    details: section('details', detailsText(stages, folds)),
  };
}

/** The scenario as a commented YAML file that reads back as the same scenario, less the hashes of a log's names. */
export function scenarioText(given: Scenario): string {
  const scenario = withoutHashes(given);
  const { replay: _workedOutOnLoading, ...fit } = scenario.fit ?? {};
  const fields: Record<string, unknown> = {
    ...scenario,
    imported: importedBlockOf(scenario),
    fit: scenario.fit && fit,
  };
  const ofStages = stageSections(scenario);
  const linesOf = (key: string, width: number): string[] =>
    ofStages[key] ??
    (fields[key] === undefined ? [] : section(key, field(key, spelled(key, fields[key]), width, true)));
  const others = Object.keys(fields).filter((key) => !REVIEWED.includes(key) && !RECORDED.includes(key));
  const reviewed = [...REVIEWED, ...others].flatMap((key) => linesOf(key, LINE_WIDTH));
  const recorded = RECORDED.flatMap((key) => linesOf(key, Infinity));
  const start = reviewed[0] === '' ? HEADER : [...HEADER, ''];
  return [...start, ...reviewed, ...(recorded.length > 0 ? ['', ...DIVIDER] : []), ...recorded, ''].join('\n');
}
