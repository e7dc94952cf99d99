import { isPrintable } from '../../conf/quotable.js';
import { nextPowerOfTwo } from '../../kernel/statistics.js';
import { asShuffle, isShuffle, mapStageOf, type Source, sourceKind, volumeOf } from '../../model/job/source.js';
import { stageName } from '../../model/job/stage.js';
import { cachesKeptBy, isRddStage, sourcesOf } from '../../model/job/tree.js';
import { mayBroadcast, maySplit } from '../../operators/parts/join-type.js';
import type { ShuffleJoin } from '../../operators/parts/traits.js';
import { groupsByKey, nameOf, type OperatorEntry, traitsOf } from '../../operators/table.js';
import { inputTotals } from '../../plan/input-sizes.js';
import { formatSparkSize } from '../../quantities/format.js';
import { GIB, MIB } from '../../quantities/units.js';
import { type Change, codeChange, combined, setting } from './change.js';
import { inCode, inputText, keyText, tablesText } from './code-terms.js';
import { overhead } from './container-changes.js';
import { roundSize } from './setting-changes.js';
import {
  type Branch,
  branchesOf,
  type ExaminedStage,
  examinedStage,
  operatorsWithPaths,
  type Subject,
} from './subject.js';

const SALTS = [16, 128];
const SIDES = ['left', 'right'] as const;
const MAX_BROADCAST_BYTES = GIB;

type Join = Branch & { fields: ShuffleJoin };

/** The joins of two shuffles. */
function joinsOf(target: ExaminedStage): Join[] {
  return branchesOf(target).flatMap((branch) => {
    const [first, ...later] = branch.tree.operators ?? [];
    const fields = traitsOf(first).join;
    if (!fields || branch.tree.read.some((entry) => sourceKind(entry) !== 'shuffle')) return [];
    const isKeyedLater = branch.isKeyedLater || later.some(groupsByKey);
    return [{ ...branch, isKeyedLater, fields }];
  });
}

function bytesOf({ result }: Subject, entry: Source): number {
  const writer = result.stages.find(({ stage }) => stage === mapStageOf(entry));
  const fed = writer && { rows: writer.output_rows, rowBytes: writer.output_bytes / Math.max(1, writer.output_rows) };
  const { rows, rowBytes } = inputTotals(volumeOf(entry), { assume: () => {} }, fed);
  return rows * rowBytes;
}

/** A table that is joined with itself has one name for both sides. */
function sidesText(subject: Subject, target: ExaminedStage, skewed: Source, other: Source): string[] {
  const roles = ['the skewed side', 'the other side'];
  const named = [skewed, other].map((entry, index) => inputText(subject, target, entry, roles[index]));
  return named[0] === named[1] ? roles : named;
}

/**
 * Salt copies the other side, so that side must not be one whose unmatched rows are kept. And it scatters a key,
 * so nothing later in the stage may need that key in one place.
 */
export function saltedJoin(subject: Subject, target: ExaminedStage): Change[] {
  const sides = joinsOf(target).flatMap(({ tree, path, fields, isKeyedLater }) =>
    tree.read.flatMap((entry, index) =>
      volumeOf(entry).skew &&
      !isKeyedLater &&
      !asShuffle(tree.read[1 - index])?.salt &&
      maySplit(fields.type ?? 'inner', SIDES[index])
        ? [{ entry, other: tree.read[1 - index], path: `${path}.read.${index}` }]
        : [],
    ),
  );
  const weightOf = ({ entry }: { entry: Source }): number =>
    bytesOf(subject, entry) * Math.max(0.01, ...(volumeOf(entry).skew?.hot_keys ?? []));
  const [side] = sides.toSorted((a, b) => weightOf(b) - weightOf(a));
  if (!side) return [];
  const [hot, other] = sidesText(subject, target, side.entry, side.other);
  const instructionFor = (salt: number): string =>
    `add a column salt to ${hot}, as \`pmod(hash(c), ${salt})\` of a column c that varies within a key, and to ${other}, as \`explode(sequence(0, ${salt - 1}))\`. Join on salt as well as on ${keyText(asShuffle(side.entry)?.key_columns) ?? 'the key'}.`;
  return SALTS.filter((salt) => salt > (asShuffle(side.entry)?.salt ?? 1)).map((salt) =>
    codeChange(`salt the key by ${salt}`, inCode(subject, target, instructionFor(salt)), {
      [`${side.path}.salt`]: salt,
    }),
  );
}

/** A reduction can run on salted keys first, and then once more on what is left. */
export function saltedReduction(subject: Subject, target: ExaminedStage): Change[] {
  const { scenario, isNumbered } = subject;
  const { stage, stated, path, summary } = target;
  const [input] = stage.read;
  const [first] = stage.operators ?? [];
  const fields = traitsOf(first).saltedFields;
  if (!fields || !isShuffle(input) || !input.skew || isNumbered || !path) return [];
  const name = `${summary.stage}-salted`;
  const operators = [{ [nameOf(first)]: fields }];
  const key = keyText(input.key_columns) ?? 'the key';
  const instructionFor = (salt: number): string =>
    `aggregate ${inputText(subject, target, input, 'the rows')} by ${key} and a salt of ${salt} values first, and then aggregate that result by ${key} alone.`;
  return SALTS.map((salt) =>
    codeChange(`aggregate in two steps, salted by ${salt}`, inCode(subject, target, instructionFor(salt)), {
      [`stages.${scenario.stages.length}`]: {
        name,
        read: [{ ...stated.read[0], salt }],
        operators,
        after: stage.after,
      },
      [`${path}.read.0`]: { stage: name, keys: input.keys },
    }),
  );
}

