import type { FileFormat } from '../../operators/parts/file-format.js';
import type { OperatorEntry } from '../../operators/table.js';

// Fields have the names that a scenario file gives them, so that a path such as `read.0.salt` means the same in both.
// docs/reference/scenario.md describes each.

/** Where a stage's rows come from. */
export type Source = Scan | Shuffle | Cache | Subtree;

/** A source that has no sources of its own. */
export type Leaf = Scan | Shuffle | Cache;

export type SourceKind = 'scan' | 'shuffle' | 'cache' | 'subtree';

/** A stage, or a part of one: operators on top of their inputs. */
export interface Tree {
  read: Source[];
  operators?: OperatorEntry[];
  /** Pins the partition count. */
  partitions?: number;
  coalesce?: number;
}

/** How rows are spread over keys and tasks. */
export interface Skew {
  hot_keys?: number[];
  zipf?: number;
  quantiles?: number[];
  partitions?: { count: number; size: number }[];
  tasks?: number;
  at?: number[];
  many_keys?: boolean;
}

/** How much data a scan or a shuffle holds. Any two of `size`, `rows` and `row_size` give the third. */
export interface Volume {
  size?: number;
  stored_size?: number;
  rows?: number;
  row_size?: number;
  guessed?: boolean;
  keys?: number;
  skew?: Skew;
}

/** Each kind of source has one of these fields, and a shuffle has none. */
export interface Marks {
  files: number;
  splits: number;
  cache: string;
  read: Source[];
}

type MarkedBy<Mark extends keyof Marks> = Pick<Marks, Mark> & { [Other in Exclude<keyof Marks, Mark>]?: undefined };

interface Input extends Pick<Tree, 'partitions' | 'coalesce'> {
  name?: string;
}

export interface ScanFields extends Input, Volume, FileFormat {
  table?: string;
  /** In a stream, each batch reads all of it, however much input has arrived. */
  static?: boolean;
  splittable?: boolean;
  packed?: boolean;
  split_factor?: number;
  /** The stage that wrote the files. */
  written_by?: string;
}

/** Files that Spark splits by its settings, or a source with a fixed number of splits. */
export type Scan = ScanFields & (MarkedBy<'files'> | MarkedBy<'splits'>);

export interface Shuffle extends Input, Volume, MarkedBy<never> {
  /** The stage that writes it. Without one, the map side is left out of the job. */
  stage?: string;
  table?: string;
  by?: 'hash' | 'range' | 'round_robin' | 'single';
  key_columns?: string[];
  key_ids?: number[];
  salt?: number;
  rebalance?: boolean;
  /** The table format that asks for it, and sizes its tasks. */
  for_write?: 'delta' | 'iceberg';
  local_read?: boolean;
  estimated_size?: number;
}

export interface Cache extends Input, Pick<Volume, 'keys' | 'skew'>, MarkedBy<'cache'> {}

export interface Subtree extends Input, MarkedBy<'read'> {
  operators?: OperatorEntry[];
  estimated_size?: number;
}

export function sourceKind(source: Partial<Record<keyof Marks, unknown>>): SourceKind {
  if (source.read) return 'subtree';
  if (source.cache !== undefined) return 'cache';
  return source.files !== undefined || source.splits !== undefined ? 'scan' : 'shuffle';
}

export function isScan(source: Source): source is Scan {
  return sourceKind(source) === 'scan';
}

export function isShuffle(source: Source): source is Shuffle {
  return sourceKind(source) === 'shuffle';
}

/** Whether it states its own volume. A cache and a subtree have what their operators give. */
export function hasVolume(source: Source): source is Scan | Shuffle {
  return source.read === undefined && source.cache === undefined;
}

/** What it states of its rows: a cache only its keys, and a subtree nothing. */
export function volumeOf(source: Source): Volume {
  return source.read ? {} : source;
}

export function asShuffle(source: Source): Shuffle | undefined {
  return isShuffle(source) ? source : undefined;
}

/** The stage whose shuffle it reads. */
export function mapStageOf(source: Source): string | undefined {
  return asShuffle(source)?.stage;
}

/** What Spark's planner takes a side of a join to be. */
export function estimatedSizeOf(source: Source): number | undefined {
  return source.read || isShuffle(source) ? source.estimated_size : undefined;
}

/** Whether only its compressed size is known. */
export function lacksSize(source: Source): source is (Scan | Shuffle) & { stored_size: number } {
  if (!hasVolume(source)) return false;
  const knowsRows = mapStageOf(source) !== undefined || (source.rows !== undefined && source.row_size !== undefined);
  return source.stored_size !== undefined && source.size === undefined && !knowsRows;
}

export function statesKeys({ skew }: Leaf): boolean {
  return (skew?.hot_keys ?? skew?.zipf) !== undefined;
}
