import { OBJECTS } from '../calibration/memory.js';
import { GIB, MIB } from '../quantities/units.js';

/** How a 64-bit JVM lays out objects, by the rules of Spark's SizeEstimator. */
export interface ObjectLayout {
  referenceBytes: 4 | 8;
  /** Java 8 keeps all text in UTF-16. Later versions keep Latin-1 in one byte. */
  charBytes: 1 | 2;
}

/** Compressed references reach 32 GiB, of which the JVM keeps a little below the heap. */
const MAX_COMPRESSED_HEAP_BYTES = 32 * GIB - 32 * MIB;

export function objectLayoutOf(maxHeapBytes: number, java: number, mayCompressReferences = true): ObjectLayout {
  const isCompressed = mayCompressReferences && maxHeapBytes <= MAX_COMPRESSED_HEAP_BYTES;
  return { referenceBytes: isCompressed ? 4 : 8, charBytes: java < 9 ? 2 : 1 };
}

const aligned = (bytes: number): number => 8 * Math.ceil(bytes / 8);

/** A mark word and a reference to the class. */
const headerBytes = ({ referenceBytes }: ObjectLayout): number => 8 + referenceBytes;

export function instanceBytes(layout: ObjectLayout, primitiveBytes: number, references: number): number {
  return aligned(headerBytes(layout) + primitiveBytes + references * layout.referenceBytes);
}

/** An array without its elements. */
export function arrayHeaderBytes(layout: ObjectLayout): number {
  return aligned(headerBytes(layout) + 4);
}

/** A String and its array, without the characters. */
export function emptyStringBytes(layout: ObjectLayout): number {
  return instanceBytes(layout, layout.charBytes === 1 ? 6 : 4, 1) + arrayHeaderBytes(layout);
}

/** What objects of unknown classes take in this layout, where they take `bytes` with references of `measuredWith`. */
export function relaidBytes(bytes: number, { referenceBytes }: ObjectLayout, measuredWith: number = 4): number {
  if (referenceBytes === measuredWith) return bytes;
  const { growth, maxAddedBytes } = OBJECTS.wideReferences;
  return referenceBytes === 8
    ? Math.min(bytes * growth, bytes + maxAddedBytes)
    : Math.max(bytes / growth, bytes - maxAddedBytes);
}
