import { SKEWED_TASK_FACTOR } from '../../calibration/data.js';
import type { RunResult } from '../../engine/results.js';
import { largest, significant, sum } from '../../kernel/statistics.js';
import { applyParameters } from '../../model/apply-parameters.js';
import { isShuffle, type Shuffle, type Skew, type Source, type Volume, volumeOf } from '../../model/job/source.js';
import { stageName } from '../../model/job/stage.js';
import { stageTitles } from '../../model/job/stage-title.js';
import type { Model } from '../../model/model.js';
import { keyShapeOf } from '../../plan/key-shape.js';
import { formatCount, formatShare, inWords } from '../../quantities/format.js';
import { modelOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import type { Control, KeyPlace } from '../run-data.js';

const SHARE_PERCENTS = [0, 1, 2, 5, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90];
const SALTS = ['1', '2', '4', '8', '16', '32', '64', '128', '256'];
const SHARE_DIGITS = 4;
const MAX_SHARES_NAMED = 3;

/** An input that is shuffled by key, and so can have a hot one. */
interface KeyedInput {
  stage: string;
  path: string;
  entry: Shuffle;
  /** With the fit, which may have found a hot key. */
  fitted: Volume;
}

function inputsUnder(stage: string, path: string, read: Source[], fitted: Source[]): KeyedInput[] {
  return read.flatMap((entry, index) => {
    const own = `${path}.read.${index}`;
    if (entry.read) return inputsUnder(stage, own, entry.read, fitted[index].read ?? []);
    return isShuffle(entry) && ['hash', 'range'].includes(entry.by ?? 'hash')
      ? [{ stage, path: own, entry, fitted: volumeOf(fitted[index]) }]
      : [];
  });
}

const hotSharesOf = (entry: Volume): number[] => keyShapeOf(entry, entry.keys ?? 1).hotShares;

/** First those of the stage that fails, or else that has the largest task. Within a stage, the largest key first. */
function keyedInputs(model: Model, result: RunResult): KeyedInput[] {
  const summaries = new Map(result.stages.map((summary) => [summary.stage, summary]));
  const fittedStages = applyParameters(model).stages;
  const inputs = model.job.stages.flatMap((stage, position) => {
    const name = stageName(stage, position);
    // A flag's path ends at the first =, and a log's stages go by their numbers, never by position.
    const path = `stages.${name.includes('=') ? position : name}`;
    return inputsUnder(name, path, stage.read, fittedStages[position].read);
  });
  const weighed = inputs.map((input) => {
    const { failure, max_task_input_bytes: taskBytes = 0 } = summaries.get(input.stage) ?? {};
    const { stage: writer = '', size, stored_size: stored } = input.entry;
    const bytes = size ?? stored ?? summaries.get(writer)?.output_bytes ?? 0;
    const keyBytes = bytes * (hotSharesOf(input.fitted)[0] ?? 1e-9);
    return { input, stageWeight: failure ? Number.MAX_VALUE : taskBytes, keyBytes };
  });
  return weighed.sort((a, b) => b.stageWeight - a.stageWeight || b.keyBytes - a.keyBytes).map(({ input }) => input);
}

function fingerprintOf({ name, table, stage, size, stored_size: stored, rows }: Shuffle): string {
  return JSON.stringify([name, table, stage, size, stored, rows]);
}

function placeOf({ stage, entry }: KeyedInput): KeyPlace {
  const shares = entry.skew?.hot_keys ?? [];
  return { stage, input: fingerprintOf(entry), position: Math.max(0, shares.indexOf(largest(shares))) };
}

/** Where a Zipf distribution or outsized partitions stand for the hot keys: what is left of the skew once those are listed. */
function skewBesideKeys({ entry, fitted }: KeyedInput): Skew | undefined {
  const { skew = {} } = entry;
  if (skew.zipf !== undefined) return {};
  if (!keyShapeOf(fitted, 1).isInferred) return undefined;
  const usual = keyShapeOf(entry, 1).sizeAt?.(1) ?? 0;
  const partitions = skew.partitions?.map((run) =>
    run.size > SKEWED_TASK_FACTOR * usual ? { ...run, size: usual } : run,
  );
  return { ...skew, quantiles: skew.quantiles?.with(-1, usual), partitions };
}

function othersNote(shares: number[]): string | undefined {
  if (shares.length === 0) return undefined;
  if (shares.length === 1) return `The other hot key keeps its ${formatShare(shares[0])}.`;
  return shares.length <= MAX_SHARES_NAMED
    ? `The other hot keys keep their ${inWords(shares.map(formatShare))}.`
    : `The other ${formatCount(shares.length)} hot keys keep their shares, of up to ${formatShare(largest(shares))}.`;
}

function hotKeyControl(input: KeyedInput, position: number): Control {
  const listed = input.entry.skew?.hot_keys;
  const shares = listed ?? hotSharesOf(input.fitted).map((share) => significant(share, SHARE_DIGITS));
  const otherShares = shares.toSpliced(position, 1);
  const skew = skewBesideKeys(input);
  const path = `${input.path}.skew${skew ? '' : `.hot_keys.${position}`}`;
  const roomPercent = significant(100 * (1 - sum(otherShares)));
  return {
    id: 'hot-key',
    label: "Hot key's share",
    target: { kind: 'hot-key', path, otherShares, skew },
    value: `${significant(100 * (shares[position] ?? 0), 3)}%`,
    stops: SHARE_PERCENTS.filter((percent) => percent <= roomPercent).map((percent) => `${percent}%`),
    note: othersNote(otherShares),
  };
}

/** The controls of the key at `place`. A remedy may have moved its input to the other side of a join, or to a new stage. */
function controlsAt(place: KeyPlace, inputs: KeyedInput[], result: RunResult): Control[] {
  const same = inputs.filter(({ entry }) => fingerprintOf(entry) === place.input);
  const isInStage = ({ stage }: KeyedInput): boolean => stage === place.stage;
  const input = same.find(isInStage) ?? same[0] ?? inputs.find(isInStage);
  if (!input) return [];
  const { stage, path, entry } = input;
  const titleOf = stageTitles(result);
  const source = entry.stage === undefined ? entry.name && `input ${entry.name}` : titleOf([entry.stage]);
  const group = `Keys that ${titleOf([stage])} reads${source ? ` from ${source}` : ''}`;
  const position = place.position < (entry.skew?.hot_keys?.length ?? 0) ? place.position : 0;
  const salt = String(entry.salt ?? 1);
  const hotKey = { ...hotKeyControl(input, position), group };
  // A key's state has to be in one partition.
  if (result.stream?.state_store) return [hotKey];
  return [
    hotKey,
    { id: 'salt', label: 'Salt', group, target: { kind: 'salt', path: `${path}.salt` }, value: salt, stops: SALTS },
  ];
}

/** The controls of the key at `kept`, or else of the one that matters most to this run. */
export function keyControls(
  scenario: Scenario,
  result: RunResult,
  kept: KeyPlace | undefined,
): { place: KeyPlace | undefined; controls: Control[] } {
  const inputs = keyedInputs(modelOf(scenario), result);
  const place = kept ?? (inputs.length > 0 ? placeOf(inputs[0]) : undefined);
  return { place, controls: place ? controlsAt(place, inputs, result) : [] };
}
