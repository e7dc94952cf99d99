import { STANDARD_PRICES } from '../analysis/cost.js';
import type { ComparedRun, ComparedStage, Diff, StageChange } from '../analysis/diff/results.js';
import { areWhole } from '../analysis/diff/results.js';
import { sum } from '../kernel/statistics.js';
import { bytesOrDash, counted, formatDuration, formatShare } from '../quantities/format.js';
import { KIB } from '../quantities/units.js';
import { costNote } from './cost-text.js';
import { diffDoubts, diffVerdict } from './diff-verdict.js';
import { AMOUNT_COLUMNS, changeLists, headroomOfRun, signed, stageChangesThatMatter } from './diff-words.js';
import { markdownComment, markdownTable, markdownText } from './markdown.js';
import { MIN_LABEL_WIDTH, paragraphs, roomBeside, type Style, shortened, table, wrap } from './text.js';
import { CERTAINTY_REMARKS } from './verdict.js';

const SHOWN = { terminal: { changes: 5, stages: 10 }, comment: { changes: 10, stages: 20 } };
const FIGURES_ALIGNMENT = 'lrrrll';
const STAGES_ALIGNMENT = 'lll';

/** The causes that have a share in any figure. */
export function shownCauses(diff: Diff): Diff['causes'] {
  return areWhole(diff) ? diff.causes.filter((share) => AMOUNT_COLUMNS.some(([, of]) => of(share) !== 0)) : [];
}

/** The earlier run, each cause's share, and the later run: the rows add up. */
export function figureRows(diff: Diff): string[][] {
  const runRow = (name: string, run: ComparedRun): string[] => [
    name,
    ...AMOUNT_COLUMNS.map(([, of, format]) => format(of(run))),
    run.is_partial ? 'partial log' : run.outcome + (diff.is_predicted ? CERTAINTY_REMARKS[run.certainty] : ''),
    headroomOfRun(run),
  ];
  const shares = shownCauses(diff).map((share) => [
    share.cause,
    ...AMOUNT_COLUMNS.map(([, of, format]) => signed(of(share), format)),
    '',
    '',
  ]);
  return [
    ['', ...AMOUNT_COLUMNS.map(([label]) => label), 'outcome', 'headroom'],
    runRow('before', diff.before),
    ...shares,
    runRow('after', diff.after),
  ];
}

export function figuresLegend(diff: Diff): string {
  return [
    shownCauses(diff).length > 0 && "Each cause's share is simulated.",
    areWhole(diff) && `Times within ${formatShare(diff.noise)} of each other are noise.`,
    "Headroom is the multiple of a run's data at which the job is predicted to fail.",
    costNote(diff.after.cost === undefined ? STANDARD_PRICES : null),
  ]
    .filter(Boolean)
    .join(' ');
}

export const STAGE_FIGURES: readonly [
  label: string,
  of: (stage: ComparedStage) => number,
  format: (value: number) => string,
][] = [
  ['time', (stage) => stage.duration_ms, formatDuration],
  ['shuffle read', (stage) => stage.shuffle_read_bytes, bytesOrDash],
  ['shuffle write', (stage) => stage.shuffle_write_bytes, bytesOrDash],
  ['disk spill', (stage) => stage.disk_spilled_bytes, bytesOrDash],
];

/** "2 s → 3 s", or the one value where the runs agree or only one has the stage. */
export function bothValues({ before, after }: StageChange, textOf: (stage: ComparedStage) => string): string {
  const texts = [...new Set([before, after].flatMap((stage) => (stage ? textOf(stage) : [])))];
  // A dash beside an arrow reads as a minus.
  return texts.map((text) => (text === '-' && texts.length > 1 ? 'none' : text)).join(' → ');
}

const labelOf = ({ before, after }: StageChange): string => (after ?? before)?.label ?? '';

function stageRows(stages: StageChange[], labelWidth: number): string[][] {
  const figures = STAGE_FIGURES.filter(([, of]) =>
    stages.some(({ before, after }) => [before, after].some((one) => one && of(one) > 0)),
  );
  return [
    ['Stage', '', '', ...figures.map(([label]) => label)],
    ...stages.map((stage) => [
      bothValues(stage, (one) => one.stage),
      labelWidth > 0 ? shortened(labelOf(stage), labelWidth) : '',
      stage.change === 'same' ? '' : stage.change,
      ...figures.map(([, of, format]) => bothValues(stage, (one) => format(of(one)))),
    ]),
  ];
}

/** The labels get what the figures leave of the line, or else a line of their own. */
function stageLines(stages: StageChange[], style: Style): string[] {
  const room = roomBeside(stageRows(stages, 0), style, STAGES_ALIGNMENT);
  if (room >= MIN_LABEL_WIDTH) return table(stageRows(stages, room), style, STAGES_ALIGNMENT);
  const [heading, ...lines] = table(stageRows(stages, 0), style, STAGES_ALIGNMENT);
  return [
    heading,
    ...lines.flatMap((line, index) => [line, ...wrap(labelOf(stages[index]), style, '  ').map(style.colors.dim)]),
  ];
}

/** Why the rows of the stages do not add up to those of the runs. */
function stageNotes(diff: Diff, shown: StageChange[]): string[] {
  const rest = diff.stages.length - shown.length;
  const hasRepeatedSpill = (['before', 'after'] as const).some(
    (side) =>
      diff[side].outcome !== 'ok' &&
      diff[side].disk_spilled_bytes > sum(diff.stages.map((stage) => stage[side]?.disk_spilled_bytes ?? 0)) + KIB,
  );
  return [
    ...(rest > 0 ? [`The JSON also has ${counted(rest, 'more stage')}.`] : []),
    ...(hasRepeatedSpill ? ["A run's spill also counts the tasks that ran again after a failure."] : []),
  ];
}

export function diffText(diff: Diff, style: Style): string {
  const { colors } = style;
  const shown = stageChangesThatMatter(diff.stages, SHOWN.terminal.stages);
  return paragraphs([
    wrap(diffVerdict(diff), style).map(colors.bold),
    [...diffDoubts(diff), ...diff.notes].flatMap((doubt) => wrap(doubt, style)).map(colors.yellow),
    [...table(figureRows(diff), style, FIGURES_ALIGNMENT), ...wrap(figuresLegend(diff), style).map(colors.dim)],
    ...changeLists(diff, SHOWN.terminal.changes).map(({ title, sentences }) => [
      colors.bold(title),
      ...sentences.flatMap((sentence) => wrap(sentence, style, '- ')),
    ]),
    [...stageLines(shown, style), ...stageNotes(diff, shown).map(colors.dim)],
  ]);
}

/** The verdict, and then only what changed. The stages are folded away. */
export function diffMarkdown(diff: Diff): string {
  const shown = stageChangesThatMatter(diff.stages, SHOWN.comment.stages);
  return markdownComment([
    [`**${markdownText(diffVerdict(diff))}**`],
    ...[...diffDoubts(diff), ...diff.notes].map((doubt) => [markdownText(doubt)]),
    markdownTable(figureRows(diff), FIGURES_ALIGNMENT),
    ...changeLists(diff, SHOWN.comment.changes).flatMap(({ title, sentences }) => [
      [`**${title}**`],
      sentences.map((sentence) => `- ${markdownText(sentence)}`),
    ]),
    ['<details><summary>Stages</summary>'],
    markdownTable(stageRows(shown, Infinity), STAGES_ALIGNMENT),
    stageNotes(diff, shown),
    [figuresLegend(diff)],
    ['</details>'],
  ]);
}
