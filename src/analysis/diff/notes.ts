import { HISTORY } from '../../calibration/history.js';
import { changedKeys } from '../../conf/settings.js';
import { isNameless } from '../../fit/history/naming.js';
import { isScaled } from '../../model/growth/grow.js';
import { hashOf } from '../../model/job/name-hashes.js';
import type { Stage } from '../../model/job/stage.js';
import { operatorsOf } from '../../model/job/tree.js';
import { traitsOf } from '../../operators/table.js';
import { counted, formatShare } from '../../quantities/format.js';
import { asRecorded, jobOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import type { Changes } from './changes.js';
import type { Side, Sides } from './side.js';
import { finishingPaths, type Step } from './steps.js';

function isWhatIf(scenario: Scenario): boolean {
  const { conf = {}, fit } = scenario;
  const hasOtherSettings = changedKeys(asRecorded(scenario).conf ?? {}, conf).length > 0;
  return hasOtherSettings || isScaled(jobOf(scenario)) || fit?.changed !== undefined;
}

/** Where the data and the settings both changed, and one of them alone would have made the job fail. */
function failingMixNotes(sides: Sides, paths: Step[][]): string[] {
  if (sides.some(({ run }) => run.outcome === 'failed')) return [];
  const failsWith = (data: 0 | 1, settings: 0 | 1): boolean =>
    paths.flat().every(({ to }) => to.data !== data || to.settings !== settings || to.run?.outcome === 'failed');
  return [
    ...(failsWith(1, 0) ? ['With the later data and the earlier settings, the job is predicted to fail.'] : []),
    ...(failsWith(0, 1) ? ['With the earlier data and the later settings, the job is predicted to fail.'] : []),
  ];
}

/** A broadcast join shuffles nothing, so its log does not show how the rows are spread over its keys. */
function unseenKeyNotes({ log, names, run }: Side): string[] {
  const shuffleJoinsIn = (stages: Stage[]): number =>
    stages.flatMap(operatorsOf).filter((entry) => traitsOf(entry).join).length;
  const unseen = shuffleJoinsIn(names.running) - shuffleJoinsIn(log.job.stages);
  if (unseen <= 0 || run.outcome === 'failed') return [];
  return [
    `A hot key would go unseen in ${counted(unseen, 'join')} that the later run did by broadcast, and that would now be shuffled. To see it, run the sample with spark.sql.autoBroadcastJoinThreshold=-1, and give --conf the value that production has.`,
  ];
}

/** What a reader has to know to take the comparison rightly. */
export function notesOf(
  given: Scenario[],
  sides: Sides,
  changes: Changes,
  paths: Step[][],
  isWhole: boolean,
): string[] {
  const [before, after] = sides.map(({ log }) => log);
  const [name, laterName] = [before, after].map(({ recording }) => hashOf(recording.totals.application ?? ''));
  const isNamedAlike = name !== '' && name === laterName;
  const unsimulated = changes.settings.filter((setting) => !setting.is_simulated).length;
  return [
    !isNamedAlike &&
      changes.matched < HISTORY.minSharedSteps.sameName &&
      `The runs have only ${formatShare(changes.matched)} of their steps and tables in common. Check that they are of one job.`,
    [before, after].some(({ job }) => isNameless(job)) &&
      changes.tables.some(({ factor }) => factor === null) &&
      'A file without names knows its tables only by their formats, columns and sizes, so one that seems to be new may not be. Give the log itself, or import it with --keep-names.',
    changes.unreached.length > 0 &&
      `The comparison leaves out ${counted(changes.unreached.length, 'stage')} that only one run has, as the other ended early.`,
    unsimulated > 0 &&
      `The effect of ${counted(unsimulated, 'setting')} is not simulated, and counts as unexplained unless it changed the plan.`,
    ...unseenKeyNotes(sides[1]),
    isWhole &&
      finishingPaths(paths).length === 0 &&
      'The simulation fails somewhere between the two runs, so the difference is not shared, and goes whole to what brings the job to its limit.',
    ...failingMixNotes(sides, paths),
    ...sides.map(
      ({ log }, index) =>
        isWhatIf(given[index]) && `${log.name} is compared as it was recorded, without the changes in that file.`,
    ),
  ].filter((note) => note !== false);
}
