import { InputError } from '../../input/input-error.js';
import { choicesHint } from '../../input/suggest.js';
import { inputNames } from '../../model/job/input-names.js';
import { stageName } from '../../model/job/stage.js';
import { sourcesOf } from '../../model/job/tree.js';
import type { UnknownName } from '../../model/unknowns/table.js';
import { UNKNOWN_NAMES, UNKNOWNS } from '../../model/unknowns/table.js';
import { identityOf, type Unknown } from '../../model/unknowns/unknown.js';
import { listedUnknowns, unknownsOf, withUnknowns } from '../../model/unknowns/unknowns.js';
import { modelOf, stagesOf, withUnknownsOf } from '../model-of.js';
import type { Scenario } from '../schema/schema.js';
import { KNOWN_PREFIX, knownPath, parseKnownValue } from './known-path.js';

function nameAt(path: string): UnknownName {
  const [written] = path.slice(KNOWN_PREFIX.length).split('.');
  const name = UNKNOWN_NAMES.find((known) => known === written);
  if (!name) throw new InputError(`No unknown is named ${written}.`, choicesHint(written, UNKNOWN_NAMES));
  return name;
}

/** What a `known.` path and its value take as known, to follow "that". */
export function knownClause(path: string, written: unknown): string {
  const name = nameAt(path);
  return UNKNOWNS[name].clause(parseKnownValue(name, UNKNOWNS[name].measure, written));
}

/** The quantity, and any stage and input, that a path names. Names may hold dots, so paths are compared and not split. */
function placeAt(scenario: Scenario, path: string): Unknown {
  const name = nameAt(path);
  const inStages = stagesOf(scenario).flatMap((stage, position): Unknown[] => {
    const stages = [stageName(stage, position)];
    const inputs = sourcesOf(stage).map(inputNames(stage));
    return [{ name, stages }, ...inputs.map((input) => ({ name, stages, input }))];
  });
  const places = new Map([{ name }, ...inStages].map((place) => [knownPath(place), place]));
  const place = places.get(path);
  if (place) return place;
  throw new InputError(`${path} names no stage or input of this job.`, choicesHint(path, [...places.keys()]));
}

function isAt(unknown: Unknown, { name, stages: [stage] = [], input }: Unknown): boolean {
  const isInStage = stage === undefined || unknown.stages?.includes(stage) === true;
  return unknown.name === name && isInStage && (input === undefined || unknown.input === input);
}

/**
 * What `--set known.NAME=VALUE` does: the unknown has this value, and no bounds that are left to try. One that could have
 * caused a recorded failure is then taken for its cause, so the other causes go.
 */
export function withKnown(scenario: Scenario, path: string, written: unknown): Scenario {
  const place = placeAt(scenario, path);
  const value = parseKnownValue(place.name, UNKNOWNS[place.name].measure, written);
  const model = modelOf(scenario);
  const all = unknownsOf(model);
  const open = all.filter((unknown) => isAt(unknown, place));
  const causes = open.some(({ explains }) => explains) ? all.filter(({ explains }) => explains) : [];
  const bare = ({ name, stages, input }: Unknown): Unknown => ({ name, stages, input });
  const known = (open.length > 0 ? open : [place]).map((unknown) => ({ ...bare(unknown), value }));
  const changed = [...causes.map(bare), ...known];
  const latest = new Map([...listedUnknowns(model), ...changed].map((unknown) => [identityOf(unknown), unknown]));
  const { fit, ...rest } = withUnknownsOf(scenario, withUnknowns(model, [...latest.values()]));
  const given = [...(fit?.given ?? []).filter((earlier) => !isAt(earlier, place)), { ...place, value }];
  return { ...rest, fit: { ...fit, given } };
}
