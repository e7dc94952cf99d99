import { STAGE_ORDER } from '../../calibration/import-times.js';
import { EventQueue } from '../../kernel/event-queue.js';
import type { LoggedStage } from '../record/application.js';
import { finishMs, launchMs } from '../record/task-totals.js';
import { type ExecutorSet, executorsAt } from '../setup/executors.js';

interface StageSpan {
  /** In the order of submission. */
  id: number;
  name: string;
  finishMs: number;
  waitedFor: StageSpan[];
  /** It has ended, and no later stage which has ended waited for it. */
  isFrontier: boolean;
}

export function submittedMs(stage: LoggedStage): number {
  return Math.min(stage.submittedMs ?? Number.POSITIVE_INFINITY, launchMs(stage));
}

/** Works out what each stage waited for, given the stages in the order of their submission. */
export class StageOrder {
  private readonly spans = new Map<string, StageSpan>();
  /** By their ends, and by their launches. A wide union has thousands of stages under way at once. */
  private readonly running = new EventQueue();
  private readonly launches = new EventQueue();
  private readonly byId: StageSpan[] = [];
  /** Holds the whole frontier, with the latest last. */
  private readonly ended: StageSpan[] = [];

  constructor(private readonly executors: ExecutorSet) {}

  /** `inputs` names the stages whose data it reads. */
  place(stage: LoggedStage, name: string, inputs: string[]): { after: string[]; delay?: number } {
    const submitMs = submittedMs(stage);
    this.endStagesUpTo(submitMs);
    const lastEnd = (spans: StageSpan[]): number =>
      spans.reduce((last, span) => Math.max(last, span.finishMs), this.executors.startMs);
    const read = inputs.flatMap((input) => this.spans.get(input) ?? []);
    // With other work under way, what else ended just before this stage began is coincidence.
    const isPrompt = read.length > 0 && this.running.first >= 0 && submitMs - lastEnd(read) < STAGE_ORDER.promptStartMs;
    const others = isPrompt ? [] : this.latestOfFrontier().filter((span) => !read.includes(span));
    const waitedFor = [...read, ...others];
    const span = { id: this.byId.length, name, finishMs: finishMs(stage), waitedFor, isFrontier: false };
    this.byId.push(span);
    this.spans.set(name, span);
    this.running.schedule(span.id, span.finishMs);
    this.launches.schedule(span.id, launchMs(stage));
    // Executors that stand idle are waiting for the driver. Waiting for a slot or a first executor is simulated.
    const busyMs = this.launches.firstTime;
    const readyMs = executorsAt(this.executors, submitMs) > 0 ? Math.max(submitMs, busyMs) : submitMs;
    return { after: others.map((other) => other.name), delay: Math.max(0, readyMs - lastEnd(waitedFor)) || undefined };
  }

  private endStagesUpTo(timeMs: number): void {
    const spans: StageSpan[] = [];
    while (this.running.first >= 0 && this.running.firstTime <= timeMs) {
      const span = this.byId[this.running.first];
      this.running.remove(span.id);
      this.launches.remove(span.id);
      const { finishMs: endMs } = span;
      this.ended.splice(this.ended.findLastIndex((other) => other.finishMs < endMs) + 1, 0, span);
      spans.push(span);
    }
    for (const span of spans.sort((a, b) => a.id - b.id)) {
      for (const earlier of span.waitedFor) earlier.isFrontier = false;
      span.isFrontier = true;
    }
  }

  /** The latest first. Those that have left the frontier are dropped on the way. */
  private latestOfFrontier(): StageSpan[] {
    const latest: StageSpan[] = [];
    while (this.ended.length > 0 && latest.length < STAGE_ORDER.maxPredecessors) {
      const span = this.ended.pop() as StageSpan;
      if (span.isFrontier) latest.push(span);
    }
    this.ended.push(...latest.toReversed());
    return latest;
  }
}
