import { STATE_FIT } from '../../calibration/streams.js';
import type { UnknownName } from '../../model/unknowns/table.js';
import { unknownsOf } from '../../model/unknowns/unknowns.js';
import type { Replay } from '../replay.js';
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
  const failsInTime = (value: number): boolean => {
    const tried = fitRetries(at(value)) ?? at(value);
    return (tried.result.stream?.first_failure?.batch ?? Infinity) <= batch && !tried.has('missed failure');
  };
  const [lowest, highest] = STATE_FIT[name];
  if (open.length === 0 || failsInTime(lowest) || !failsInTime(highest)) return undefined;
  const fitted = at(rounded(STATE_FIT.margin * nearestThatHolds(lowest, highest, failsInTime)));
  return fitRetries(fitted) ?? fitted;
}
