import { SKEWED_TASK_FACTOR } from '../../../calibration/data.js';
import { CAUSES } from '../../../calibration/fit.js';
import { PYTHON_FUNCTION } from '../../../calibration/python.js';
import { traitsOf } from '../../../operators/table.js';
import { formatCount, formatShare } from '../../../quantities/format.js';
import { inputNames } from '../../job/input-names.js';
import { hasVolume, isShuffle, type Shuffle, type Source, statesKeys } from '../../job/source.js';
import type { Stage } from '../../job/stage.js';
import { hasTrait, holdsInPython, shuffleJoinOf, sourcesOf } from '../../job/tree.js';
import { type Cause, type Descriptor, type FailedStage, type Opening, Suspicion } from '../descriptor.js';
import { mayBePython } from './python.js';
import { isHeapFailure } from './shared.js';

/** A key whose partition adaptive execution merged with others. A larger one would stand out among the tasks. */
export const MAX_HIDDEN_KEY_SHARE = 0.2;

/** The same for a function that gets whole groups, whose few large tasks have hidden a group of 44%. */
export const MAX_HIDDEN_GROUP_SHARE = 0.5;

const COUNT_KEYS =
  'Count each input\'s keys with df.groupBy(KEY).count().orderBy(desc("count")), and give them as `skew.hot_keys`.';

/** A shuffle that states its tasks' sizes, as the Spark UI shows them, and nothing of its keys. */
interface SizedShuffle {
  shuffle: Shuffle;
  largest: number;
  median: number;
}

function* sizedShuffles(stage: Stage): Generator<SizedShuffle> {
  for (const shuffle of sourcesOf(stage)) {
    const { quantiles, partitions, hot_keys: hotKeys, many_keys: isMany } = shuffle.skew ?? {};
    const sizes = quantiles ?? partitions?.map(({ size }) => size).sort((a, b) => a - b);
    if (sizes && !hotKeys && isMany === undefined && isShuffle(shuffle))
      yield { shuffle, largest: sizes[sizes.length - 1], median: sizes[(sizes.length - 1) >> 1] };
  }
}

const isSkewed = ({ largest, median }: SizedShuffle): boolean => largest > SKEWED_TASK_FACTOR * median;

/** Task sizes show neither a task that never finished, nor which side of a join has the hot key. */
function* hiddenHotKeys(stage: Stage): Generator<Opening> {
  const shuffles = [...sizedShuffles(stage)];
  if (shuffles.length === 0) return;
  const nameOf = inputNames(stage);
  for (const sized of shuffles) {
    const { shuffle, largest, median } = sized;
    const tasks = shuffle.skew?.tasks ?? 0;
    const total = shuffle.size ?? shuffle.stored_size;
    const { failure, tasks: finished = tasks } = stage.observed ?? {};
    if (failure && finished < tasks && total && !shuffle.stage)
      yield { input: nameOf(shuffle), max: Math.min(1, (CAUSES.maxFactor * largest) / total) };
    if (!isSkewed(sized) || !shuffleJoinOf(stage) || !stage.read.includes(shuffle)) continue;
    const other = stage.read.find((side) => side !== shuffle);
    if (!other || !hasVolume(other) || other.skew) continue;
    const otherTotal = (shuffle.size === undefined ? other.stored_size : other.size) ?? 0;
    if (largest - median <= otherTotal) yield { input: nameOf(other), max: (largest - median) / otherTotal };
  }
}

/** The input of which the stage's first operator holds a whole key, in the memory that ran out. */
function inputHeldIn(failure: FailedStage): { source: Source | undefined; likelyUpTo?: number } {
  const { kind, stage } = failure;
  const { gathersInput = -1, hashesInput = -1 } = traitsOf(stage.operators?.[0]);
  if (isHeapFailure(failure)) return { source: stage.read[gathersInput] };
  if (kind === 'unable_to_acquire') return { source: stage.read[hashesInput] };
  const isOfFunction = kind === 'direct_oom' || (mayBePython(failure) && hasTrait(stage, 'python'));
  const source = isOfFunction && holdsInPython(stage, 'group') ? stage.read[0] : undefined;
  return { source, likelyUpTo: MAX_HIDDEN_GROUP_SHARE };
}

function hotKeyCause(failure: FailedStage): Cause[] {
  const { source, likelyUpTo } = inputHeldIn(failure);
  if (!source || source.read || statesKeys(source)) return [];
  const maxFor = (min: number): number => Math.min(1, CAUSES.maxFactor * min);
  return [{ rank: Suspicion.hotKey, input: inputNames(failure.stage)(source), range: [0.001, 1], maxFor, likelyUpTo }];
}

/** How the rows are spread over keys. */
export const KEY_UNKNOWNS = {
  one_key: {
    measure: 'share',
    neutral: 1,
    subject: 'whether an outsized partition is one key',
    clause: (isOne) => `the outsized partition is ${isOne > 0 ? 'one key' : 'many keys'}`,
    settleWith: `${COUNT_KEYS} If no key stands out, set \`skew.many_keys\`.`,
    isYesOrNo: true,
    openInStage({ stage }) {
      const skewed = [...sizedShuffles(stage)].filter(isSkewed).map(({ shuffle }) => shuffle);
      return skewed.length > 0 ? skewed.map(inputNames(stage)).map((input) => ({ input, min: 0 })) : [];
    },
    changeSource: (source, isOne) => (isOne === 0 ? { ...source, skew: { many_keys: true, ...source.skew } } : source),
  },

  hot_key_share: {
    measure: 'share',
    neutral: 0,
    subject: 'the size of the largest key',
    clause: (share) => `one key holds ${formatShare(share)} of the rows`,
    namesInput: true,
    settleWith: COUNT_KEYS,
    openInStage: ({ stage }) => hiddenHotKeys(stage),
    changeSource: (source, share) =>
      share && !statesKeys(source) ? { ...source, skew: { ...source.skew, hot_keys: [Math.min(1, share)] } } : source,
    explains: hotKeyCause,
    inPythonSamples: { deviation: PYTHON_FUNCTION.hiddenGroupDeviation, lowest: 0 },
  },

  group_share: {
    measure: 'share',
    neutral: 0,
    subject: 'the size of the groups, which coalesced partitions hide',
    clause: (share) =>
      share > 0 ? `there are ${formatCount(Math.round(1 / share))} groups of one size` : 'the groups are small',
    settleWith: 'Count them with df.select(KEY).distinct().count(), and give that as `keys` of the input.',
    changeSource: (source, share) =>
      share && isShuffle(source) ? { ...source, keys: source.keys ?? Math.round(1 / share) } : source,
    lowerFor: { container_killed: 1, python_oom: 1, direct_oom: 1 },
  },
} satisfies Record<string, Descriptor>;
