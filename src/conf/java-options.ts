import { InputError } from '../input/input-error.js';
import { Memo } from '../kernel/memo.js';
import { size, type ValueType } from './spark-values.js';

export const COLLECTORS = ['g1', 'parallel', 'serial'] as const;
export type Collector = (typeof COLLECTORS)[number];

/** What a JVM makes of its options, as far as its memory goes. */
export interface JavaOptions {
  /** Those that are switched on, as the options spell them. The JVM starts with at most one. */
  collectorNames: string[];
  collector?: Collector;
  /** A collector that we have no model of, and treat as G1. */
  unmodelledCollector?: string;
  maxDirectBytes?: number;
  initialHeapBytes?: number;
  youngBytes?: number;
  /** The old generation over the young one. */
  newRatio?: number;
  regionBytes?: number;
  isPreTouched?: boolean;
  compressesReferences?: boolean;
  /** The options that bear on memory in a way that the model lacks. */
  unmodelled: string[];
}

const COLLECTOR_FLAG = /^-XX:([+-])Use(G1|Parallel|ParallelOld|Serial|Z|Shenandoah|ConcMarkSweep|Epsilon)GC$/;
const MODELLED_COLLECTORS: Readonly<Record<string, Collector>> = { G1: 'g1', Parallel: 'parallel', Serial: 'serial' };
const SIZE_OPTION = /^(-Xms|-Xmn|-XX:(?:MaxDirectMemorySize|G1HeapRegionSize|InitialHeapSize)=)(.*)$/;
const SIZE_FIELDS: Readonly<Record<string, 'initialHeapBytes' | 'youngBytes' | 'maxDirectBytes' | 'regionBytes'>> = {
  '-Xms': 'initialHeapBytes',
  '-XX:InitialHeapSize=': 'initialHeapBytes',
  '-Xmn': 'youngBytes',
  '-XX:MaxDirectMemorySize=': 'maxDirectBytes',
  '-XX:G1HeapRegionSize=': 'regionBytes',
};

/** A switch or a number, of the JVM or of its direct buffers. No secret has this form. */
const PLAIN_OPTION =
  /^(-XX:[+-]?\w+|-XX:\w+=[\d.]+[a-z]{0,2}|-X(ms|mn|ss)\d+[a-z]{0,2}|-D(io\.netty\.(maxDirectMemory|noPreferDirect|allocator\.\w+)|jdk\.nio\.maxCachedBufferSize)=(-?\d+|true|false))$/i;

/** These only log, check, tune the compiler, or say what the JVM does once it has failed. */
const HARMLESS_OPTION =
  /^-XX:[+-]?(Print|Log|Trace|Unlock|Ignore|HeapDump|ExitOn|CrashOn|OmitStack|Tiered|Compile|CICompiler|Perf|UsePerf|Flight|Debug|NativeMemoryTracking|Preserve|(Use|NumberOf)?GCLog|Show|EnableDynamic|CMSClassUnloading)/;

const optionsIn = (text: string): string[] => text.split(/[\s"']+/);

/** Those that may be shown. All others may hold secrets. */
export function plainOptionsIn(text: string): string[] {
  return optionsIn(text).filter((option) => PLAIN_OPTION.test(option));
}

/** The options that may bear on memory. */
export const javaOptions: ValueType<string[]> = {
  kind: 'text',
  parse(text: string): string[] {
    const options = optionsIn(text);
    if (options.some((option) => option.startsWith('-Xmx')))
      throw new InputError(
        'Spark refuses -Xmx among the Java options.',
        'Set spark.executor.memory or spark.driver.memory instead.',
      );
    // A wrong size is refused here, where the setting's name is known.
    readJavaOptions(options);
    return plainOptionsIn(text).filter((option) => !HARMLESS_OPTION.test(option));
  },
};

export type Jvm = 'executor' | 'driver';

/** Both settings reach the JVM, the default one first. */
export function optionsOf(
  settings: Record<`spark.${Jvm}.${'default' | 'extra'}JavaOptions`, string[]>,
  jvm: Jvm,
): string[] {
  return [...settings[`spark.${jvm}.defaultJavaOptions`], ...settings[`spark.${jvm}.extraJavaOptions`]];
}

/** Each layout and each simulation reads them. */
const readBefore = new Memo<JavaOptions>(100);

export function readJavaOptions(options: string[]): Readonly<JavaOptions> {
  return readBefore.get(JSON.stringify(options), () => readAnew(options));
}

/** As in the JVM, a later option replaces an earlier one of its name. Each collector has a name of its own. */
function readAnew(options: string[]): JavaOptions {
  const read: JavaOptions = { collectorNames: [], unmodelled: [] };
  const switchedOn = new Set<string>();
  for (const option of options) {
    const [, sign, collector] = COLLECTOR_FLAG.exec(option) ?? [];
    const [, name, amount] = SIZE_OPTION.exec(option) ?? [];
    if (collector) switchedOn[sign === '+' ? 'add' : 'delete'](collector.replace(/Old$/, ''));
    // The JVM reads 0 as "no choice made".
    else if (name) read[SIZE_FIELDS[name]] = size(1).parse(amount) || undefined;
    else if (/^-XX:NewRatio=\d+$/.test(option)) read.newRatio = Number(option.split('=')[1]);
    else if (/^-XX:[+-]AlwaysPreTouch$/.test(option)) read.isPreTouched = option.includes('+');
    else if (/^-XX:[+-]UseCompressedOops$/.test(option)) read.compressesReferences = option.includes('+');
    else read.unmodelled.push(option);
  }
  const collectorNames = [...switchedOn];
  const last = collectorNames.at(-1);
  if (last === undefined) return read;
  return {
    ...read,
    collectorNames,
    collector: MODELLED_COLLECTORS[last] ?? 'g1',
    unmodelledCollector: MODELLED_COLLECTORS[last] ? undefined : last,
    compressesReferences: last === 'Z' ? false : read.compressesReferences,
  };
}
