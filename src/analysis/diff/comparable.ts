import { hasPlan, isSameJob, shapeOf } from '../../fit/history/match.js';
import { namingsOf } from '../../fit/history/naming.js';
import { InputError } from '../../input/input-error.js';
import { isImported, jobOf, recordedRunOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';

export interface DiffInput {
  /** What people call its log. */
  name: string;
  /** A log or an imported file, fitted. */
  scenario: Scenario;
}

function refuseUnlessRun({ name: file, scenario }: DiffInput): void {
  const refusal = (message: string, hint: string): InputError => new InputError(message, hint, { file });
  if (!isImported(scenario))
    throw refusal(
      'This is a scenario, and diff compares two recorded runs.',
      'Name an event log or an imported file. `spillway sweep` puts scenarios side by side.',
    );
  if (scenario.stream)
    throw refusal(
      'This is a stream, which takes as long as its input does to arrive, and diff compares jobs that end.',
      'Give both logs to `spillway sweep`, which compares streams by their batches.',
    );
  if (!hasPlan(jobOf(scenario)))
    throw refusal(
      'This run has no query plan or table by which its stages could be matched.',
      'If it is an imported file, give the event log itself.',
    );
}

/** A change of code may rewrite most of a job, so two runs need no more in common than a table or a step. */
export function refuseIncomparable(before: DiffInput, after: DiffInput): void {
  for (const input of [before, after]) refuseUnlessRun(input);
  const runs = [before, after].map(({ scenario }) => recordedRunOf(scenario));
  const [first, second] = namingsOf(runs[0].job, runs[1].job).map((naming, index) => shapeOf(runs[index], naming));
  const sharesAny = (['tables', 'steps'] as const).some((part) =>
    first[part].some((one) => second[part].includes(one)),
  );
  if (sharesAny || isSameJob(runs[0], runs[1])) return;
  throw new InputError(
    `${before.name} and ${after.name} are runs of two jobs, which have no table and no step in common.`,
    'Name two runs of one job. `spillway sweep` puts different jobs side by side.',
  );
}
