import type { Checked, CheckReport, ExpectationLine, Status } from '../analysis/check/results.js';
import { counted, formatCount } from '../quantities/format.js';
import { type LeftOut, leftOutText } from './left-out-text.js';
import { markdownComment, markdownTable, markdownText } from './markdown.js';
import { columns, printable, type Style, wrap } from './text.js';

const LABELS: Readonly<Record<Status, string>> = {
  passed: 'pass',
  known: 'known',
  unsure: 'UNSURE',
  failed: 'FAIL',
  error: 'ERROR',
};
const SOLE_VERDICTS: Readonly<Record<Status, string>> = {
  passed: 'The check passes.',
  known: 'Nothing new breaks. The check is already broken on the baseline.',
  unsure: 'The check is unsure, and so does not pass.',
  failed: 'The check fails.',
  error: 'The check could not be run.',
};
const LABEL_WIDTH = 7;
const MAX_LINES_IN_VIEW = 24;

/** The file, and the variant or combination. */
export function checkedName({ file, variant, vary }: Checked): string {
  const parts = [variant, ...Object.entries(vary).map(([key, value]) => `${key}=${value}`)].filter(
    (part) => part !== null,
  );
  return parts.length > 0 ? `${file} [${parts.join(', ')}]` : file;
}

export function errorLines({ errors = [] }: Checked): string[] {
  return errors.map(({ message, hint, position }) =>
    [position && `${[position.file, position.line].filter(Boolean).join(':')}:`, message, hint]
      .filter(Boolean)
      .join(' '),
  );
}

/** Without any certainty, the simulated figures would only mislead. */
export function shownLines({ certainty, expectations }: Checked): ExpectationLine[] {
  return certainty === 'none' ? [] : expectations;
}

/** The expectations that fail the check. */
export function newlyBroken({ expectations }: Checked): ExpectationLine[] {
  return expectations.filter(({ holds, known, unsure }) => !holds && !known && !unsure);
}

function remarkOn({ known, unsure }: ExpectationLine): string {
  return unsure ? '(could go either way)' : known ? '(on the baseline too)' : '';
}

export function lineText(line: ExpectationLine): string {
  return `${line.name}: expected ${line.expected_text}, predicted ${line.seen_text} ${remarkOn(line)}`.trimEnd();
}

/** One result: each expectation beside the predicted value. */
export function checkedText(result: Checked, style: Style): string {
  const { colors } = style;
  const paint = {
    passed: colors.green,
    known: colors.yellow,
    unsure: colors.yellow,
    failed: colors.red,
    error: colors.red,
  };
  const indent = ' '.repeat(LABEL_WIDTH);
  const lines = shownLines(result);
  const rows = columns(
    lines.map((line) => [
      line.unsure ? '?' : line.holds ? '✓' : '✗',
      line.name,
      `expected ${line.expected_text}`,
      `predicted ${line.seen_text}`,
      remarkOn(line),
    ]),
    'lllll',
  );
  return `${[
    paint[result.status](LABELS[result.status].padEnd(LABEL_WIDTH)) + colors.bold(printable(checkedName(result))),
    ...rows.map(
      (row, index) => indent + (lines[index].holds && !lines[index].unsure ? row : paint[result.status](row)),
    ),
    ...result.notes.flatMap((note) => wrap(note, style, indent)).map(colors.dim),
  ].join('\n')}\n`;
}

function checkVerdict({ counts, results }: CheckReport): string {
  if (results.length === 0) return 'This shard has nothing to check: the others have it all.';
  if (results.length === 1) return SOLE_VERDICTS[results[0].status];
  if (counts.passed === results.length) return `All ${counted(results.length, 'check')} pass.`;
  const parts: [number, string][] = [
    [counts.failed, 'failed'],
    [counts.error, 'could not be run'],
    [counts.unsure, 'unsure'],
    [counts.known, 'already broken on the baseline'],
    [counts.passed, 'passed'],
  ];
  const listed = parts.filter(([count]) => count > 0).map(([count, words]) => `${formatCount(count)} ${words}`);
  const lead = counts.known + counts.passed === results.length ? 'Nothing new breaks. ' : '';
  return `${lead}${counted(results.length, 'check')}: ${listed.join(', ')}.`;
}

/** The verdict, and each result. A list that scrolls the verdict away ends with it too, as CI shows the end of a log. */
export function checkText(report: CheckReport, leftOut: LeftOut[], style: Style): string {
  const verdict = `${style.colors.bold(checkVerdict(report))}\n`;
  const results = report.results.map((result) => checkedText(result, style)).join('');
  const hasFailedRun = report.results.some(
    ({ status, figures }) => status === 'failed' && figures?.outcome === 'failed',
  );
  const nextStep = hasFailedRun ? '\nGive a job that fails to `spillway run`, which simulates cures.\n' : '';
  const text = `${verdict}${results && '\n'}${results}${leftOutText(leftOut, style)}${nextStep}`;
  return text.split('\n').length > MAX_LINES_IN_VIEW ? `${text}\n${verdict}` : text;
}

/** The verdict, and then only what needs a look. */
export function checkMarkdown(report: CheckReport): string {
  const of = (...statuses: Status[]): Checked[] => report.results.filter(({ status }) => statuses.includes(status));
  const rows = of('failed').flatMap((result) =>
    newlyBroken(result).map((line) => [checkedName(result), line.name, line.expected_text, line.seen_text]),
  );
  const remarks = of('error', 'unsure', 'failed').flatMap((result) => [
    ...errorLines(result),
    ...result.notes.map((note) => `${checkedName(result)}: ${note}`),
  ]);
  const noted = of('known', 'passed').filter(({ notes }) => notes.length > 0).length;
  return markdownComment([
    [`**${checkVerdict(report)}**`],
    noted > 0
      ? [
          `The notes on ${counted(noted, 'check')} with no new failure, such as a close limit or an unknown, are left out here. \`spillway check\` prints them.`,
        ]
      : [],
    rows.length > 0 ? markdownTable([['job', 'figure', 'expected', 'predicted'], ...rows], 'llll') : [],
    [...new Set(remarks)].map((remark) => `- ${markdownText(remark)}`),
  ]);
}
