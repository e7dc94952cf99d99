import type { StateKind } from '../../calibration/streams.js';
import { largest, sum } from '../../kernel/statistics.js';
import { parseDuration } from '../../quantities/units.js';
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

/** The longest delay of `withWatermark`, which a plan gives in words such as "2 hours 10 minutes". */
function delayMsIn(text: string): number {
  const delays = [...text.matchAll(/^EventTimeWatermark .*, (.*)$/gm)].map(([, words]) =>
    sum((words.match(/[\d.]+ \w+/g) ?? []).map((part) => parseDuration(part) ?? 0)),
  );
  return largest([...delays, ...numbersIn(text, DELAY)]);
}

/** How far behind the watermark, in milliseconds, a join evicts. Its predicates are in microseconds. */
function joinRangeMs({ detail }: SparkPlanNode): number {
  const [, watermarkMs, predicates = ''] = /(\d+), state cleanup (.*)/.exec(detail) ?? [];
  return largest(numbersIn(predicates, /<= (-?\d+)\)/g).map((micros) => Number(watermarkMs) - micros / 1000));
}

/** `text` is that of the node and all below it. dropDuplicatesWithinWatermark keeps a row for the delay past the watermark. */
function retentionMsOf(node: SparkPlanNode, text: string): number {
  const delays = node.name.endsWith('WithinWatermark') ? 2 : 1;
  return delays * delayMsIn(text) + largest(numbersIn(text, WINDOW)) / 1000 + joinRangeMs(node);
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
    retentionMs: evicts(kind, node) ? retentionMsOf(node, text) : undefined,
    mayKeepLists: mayKeepLists || /merge_(collect_|percentile|array_agg|listagg|mode\b)/.test(text),
  };
  return [own, ...below];
}
