import { InputError } from '../input/input-error.js';
import { size, type ValueType } from './spark-values.js';

export const COLLECTORS = ['g1', 'parallel', 'serial'] as const;
export type Collector = (typeof COLLECTORS)[number];

/** The JVM options that the model uses. All others are dropped here, since they may hold secrets. */
export interface JavaOptions {
  collector?: Collector;
  /** A collector that we have no model of, and treat as G1. */
  unmodelledCollector?: string;
  maxDirectBytes?: number;
  initialHeapBytes?: number;
  isPreTouched?: boolean;
  compressesReferences?: boolean;
}

const COLLECTOR_FLAGS: Readonly<Record<string, Collector>> = {
  G1: 'g1',
  Parallel: 'parallel',
  ParallelOld: 'parallel',
  Serial: 'serial',
};

export const javaOptions: ValueType<JavaOptions> = {
  kind: 'text',
  parse(text: string): JavaOptions {
    const options: JavaOptions = {};
    for (const option of text.split(/[\s"']+/)) {
      if (option.startsWith('-Xmx')) {
        throw new InputError('Spark refuses -Xmx among the Java options.', 'Set spark.executor.memory instead.');
      }
      const collector = /^-XX:\+Use(G1|Parallel|ParallelOld|Serial|Z|Shenandoah|ConcMarkSweep)GC$/.exec(option)?.[1];
      if (collector) {
        options.collector = COLLECTOR_FLAGS[collector] ?? 'g1';
        options.unmodelledCollector = COLLECTOR_FLAGS[collector] ? undefined : collector;
      }
      if (option.startsWith('-Xms')) options.initialHeapBytes = size(1).parse(option.slice(4));
      if (/^-XX:[+-]AlwaysPreTouch$/.test(option)) options.isPreTouched = option.includes('+');
      if (/^-XX:[+-]UseCompressedOops$/.test(option)) options.compressesReferences = option.includes('+');
      if (collector === 'Z') options.compressesReferences = false;
      const direct = /^-XX:MaxDirectMemorySize=(.*)$/.exec(option)?.[1];
      // The JVM reads 0 as "no choice made".
      if (direct !== undefined) options.maxDirectBytes = size(1).parse(direct) || undefined;
    }
    return options;
  },
};
