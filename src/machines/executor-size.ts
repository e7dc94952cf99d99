import type { Vendor } from '../conf/managers.js';
import { GIB, MIB } from '../quantities/units.js';
import type { NodeType } from './node-types.js';

/** The executor that a platform starts on a node where no setting says otherwise. */
export interface ExecutorSize {
  heapBytes: number;
  cores: number;
  /** Where the platform starts this many whatever their size. */
  perNode?: number;
  /** Why the real heap may be another, as a sentence. */
  doubt?: string;
}

const DATABRICKS_HEAP_SHARE = 0.8;
/** From "Apache Spark executor memory allocation" in Databricks' knowledge base, which does not give the shares. */
const OFF_HEAP_ON_DATABRICKS =
  /^(c5d\.(9|18)x|(i3|m4|r4)\.16x|i3en\.|m5\.24x|m5a\.(8|\d\d)x|m5d\.(4|12|24)x|r5a?\.\d+x|r5d\.(2|4|12|24)x|z1d\.[236]x|Standard_L\d+s_v2)/;

/** G.1X to G.8X have a heap of 10g for each DPU of 16 GiB. This is not checked against AWS's own documents. */
const GLUE_HEAP_SHARE = 10 / 16;

export function glueExecutorOf(type: NodeType, spark = Infinity): ExecutorSize {
  const { name, memoryBytes, cores } = type;
  if (name === 'Standard') return { heapBytes: 5 * GIB, cores, perNode: 2 };
  const doubt = /^G\.[1248]X$/.test(name)
    ? undefined
    : `The heap of a ${name} worker is taken to be the same share of its memory as on G.1X.`;
  // Before Glue 3, which brought Spark 3, a worker ran two tasks on each vCPU.
  return { heapBytes: GLUE_HEAP_SHARE * memoryBytes, cores: spark < 3 ? 2 * cores : cores, perNode: 1, doubt };
}

/** Undefined where the job's settings size the executors, and not the node. */
export function executorSizeOf(
  vendor: Vendor | undefined,
  type: NodeType,
  usableBytes: number,
  spark: number | undefined,
): ExecutorSize | undefined {
  if (vendor === 'glue') return glueExecutorOf(type, spark);
  if (vendor !== 'databricks') return undefined;
  const doubt = OFF_HEAP_ON_DATABRICKS.test(type.name)
    ? `On ${type.name}, Databricks moves a part of the executor's memory off the heap. It is simulated as all heap.`
    : undefined;
  return {
    heapBytes: Math.max(1, Math.round((DATABRICKS_HEAP_SHARE * usableBytes) / MIB)) * MIB,
    cores: type.cores,
    doubt,
  };
}
