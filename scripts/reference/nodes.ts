import type { Manager, Vendor } from '../../src/conf/managers.js';
import { AWS, AZURE, type Families, GCP, GLUE } from '../../src/machines/catalog.js';
import { holdBackOf } from '../../src/machines/hold-back.js';
import { nodeTypeOf } from '../../src/machines/node-types.js';
import { formatBytes } from '../../src/quantities/format.js';
import { code, codeList, type Slots, table } from './markdown.js';

const CLOUDS: Readonly<Record<string, readonly Families[]>> = { AWS, 'Google Cloud': GCP, Azure: AZURE, Glue: GLUE };

/** One case for each rule. The types are alike, so that the rules can be compared. */
const HOLD_BACKS: [Vendor | undefined, Manager, type: string, rule: string][] = [
  [undefined, 'yarn', 'm5.4xlarge', 'A quarter, up to 8 GiB. Most families after `m5` and `r5` first lose 3/64.'],
  [undefined, 'yarn', 'n2-standard-16', '10% and 1,200 MiB.'],
  [undefined, 'yarn', 'Standard_D16s_v5', 'On Azure, 20%.'],
  [undefined, 'kubernetes', 'm5.4xlarge', '355 MiB, and 11 MiB for each of 110 pods.'],
  [undefined, 'kubernetes', 'n2-standard-16', '100 MiB, and tiers from 25% down to 2%.'],
  [undefined, 'kubernetes', 'Standard_D16s_v5', '150 MiB, and 20 MiB for each of 110 pods, up to about a quarter.'],
  ['databricks', 'standalone', 'm5.4xlarge', '3% and 4,800 MiB.'],
  ['glue', 'serverless', 'G.4X', 'Nothing.'],
  [undefined, 'standalone', 'm5.4xlarge', '1 GiB.'],
];

export function nodes(): Slots {
  const families = Object.entries(CLOUDS).map(([cloud, rows]) => [
    cloud,
    codeList([...new Set(rows.flatMap(([names]) => names.split(' ')))]),
  ]);
  const holdBacks = HOLD_BACKS.map(([vendor, manager, name, rule]) => {
    const type = nodeTypeOf(name);
    const { platform, usableBytes, isEstimate } = holdBackOf(vendor, manager, type);
    return [
      platform,
      code(manager),
      isEstimate ? `${rule} This is an estimate.` : rule,
      `${formatBytes(usableBytes(type.memoryBytes, type))} of ${code(name)}`,
    ];
  });
  return {
    families: table(['Cloud', 'Families'], families),
    holdBacks: table(['On', 'Manager', 'Held back', 'Left of 64 GiB'], holdBacks),
  };
}
