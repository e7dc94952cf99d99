import { isMap, type Mistake, type Path } from '../mistake.js';

/**
 * Unknowns and unmodelled parts that name a stage which is not there. After a rename they would apply to nothing, and
 * the job would look safer than it is.
 */
export function* strayNames(
  { unknowns, unmodelled, fit }: Record<string, unknown>,
  names: ReadonlySet<string | undefined>,
): Generator<Mistake> {
  const lists: [Path, unknown][] = [
    [['unknowns'], unknowns],
    [['unmodelled'], unmodelled],
    [['fit', 'unknowns'], isMap(fit) ? fit.unknowns : undefined],
  ];
  for (const [path, list] of lists) {
    for (const [index, entry] of [list].flat().entries()) {
      for (const [at, name] of (isMap(entry) ? [entry.stages ?? []].flat() : []).entries()) {
        if (typeof name === 'object' || names.has(String(name))) continue;
        yield {
          path: [...path, index, 'stages', at],
          message: `No stage is named ${name}.`,
          hint: 'If you renamed it, rename it here too. If you deleted it, remove it here, and the whole entry if it names no other.',
        };
      }
    }
  }
}
