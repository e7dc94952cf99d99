import type { SourcePosition } from '../../input/input-error.js';
import { isMap, type Path } from '../mistake.js';
import type { Entry, JobConf } from './entries.js';
import { commandsOf } from './shell.js';
import { isLauncher, parseSubmitArguments } from './submit.js';

export type Fields = Record<string, unknown>;
export type PositionOf = (path: Path) => SourcePosition;

/** A place in a document that holds settings. Those of a `submit` go on top of those of its `cluster`. */
export interface Section {
  role: 'cluster' | 'submit';
  path: Path;
  read(): JobConf;
}

/** A SparkApplication's own fields, which the operator turns into these settings. */
const OPERATOR_FIELDS: Readonly<Record<string, string>> = {
  mode: 'spark.submit.deployMode',
  memoryOverheadFactor: 'spark.kubernetes.memoryOverheadFactor',
  'driver.memory': 'spark.driver.memory',
  'executor.memory': 'spark.executor.memory',
  'executor.memoryOverhead': 'spark.executor.memoryOverhead',
  'executor.cores': 'spark.executor.cores',
  'executor.instances': 'spark.executor.instances',
  'executor.javaOptions': 'spark.executor.extraJavaOptions',
  'dynamicAllocation.enabled': 'spark.dynamicAllocation.enabled',
  'dynamicAllocation.initialExecutors': 'spark.dynamicAllocation.initialExecutors',
  'dynamicAllocation.minExecutors': 'spark.dynamicAllocation.minExecutors',
  'dynamicAllocation.maxExecutors': 'spark.dynamicAllocation.maxExecutors',
};
const DATABRICKS_FIELDS: Readonly<Record<string, string>> = {
  num_workers: 'spark.executor.instances',
  'autoscale.min_workers': 'spark.dynamicAllocation.minExecutors',
  'autoscale.max_workers': 'spark.dynamicAllocation.maxExecutors',
};
const BY_NODE_TYPE = [
  'spark.executor.memory',
  'spark.executor.cores',
  'spark.driver.memory',
  'spark.driver.maxResultSize',
  'spark.memory.offHeap.enabled',
  'spark.memory.offHeap.size',
];

/** The section that this map is, if it is one. */
export function sectionAt(node: Fields, path: Path, positionOf: PositionOf): Section | undefined {
  const valueAt = (steps: string[]): unknown =>
    steps.reduce<unknown>((inner, step) => (isMap(inner) ? inner[step] : undefined), node);
  const entry = (key: string, steps: string[], value = valueAt(steps)): Entry[] =>
    value === undefined || value === null
      ? []
      : [
          {
            key,
            value: (typeof value === 'object' ? JSON.stringify(value) : String(value)).trim(),
            position: positionOf([...path, ...steps]),
          },
        ];
  const settingsIn = (...steps: string[]): Entry[] => {
    const settings = valueAt(steps);
    return Object.keys(isMap(settings) ? settings : {}).flatMap((key) =>
      key.startsWith('spark.') ? entry(key, [...steps, key]) : [],
    );
  };
  const fields = (table: Readonly<Record<string, string>>): Entry[] =>
    Object.entries(table).flatMap(([field, key]) => entry(key, field.split('.')));
  const switchedOn = (field: string, ...keys: string[]): Entry[] => keys.flatMap((key) => entry(key, [field], true));
  const cluster = (read: () => JobConf): Section => ({ role: 'cluster', path, read });
  const submit = (field: string, words: unknown[], first: number): Section => ({
    role: 'submit',
    path,
    read: () =>
      parseSubmitArguments(
        words
          .map((word, index) => ({ text: String(word), position: positionOf([...path, field, index]) }))
          .slice(first),
      ),
  });

  if (
    'sparkConf' in node ||
    (isMap(node.executor) && ('driver' in node || 'mainApplicationFile' in node || path.at(-1) === 'spec'))
  ) {
    const tracking =
      valueAt(['dynamicAllocation', 'enabled']) === true
        ? switchedOn('dynamicAllocation', 'spark.dynamicAllocation.shuffleTracking.enabled')
        : [];
    return cluster(() => ({ entries: [...tracking, ...settingsIn('sparkConf'), ...fields(OPERATOR_FIELDS)] }));
  }
  if (['spark_conf', 'num_workers', 'autoscale'].some((field) => field in node)) {
    const scaling = node.autoscale
      ? switchedOn('autoscale', 'spark.dynamicAllocation.enabled', 'spark.shuffle.service.enabled')
      : [];
    // A cluster with no workers runs its tasks on the driver.
    const sizes = fields(DATABRICKS_FIELDS).map((size) =>
      size.key.endsWith('instances') && size.value === '0' ? { ...size, value: '1' } : size,
    );
    const hasNodeType = 'node_type_id' in node || 'instance_pool_id' in node;
    return cluster(() => ({
      entries: [...scaling, ...sizes, ...settingsIn('spark_conf')],
      decidedElsewhere: hasNodeType ? BY_NODE_TYPE : [],
    }));
  }
  if ((node.Classification ?? node.classification) === 'spark-defaults')
    return cluster(() => ({
      entries: ['Properties', 'properties', 'ConfigurationProperties'].flatMap((field) => settingsIn(field)),
    }));
  if (Array.isArray(node.Args)) {
    const launcher = node.Args.findIndex((word) => isLauncher(String(word)));
    if (launcher >= 0 || String(node.Type).toLowerCase() === 'spark') return submit('Args', node.Args, launcher + 1);
  }
  if (path.at(-1) === 'spark_submit_task' && Array.isArray(node.parameters))
    return submit('parameters', node.parameters, 0);
  if (typeof node.sparkSubmitParameters === 'string') {
    const position = positionOf([...path, 'sparkSubmitParameters']);
    const words = commandsOf(`spark-submit ${node.sparkSubmitParameters}`, position.file).flat().slice(1);
    return { role: 'submit', path, read: () => parseSubmitArguments(words.map(({ text }) => ({ text, position }))) };
  }
  const isPlain =
    Object.keys(node).some((key) => key.startsWith('spark.')) &&
    !/^(labels|annotations|.*tags)$/i.test(String(path.at(-1)));
  return isPlain ? cluster(() => ({ entries: settingsIn() })) : undefined;
}
