import { type Conf, checkSetting, isModelled, isPerQuery } from '../../conf/settings.js';
import { choicesHint } from '../../input/suggest.js';
import { sum } from '../../kernel/statistics.js';
import { inputNames } from '../../model/job/input-names.js';
import { type Stage, stageName } from '../../model/job/stage.js';
import { resolveTables } from '../../model/job/tables.js';
import { cachesKeptBy, dependenciesOf, sourcesOf } from '../../model/job/tree.js';
import { UNKNOWN_MEASURES } from '../../model/unknowns/descriptor.js';
import { UNKNOWNS } from '../../model/unknowns/table.js';
import { parseExpectations, parseMetric } from '../expectation.js';
import { caught, type Locator, type Mistake, type Path, refuse } from '../mistake.js';
import { jobOf, stagesOf } from '../model-of.js';
import type { ReadEntry } from '../schema/read-schema.js';
import { type Scenario, type StageEntry, scenarioSchema, settingsOnlySchema } from '../schema/schema.js';
import { parseShape } from '../shape.js';
import { withPlatformManager } from '../what-if/node-change.js';
import { nodeMistakes } from './node-checks.js';
import { type Names, treeMistakes, unknownName } from './read-checks.js';
import { streamMistakes } from './stream-checks.js';

export interface ValidationOptions {
  locate?: Locator;
  /** For a file that others extend, and for a layout. */
  mayLackStages?: boolean;
}

/** Checks each field, and then the rules between fields. Variants are not applied. */
export function resolveScenario(data: unknown, { locate, mayLackStages }: ValidationOptions = {}): Scenario {
  const scenario = parseShape(mayLackStages ? settingsOnlySchema : scenarioSchema, data, locate);
  for (const source of stagesOf(scenario).flatMap(sourcesOf)) sizeFromPartitions(source);
  refuse(scenarioMistakes(scenario), locate);
  return withPlatformManager(scenario);
}

/** A list of partitions says how much data there is, where nothing else does. */
function sizeFromPartitions(source: ReadEntry): void {
  const listed = source.skew?.partitions;
  if (listed && (source.size ?? source.stored_size ?? source.rows ?? source.stage ?? source.cache) === undefined)
    source.size = sum(listed.map(({ count, size }) => count * size));
}

export function namesOf(scenario: Scenario): Names {
  const stages = stagesOf(scenario);
  return { stage: new Set(stages.map(stageName)), cache: new Set(stages.flatMap(cachesKeptBy)) };
}

function* scenarioMistakes(scenario: Scenario): Generator<Mistake> {
  const stages = stagesOf(scenario);
  const names = namesOf(scenario);
  yield* confMistakes(scenario.conf, ['conf']);
  yield* nodeMistakes(scenario);
  yield* duplicates(stages);
  yield* streamMistakes(scenario);
  for (const [position, stage] of scenario.stages.entries()) yield* stageMistakes(stage, position, names);
  yield* expectMistakes(scenario.expect, ['expect'], names);
  yield* unknownMistakes(scenario, names);
  yield* circle(stages);
  for (const [table, factor] of Object.entries(stages.length > 0 ? (scenario.table_scale ?? {}) : {}))
    yield* caught(['table_scale', table], () => resolveTables(stagesOf(scenario), { [table]: factor }), true);
}

function* unknownMistakes(scenario: Scenario, names: Names): Generator<Mistake> {
  const { unknowns = [], stages, origin } = jobOf(scenario);
  // A what-if may take a stage out of a log's scenario.
  const mayLackStages = origin.kind === 'log';
  for (const [index, unknown] of unknowns.entries()) {
    const path = ['unknowns', index];
    for (const name of mayLackStages ? [] : (unknown.stages ?? []))
      yield* unknownName('stage', name, [...path, 'stages'], names);
    const given = [unknown.min, unknown.value, unknown.max].filter((value) => value !== undefined);
    const { allows, example } = UNKNOWN_MEASURES[UNKNOWNS[unknown.name].measure];
    if (!given.every(allows))
      yield { path, message: `${unknown.name} must be ${example}.`, hint: 'Write its value, min and max in that way.' };
    if (given.some((value, at) => value < given[at - 1]))
      yield {
        path,
        message: 'min, value and max must be in ascending order.',
        hint: 'Put the likeliest value between the bounds.',
      };
    if (unknown.input === undefined || mayLackStages) continue;
    const inputs = stages
      .filter((stage, position) => unknown.stages?.includes(stageName(stage, position)) ?? true)
      .flatMap((stage) => sourcesOf(stage).map(inputNames(stage)));
    if (!inputs.includes(unknown.input))
      yield {
        path: [...path, 'input'],
        message: `No input is named ${unknown.input}.`,
        hint: choicesHint(unknown.input, inputs),
      };
  }
}

