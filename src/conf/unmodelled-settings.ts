import { isHarmless, isOfSpark } from './harmless-settings.js';
import { type Conf, type ConfValue, isModelled } from './settings.js';

/** What spark.sql.shuffle.partitions=auto stands for on Databricks. */
export const AUTO_PARTITIONS = 'spark.databricks.adaptive.autoOptimizeShuffle.enabled';

/** Whether a key that the model does not read may change a job's plan, memory or time on real Spark. */
export function hasUnmodelledEffect(key: string): boolean {
  return !isModelled(key) && isOfSpark(key) && !isHarmless(key);
}

/** By its name for a shuffle, Parquet, ORC or Avro, or as one of Spark's own classes. */
const CODEC =
  /^(none|uncompressed|snappy|gzip|zstd|zstandard|lz4|lz4_?raw|lzf|lzo|zlib|brotli|bzip2|deflate|xz|org\.apache\.spark\.io\.(lz4|lzf|snappy|zstd)CompressionCodec)$/i;

/** A switch, a number, a size, a time or a codec: nothing that could be a name or a secret. */
export function isPlainValue(value: ConfValue): boolean {
  const text = String(value).trim();
  return /^(true|false|-?\d{1,12}(\.\d{1,6})?\s*[a-z]{0,3})$/i.test(text) || CODEC.test(text);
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
