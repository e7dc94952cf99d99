import { GROUPING } from '../../calibration/audit.js';
import { type Shape, sharedShare } from '../../fit/history/match.js';
import { grouped } from '../../kernel/objects.js';
import { DAY_MS } from '../../quantities/units.js';
import { type LogGroup, namedJobs } from './job-ids.js';
import type { LoggedRun } from './logged-run.js';

interface PlanGroup<Run> {
  shapes: Shape[];
  runs: Run[];
}

const byTime = (a: LoggedRun, b: LoggedRun): number => {
  const [first, second] = [a, b].map(({ started, identity }) => `${started ?? ''} ${identity}`);
  return first < second ? -1 : Number(first > second);
};

/** Of the groups that a run could belong to, the one whose plan is most like its own. */
function nearest<Run>(shape: Shape, groups: PlanGroup<Run>[]): PlanGroup<Run> | undefined {
  const whole = { ...shape, isCutShort: false };
  let [best, bestShare]: [PlanGroup<Run> | undefined, number] = [undefined, -1];
  for (const group of groups)
    for (const other of group.shapes) {
      const share =
        sharedShare(shape, other) >= GROUPING.minSharedSteps.sameTime
          ? sharedShare(whole, { ...other, isCutShort: false })
          : -1;
      if (share > bestShare) [best, bestShare] = [group, share];
    }
  // A run that failed before its first step fits every group, and must not be lost among another job's runs.
  return bestShare === 0 && groups.length > 1 && shape.steps.length === 0 ? undefined : best;
}

/** Joins a plan to a similar one that was last seen on an earlier day, as when a job's code has changed. */
function withChangedCode<Run extends LoggedRun>(oldestFirst: PlanGroup<Run>[]): PlanGroup<Run>[] {
  const dayOf = (run: Run | undefined): string => run?.started?.slice(0, 10) ?? '';
  const jobs: PlanGroup<Run>[] = [];
  for (const group of oldestFirst) {
    const earlier = jobs.find(
      ({ runs, shapes }) =>
        !group.shapes[0].isCutShort &&
        dayOf(runs.at(-1)) < dayOf(group.runs[0]) &&
        shapes.some((shape) => sharedShare(shape, group.shapes[0]) >= GROUPING.minSharedSteps.replaced),
    );
    if (earlier) Object.assign(earlier, { shapes: group.shapes, runs: earlier.runs.concat(group.runs) });
    else jobs.push(group);
  }
  return jobs;
}

function byPlan<Run extends LoggedRun>(runs: Run[]): Run[][] {
  const groups: PlanGroup<Run>[] = [];
  // A run that was cut short has only the start of its plan, so the complete runs are grouped first.
  const longestFirst = (a: Run, b: Run): number => b.shape.steps.length - a.shape.steps.length;
  const [whole, short] = [false, true].map((isCutShort) => runs.filter(({ shape }) => shape.isCutShort === isCutShort));
  for (const run of [...whole, ...short.sort(longestFirst)]) {
    const group = nearest(run.shape, groups);
    if (!group) groups.push({ shapes: [run.shape], runs: [run] });
    else {
      group.runs.push(run);
      if (!run.shape.isCutShort)
        group.shapes = [...group.shapes.filter((shape) => shape !== run.shape), run.shape].slice(-GROUPING.plansKept);
    }
  }
  for (const group of groups) group.runs.sort(byTime);
  return withChangedCode(groups.sort((a, b) => byTime(a.runs[0], b.runs[0]))).map((group) => group.runs);
}

/** A longer number, or several of them, is more likely a time or an application's id. */
const SHORT_NUMBER = /^\d{1,5}$/;

/** Whether the ids in these runs' names tell jobs apart, as those of customers do, and do not just count the runs. */
function idsNameJobs(oldestFirst: LoggedRun[]): boolean {
  const withIds = oldestFirst.filter(({ ids }) => ids);
  const turns = withIds.filter(({ ids }, index) => ids !== withIds[index - 1]?.ids).length;
  const distinct = new Set(withIds.map(({ ids }) => ids)).size;
  if (distinct < 2) return false;
  // The id of a run comes back only where an old run is repeated, which is rare.
  if (turns >= GROUPING.minTurnsPerId * distinct) return true;
  const [firstMs, lastMs] = [withIds[0], withIds[withIds.length - 1]].map(({ started }) => Date.parse(started ?? ''));
  const countsRuns = distinct >= GROUPING.minRunNumbers && lastMs - firstMs > DAY_MS;
  return !countsRuns && withIds.every(({ ids }) => SHORT_NUMBER.test(ids));
}

function byName<Run extends LoggedRun>(oldestFirst: Run[]): [name: string, runs: Run[]][] {
  return [...grouped(oldestFirst, ({ name }) => name)].flatMap(([name, runs]) =>
    idsNameJobs(runs) ? [...grouped(runs, ({ ids }) => `${name} ${ids}`.trim())] : [[name, runs]],
  );
}

/** Groups runs into jobs, by their names, their engines and the shapes of their plans. Their order does not matter. */
export function groupRuns<Run extends LoggedRun>(runs: Run[]): LogGroup<Run>[] {
  return byName(runs.toSorted(byTime)).flatMap(([name, named]) =>
    namedJobs(
      name,
      [...grouped(named, ({ engine }) => engine).values()].flatMap(byPlan).sort((a, b) => byTime(a[0], b[0])),
    ),
  );
}
