import { WORK } from '../calibration/findings.js';
import type { RunResult } from '../engine/results.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { oneAtATime } from './in-order.js';
import { simulationsOfOneJob } from './simulate.js';
import { workOf } from './work.js';

const EVENTS_PER_TURN = 500;
/** The host gets a turn this often, to hear a signal or draw a page. */
const WORK_PER_PAUSE = 100_000;

export class OverBudget extends Error {}

/** Simulates until so much work is done. Work is counted, so the same simulations fit on every machine. */
export class Budget {
  private readonly simulationOf = simulationsOfOneJob();
  private nextPause: number;
  /** One simulation waits for another, so that their order decides which fit. */
  private readonly inTurn = oneAtATime();
  private plannedStages: Scenario['stages'] | undefined;

  /** `usualWork` is what a simulation is expected to cost. None is started with less left. */
  constructor(
    private left: number,
    private usualWork: number,
    private readonly signal?: AbortSignal,
  ) {
    this.nextPause = left - WORK_PER_PAUSE;
  }

  get affordsOne(): boolean {
    return this.usualWork <= this.left;
  }

  readonly runMany = (scenarios: Iterable<Scenario>): AsyncGenerator<RunResult> => this.runInTurn(scenarios);

  private async *runInTurn(scenarios: Iterable<Scenario>): AsyncGenerator<RunResult> {
    for (const scenario of scenarios) yield await this.inTurn(() => this.simulate(scenario));
  }

  private async simulate(scenario: Scenario): Promise<RunResult> {
    this.signal?.throwIfAborted();
    if (!this.affordsOne) throw new OverBudget();
    const before = this.left;
    // Changed stages were checked, and have to be planned again.
    if (scenario.stages !== (this.plannedStages ?? scenario.stages))
      this.left -= WORK.checkedStage * scenario.stages.length;
    this.plannedStages = scenario.stages;
    const simulation = this.simulationOf(scenario);
    while (!simulation.advance(EVENTS_PER_TURN)) {
      this.left -= EVENTS_PER_TURN;
      if (this.left <= 0) throw new OverBudget();
      if (this.left < this.nextPause) await this.pause();
    }
    const result = simulation.summary();
    this.left -= EVENTS_PER_TURN + workOf(result);
    const halfWork = (before - this.left) / 2;
    this.usualWork = result.skipped_tasks > 0 ? halfWork : Math.max(this.usualWork, halfWork);
    return result;
  }

  private async pause(): Promise<void> {
    this.nextPause = this.left - WORK_PER_PAUSE;
    await new Promise((resume) => setTimeout(resume));
    this.signal?.throwIfAborted();
  }
}
