import type { Manager, Vendor } from '../conf/managers.js';
import { clamp, sum } from '../kernel/statistics.js';
import { GIB, MIB } from '../quantities/units.js';
import type { NodeType } from './node-types.js';

/** How much of a machine a platform leaves for executors. */
export interface HoldBack {
  /** Fits after "on". */
  platform: string;
  usableBytes(memoryBytes: number, type: NodeType): number;
  /** The rule is ours, where the vendor publishes none that we have seen. */
  isEstimate?: boolean;
}

/** EMR's ListSupportedInstanceTypes gives these families their whole memory, and all later ones 61 parts of 64. */
const WHOLE_ON_EMR = /^(c5d?|m4|m5[ad]?|r4|r5[ad]?|i3|i3en|z1d)\./;

/** The MiB of the types that do not follow EMR's rule. */
const LISTED_ON_EMR: readonly [RegExp, number][] = [
  [/^(c5ad?|c6g[dn]?)\.xlarge$/, 5632],
  [/^c5a\.12xlarge$/, 90_112],
  [/^m6gd?\.12xlarge$/, 181_248],
];

/** This gives yarn.nodemanager.resource.memory-mb as "Task configuration" in EMR's release guide lists it. */
const EMR: HoldBack = {
  platform: 'EMR',
  usableBytes(memoryBytes, type) {
    const listed = LISTED_ON_EMR.find(([name]) => name.test(type.name));
    if (listed && memoryBytes === type.memoryBytes) return listed[1] * MIB;
    const isWhole = WHOLE_ON_EMR.test(type.name) || memoryBytes !== type.memoryBytes;
    const countedBytes = isWhole ? memoryBytes : (memoryBytes * 61) / 64;
    return countedBytes - Math.min(countedBytes / 4, 8 * GIB);
  },
};

/** Through the 12,624 MiB of a node of 15 GiB, and within 1% of the 117,664 that a log shows for one of 128. */
const DATAPROC: HoldBack = { platform: 'Dataproc', usableBytes: (bytes) => 0.9 * bytes - 1200 * MIB, isEstimate: true };
const OTHER_YARN: HoldBack = { platform: 'YARN', usableBytes: (bytes) => 0.8 * bytes, isEstimate: true };

/**
 * The container of Spark's processes, after the kernel and the node's own services. From "Apache Spark UI shows less
 * than total node memory" in Databricks' knowledge base.
 */
const DATABRICKS: HoldBack = { platform: 'Databricks', usableBytes: (bytes) => 0.97 * bytes - 4800 * MIB };

/** The kubelet keeps these shares of the memory between two sizes in GiB. */
const KUBELET_TIERS = [
  [0, 4, 0.25],
  [4, 8, 0.2],
  [8, 16, 0.1],
  [16, 128, 0.06],
  [128, Infinity, 0.02],
];
const afterTiers = (bytes: number): number =>
  bytes - sum(KUBELET_TIERS.map(([from, to, share]) => share * (clamp(bytes, from * GIB, to * GIB) - from * GIB)));
/** EKS and AKS keep memory for each pod that a node may hold, which depends on its network. */
const MAX_PODS = 110;

/**
 * The last term of each is the threshold at which the kubelet evicts pods. EKS is from "Hidden Costs of Running
 * Multiple Kubernetes Nodes" at besthub.dev, GKE from "Allocatable memory and CPU in Kubernetes Nodes" at learnk8s.io,
 * and AKS from the rule since 1.29 in Microsoft's "Node resource reservations in AKS".
 */
const KUBERNETES: Readonly<Record<string, HoldBack>> = {
  aws: { platform: 'EKS', usableBytes: (bytes) => bytes - (255 + 11 * MAX_PODS + 100) * MIB, isEstimate: true },
  gcp: { platform: 'GKE', usableBytes: (bytes) => afterTiers(bytes) - 100 * MIB },
  azure: {
    platform: 'AKS',
    usableBytes: (bytes) => bytes - Math.min((20 * MAX_PODS + 50) * MIB, bytes / 4) - 100 * MIB,
    isEstimate: true,
  },
};

/** From "Best practices to scale Apache Spark jobs and partition data with AWS Glue". */
const GLUE: HoldBack = { platform: 'Glue', usableBytes: (bytes) => bytes };
/** The default of SPARK_WORKER_MEMORY. */
const BARE: HoldBack = { platform: 'a machine that runs only Spark', usableBytes: (bytes) => bytes - GIB };

/** Without a vendor, the manager and the type's cloud decide. */
export function holdBackOf(vendor: Vendor | undefined, manager: Manager, { cloud }: NodeType): HoldBack {
  if (vendor === 'databricks') return DATABRICKS;
  if (cloud === 'glue') return GLUE;
  if (manager === 'kubernetes') return KUBERNETES[cloud];
  if (manager !== 'yarn') return BARE;
  return cloud === 'aws' ? EMR : cloud === 'gcp' ? DATAPROC : OTHER_YARN;
}
