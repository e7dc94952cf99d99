import { InputError } from '../../input/input-error.js';
import { choicesHint, isMap, type Path } from '../mistake.js';
import { MAX_NESTING } from '../shape.js';
import { readYaml } from '../yaml-source.js';
import type { JobConf } from './entries.js';
import { type PositionOf, type Section, sectionAt } from './platforms.js';

const NAME_FIELDS = ['task_key', 'job_cluster_key', 'Name', 'name'];

/** What a path may call a list's entry, beside its position. */
function nameOf(entry: unknown): string | undefined {
  if (!isMap(entry)) return undefined;
  const name = NAME_FIELDS.map((field) => entry[field]).find((value) => typeof value === 'string');
  return name ?? (isMap(entry.metadata) && typeof entry.metadata.name === 'string' ? entry.metadata.name : undefined);
}

function childrenOf(node: unknown): { step: string | number; name: string; child: unknown }[] {
  if (Array.isArray(node)) return node.map((child, step) => ({ step, name: nameOf(child) ?? String(step), child }));
  return isMap(node) ? Object.entries(node).map(([step, child]) => ({ step, name: step, child })) : [];
}

/** A file of several YAML documents is a list of them. */
function readDocuments(text: string, file: string): { data: unknown; positionOf: PositionOf } {
  let line = 0;
  const documents = text.split(/^---(?=\s|$)/m).flatMap((part) => {
    const padded = '\n'.repeat(line) + part;
    line += part.split('\n').length - 1;
    return /^\s*[^\s#]/m.test(part) ? [readYaml(padded, file)] : [];
  });
  const positionOf: PositionOf = (path) => {
    const [position, ...rest] = documents.length === 1 ? [0, ...path] : path;
    return { file, line: documents[Number(position)].locate({ path: rest }).line };
  };
  return { data: documents.length === 1 ? documents[0].data : documents.map(({ data }) => data), positionOf };
}

/** Each with the names that lead to it. A node that aliases repeat is searched once. */
function sectionsIn(
  node: unknown,
  path: Path,
  names: string[],
  positionOf: PositionOf,
  seen: Set<unknown>,
): (Section & { name: string })[] {
  const section = isMap(node) && sectionAt(node, path, positionOf);
  if (section) return [{ ...section, name: names.join('.') }];
  if (typeof node !== 'object' || seen.has(node) || path.length > MAX_NESTING) return [];
  seen.add(node);
  return childrenOf(node).flatMap(({ step, name, child }) =>
    sectionsIn(child, [...path, step], [...names, name], positionOf, seen),
  );
}

function follow(data: unknown, part: string, file: string): { node: unknown; path: Path } {
  let [node, rest] = [
    data,
    `${part
      .replace(/^\$?\./, '')
      .replace(/\[(\d+)\]/g, '.$1')
      .replace(/^\./, '')}.`,
  ];
  const path: (string | number)[] = [];
  while (rest !== '') {
    const children = childrenOf(node);
    const next =
      children.find(({ name }) => rest.startsWith(`${name}.`)) ??
      children.find(({ step }) => rest.startsWith(`${step}.`));
    if (!next) {
      const [step] = rest.split('.');
      throw new InputError(
        `${part} leads nowhere: there is no ${step}.`,
        choicesHint(
          step,
          children.map(({ name }) => name),
        ),
        { file },
      );
    }
    rest = rest.slice((rest.startsWith(`${next.name}.`) ? next.name : String(next.step)).length + 1);
    path.push(next.step);
    node = next.child;
  }
  return { node, path };
}

/** A SparkApplication manifest, a Databricks or EMR job, or a plain map of Spark keys, in YAML or JSON. */
export function parseJobDocument(text: string, file: string, part: string | undefined): JobConf {
  const { data, positionOf } = readDocuments(text.replace(/\r\n?/g, '\n'), file);
  const all = sectionsIn(data, [], [], positionOf, new Set());
  const picked = part === undefined ? undefined : follow(data, part, file);
  const within = picked ? sectionsIn(picked.node, picked.path, [String(part)], positionOf, new Set()) : all;
  const submits = within.filter(({ role }) => role === 'submit');
  let clusters = within.filter(({ role }) => role === 'cluster');
  // A Databricks task names its cluster, and an EMR step runs on the one that the file describes.
  const clusterKey = isMap(picked?.node) ? picked.node.job_cluster_key : undefined;
  if (clusters.length === 0 && (clusterKey !== undefined || submits.length > 0))
    clusters = all.filter(
      ({ role, name }) =>
        role === 'cluster' && (clusterKey === undefined || `.${name}.`.includes(`.job_clusters.${clusterKey}.`)),
    );
  const several = [submits, clusters].find((sections) => sections.length > 1);
  if (several) {
    const hint = `Pick one with conf_from: { file, path }. ${choicesHint(
      '',
      several.map(({ name }) => name),
    )}`;
    throw new InputError(`This holds the settings of ${several.length} jobs or clusters.`, hint, { file });
  }
  // A map that was picked by name may be empty: its last setting was deleted.
  const isEmptied = picked && isMap(picked.node) && Object.keys(picked.node).length === 0;
  if (clusters.length + submits.length === 0 && !isEmptied) {
    const hint = 'It takes a SparkApplication, a Databricks or EMR job, or a map of spark.* keys.';
    throw new InputError(`No Spark settings were found ${part === undefined ? 'here' : `at ${part}`}.`, hint, { file });
  }
  const layers = [...clusters, ...submits].map((section) => section.read());
  return Object.assign({}, ...layers, { entries: layers.flatMap(({ entries }) => entries) });
}
