// The one table of docs/accuracy.md, which the scorer writes so that it is always today's.
import type { SetName } from './cases.js';
import type { Scores } from './measures.js';

const COLUMNS: [heading: string, set: SetName][] = [
  ['SQL, other settings', 'ordinary-blind'],
  ['SQL, more data', 'growth-blind'],
  ['Scala', 'objects-blind'],
  ['Python', 'python-blind'],
  ['Streams', 'streams-blind'],
  ['From a failed run', 'failures-blind'],
];

const ROWS: [label: string, measure: string, unit?: string][] = [
  ['What-ifs', 'runs'],
  ['Ran out of memory on Spark', 'ran out of memory'],
  ['Of those, missed', 'of those, missed'],
  ['Missed with high certainty', 'missed, and with no doubt'],
  ['False alarms', 'false alarms'],
  ['Healthy runs doubted', 'healthy runs doubted, %', '%'],
  ['Right about whether it spills', 'spills or not, % right', '%'],
  ['Memory spill, median error', 'memory spill, median % off', '%'],
  ["A task's peak, median error", 'task peak, median % off', '%'],
  ['Time, median error', 'duration, median % off', '%'],
  ['Time, error at the 90th percentile', 'duration, p90 % off', '%'],
  ['Resident memory, median error', 'resident memory, median % off', '%'],
  ['Real figures inside the likely range', 'inside `likely`, %', '%'],
  ['Failing batch, median error', 'batch of the first failure, median % off', '%'],
];

/** The page, with its table made of these scores. */
export function withBlindTable(doc: string, scoresBySet: Record<string, Scores>): string {
  const rows = [
    ['', ...COLUMNS.map(([heading]) => heading)],
    ['---', ...COLUMNS.map(() => '--:')],
    ...ROWS.map(([label, measure, unit = '']) => [
      label,
      ...COLUMNS.map(([, set]) => scoresBySet[set]?.[measure]).map((value) =>
        typeof value === 'number' ? `${value}${unit}` : '',
      ),
    ]),
  ];
  return doc.replace(/(^\|.*\n)+/m, () => rows.map((cells) => `| ${cells.join(' | ')} |\n`).join(''));
}
