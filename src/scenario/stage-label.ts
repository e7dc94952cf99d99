import { unpack } from '../operators/table.js';
import { formatCount, inWords } from '../quantities/format.js';
import { operatorsOf, type SourceKind, sourceKind, sourcesOf, type Tree } from './tree.js';

/** More steps than this are not read at a glance. */
const MAX_STEPS = 4;
const READS: Readonly<Partial<Record<SourceKind, string>>> = { scan: 'scan', cache: 'cache read' };

/** What a stage does, in the order in which rows meet it: "scan, 2 broadcast joins, then partial aggregate". */
export function labelOf(stage: Tree): string {
  const counts = new Map<string, number>();
  for (const entry of operatorsOf(stage)) {
    const { operator, fields } = unpack(entry);
    const label = operator.label?.(fields);
    if (label) counts.set(label, (counts.get(label) ?? 0) + 1);
  }
  const work = [...counts].map(([label, count]) => (count > 1 ? repeated(label, count) : label));
  // That a stage reads a shuffle goes without saying, unless it does nothing else.
  const reads = new Set(sourcesOf(stage).flatMap((source) => READS[sourceKind(source)] ?? []));
  const steps = reads.size + work.length > MAX_STEPS ? work : [...reads, ...work];
  const shown =
    steps.length > MAX_STEPS ? [...steps.slice(0, MAX_STEPS - 1), `${steps.length - MAX_STEPS + 1} more steps`] : steps;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')}, then ${shown.at(-1)}` : (shown[0] ?? 'shuffle read');
}

/** The names of methods, such as groupByKey, have no plural. */
function repeated(label: string, count: number): string {
  return /(join|aggregate|window|sort|union|cache|UDF|function|shuffle|variable)$/.test(label)
    ? `${count} ${label}s`
    : `${label} ${count} times`;
}

export interface LabelledStage {
  stage: string;
  label: string;
}

/** How a sentence names a stage: "stage 50 (merge join, then window)". */
export function stageTitle({ stage, label }: LabelledStage): string {
  return `stage ${withLabel(stage, label)}`;
}

/** People name a stage for what it does, and then its label would only repeat that. */
function withLabel(names: string, label: string): string {
  return label && label !== names ? `${names} (${label})` : names;
}

/** Several stages, those of one label together: "stages 3, 5 (sort) and 4 (window)". Past `max`, the rest is counted. */
export function stagesTitle(stages: LabelledStage[], max: number): string {
  const byLabel = new Map<string, string[]>();
  for (const { stage, label } of stages.slice(0, max)) byLabel.set(label, [...(byLabel.get(label) ?? []), stage]);
  const groups = [...byLabel].map(([label, names]) => withLabel(names.join(', '), label));
  const rest = stages.length > max ? [`${formatCount(stages.length - max)} more`] : [];
  return `${stages.length === 1 ? 'stage' : 'stages'} ${inWords([...groups, ...rest])}`;
}