/** A merge join holds a key's rows from its last input only. */
export function swappedSides(subject: Subject, target: ExaminedStage): Change | undefined {
  const join = joinsOf(target).find(({ tree, fields }) => fields.isSwappable && volumeOf(tree.read[1]).skew);
  if (!join) return undefined;
  const [hot, other] = sidesText(subject, target, join.tree.read[1], join.tree.read[0]);
  const instruction = `put ${hot} on the left of the join, and ${other} on the right. A merge join holds a key's rows only from its right side.`;
  return codeChange("swap the join's sides", inCode(subject, target, instruction), {
    [`${join.path}.read`]: join.stated.read.toReversed(),
  });
}

/** Has adaptive execution broadcast the small side, which needs no hint. The shuffles are still written. */
export function broadcastSmallSide(subject: Subject, target: ExaminedStage): Change | false {
  const sizes = joinsOf(target).flatMap(({ grown, fields }) =>
    grown.read.flatMap((entry, index) =>
      !fields.hinted && mayBroadcast(fields.type ?? 'inner', SIDES[index]) ? bytesOf(subject, entry) : [],
    ),
  );
  const bytes = Math.max(16 * MIB, nextPowerOfTwo(1.1 * Math.min(MAX_BROADCAST_BYTES, ...sizes)));
  const key = `spark.sql.${subject.platform.spark >= 3.2 ? 'adaptive.' : ''}autoBroadcastJoinThreshold`;
  return (
    bytes <= MAX_BROADCAST_BYTES &&
    subject.platform.spark >= 3 &&
    !isRddStage(target.stage) &&
    setting('broadcast the small side', {
      ...(!target.settings['spark.sql.adaptive.enabled'] && { 'spark.sql.adaptive.enabled': true }),
      [key]: formatSparkSize(bytes),
    })
  );
}

export function mergeJoinInstead(subject: Subject, target: ExaminedStage): Change | false {
  const edits = operatorsWithPaths(target).flatMap(({ entry, path }) => {
    const form = traitsOf(entry).spillingForm;
    return form ? [[path, { [form.name]: form.fields }]] : [];
  });
  if (edits.length === 0) return false;
  const built = branchesOf(target).find(({ tree }) => traitsOf(tree.operators?.[0]).spillingForm)?.tree.read[1];
  const side = built ? inputText(subject, target, built, 'one side of the join') : 'one side of the join';
  const instruction = `give ${side} \`.hint("merge")\`, in place of any shuffle_hash hint.`;
  return codeChange('a merge join, which can spill', inCode(subject, target, instruction), Object.fromEntries(edits));
}

/** This suits only a job that sums, counts or picks from each key's values. A scenario does not say whether it does. */
export function reducedInstead(subject: Subject, target: ExaminedStage): Change | undefined {
  const found = operatorsWithPaths(target).find(({ entry }) => traitsOf(entry).reducedForm);
  const form = traitsOf(found?.entry).reducedForm;
  if (!found || !form || sourcesOf(target.stage).length > 1) return undefined;
  const { name, groups } = form;
  const [input] = target.stage.read;
  const isAsWritten =
    (volumeOf(input).rows ?? volumeOf(input).size) === undefined && target.stage.operators?.[0] === found.entry;
  const writer = isAsWritten ? examinedStage(subject, mapStageOf(input)) : undefined;
  const instruction = isRddStage(target.stage)
    ? 'use reduceByKey or aggregateByKey in place of groupByKey.'
    : `aggregate ${inputText(subject, target, input, 'the rows')} by ${keyText(asShuffle(input)?.key_columns) ?? 'its key'} with functions such as sum, count or max_by, in place of those that keep every value, such as collect_list or percentile.`;
  return codeChange("reduce each key's values, if the job needs no list", inCode(subject, target, instruction), {
    ...(writer?.path && {
      [`${writer.path}.operators.${writer.stage.operators?.length ?? 0}`]: {
        [name]: { partial: true, groups: volumeOf(input).keys },
      },
    }),
    [found.path]: { [name]: { groups } },
  });
}

/** This suits only a function that needs no row again once it has passed it. */
export function streamedInstead(subject: Subject, target: ExaminedStage): Change | undefined {
  const found = operatorsWithPaths(target).find(
    ({ entry }) => entry.map_partitions && entry.map_partitions.held_share !== 0,
  );
  const instruction =
    'have the function work on its iterator, in batches with grouped(n) if need be, in place of toList or toArray. If it needs its rows in order, use sortWithinPartitions first.';
  return (
    found &&
    codeChange('stream the partition, if the function need not hold it', inCode(subject, target, instruction), {
      [`${found.path}.map_partitions.held_share`]: 0,
    })
  );
}

