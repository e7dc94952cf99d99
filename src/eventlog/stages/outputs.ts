import type { Caches } from './caches.js';
import type { CollectedResults } from './collected.js';
import type { Flow } from './flow.js';
import type { Shuffles } from './shuffles.js';
import type { WrittenFiles } from './written-files.js';

/** What the stages that were described so far have left for later ones to read. */
export interface StageOutputs {
  shuffles: Shuffles;
  caches: Caches;
  files: WrittenFiles;
  collected: CollectedResults;
  /** The stage that fed each broadcast exchange, by `exchangeId`. */
  broadcasts: Map<number, { name: string; flow: Flow }>;
}
