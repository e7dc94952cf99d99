import type { Checked, CheckReport } from '../analysis/check/results.js';
import { checkedName, errorLines, lineText, newlyBroken, shownLines } from './check-text.js';
import { printable } from './text.js';

export const JUNIT_SIGNATURE = '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="spillway"';

function xml(text: string): string {
  return printable(text)
    .replace(/[\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD')
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function testCase(result: Checked): string {
  const details = [...shownLines(result).map(lineText), ...result.notes, ...errorLines(result)].map(xml).join('\n');
  const element = (name: string, message: string): string => `<${name} message="${xml(message)}">${details}</${name}>`;
  const body = {
    passed: `<system-out>${details}</system-out>`,
    known: element(
      'skipped',
      result.expectations
        .filter(({ known }) => known)
        .map(lineText)
        .join('; '),
    ),
    failed: element('failure', newlyBroken(result).map(lineText).join('; ')),
    unsure: element('error', result.notes.join(' ')),
    error: element('error', errorLines(result).join(' ')),
  }[result.status];
  return `    <testcase classname="${xml(result.scenario)}" name="${xml(checkedName(result))}" file="${xml(result.file)}">\n      ${body}\n    </testcase>\n`;
}

/** One test case for each result. */
export function junitText({ counts, results }: CheckReport): string {
  const totals = `tests="${results.length}" failures="${counts.failed}" errors="${counts.error + counts.unsure}"`;
  return `${JUNIT_SIGNATURE} ${totals}>
  <testsuite name="spillway check" ${totals} skipped="${counts.known}">
${results.map(testCase).join('')}  </testsuite>
</testsuites>
`;
}
