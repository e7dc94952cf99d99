import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The browser that the environment variable names, or else the first of these programs that is on PATH. */
export function browserPath(variable: string, ...programs: string[]): string {
  const onPath = programs.flatMap((name) =>
    (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)),
  );
  const path = process.env[variable] ?? onPath.find((candidate) => existsSync(candidate));
  if (!path) throw new Error(`These tests need ${programs.join(' or ')} on PATH, or a browser named in ${variable}.`);
  return path;
}
