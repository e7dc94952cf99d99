import { DIFF } from '../../calibration/diff.js';
import type { RunResult, StageSummary } from '../../engine/results.js';
import { clamp, sum } from '../../kernel/statistics.js';
import { amountsOf, NOTHING, plus, roundedAmounts } from './amounts.js';
import { type Amounts, areWhole, CAUSES, type Cause, type CauseShare, type ComparedRun } from './results.js';
import type { Sides } from './side.js';
import type { StageCauses } from './stage-causes.js';
import { finishes, finishingPaths, type Step } from './steps.js';
import { wallTimes } from './wall-times.js';

type ByCause<T> = Record<Cause, T>;

interface StageFigures extends Pick<Amounts, 'duration_ms' | 'memory_spilled_bytes' | 'disk_spilled_bytes'> {
  /** Its share of the job's time. */
  wallMs: number;
}

const forEachCause = <T>(value: T): ByCause<T> => ({ data: value, settings: value, plan: value, unexplained: value });

/** Shares the difference between two runs among the causes. Each gets the mean of its steps over all orders. */
export class Attribution {
  /** For each run, what its log has beyond its replay. */
  private readonly missed: ByCause<Amounts>[];

  constructor(
    private readonly sides: Sides,
    private readonly paths: Step[][],
    private readonly stageCauses: StageCauses,
    isPredicted: boolean,
  ) {
    this.missed = ([0, 1] as const).map((model) => (isPredicted ? forEachCause(NOTHING) : this.missedBy(model)));
  }

  between(before: ComparedRun, after: ComparedRun): CauseShare[] {
    const difference = plus(plus(NOTHING, after), before, -1);
    const blamed = this.blamed(before, after);
    const shares = blamed ? { ...forEachCause(NOTHING), [blamed]: difference } : this.ofFinishedRuns();
    const explained = CAUSES.filter((cause) => cause !== 'unexplained').map((cause) => roundedAmounts(shares[cause]));
    shares.unexplained = explained.reduce((rest, share) => plus(rest, share, -1), difference);
    const zero = plus(NOTHING, difference, 0);
    return CAUSES.map((cause) => ({ cause, ...roundedAmounts(plus(zero, shares[cause])) })).sort(
      (a, b) =>
        Number(b.cause === blamed) - Number(a.cause === blamed) || Math.abs(b.duration_ms) - Math.abs(a.duration_ms),
    );
  }

  /** A run that fails has figures only up to its failure, so the whole difference goes to what made it fail. */
  private blamed(before: ComparedRun, after: ComparedRun): Cause | undefined {
    if (!areWhole({ before, after })) {
      const failed = [before, after].filter(({ outcome }) => outcome === 'failed');
      const isOfMemory = failed.length === 1 && failed[0].failure !== null;
      return isOfMemory ? this.causeOfFailure(failed[0] === after) : 'unexplained';
    }
    // A run that lost attempts and got through may be one whose replay does not.
    return finishingPaths(this.paths).length > 0
      ? undefined
      : this.causeOfFailure(this.sides[1].run.outcome === 'failed');
  }

  private ofFinishedRuns(): ByCause<Amounts> {
    const paths = finishingPaths(this.paths);
    const shares = forEachCause(NOTHING);
    for (const step of paths.flat()) {
      const moved = this.movedBy(step);
      for (const cause of CAUSES) shares[cause] = plus(shares[cause], moved[cause], 1 / paths.length);
    }
    return shares;
  }

  private movedBy({ factor, from, to }: Step): ByCause<Amounts> {
    const moved = forEachCause(NOTHING);
    const [earlier, later] = [from.run, to.run] as RunResult[];
    if (factor !== 'model') return { ...moved, [factor]: plus(amountsOf(later), amountsOf(earlier), -1) };
    const [was, now] = [this.byCause(0, earlier), this.byCause(1, later)];
    for (const cause of CAUSES) {
      was[cause] = plus(was[cause], this.missed[0][cause]);
      now[cause] = plus(now[cause], this.missed[1][cause]);
    }
    // Where the stages that nothing reached were slower too, so were the machines, and that much is not a cause's doing.
    const slowdown =
      (now.unexplained.duration_ms - was.unexplained.duration_ms) /
      (was.unexplained.duration_ms + DIFF.paceShare * earlier.duration_ms || 1);
    for (const cause of CAUSES) {
      const whole = plus(now[cause], was[cause], -1);
      const ofPace = clamp((slowdown * was[cause].duration_ms) / whole.duration_ms || 0, 0, 1);
      moved[cause] = plus(whole, { ...whole, memory_spilled_bytes: 0, disk_spilled_bytes: 0 }, -ofPace);
    }
    return moved;
  }

  /** A stage costs its share of the time, as the executors are paid for whether or not it keeps them busy. */
  private byCause(
    model: 0 | 1,
    run: RunResult,
    figuresOf: (stage: string, own: StageFigures) => StageFigures = (_, own) => own,
  ): ByCause<Amounts> {
    const [times, whole, totals] = [wallTimes(run), amountsOf(run), forEachCause(NOTHING)];
    for (const [name, parts] of this.sides[model].byLoggedStage(run)) {
      const total = (figureOf: (part: StageSummary) => number): number => sum(parts.map(figureOf));
      const { wallMs, memory_spilled_bytes, disk_spilled_bytes } = figuresOf(name, {
        wallMs: total((part) => times.get(part) ?? 0),
        duration_ms: total((part) => part.duration_ms),
        memory_spilled_bytes: total((part) => part.memory_spilled_bytes),
        disk_spilled_bytes: total((part) => part.disk_spilled_bytes),
      });
      const cause = this.stageCauses[model].get(name) ?? 'unexplained';
      const timed = plus(NOTHING, whole, wallMs / (run.duration_ms || 1));
      totals[cause] = plus(totals[cause], { ...timed, memory_spilled_bytes, disk_spilled_bytes });
    }
    return totals;
  }

  private missedBy(model: 0 | 1): ByCause<Amounts> {
    const { run, log } = this.sides[model];
    return this.byCause(model, run, (stage, replayed) => {
      const recorded = { ...replayed, ...log.recording.stages.get(stage) };
      const missed = (figure: keyof StageFigures): number => recorded[figure] - replayed[figure];
      return {
        wallMs: missed('duration_ms') * Math.min(1, replayed.wallMs / (replayed.duration_ms || 1)),
        duration_ms: missed('duration_ms'),
        memory_spilled_bytes: missed('memory_spilled_bytes'),
        disk_spilled_bytes: missed('disk_spilled_bytes'),
      };
    });
  }

  /** The cause whose steps most often turn the one ending into the other. */
  private causeOfFailure(isNew: boolean): Cause {
    const failing = this.sides[Number(isNew)];
    const stage = failing.loggedNameOf(failing.run.failure_report?.stage ?? '');
    const turns = forEachCause(0);
    for (const { factor, from, to } of this.paths.flat()) {
      const cause = factor === 'model' ? (this.stageCauses[Number(isNew)].get(stage) ?? 'unexplained') : factor;
      if (from.run && to.run) turns[cause] += (Number(finishes(from)) - Number(finishes(to))) * (isNew ? 1 : -1);
    }
    const [most] = CAUSES.toSorted((a, b) => turns[b] - turns[a]);
    return turns[most] > 0 ? most : 'unexplained';
  }
}