/** Cuts the stage at its largest broadcast join, and shuffles both sides. */
export function shuffleJoinInstead(subject: Subject, target: ExaminedStage): Change | undefined {
  const tableOf = ({ name, from, size, rows }: NonNullable<OperatorEntry['broadcast_join']>): Source => ({
    ...(from === undefined && name !== undefined && { table: name }),
    stage: from,
    size,
    rows,
  });
  const [largest] = branchesOf(target)
    .flatMap((branch) =>
      (branch.tree.operators ?? []).flatMap(({ broadcast_join: fields }, index) => {
        const sized = branch.grown.operators?.[index].broadcast_join;
        return fields && sized ? [{ ...branch, index, fields, bytes: bytesOf(subject, tableOf(sized)) }] : [];
      }),
    )
    .toSorted((a, b) => b.bytes - a.bytes);
  if (!largest) return undefined;
  const { stated, path, index, fields } = largest;
  const { operators = [] } = stated;
  const streamed = { read: stated.read, operators: operators.slice(0, index) };
  const name = `${target.summary.stage}-input`;
  const { cpu_factor, after } = target.stage;
  const conf =
    target.stage.conf && Object.fromEntries(Object.entries(target.stage.conf).filter(([key]) => isPrintable(key)));
  // No stage can be added to a log's, so there the streamed side is joined where it lies.
  const { isNumbered, scenario } = subject;
  const table = tablesText(subject.names.tablesBroadcast(fields)) ?? 'its largest broadcast table';
  const instruction = `give ${table} \`.hint("merge")\`, and take any broadcast() away from it.`;
  const title = `a merge join, not a broadcast${isNumbered ? ' (its new shuffle is not timed)' : ''}`;
  return codeChange(title, inCode(subject, target, instruction), {
    ...(!isNumbered && { [`stages.${scenario.stages.length}`]: { name, ...streamed, cpu_factor, after, conf } }),
    [`${path}.read`]: [isNumbered ? streamed : { stage: name }, tableOf(fields)],
    [`${path}.operators`]: [
      { sort_merge_join: { type: fields.type, key: fields.key, row_size: fields.row_size, hinted: true } },
      ...(fields.keep === undefined ? [] : [{ transform: { keep: fields.keep } }]),
      ...operators.slice(index + 1),
    ],
  });
}

export function noCollect(subject: Subject, target: ExaminedStage): Change | undefined {
  const found = operatorsWithPaths(target).find(({ entry }) => traitsOf(entry).collects);
  const instruction = `write the rows to storage, in place of ${traitsOf(found?.entry).toPandas ? 'toPandas' : 'collect'}().`;
  return (
    found &&
    codeChange('leave the rows on the executors, not collect()', inCode(subject, target, instruction), {
      [found.path]: null,
    })
  );
}

/** The collector does not trace native memory, but the container has to hold it. */
export function lookupOffHeap({ scenario, layout }: Subject, target: ExaminedStage): Change | undefined {
  const found = operatorsWithPaths(target).find(({ entry }) => entry.user_code?.heap_per_executor);
  const { heap_per_executor: bytes, native_per_executor: nativeBytes = 0 } = found?.entry.user_code ?? {};
  if (!found || !bytes) return undefined;
  const size = formatSparkSize(roundSize(layout.overheadBytes + bytes));
  return combined(
    codeChange(
      "keep the executor's objects in native memory",
      'Keep what the code loads once for each executor outside the heap, as in a memory-mapped file or an embedded store.',
      {
        [`${found.path}.user_code.heap_per_executor`]: 0,
        [`${found.path}.user_code.native_per_executor`]: nativeBytes + bytes,
      },
    ),
    overhead(scenario, size),
  );
}

export function noLeak(target: ExaminedStage): Change | undefined {
  const found = operatorsWithPaths(target).find(({ entry }) => entry.user_code?.native_leak_per_task);
  const instruction = 'Close the native resources that each task opens, as in a task completion listener.';
  return (
    found &&
    codeChange('free what each task leaks', instruction, { [`${found.path}.user_code.native_leak_per_task`]: 0 })
  );
}

/** Gives a disk level to the caches that would have to compute an evicted block again. */
export function cacheOnDiskToo(subject: Subject): Change | false {
  const edits = subject.model.job.stages.flatMap((stage, position) => {
    const target = cachesKeptBy(stage).length > 0 ? examinedStage(subject, stageName(stage, position)) : undefined;
    return (target ? operatorsWithPaths(target) : []).flatMap(({ entry: { cache }, path }) => {
      const level = cache && (cache.level ?? (isRddStage(stage) ? 'MEMORY_ONLY' : undefined));
      return level?.startsWith('MEMORY_ONLY') ? [[`${path}.cache.level`, level.replace('ONLY', 'AND_DISK')]] : [];
    });
  });
  const instruction = "Persist with a MEMORY_AND_DISK level, in place of MEMORY_ONLY or an RDD's cache().";
  return edits.length > 0 && codeChange('cache on disk too', instruction, Object.fromEntries(edits));
}
