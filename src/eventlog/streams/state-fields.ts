import { HEAP_STORE, PROGRESS, ROCKSDB, STATE_KINDS, type StateKindFacts } from '../../calibration/streams.js';
import { picked, withoutBlanks } from '../../kernel/objects.js';
import { clamp, median, significant, sum } from '../../kernel/statistics.js';
import type { ObjectLayout } from '../../memory/object-layout.js';
import type { StateFields } from '../../operators/parts/state-growth.js';
import { rowOverheadOf } from '../../operators/parts/state-providers.js';
import type { StateSample } from '../record/stream-trend.js';
import { keyCurveOf } from './key-curve.js';
import type { StateNode } from './state-nodes.js';

/** One operator after so much input, in batches as stated. */
export type StatePoint = StateSample & { input: number };

export interface StateEvidence {
  node: StateNode;
  points: StatePoint[];
  firstRows: number;
  /** The event time of a batch as stated, and whether the watermark moves at all. */
  eventMs: number;
  hasMovingWatermark: boolean;
  objects: ObjectLayout;
}

const whole = (value: number): number => Math.round(significant(value));
/** Where a function removes nearly as many rows as it adds, it works as a watermark does. */
const BALANCED_SHARE = 0.8;
/** Its timeouts may have begun only in the last tenth of the log. */
const LATELY = 0.9;

/** How fast a figure grows between two shares of the input. */
function slopeOf(points: StatePoint[], figure: (point: StatePoint) => number, from: number, to: number): number {
  const at = (share: number): number =>
    points.findLastIndex(({ input }) => input <= share * points[points.length - 1].input);
  const end = Math.max(1, at(to));
  const [early, late] = [points[Math.max(0, Math.min(end - 1, at(from)))], points[end]];
  return late ? (figure(late) - figure(early)) / (late.input - early.input) : figure(early) / early.input;
}

type Growth = Pick<StateFields, 'rows' | 'new_rows' | 'keys' | 'key_skew' | 'retention' | 'seen'>;

/** Under a watermark, a state holds what arrives within its retention. Undefined where nothing evicts as fast as rows come. */
function retainedGrowth({ node, points, eventMs, hasMovingWatermark }: StateEvidence): Growth | undefined {
  const last = points[points.length - 1];
  const newRows = last.allAddedRows / last.input;
  const thirds = (figure: (point: StatePoint) => number): number[] =>
    [0, 1, 2].map((third) => slopeOf(points, figure, third / 3, (third + 1) / 3));
  const [removed, added] = [thirds((point) => point.allRemovedRows), thirds((point) => point.allAddedRows)];
  const growths = thirds((point) => point.peakRows).map((rows) => (rows > PROGRESS.levelShare * newRows ? rows : 0));
  const lately = (figure: 'allRemovedRows' | 'allAddedRows'): number =>
    slopeOf(points, (point) => point[figure], LATELY, 1);
  const isBalanced =
    removed[2] > BALANCED_SHARE * added[2] || lately('allRemovedRows') > BALANCED_SHARE * lately('allAddedRows');
  const evicts = (node.retentionMs !== undefined && hasMovingWatermark) || isBalanced;
  const leaks = removed[0] > 0 && growths[1] > 0 && growths[2] > 0;
  if (!evicts || leaks || newRows <= 0) return undefined;
  const seenMs = (last.peakRows / newRows) * eventMs;
  // A batch evicts by the watermark that the one before it has reached.
  const plannedMs = last.allRemovedRows > 0 && growths[2] === 0 ? 0 : (node.retentionMs ?? 0) + eventMs;
  return {
    new_rows: whole(newRows),
    retention: whole(Math.max(seenMs, plannedMs)),
    seen: { batches: significant(last.input), growth: whole(growths[2]), under_watermark: true },
  };
}

/** A start on which all keys are new says nothing of whether they run out. Only later growth that slows does. */
function keyedGrowth({ points, firstRows }: StateEvidence): Growth {
  const last = points[points.length - 1];
  const [middle, late] = [1, 2].map((third) =>
    Math.max(
      0,
      slopeOf(points, ({ rows }) => rows, third / 3, (third + 1) / 3),
    ),
  );
  const seen = { batches: significant(last.input), growth: significant(late) };
  const headStart = last.rows - late * last.input;
  if (
    points.length >= PROGRESS.minSteadySamples &&
    late >= PROGRESS.steadyShare * middle &&
    late > 0 &&
    headStart > firstRows + PROGRESS.levelShare * late
  )
    return { rows: whole(headStart), new_rows: whole(late), seen };
  const { newRows, keys, skew } = keyCurveOf(points.map(({ input, rows }) => ({ input, rows: rows - firstRows })));
  return {
    new_rows: whole(newRows),
    ...(keys < Infinity && { keys: Math.round(firstRows) + whole(keys), key_skew: skew || undefined }),
    seen,
  };
}

/** What one version of a map takes for each row: in all beside its data, and what another version adds. */
function entryBytesOf({ hasPrefixIndex }: StateKindFacts, objects: ObjectLayout): { all: number; copied: number } {
  const { sharedBytes, copiedBytes, slots } = rowOverheadOf({ entries: 1, hasPrefixIndex }, objects);
  const copied = copiedBytes + slots * HEAP_STORE.meanSlotsPerEntry * objects.referenceBytes;
  return { all: sharedBytes + copied, copied };
}

