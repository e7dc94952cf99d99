import { flagList } from '../analysis/findings/change.js';
import { type Finding, type Remedy, type RemedyVerdict, works } from '../analysis/findings/finding.js';
import type { Summary } from '../analysis/summary.js';
import { placeText } from '../model/job/stage-title.js';
import { counted, filledLines } from '../quantities/format.js';
import { printable, type Style, shortened, wrap } from './text.js';
import { isAllClear } from './verdict.js';

/** How much of each finding is shown. */
export interface FindingDetail {
  findings: number;
  working: number;
  failing: number;
}

export const VERDICT_WORDS: Readonly<Record<RemedyVerdict, string>> = {
  cures: 'cures',
  helps: 'helps',
  uncertain: 'may work',
  no_help: 'no help',
  fails: 'fails',
};
const INDENT = 11;
const MAX_FLAG_LINES = 3;
const NAME_WIDTH = 30;

export function findingsText(summary: Summary, detail: FindingDetail, style: Style): string[] {
  const { findings, recorded } = summary;
  if (findings.length === 0) return isAllClear(summary) ? wrap(noFindingsText(summary), style) : [];
  const shown = findings.slice(0, detail.findings);
  const blocks = shown.map((finding) => ({ finding, remedies: chosen(finding.remedies, detail, style) }));
  const hidden = blocks.reduce((count, { finding, remedies }) => count + finding.remedies.length - remedies.length, 0);
  const more = [
    findings.length > shown.length && counted(findings.length - shown.length, 'more finding'),
    hidden > 0 && counted(hidden, 'more simulated change'),
  ].filter(Boolean);
  const lacksNames = recorded && findings.some(({ stage }) => stage !== null) && !findings.some(({ where }) => where);
  const pointers = [
    more.length > 0 && `The report has ${more.join(' and ')}.`,
    lacksNames && "With --keep-names, a log gives a stage's tables, keys and line of code.",
  ].filter(Boolean);
  const isPlaced = (finding: Finding): boolean => shown.find(({ stage }) => stage === finding.stage) !== finding;
  return [
    ...blocks.flatMap(({ finding, remedies }) =>
      findingLines(isPlaced(finding) ? { ...finding, where: null } : finding, remedies, style),
    ),
    ...(pointers.length > 0 ? wrap(pointers.join(' '), style, '  ').map(style.colors.dim) : []),
  ];
}

export function noFindingsText({ disk_spilled_bytes: spilledBytes }: Summary): string {
  return spilledBytes > 0
    ? 'There are no findings. The spill costs too little time to call for a change.'
    : 'There are no findings: skew, partitions, GC and memory are in order.';
}

/** The best, with both a setting and a change to the code where there are such. Then the obvious ones that fall short. */
function chosen(remedies: Remedy[], { working, failing }: FindingDetail, style: Style): Remedy[] {
  const isShort = (remedy: Remedy): boolean =>
    !works(remedy) || (remedy.verdict === 'uncertain' && remedies[0].verdict !== 'uncertain');
  // A setting whose flags cannot be shown is of little use here.
  const good = remedies.filter(
    (remedy, rank) => !isShort(remedy) && (rank === 0 || remedy.instruction || wrappedFlags(remedy, style)),
  );
  const best = good.slice(0, working);
  const lacks = (kind: Remedy['change']): boolean => best.every(({ change }) => change !== kind);
  const otherKind = lacks('setting')
    ? good.find(({ change }) => change === 'setting')
    : lacks('code') && good.find(({ change, verdict }) => change === 'code' && verdict === best.at(-1)?.verdict);
  if (otherKind && working > 1) best[working - 1] = otherKind;
  const short = remedies.filter(isShort);
  // A real run may yet prove the best uncertain one, so it is shown before those that fail.
  const shown = [...new Set([...short.filter(works).slice(0, 1), ...short.toReversed()])].slice(0, failing);
  return [...best, ...short.filter((remedy) => shown.includes(remedy))];
}

function findingLines(finding: Finding, remedies: Remedy[], style: Style): string[] {
  const { severity, stage, label, where, title, text, caveats, untried } = finding;
  const { colors } = style;
  const paint = { failure: colors.red, warning: colors.yellow, note: String }[severity];
  const place = placeText({ stage: stage && shortened(stage, NAME_WIDTH), label });
  const hasNoWorkingRemedy = severity !== 'note' && finding.remedies.length > 0 && !finding.remedies.some(works);
  const notes = [
    ...caveats,
    ...(hasNoWorkingRemedy && untried.length === 0 ? ['No change that was tried works.'] : []),
    ...(untried.length > 0
      ? [`Not tried, as the job takes long to simulate: ${untried.map((change) => change.title).join('; ')}.`]
      : []),
  ];
  return [
    ...wrap(title + place, style).map((line) => colors.bold(paint(line))),
    // Why no executor starts is in the verdict already.
    ...(finding.kind === 'setup' ? [] : wrap(text, style, '  ')),
    ...(where ? wrap(where, style, '  ') : []),
    ...remedies.flatMap((remedy) => remedyLines(remedy, style)),
    ...notes.flatMap((note) => wrap(note, style, '  ')),
  ];
}

function remedyLines(remedy: Remedy, style: Style): string[] {
  const { colors } = style;
  const { title, change, instruction, verdict, effect } = remedy;
  const paint = verdict === 'cures' ? colors.green : works(remedy) ? colors.yellow : colors.red;
  const lead = `  ${VERDICT_WORDS[verdict]}`.padEnd(INDENT);
  const [first, ...rest] = wrap(`${title} (${change}): ${effect}`, style, lead);
  const flags = works(remedy) ? (wrappedFlags(remedy, style) ?? ['Its flags are long, and are in the report.']) : [];
  const how = works(remedy) && instruction ? wrap(instruction, style, ' '.repeat(INDENT)) : [];
  return [
    paint(lead) + first.slice(INDENT),
    ...rest,
    ...how,
    ...flags.map((line) => colors.dim(' '.repeat(INDENT) + line)),
  ];
}

/** Broken only between flags, and with a backslash, so that the lines can be pasted. */
function wrappedFlags({ overrides }: Remedy, { width }: Style): string[] | undefined {
  const room = width - INDENT - 2;
  const lines = filledLines(flagList(overrides).map(printable), room);
  if (lines.length > MAX_FLAG_LINES || lines.some((line) => line.length > room)) return undefined;
  return lines.map((line, index) => (index < lines.length - 1 ? `${line} \\` : line));
}
