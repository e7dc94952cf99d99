import { fileSchema } from '../json-schema.js';
import type { Slots } from './markdown.js';
import { SchemaTables } from './schema-tables.js';

/** The path of the map that each section describes, by the section's anchor and in the order of the page. */
const SECTIONS = {
  job: '',
  cluster: 'cluster',
  jvm: 'jvm',
  stages: 'stages',
  read: 'stages.read',
  skew: 'stages.read.skew',
  stragglers: 'stages.stragglers',
  observed: 'stages.observed',
  stream: 'stream',
  variants: 'variants',
  unknowns: 'unknowns',
  details: 'details',
  recorded: 'recorded',
  unmodelled: 'unmodelled',
  unread: 'unread',
  fit: 'fit',
  history: 'fit.history',
};

export function scenario(): Slots {
  const tables = new SchemaTables(fileSchema);
  const sections = Object.entries(SECTIONS).map(([name, path]) => ({ name, path, link: `[${name}](#${name})` }));
  for (const { path, link } of sections) tables.refer(path, link);
  tables.refer('stages.operators', '[operator](operators.md)');
  return Object.fromEntries(sections.map(({ name, path, link }) => [name, tables.tableAt(path, link)]));
}
