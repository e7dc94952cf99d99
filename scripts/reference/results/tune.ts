import type { ExaminedRun, JobChange } from '../../../src/analysis/tune/advice.js';
import type { Requirement } from '../../../src/analysis/tune/goal.js';
import type { Unproven } from '../../../src/analysis/tune/next-step.js';
import type { SettingChange } from '../../../src/analysis/tune/setting-changes.js';
import type { Candidate, Tuning } from '../../../src/analysis/tune/tune.js';
import type { Edit } from '../../../src/definitions/edits.js';
import { fieldsOf, fieldTable, oneOf, type Slots } from '../markdown.js';
import { CONFIDENCE } from './summary.js';

export function tuneSlots(): Slots {
  const answer = "Only what changes: Spark's keys, and fields as `--set` takes them. `conf` is null with no answer.";
  const ofAnswer = "The answer's summary and cost, or null.";
  const asked = 'What was asked. `max_time_ms` is null for any time.';
  return {
    candidate: fieldsOf<Candidate>({
      conf: '',
      set: '',
      summary: 'its figures',
      cost: '',
      certainty: '',
      with_headroom: 'where there is no answer, how it does on more data',
    }),
    tune: fieldTable<Tuning & { edits: Edit[] }>({
      conf: answer,
      set: answer,
      changes: `Each has ${fieldsOf<SettingChange>({ key: '', before: '', is_default: '', after: '', reason: '' })}.`,
      edits: `The same for the job's definition, each with ${fieldsOf<Edit>({ file: '', place: '', lines: '' })}.`,
      summary: ofAnswer,
      cost: ofAnswer,
      ...CONFIDENCE,
      today: "Today's settings, as a candidate.",
      today_falls_short: 'Why they do not meet the goal, or null.',
      runners_up: 'The candidates with other numbers of executors.',
      next_step: `Null, or a cheaper candidate that is not proven, with ${fieldsOf<Unproven>({ unproven: '', settle_with: '' })}.`,
      closest: "With no answer, the closest candidate, or null where that is today's.",
      obstacle: 'Why that is no answer.',
      unmet: `Where the closest settings finish and are still no answer, the requirements that they or today's miss. Each has ${fieldsOf<Requirement>({ kind: oneOf<Requirement['kind']>({ expectation: '', time: '' }), name: '' })}.`,
      examined: `With no answer, the ${fieldsOf<ExaminedRun>({ conf: '', set: '', scale: '', seed: '' })} of the run that was examined.`,
      causes: "That run's findings.",
      job_changes: `What would help, each with ${fieldsOf<JobChange>({ title: '', change: '', instruction: '', flags: '', effect: '' })}.`,
      headroom: asked,
      expectations:
        "What an answer has to meet, each as text: from the scenario, from `--expect`, and a stream's bound on its batches.",
      max_time_ms: asked,
      run_for_ms: asked,
      trials: asked,
      prices: 'The `gb_hour` and `core_hour`, or null where nodes have a price.',
      simulations: 'How many runs the search took.',
      notes: 'Remarks on the search and its answer.',
    }),
  };
}
