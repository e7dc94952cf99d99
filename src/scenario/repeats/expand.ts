import { LIMITS } from '../../input/limits.js';
import { formatBytes, formatCount } from '../../quantities/format.js';
import { type Locator, type Mistake, type Path, refuse } from '../mistake.js';
import { type Details, OWN_NAME } from './form.js';
import { fieldsOn, lineMistakes, linePath, pathOnLine } from './lines.js';
import { mismatches, misspelt } from './mismatches.js';
import { filled, placeholderOn } from './placeholders.js';
import { strayNames } from './stray-names.js';
import { hasRepeatsOrDetails, type Member, readWrittenStages, type WrittenStage } from './written-stages.js';

interface Origin {
  stage: WrittenStage;
  member: Member;
}

/** A file's data with each repeat as a stage of its own, and the details back in their stages. */
export function expandRepeats<Source extends { data: unknown; locate?: Locator }>(source: Source): Source {
  const { data, locate } = source;
  if (!hasRepeatsOrDetails(data)) return source;
  const { written, details } = readWrittenStages(data, locate);
  refuse(misspelt('details', data, []), locate);
  refuse(lineMistakes(details), locate);
  refuse(mismatches(written, details), locate);

  const origins = inOrderOfLines(written);
  const names = new Set(origins.map(({ member }, position) => member.name ?? String(position)));
  if ('details' in data && !('extends' in data)) refuse(strayNames(data, names), locate);
  const excessOf = sizeCounter();
  const stages = origins.map((origin) => {
    const stage = stageOf(origin, details);
    const message = excessOf(stage);
    if (message) refuse([{ path: origin.member.namePath, message, hint: 'Simulate a part of the job.' }], locate);
    return stage;
  });
  const locateInFile: Locator | undefined =
    locate &&
    (({ path, isKey }): ReturnType<Locator> => {
      const [top, position, ...rest] = path;
      const origin = top === 'stages' ? origins[Number(position)] : undefined;
      return locate({ path: origin ? writtenPath(origin, details, { path: rest, isKey }) : path, isKey });
    });
  const { details: _details, ...fields } = data;
  return { ...source, data: 'stages' in data ? { ...fields, stages } : fields, locate: locateInFile };
}

/** A stage without a line follows the one that is written before it. */
function inOrderOfLines(written: WrittenStage[]): Origin[] {
  let rank = -1;
  const ranked = written.flatMap((stage) =>
    stage.members.map((member) => {
      rank = member.line?.index ?? rank;
      return { stage, member, rank };
    }),
  );
  return ranked.sort((a, b) => a.rank - b.rank);
}

function stageOf({ stage, member: { name, line } }: Origin, details: Details): Record<string, unknown> {
  const own = stage.placeholders ? filled(stage.fields, { ...line?.fields, [OWN_NAME]: name }) : stage.fields;
  return { ...(name !== undefined && { name }), ...(line && fieldsOn(line.fields, details)), ...(own as object) };
}

/** Where the file holds what a path into the expanded stage leads to. */
function writtenPath({ stage, member }: Origin, details: Details, place: Pick<Mistake, 'path' | 'isKey'>): Path {
  const [field] = place.path;
  if (field === undefined || field === 'name') return member.namePath;
  const { line } = member;
  const inStages = [...stage.path, ...place.path];
  if (!line) return inStages;
  if (!Object.hasOwn(stage.fields, field) && field in line.fields) return pathOnLine(details, line.index, place);
  const met = placeholderOn(stage.fields, place.path);
  if (!met || met.placeholder === OWN_NAME || (place.isKey && met.rest.length === 0)) return inStages;
  return [...linePath(line.index), met.placeholder, ...met.rest];
}

/** Adds up the stages that it is given, so that a small file cannot stand for more than a large one may hold. */
function sizeCounter(): (stage: unknown) => string | undefined {
  let [values, characters] = [0, 0];
  return function excessOf(value: unknown): string | undefined {
    if (typeof value === 'string') characters += value.length;
    if (++values > LIMITS.values)
      return `With their repeats, the stages are over the limit of ${formatCount(LIMITS.values)} values.`;
    if (characters > LIMITS.importBytes)
      return `With their repeats, the stages are over the limit of ${formatBytes(LIMITS.importBytes)} of text.`;
    if (typeof value !== 'object' || value === null) return undefined;
    for (const [key, inner] of Object.entries(value)) {
      if (!Array.isArray(value)) characters += key.length;
      const excess = excessOf(inner);
      if (excess) return excess;
    }
    return undefined;
  };
}
