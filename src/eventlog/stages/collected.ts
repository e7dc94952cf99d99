import { DATA } from '../../calibration/data.js';
import { COLLECTED_RESULTS } from '../../calibration/import.js';
import { sum } from '../../kernel/statistics.js';
import type { RowType } from '../../operators/parts/row-type.js';
import type { OperatorFields } from '../../operators/table.js';
import { roundBytes } from '../rounding.js';
import { isSampledOften } from './added-heap.js';
import type { Flow } from './flow.js';
import { append } from './flow.js';
import type { StageFacts } from './stage-facts.js';

/** What a stage sent to the driver. */
interface Result {
  stage: string;
  storedBytes: number;
  type: RowType;
}

/**
 * No event shows a broadcast variable. But a job on the JVM that collects many rows, and then runs functions of its
 * own, mostly broadcasts those rows to them.
 */
export class CollectedResults {
  private results: Result[] = [];
  /** Undefined until a stage has run functions after the latest result. */
  private broadcasts: OperatorFields<'broadcast'>[] | undefined;

  add({ name, isPython, logged }: StageFacts, storedBytes: number, type: RowType): void {
    if (isPython || logged.isOfLibrary || storedBytes < COLLECTED_RESULTS.minBytes) return;
    this.results = [...(this.broadcasts ? [] : this.results), { stage: name, storedBytes, type }].slice(
      -COLLECTED_RESULTS.maxResults,
    );
    this.broadcasts = undefined;
  }

  /** For a stage that runs the job's functions. */
  withBroadcasts(stage: StageFacts, flow: Flow, hasCaches: boolean): Flow {
    const { isOfLibrary, succeeded } = stage.logged;
    const collectsMore = succeeded.sum('resultBytes') >= COLLECTED_RESULTS.minBytes;
    if (this.results.length === 0 || flow.rows === 0 || isOfLibrary || collectsMore) return flow;
    this.broadcasts ??= this.seenIn(stage, hasCaches);
    if (this.broadcasts.some(({ guessed }) => guessed)) {
      stage.caveats.assume('The rows that the job collected before it are taken to be broadcast to its functions.');
      stage.caveats.leaveOpen({ name: 'broadcast_share', min: 0 });
    }
    return this.broadcasts.reduce((all, fields) => append(all, { broadcast: { ...fields } }), flow);
  }

  /** An executor keeps a broadcast in its storage memory, of which the log may have samples. */
  private seenIn(stage: StageFacts, hasCaches: boolean): OperatorFields<'broadcast'>[] {
    const { storageBytes } = stage.logged.peaks;
    const collectedBytes = sum(this.results.map(({ storedBytes }) => storedBytes));
    if (isSampledOften(stage) && storageBytes < COLLECTED_RESULTS.minPiecesShare * collectedBytes) return [];
    const growth = storageBytes / collectedBytes;
    return this.results.map(({ stage: from, storedBytes, type }) =>
      growth >= COLLECTED_RESULTS.minObjectGrowth && !hasCaches
        ? { from, size: roundBytes((growth - DATA.compression) * storedBytes) }
        : { from, ...type, guessed: true },
    );
  }
}
