import { formatBytes, formatShare, inWords } from '../quantities/format.js';
import type { Demand, UseName } from './process-memory.js';

/** A part of an executor's memory. */
export type Part = [what: string, bytes: number];

export const USE_WORDS: Readonly<Record<UseName, string>> = {
  execution: 'execution memory',
  cache: 'cached blocks',
  broadcast: 'broadcast values',
  keyValues: "one key's rows",
  userObjects: 'objects of user code',
  unseen: 'objects that Spark does not track',
  regionGaps: "unused ends of G1's humongous regions",
  state: "the stream's state",
  buffers: 'read and write buffers',
  offHeap: 'off-heap memory',
  direct: 'direct buffers',
  native: 'native memory',
  python: 'Python workers',
  localFiles: 'spill and shuffle files in tmpfs',
  rocksdb: 'RocksDB',
};

const OF_OTHERS: Readonly<Partial<Record<UseName, string>>> = {
  keyValues: 'the rows of other keys',
  userObjects: 'objects of user code outside this task',
  unseen: 'such objects outside this task',
  buffers: "other tasks' buffers",
};

/** What holds less of the heap than this is no reason for its running out. */
const NOTABLE_SHARE = 0.1;

/** A simulated size that is past a limit, also where both round to the same figure. */
export function estimateOver(bytes: number, limitBytes: number): string {
  return `${formatBytes(bytes) === formatBytes(limitBytes) ? 'just over' : 'about'} ${formatBytes(bytes)}`;
}

/** What others hold for the same use as the one who asks. */
export function othersOf(use: UseName): string {
  return OF_OTHERS[use] ?? `other ${USE_WORDS[use]}`;
}

/** The room and all of `others` add up to the heap. */
export function heapExplanation(
  use: UseName,
  { heldBytes, neededBytes }: Demand,
  { heapBytes, freeBytes, others }: { heapBytes: number; freeBytes: number; others: Part[] },
): string {
  const roomBytes = heldBytes + freeBytes;
  const notable = others.filter(([, bytes]) => bytes >= NOTABLE_SHARE * heapBytes);
  const rest = notable.length > 0 ? ` Of the rest, ${whereItWent(notable)}.` : '';
  return `needed ${estimateOver(neededBytes, roomBytes)} for ${USE_WORDS[use]}, and the executor's ${formatBytes(heapBytes)} heap had room for ${formatBytes(roomBytes)}.${rest}`;
}

/** The room and what other tasks hold add up to the limit. */
export function directExplanation(
  purpose: string,
  { heldBytes, neededBytes }: Demand,
  { limitBytes, freeBytes }: { limitBytes: number; freeBytes: number },
): string {
  const roomBytes = heldBytes + freeBytes;
  const lead = `needed ${estimateOver(neededBytes, roomBytes)} of direct buffers ${purpose}`;
  return roomBytes < limitBytes
    ? `${lead}, and the executor's limit of ${formatBytes(limitBytes)} had room for ${formatBytes(roomBytes)}. Running tasks held the rest.`
    : `${lead}, and the executor's limit is ${formatBytes(limitBytes)}.`;
}

/** The parts, times `countedShare`, add up to what counts against the limit. */
export function killExplanation(
  residentBytes: number,
  limit: { name: string; bytes: number },
  parts: Part[],
  countedShare: number,
): string {
  const lead = `was running when its executor grew to ${estimateOver(residentBytes, limit.bytes)}, past the ${limit.name} of ${formatBytes(limit.bytes)}.`;
  return formatShare(countedShare) === formatShare(1)
    ? `${lead} Of that, ${whereItWent(parts)}.`
    : `${lead} That is taken to be ${formatShare(countedShare)} of the modelled memory, of which ${whereItWent(parts)}.`;
}

/** "2 GiB went to the heap and 1 GiB to Python workers", the largest first. */
function whereItWent(parts: Part[]): string {
  return inWords(
    parts
      .filter(([, bytes]) => bytes > 0)
      .sort(([, a], [, b]) => b - a)
      .map(([what, bytes], index) => `${formatBytes(bytes)} ${index === 0 ? 'went ' : ''}to ${what}`),
  );
}