export function* confMistakes(conf: Conf | undefined, path: Path): Generator<Mistake> {
  for (const [key, value] of Object.entries(conf ?? {})) {
    yield* caught([...path, key], () => checkSetting(key, value), !isModelled(key));
  }
}

export function* expectMistakes(
  expect: Scenario['expect'],
  path: Path,
  names: Names,
  stage?: string,
): Generator<Mistake> {
  for (const [metric, values] of Object.entries(expect ?? {})) {
    const at = [...path, metric];
    const misnamed = [...caught(at, () => parseMetric(metric, stage), true)];
    if (misnamed.length > 0) {
      yield* misnamed;
      continue;
    }
    yield* unknownName('stage', parseMetric(metric, stage).stage, at, names);
    yield* caught(at, () => parseExpectations(metric, values, stage));
  }
}

function* stageMistakes(stage: StageEntry, position: number, names: Names): Generator<Mistake> {
  const path = ['stages', position];
  yield* treeMistakes(stage, path, names);
  for (const [index, name] of (stage.after ?? []).entries())
    yield* unknownName('stage', name, [...path, 'after', index], names);
  for (const [index, name] of (stage.unpersist ?? []).entries())
    yield* unknownName('cache', name, [...path, 'unpersist', index], names);
  yield* confMistakes(stage.conf, [...path, 'conf']);
  for (const key of Object.keys(stage.conf ?? {}).filter((key) => !isPerQuery(key))) {
    const hint = "Move it to the scenario's `conf`. A stage takes only spark.sql.* keys.";
    yield {
      path: [...path, 'conf', key],
      message: `${key} cannot change while an application runs.`,
      hint,
      isKey: true,
    };
  }
  yield* expectMistakes(stage.expect, [...path, 'expect'], names, stageName(stage, position));
}

function* duplicates(stages: Stage[]): Generator<Mistake> {
  const seen = { stage: new Set<string>(), cache: new Set<string>() };
  for (const [position, stage] of stages.entries()) {
    const name = stageName(stage, position);
    if (seen.stage.has(name)) {
      const hint = 'Rename one. A stage with no name is called by its position.';
      yield { path: ['stages', position, 'name'], message: `Two stages are named ${name}.`, hint };
    }
    seen.stage.add(name);
    for (const cache of cachesKeptBy(stage)) {
      if (seen.cache.has(cache)) {
        const hint = `Rename one, or use it again with read: { cache: ${cache} }.`;
        yield { path: ['stages', position, 'operators'], message: `Two caches are named ${cache}.`, hint };
      }
      seen.cache.add(cache);
    }
  }
}

const MAX_SHOWN_OF_CIRCLE = 8;

/** Takes away stages that wait for nothing. Each one left waits for another one left, so following them finds a circle. */
function* circle(stages: Stage[]): Generator<Mistake> {
  const dependencies = dependenciesOf(stages);
  const waitsFor = dependencies.map((earlier) => earlier.length);
  const followers = stages.map((): number[] => []);
  for (const [position, earlier] of dependencies.entries())
    for (const other of earlier) followers[other].push(position);
  const free = [...waitsFor.keys()].filter((position) => waitsFor[position] === 0);
  for (const position of free)
    for (const follower of followers[position]) if (--waitsFor[follower] === 0) free.push(follower);

  let position = waitsFor.findIndex((count) => count > 0);
  if (position < 0) return;
  const trail = new Set<number>();
  while (!trail.has(position)) {
    trail.add(position);
    position = dependencies[position].find((other) => waitsFor[other] > 0) as number;
  }
  const walked = [...trail];
  const names = walked.slice(walked.indexOf(position)).map((member) => stageName(stages[member], member));
  const shown = names.length > MAX_SHOWN_OF_CIRCLE ? [...names.slice(0, MAX_SHOWN_OF_CIRCLE), '...'] : names;
  yield {
    path: ['stages', position],
    message: `Stages wait for one another in a circle: ${[...shown, names[0]].join(' needs ')}.`,
    hint: 'Remove one of these references from `read`, `from` or `after`.',
  };
}
