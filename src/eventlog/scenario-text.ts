import {
  Document,
  isMap,
  isPair,
  isScalar,
  type Node,
  type Pair,
  type Scalar,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { significant } from '../kernel/statistics.js';
import { parseDuration, parseShare, parseSize } from '../quantities/units.js';
import type { Scenario } from '../scenario/schema.js';
import { IMPORT_SIGNATURE } from './import-signature.js';

const HEADER = `${IMPORT_SIGNATURE.slice(1)} Stage names and execution numbers are those of the Spark UI.
 Change a setting or a size here, then: spillway run FILE`;

const SECTION_NOTES: Record<string, string> = {
  cluster: 'What the job ran on.',
  jvm: "What the log shows of the executors' JVM.",
  conf: 'The settings that the model uses. A change here is a what-if.',
  stages:
    'Causes: `read` is the data and `operators` the work; `delay` is time on the driver.\n' +
    ' `observed` is what Spark measured.',
  assumptions: 'What the log does not show.',
  unknowns: 'What the log leaves open, and how far each could go.',
  unmodelled: 'What the job has and the model lacks. While an entry stands here, no result is certain.',
  recorded: 'What really happened. No setting changes it.',
  fit: 'Guesses, not facts: speeds, and the values that the recording allows for each unknown.\n Delete this block to have it fitted again.',
};

interface FieldUnit {
  fields: RegExp;
  parse(text: string): number | undefined;
  /** Largest first. */
  suffixes: [string, number][];
}

const UNITS: FieldUnit[] = [
  {
    fields:
      /^(min|max|value|size|\w+_size|quantiles|\w+_allocation|\w*memory|memory_limit|disk|network|\w+_bytes|(heap|direct|native|python)_\w+)$/,
    parse: parseSize,
    suffixes: [
      ['t', 2 ** 40],
      ['g', 2 ** 30],
      ['m', 2 ** 20],
      ['k', 2 ** 10],
    ],
  },
  {
    fields: /^(delay|extra|wait|task_overhead|launch_stall|warm_up|cold_start|executor_startup|arrivals|time_per_\w+)$/,
    parse: parseDuration,
    suffixes: [
      ['s', 1000],
      ['ms', 1],
    ],
  },
  { fields: /^(hot_keys|keep|reserve)$/, parse: parseShare, suffixes: [['%', 0.01]] },
];

/** The number with a unit, where that reads back as exactly the same number. */
function withUnit(field: string, value: number): string | undefined {
  const unit = UNITS.find(({ fields }) => fields.test(field));
  const spellings = unit?.suffixes.flatMap(([suffix, factor]) =>
    value >= factor || factor < 1 ? `${significant(value / factor, 6)}${suffix}` : [],
  );
  return spellings?.find((spelling) => unit?.parse(spelling) === value);
}

const keyOf = (pair: unknown): string => (isPair(pair) && isScalar(pair.key) ? String(pair.key.value) : '');

/** Maps whose keys are the user's, and whose values are read by other rules. */
const VERBATIM = ['conf', 'expect', 'variants', 'sweep'];

/** The scenario as a commented YAML file that reads back as the same scenario. */
export function scenarioText(scenario: Scenario): string {
  // Stages that share a shuffle share its entry, which must not become an alias.
  const { replay: _workedOutOnLoading, ...fit } = scenario.fit ?? {};
  const document = new Document({ ...scenario, fit: scenario.fit && fit }, { aliasDuplicateObjects: false });
  const inline = (node: YAMLMap | YAMLSeq, path: readonly unknown[]): void => {
    const isNested = path.filter(isPair).length > 1 && !['conf', 'observed'].includes(keyOf(path.at(-1)));
    const isUnknown = isMap(node) && keyOf(path.at(-2)) === 'unknowns';
    node.flow = isUnknown || (isNested && node.items.every((item) => isScalar(isPair(item) ? item.value : item)));
  };
  visit(document, {
    Map: (_, node, path) => inline(node, path),
    Seq: (_, node, path) => inline(node, path),
    Scalar(_, node, path) {
      const keys = path.filter(isPair).map(keyOf);
      if (typeof node.value !== 'number' || keys.some((key) => VERBATIM.includes(key))) return;
      node.value = withUnit(keys.at(-1) ?? '', node.value) ?? node.value;
    },
  });
  document.commentBefore = HEADER;
  for (const pair of (document.contents as YAMLMap).items as Pair<Scalar, Node>[]) {
    const note = SECTION_NOTES[keyOf(pair)];
    if (note) Object.assign(pair.key, { commentBefore: ` ${note}`, spaceBefore: true });
  }
  for (const stage of (document.get('stages') as YAMLSeq).items.slice(1)) if (isMap(stage)) stage.spaceBefore = true;
  return document.toString({ lineWidth: 120 });
}