/** The bytes of its keys and values. Undefined where the batch does not show them. */
function dataBytesOf(point: StatePoint, kind: StateKindFacts, objects: ObjectLayout): number | undefined {
  const { rows, heapBytes, writtenBytes, updatedRows } = point;
  if (heapBytes && rows > 0) return heapBytes / HEAP_STORE.estimatedShare - rows * entryBytesOf(kind, objects).all;
  if (!writtenBytes || updatedRows === 0) return undefined;
  return rows * (writtenBytes / updatedRows - ROCKSDB.writtenOverheadBytes);
}

/** A join's counts of its keys are only in the size of all versions. Undefined for one key in each row. */
function keysPerRowOf({ node, points, objects }: StateEvidence): number | undefined {
  const { all, copied } = entryBytesOf(STATE_KINDS[node.kind], objects);
  const shares = picked(node.kind === 'join' ? points : [], ({ rows, removedRows, heapBytes, allVersionsBytes }) => {
    if (!heapBytes || rows === 0) return undefined;
    const held = 1 + removedRows / rows;
    const countBytes = (allVersionsBytes - held * heapBytes) / HEAP_STORE.estimatedShare / rows - copied;
    return clamp(countBytes / (held * (all + HEAP_STORE.keyCountBytes) + copied), 0, 1);
  });
  return shares.length > 0 && median(shares) < 1 ? significant(median(shares), 2) : undefined;
}

/** Lists have to stand out of the estimates' noise by so many deviations, and to hold this share of the bytes. */
const LIST_EVIDENCE = { deviations: 3, share: 0.03 };

/** Splits the bytes into those of each row and those that each batch adds, by least squares. */
function sizesOf(
  { node, points, objects }: StateEvidence,
  retained: number,
): Pick<StateFields, 'row_size' | 'added_size'> {
  const seen = picked(points, (point) => {
    const bytes = dataBytesOf(point, STATE_KINDS[node.kind], objects);
    return bytes === undefined ? undefined : { rows: point.rows, input: Math.min(point.input, retained), bytes };
  });
  if (seen.length === 0) return {};
  type Figure = keyof (typeof seen)[number];
  const dot = (a: Figure, b: Figure): number => sum(seen.map((point) => point[a] * point[b]));
  const rowBytesBeside = (added: number): number =>
    (dot('rows', 'bytes') - added * dot('rows', 'input')) / dot('rows', 'rows');
  // The part of the input that the rows do not account for.
  const apart = dot('input', 'input') - dot('rows', 'input') ** 2 / dot('rows', 'rows');
  const fitted = (dot('input', 'bytes') - rowBytesBeside(0) * dot('rows', 'input')) / apart;
  const error = sum(
    seen.map(({ rows, input, bytes }) => (rowBytesBeside(fitted) * rows + fitted * input - bytes) ** 2),
  );
  const { input, bytes } = seen[seen.length - 1];
  const hasLists =
    node.mayKeepLists &&
    fitted > LIST_EVIDENCE.deviations * Math.sqrt(error / (seen.length - 2) / apart) &&
    fitted * input > LIST_EVIDENCE.share * bytes;
  const most = (dot('input', 'bytes') - PROGRESS.minRowBytes * dot('rows', 'input')) / dot('input', 'input');
  const added = hasLists ? Math.max(0, Math.min(fitted, most)) : 0;
  return {
    row_size: Math.round(Math.max(PROGRESS.minRowBytes, rowBytesBeside(added))),
    added_size: whole(added) || undefined,
  };
}

/** A cache that is too small reads a block more than once, so a log can only show that fewer are read than usual. */
function readShareOf({ node, points, objects }: StateEvidence): number | undefined {
  const dataBytes = sum(points.map((point) => dataBytesOf(point, STATE_KINDS[node.kind], objects) ?? 0));
  const share = (sum(points.map(({ readBlocks = Infinity }) => readBlocks)) * ROCKSDB.blockBytes) / dataBytes;
  return share < ROCKSDB.readShare ? significant(share, 2) : undefined;
}

/** What a commit takes beyond the model's own time for it. */
function commitTimeOf({ node, points }: StateEvidence): number | undefined {
  const times = picked(points, ({ commitMs, partitions }) =>
    commitMs && partitions ? commitMs / partitions : undefined,
  );
  const { commitMs } = points[0].writtenBytes === undefined ? HEAP_STORE : ROCKSDB;
  return Math.round(Math.max(0, median(times) - STATE_KINDS[node.kind].stores * commitMs)) || undefined;
}

/** The causes behind the sizes that an operator's progress events give. */
export function stateFieldsOf(evidence: StateEvidence): StateFields {
  const { node, points, firstRows, eventMs } = evidence;
  const last = points[points.length - 1];
  const { seen, ...growth } = retainedGrowth(evidence) ?? keyedGrowth(evidence);
  return withoutBlanks({
    kind: node.kind,
    rows: Math.round(firstRows) || undefined,
    ...sizesOf(evidence, (growth.retention ?? Infinity) / eventMs),
    keys_per_row: keysPerRowOf(evidence),
    ...growth,
    updated_rows: STATE_KINDS[node.kind].updates ? whole(last.allUpdatedRows / last.input) : undefined,
    read_share: readShareOf(evidence),
    commit_time: commitTimeOf(evidence),
    seen,
  });
}
