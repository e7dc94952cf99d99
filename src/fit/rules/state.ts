import { STATE_FIT } from '../../calibration/streams.js';
import type { UnknownName } from '../../model/unknowns/table.js';
import { unknownsOf } from '../../model/unknowns/unknowns.js';
import type { Replay } from '../replay.js';
import { applied } from '../rule.js';
import { nearestThatHolds, rounded } from '../search.js';
import { fitRetries } from './retries.js';

/** The batch in which a stream ran out of memory shows how much its state takes, as far as that is in doubt. */
export function fitStateSize(replay: Replay): Replay | undefined {
  const { totals, failure } = replay.recording;
  const batch = totals?.failed_batch;
  if (batch === undefined || !failure) return undefined;
  const name: UnknownName = replay.result.stream?.state_store === 'rocksdb' ? 'rocksdb_factor' : 'state_factor';
  const open = unknownsOf(replay.model).filter((unknown) => unknown.name === name);
  const at = (value: number): Replay =>
    replay.withUnknowns(
      open.map((unknown) => ({
        ...unknown,
        value,
        min: rounded(value / STATE_FIT.doubt),
        max: rounded(value * STATE_FIT.doubt),
      })),
    );
  const failingBatchOf = ({ result }: Replay): number => result.stream?.first_failure?.batch ?? Infinity;
  const failsInTime = (value: number): boolean => {
    const tried = applied(fitRetries, at(value));
    return failingBatchOf(tried) <= batch && !tried.has('missed failure');
  };
  const isNotEarly = (value: number): boolean => failingBatchOf(at(value)) >= batch;
  const [lowest, highest] = STATE_FIT[name];
  if (open.length === 0 || failsInTime(lowest) || !failsInTime(highest)) return undefined;
  // Of the values that fail in that batch, the one nearest to the model's own.
  const least = rounded(STATE_FIT.margin * nearestThatHolds(lowest, highest, failsInTime));
  const most = least >= 1 || isNotEarly(1) ? 1 : nearestThatHolds(1, lowest, isNotEarly);
  return applied(fitRetries, at(Math.max(least, most)));
}
