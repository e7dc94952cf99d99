import type {
  Amounts,
  Cause,
  ChangedJoin,
  ChangedKey,
  ChangedSetting,
  ChangedTable,
  ComparedRun,
  Place,
  StageChange,
} from '../../../src/analysis/diff/results.js';
import type { withVerdict } from '../../../src/output/diff-verdict.js';
import { fieldsOf, fieldTable, oneOf, type Slots } from '../markdown.js';

type Unplaced<Change> = Omit<Change, keyof Place>;

export function diffSlots(): Slots {
  const run = `Each run's amounts, ${fieldsOf<Omit<ComparedRun, keyof Amounts>>({ log: '', outcome: '', failure: '', is_partial: '', shuffles: '', certainty: '', unknowns: '', headroom: 'null where the certainty is `none`', headroom_is_lower_bound: '' })}.`;
  const noise = 'The share by which two like runs may differ in time, and whether these do by no more.';
  return {
    diff: fieldTable<ReturnType<typeof withVerdict>>({
      verdict: 'The first sentence.',
      is_predicted: 'Flags changed the runs, so the figures are predictions.',
      before: run,
      after: run,
      noise,
      is_within_noise: noise,
      causes: `Each \`cause\` with its amounts, the main one first. They add up to the difference. It is ${oneOf<Cause>({ data: '', settings: '', plan: '', unexplained: 'the same work at another speed' })}.`,
      settings: `Each has ${fieldsOf<ChangedSetting>({ key: '', before: '', after: '', is_simulated: '' })}. A value that could be a secret is \`(hidden)\`.`,
      tables: `Each has ${fieldsOf<Unplaced<ChangedTable>>({ table: '', factor: 'null where only one run reads it', before: '', after: 'both with `bytes` and `files`' })}.`,
      joins: `Each has ${fieldsOf<Unplaced<ChangedJoin>>({ before: '', after: 'its strategies', cause: '' })}.`,
      hot_keys: `Each has ${fieldsOf<Unplaced<ChangedKey>>({ key_columns: '', before: '', after: "the hottest key's shares" })}.`,
      stages: `Each has ${fieldsOf<StageChange>({ before: '', after: '', change: '' })}, which is ${oneOf<StageChange['change']>({ added: '', removed: '', changed: '', same: 'also with other figures' })}.`,
      notes: 'What limits the comparison.',
    }),
    diffAmounts: fieldsOf<Amounts>({
      duration_ms: '',
      memory_spilled_bytes: '',
      disk_spilled_bytes: '',
      resource_cost: '',
      cost: 'where nodes have a price',
    }),
    diffPlace: fieldsOf<Place>({ stage: '', label: '', call_site: '' }),
  };
}
