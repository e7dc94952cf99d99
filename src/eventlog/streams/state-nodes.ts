import type { StateKind } from '../../calibration/streams.js';
import { largest } from '../../kernel/statistics.js';
import type { SparkPlanNode } from '../record/application.js';
import { planNodes } from '../record/sql-events.js';
import { STATE_ROWS } from '../record/sql-metrics.js';

/** What a plan says of one stateful operator. */
export interface StateNode {
  kind: StateKind;
  metricId?: number;
  /** Set where a watermark evicts its rows: after so much event time, at the least. */
  retentionMs?: number;
  /** Its values may get longer with each batch. */
  mayKeepLists: boolean;
}

/** By the name of a node, or of an operator in a progress event. */
const KINDS: [RegExp, StateKind][] = [
  [/session/i, 'session'],
  [/dedup/i, 'deduplicate'],
  [/join/i, 'join'],
  [/WithState/, 'function'],
];

export function stateNodeNamed(name: string): StateNode {
  const kind = KINDS.find(([pattern]) => pattern.test(name))?.[1] ?? 'aggregate';
  return { kind, mayKeepLists: kind === 'function' };
}

/** Spark marks a column of event time with its watermark's delay. */
const DELAY = /#\d+-T(\d+)ms/g;
/** The end of a window is its start and its length, in microseconds. */
const WINDOW = /\+ (\d+)\), LongType, TimestampType/g;

const numbersIn = (text: string, pattern: RegExp): number[] =>
  [...text.matchAll(pattern)].map(([, digits]) => Number(digits));

/** A watermark evicts only where the state's key, or a join's condition on both sides, has the event time in it. */
function evicts(kind: StateKind, { name, detail }: SparkPlanNode): boolean {
  if (kind === 'function' || /, Complete\b/.test(detail)) return false;
  if (kind === 'join') return /state cleanup \[ left \w+ predicate.*right \w+ predicate/.test(detail);
  return kind === 'session' || name.endsWith('WithinWatermark') || numbersIn(detail, DELAY).length > 0;
}

/** In the order of a progress event, which has each node before its inputs. */
export function stateNodesOf(node: SparkPlanNode): StateNode[] {
  const below = node.children.flatMap(stateNodesOf);
  const metricId = node.metricIds[STATE_ROWS];
  if (metricId === undefined) return below;
  const { kind, mayKeepLists } = stateNodeNamed(node.name);
  const text = planNodes(node)
    .map(({ detail }) => detail)
    .join('\n');
  const own = {
    kind,
    metricId,
    retentionMs: evicts(kind, node)
      ? largest(numbersIn(text, DELAY)) + largest(numbersIn(text, WINDOW)) / 1000
      : undefined,
    mayKeepLists: mayKeepLists || /merge_(collect_|percentile|array_agg|listagg|mode\b)/.test(text),
  };
  return [own, ...below];
}
