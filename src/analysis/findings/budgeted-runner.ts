import type { RunResult } from '../../engine/results.js';
import { createSimulation } from '../../engine/simulate.js';
import { InputError } from '../../input/input-error.js';
import { sum } from '../../kernel/statistics.js';
import { applyOverrides, type Overrides } from '../../scenario/overrides.js';
import type { Scenario } from '../../scenario/schema.js';

/** Work is counted in simulated events, and never timed, so that one input always gets the same remedies. */
export const WORK_BUDGET = 2_500_000;
/** What the rest costs, in events: a task's start and end, planning a stage, and checking one again after `set`. */
const WORK = { task: 8, stage: 150, checkedStage: 100, executor: 20 };
const EVENTS_PER_TURN = 500;
/** The host gets a turn this often, to hear a signal or draw a page. */
const WORK_PER_PAUSE = 250_000;

/** `refused`: it is no valid scenario, or past a limit. */
export type BudgetedRun = { scenario: Scenario; result: RunResult } | 'refused' | 'over_budget';

const fixedWork = ({ stages, peak_executors: executors }: RunResult): number =>
  WORK.executor * executors + sum(stages.map(({ partitions }) => WORK.stage + WORK.task * partitions));

/** Simulates what-ifs until its budget is spent. */
export class BudgetedRunner {
  private left: number;
  private nextPause: number;
  /** What a simulation of this job is expected to cost. One that cannot end is not begun. */
  private usualWork: number;

  constructor(base: RunResult, budget: number = WORK_BUDGET) {
    this.left = budget;
    this.nextPause = budget - WORK_PER_PAUSE;
    this.usualWork = fixedWork(base);
  }

  /** Whether so many more simulations are likely to fit. */
  affords(count: number): boolean {
    return count * this.usualWork <= this.left;
  }

  async run(given: Scenario, overrides: Overrides = {}): Promise<BudgetedRun> {
    if (!this.affords(1)) return 'over_budget';
    const before = this.left;
    if (overrides.set) this.left -= WORK.checkedStage * given.stages.length;
    try {
      const scenario = applyOverrides(given, overrides);
      const simulation = createSimulation(scenario);
      while (!simulation.advance(EVENTS_PER_TURN)) {
        this.left -= EVENTS_PER_TURN;
        if (this.left <= 0) return 'over_budget';
        if (this.left < this.nextPause) await this.pause();
      }
      const result = simulation.summary();
      this.left -= EVENTS_PER_TURN + fixedWork(result);
      this.usualWork = Math.max(this.usualWork, (before - this.left) / 2);
      return { scenario, result };
    } catch (error) {
      if (error instanceof InputError) return 'refused';
      throw error;
    }
  }

  /** The scenario under the seeds after `first`'s, with `first`. As many of `count` as the budget allows. */
  async seeds(scenario: Scenario, first: RunResult, count: number): Promise<RunResult[]> {
    const runs = [first];
    while (runs.length < count) {
      const trial = await this.run(scenario, { seed: first.seed + runs.length });
      if (typeof trial === 'string') break;
      runs.push(trial.result);
    }
    return runs;
  }

  private pause(): Promise<void> {
    this.nextPause = this.left - WORK_PER_PAUSE;
    return new Promise((resume) => setTimeout(resume));
  }
}
