import type {
  Amounts,
  Cause,
  ChangedJoin,
  ChangedKey,
  ChangedSetting,
  ChangedTable,
  ComparedRun,
  ComparedStage,
  Diff,
  Place,
  StageChange,
} from '../analysis/diff/results.js';
import { areWhole } from '../analysis/diff/results.js';
import { DIFF } from '../calibration/diff.js';
import { isFarOff } from '../kernel/statistics.js';
import { briefCallSite, stageTitle } from '../model/job/stage-title.js';
import { isUnnamedTable } from '../model/job/table-labels.js';
import { formatMetric } from '../model/metrics.js';
import { capitalized, counted, formatBytes, formatCost, formatDuration, formatShare } from '../quantities/format.js';
import { KIB } from '../quantities/units.js';
import { headroomText } from './audit-words.js';

// The terminal, the comment and the page all say a comparison in these words.

export const signed = (value: number, format: (size: number) => string): string =>
  value === 0 ? '-' : `${value > 0 ? '+' : '−'}${format(Math.abs(value))}`;

export const AMOUNT_COLUMNS: readonly [
  label: string,
  of: (one: Amounts) => number,
  format: (size: number) => string,
][] = [
  ['time', (one) => one.duration_ms, formatDuration],
  // The shares are rounded, which may leave a byte over.
  ['disk spill', (one) => (Math.abs(one.disk_spilled_bytes) < KIB ? 0 : one.disk_spilled_bytes), formatBytes],
  ['cost', (one) => one.cost ?? one.resource_cost, formatCost],
];

export function headroomOfRun(run: ComparedRun): string {
  return run.headroom === null ? 'not known' : headroomText(run);
}

export function hasLessHeadroom({ before, after }: Pick<Diff, 'before' | 'after'>): boolean {
  return !after.headroom_is_lower_bound && (after.headroom ?? Infinity) * DIFF.headroomFactor <= (before.headroom ?? 0);
}

/** "stage 3 (sort), at etl.py:42". */
export function placeWords(place: Place): string {
  const line = place.call_site && briefCallSite(place.call_site).replace(/^.* at /, '');
  return `${stageTitle(place)}${line ? `, at ${line}` : ''}`;
}

export function settingClause({ key, before, after }: ChangedSetting): string {
  if (before === null) return `${key} is now set to ${after}`;
  return after === null ? `${key} is no longer set to ${before}` : `${key} went from ${before} to ${after}`;
}

export function tableClause({ table, factor, before, after }: ChangedTable): string {
  const name = isUnnamedTable(table) ? 'a source without a name' : table;
  if (factor === null) return after ? `it now reads ${name}` : `it no longer reads ${name}`;
  if (!isFarOff(factor, 1, DIFF.tableFactor, 0))
    return `${name} went from ${before?.files} to ${counted(after?.files ?? 0, 'file')}`;
  if (factor >= 2) return `${name} grew to ${formatMetric('headroom', factor)} times its size`;
  return `${name} ${factor > 1 ? 'grew' : 'shrank'} by ${formatShare(Math.abs(factor - 1))}`;
}

export function joinClause({ before, after }: ChangedJoin): string {
  return `a ${before} became a ${after}`;
}

export function keyClause({ key_columns: columns, before, after }: ChangedKey): string {
  const key = columns.length > 0 ? `one value of ${columns.join(', ')}` : 'one key';
  if (before === null) return `${key} has ${formatShare(after)} of the rows`;
  return after > before
    ? `${key} became hot, with ${formatShare(after)} of the rows`
    : `${key} no longer has ${formatShare(before)} of the rows`;
}

export function shufflesClause({ before, after }: Pick<Diff, 'before' | 'after'>): string | undefined {
  const more = after.shuffles - before.shuffles;
  return more === 0
    ? undefined
    : `it has ${counted(Math.abs(more), more > 0 ? 'more shuffle' : 'shuffle')}${more > 0 ? '' : ' fewer'}`;
}

