import { type Conf, type ConfValue, isModelled } from './settings.js';

/** What spark.sql.shuffle.partitions=auto stands for on Databricks. */
export const AUTO_PARTITIONS = 'spark.databricks.adaptive.autoOptimizeShuffle.enabled';

/** The parts of Spark that decide a plan, or hold memory. Other keys are about deployment, or are the job's own. */
const EXECUTION = new RegExp(
  `^spark\\.(${[
    '(sql|shuffle|memory|storage|io\\.compression|rdd|broadcast|kryo|kryoserializer|reducer|unsafe|buffer|python)\\.',
    '(plugins$|rapids\\.|gluten\\.|comet\\.|blaze\\.|auron\\.)',
    'databricks\\.(photon|adaptive|optimizer|io\\.cache|delta\\.(optimize|autoCompact|merge))',
    '(executor|task)\\.resource\\.',
    'files\\.(maxPartitionBytes|openCostInBytes)',
    'maxRemoteBlockSizeFetchToMem',
    'executorEnv\\.(MALLOC_|ARROW_|OMP_NUM)',
    'hadoop\\.(parquet\\.|orc\\.|.*\\.split\\.m(ax|in)size|fs\\.s3a\\.(fast\\.upload|multipart\\.size))',
  ].join('|')})`,
);

/** Within those, the keys that say where things are, who may read them, what is shown, or what a value means. */
const HARMLESS = new RegExp(
  [
    '^spark\\.sql\\.(catalog|defaultCatalog|warehouse|hive\\.metastore|ui\\.|session\\.|legacy\\.|ansi\\.|redaction\\.|debug\\.)',
    '^spark\\.sql\\.(maxPlanStringLength|caseSensitive|storeAssignmentPolicy|sources\\.(partitionOverwriteMode|commit))',
    '^spark\\.(shuffle\\.(io|registration|service)\\.|python\\.(profile|authenticate))',
    'RebaseMode|[cC]ommitter|[lL]isteners?$|\\.(dirs?|path|port|host|uri|url)$',
    '[pP]assw|[sS]ecret|[tT]oken|[cC]redential|[aA]ccess|\\.key(\\.|$)',
  ].join('|'),
);

/** Whether a key that the model does not read can change a job's plan or memory on real Spark. */
export function hasUnmodelledEffect(key: string): boolean {
  return !isModelled(key) && EXECUTION.test(key) && !HARMLESS.test(key);
}

/** A switch, a number, a size, a time or a codec: nothing that could be a name or a secret. */
export function isPlainValue(value: ConfValue): boolean {
  return /^(true|false|-?\d{1,12}(\.\d{1,6})?\s*[a-z]{0,3}|none|uncompressed|snappy|gzip|zstd|lz4|lzf|lzo|zlib)$/i.test(
    String(value).trim(),
  );
}

/** Engines that take over Spark's operators: how their plan nodes are named, and the setting that turns each on. */
const ENGINES = [
  { name: 'Photon', node: /^Photon/, setting: /^spark\.databricks\.photon\.enabled=true/i },
  { name: 'RAPIDS', node: /^Gpu[A-Z]/, setting: /^spark\.plugins=.*com\.nvidia\.spark/ },
  { name: 'Gluten', node: /^Velox|^\w+Transformer\b/, setting: /^spark\.plugins=.*Gluten/ },
  { name: 'Comet', node: /^Comet/, setting: /^spark\.(plugins|sql\.extensions)=.*Comet/ },
  { name: 'Auron', node: /^(Native[A-Z]|ConvertToNative)/, setting: /^spark\.sql\.extensions=.*(Blaze|Auron)/ },
];

export function engineOfNode(nodeName: string): string | undefined {
  return ENGINES.find(({ node }) => node.test(nodeName))?.name;
}

export function engineOfConf(conf: Conf): string | undefined {
  const lines = Object.entries(conf).map(([key, value]) => `${key}=${value}`);
  return ENGINES.find(({ setting }) => lines.some((line) => setting.test(line)))?.name;
}
