import type { Shuffle } from '../../model/job/source.js';
import type { Flow } from './flow.js';

/** What a map stage wrote. `bytes` are as stored. */
export interface WrittenShuffle {
  rows: number;
  bytes: number;
  stage: string;
  rowBytes: number;
  /** Whether the log gives `rowBytes`. Otherwise that is an estimate. */
  isMeasured?: boolean;
  /** No task has counted its rows. */
  isGuessed?: boolean;
  tasks: number;
  /** The map stage's tree. */
  flow?: Flow;
  /** How its first reader described it. Later ones repeat that, and so share the shuffle. */
  entry?: Shuffle;
  /** The share of its rows that one key could hold unseen, where its reader's tasks were not its partitions. */
  hiddenKeyShare?: number;
}