function tableSentence(table: ChangedTable): string {
  const sizes = [table.before, table.after].flatMap((size) =>
    size ? formatBytes(size.bytes) + (size.files ? ` in ${counted(size.files, 'file')}` : '') : [],
  );
  const clause = tableClause(table);
  // A name keeps its own spelling.
  return `${clause.startsWith(table.table) ? clause : capitalized(clause)} (${sizes.join(', then ')}), in ${placeWords(table)}.`;
}

function stageSentence({ change, before, after }: StageChange): string {
  const stage = (after ?? before) as ComparedStage;
  if (before && after)
    return `${capitalized(placeWords(after))}${after.call_site ? ',' : ''} ${before.label === after.label ? 'has other keys or steps than' : 'takes the place of'} ${stageTitle(before)}.`;
  const shuffled = [
    ...(stage.shuffle_read_bytes > 0 ? [`a shuffle read of ${formatBytes(stage.shuffle_read_bytes)}`] : []),
    ...(stage.shuffle_write_bytes > 0 ? [`a shuffle write of ${formatBytes(stage.shuffle_write_bytes)}`] : []),
  ];
  const shuffle = shuffled.length > 0 ? `, with ${shuffled.join(' and ')}` : '';
  return `${capitalized(placeWords(stage))}${stage.call_site ? ',' : ''} ${change === 'added' ? 'is new' : 'is gone'}${shuffle}.`;
}

export const timeMoved = ({ before, after }: StageChange): number =>
  (after?.duration_ms ?? 0) - (before?.duration_ms ?? 0);

/** Those that changed first, and then by how far their time moved. In the job's order. */
export function stageChangesThatMatter(stages: StageChange[], max: number): StageChange[] {
  const ranked = stages.toSorted(
    (a, b) =>
      Number(a.change === 'same') - Number(b.change === 'same') || Math.abs(timeMoved(b)) - Math.abs(timeMoved(a)),
  );
  const chosen = new Set(ranked.slice(0, max));
  return stages.filter((stage) => chosen.has(stage));
}

export interface ChangeList {
  title: string;
  sentences: string[];
}

/** What changed, a sentence each, under the causes' names. A list has at most `max`, and then a count of the rest. */
export function changeLists(diff: Diff, max: number): ChangeList[] {
  const at = (clause: string, place: Place): string => `${capitalized(clause)}, in ${placeWords(place)}.`;
  const told = new Set(
    [...diff.joins, ...diff.hot_keys.filter(({ before }) => before !== null)].map(({ stage }) => stage),
  );
  const reworked = diff.stages
    .filter(({ change, after }) => change !== 'same' && !(change === 'changed' && told.has(after?.stage ?? '')))
    .sort((a, b) => Math.abs(timeMoved(b)) - Math.abs(timeMoved(a)));
  const keysOf = (isOfPlan: boolean): string[] =>
    diff.hot_keys.filter(({ before }) => (before === null) === isOfPlan).map((key) => at(keyClause(key), key));
  const tablesOf = (isOfPlan: boolean): string[] =>
    diff.tables.filter(({ factor }) => (factor === null) === isOfPlan).map(tableSentence);
  const because: Partial<Record<Cause, string>> = {
    data: ' as the data changed',
    settings: ' under the other settings',
  };
  const shuffles = shufflesClause(diff);
  const lists: [string, string[]][] = [
    ['Data', [...keysOf(false), ...tablesOf(false)]],
    [
      'Settings',
      diff.settings.map((one) => `${settingClause(one)}${one.is_simulated ? '' : ', which is not simulated'}.`),
    ],
    [
      'Plan',
      [
        ...(shuffles && areWhole(diff) ? [`${capitalized(shuffles)}.`] : []),
        ...diff.joins.map((join) => at(joinClause(join) + (because[join.cause] ?? ''), join)),
        ...keysOf(true),
        ...tablesOf(true),
        ...reworked.map(stageSentence),
      ],
    ],
  ];
  return lists
    .filter(([, sentences]) => sentences.length > 0)
    .map(([title, all]) => ({
      title,
      sentences:
        all.length > max + 1
          ? [...all.slice(0, max), `The JSON has ${counted(all.length - max, 'more change')}.`]
          : all,
    }));
}
