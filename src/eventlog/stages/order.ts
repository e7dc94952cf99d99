import type { LoggedStage } from '../record/application.js';
import { finishMs, launchMs } from '../recorded.js';
import { type ExecutorSet, executorsAt } from '../setup/executors.js';

/** A stage that starts within this time of its inputs' end was waiting for nothing else. */
const PROMPT_MS = 1000;
/** Of the stages that ended before another began, it waits for at most this many. */
const MAX_PREDECESSORS = 20;

interface StageSpan {
  name: string;
  launchMs: number;
  finishMs: number;
  waitedFor: StageSpan[];
}

export function submittedMs(stage: LoggedStage): number {
  return Math.min(stage.submittedMs ?? Number.POSITIVE_INFINITY, launchMs(stage));
}

/** Works out what each stage waited for, given the stages in the order of their submission. */
export class StageOrder {
  private readonly spans = new Map<string, StageSpan>();
  private running: StageSpan[] = [];
  /** Stages that have ended, and that no later one which has ended waited for. */
  private readonly frontier = new Set<StageSpan>();

  constructor(private readonly executors: ExecutorSet) {}

  /** `inputs` names the stages whose data it reads. */
  place(stage: LoggedStage, name: string, inputs: string[]): { after: string[]; delay?: number } {
    const submitMs = submittedMs(stage);
    for (const span of this.running.filter((other) => other.finishMs <= submitMs)) {
      for (const earlier of span.waitedFor) this.frontier.delete(earlier);
      this.frontier.add(span);
    }
    this.running = this.running.filter((other) => other.finishMs > submitMs);
    const lastEnd = (spans: StageSpan[]): number =>
      spans.reduce((last, span) => Math.max(last, span.finishMs), this.executors.startMs);
    const read = inputs.flatMap((input) => this.spans.get(input) ?? []);
    const ended = [...this.frontier].sort((a, b) => b.finishMs - a.finishMs).slice(0, MAX_PREDECESSORS);
    // With other work under way, what else ended just before this stage began is coincidence.
    const isPrompt = read.length > 0 && this.running.length > 0 && submitMs - lastEnd(read) < PROMPT_MS;
    const others = isPrompt ? [] : ended.filter((span) => !read.includes(span));
    const waitedFor = [...read, ...others];
    const span = { name, launchMs: launchMs(stage), finishMs: finishMs(stage), waitedFor };
    // Executors that stand idle are waiting for the driver. Waiting for a slot or a first executor is simulated.
    const busyMs = this.running.reduce((first, other) => Math.min(first, other.launchMs), span.launchMs);
    const readyMs = executorsAt(this.executors, submitMs) > 0 ? Math.max(submitMs, busyMs) : submitMs;
    this.spans.set(name, span);
    this.running.push(span);
    return { after: others.map((other) => other.name), delay: Math.max(0, readyMs - lastEnd(waitedFor)) || undefined };
  }
}
