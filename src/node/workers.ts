import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Piscina } from 'piscina';
import { drive } from '../assess/drive.js';
import { simulationsOfOneJob } from '../assess/simulate.js';
import { activity } from '../engine/activity.js';
import type { RunResult } from '../engine/results.js';
import { Simulator } from '../engine/simulator.js';
import { clamp } from '../kernel/statistics.js';
import type { Scenario } from '../scenario/schema/schema.js';
import type { JobRequest, ModelledJob } from './audit/model-job.js';
import type { LogRequest, Reading } from './audit/read-run.js';
import { STANDARD_INPUT } from './files.js';
import { PACKAGE_FOLDER } from './package.js';
import { Packer } from './parcels.js';
import { type Answer, answerTo, type LoadRequest, loadScenario, unwrap, type Work } from './work.js';

interface Request {
  work: Work;
  resolve(answer: Answer): void;
  reject(fault: unknown): void;
}

/** A thread takes about this long to start and to compile the engine, so less work than that starts none. */
const START_MS = 1500;
/** It also has to unpack and plan the job, and the code for stages is the slowest to compile. */
const START_MS_PER_STAGE = 2;
/** Work goes to a thread in batches of about this length, which hides the cost of a message. */
const BATCH_MS = 15;
/** One batch waits at each thread while it works on another. */
const BATCHES_PER_THREAD = 2;
const MAX_AHEAD_PER_THREAD = 128;
/** Results wait for their turn in memory, and their size goes with their stages. */
const MAX_STAGES_AHEAD = 20_000;

const kindOf = ({ work }: Request): string => Object.keys(work)[0];

/** Simulates and loads on `jobs` threads, of which this is one. Which thread does what changes no result. */
export class Workers {
  private readonly queue: Request[] = [];
  private readonly packer = new Packer();
  private pool: Promise<Piscina> | undefined;
  /** How many more batches the started threads can take now. */
  private room = 0;
  private isBusy = false;
  private isClosed = false;
  /** How long this thread has worked while other work was waiting. */
  private waitedMs = 0;
  /** How long each kind of work has lately taken here. */
  private readonly usualMs = new Map<string, number>();

  private constructor(
    readonly jobs: number,
    private readonly simulator: Simulator,
  ) {}

  /** The threads end when `use` does. `simulator` is that of this thread. */
  static async with<T>(
    jobs: number | undefined,
    use: (workers: Workers) => Promise<T>,
    simulator: Simulator = new Simulator(),
  ): Promise<T> {
    const workers = new Workers(jobs ?? availableParallelism(), simulator);
    try {
      return await use(workers);
    } finally {
      workers.isClosed = true;
      workers.queue.length = 0;
      await (await workers.pool)?.destroy();
    }
  }

  readonly load = async (load: LoadRequest): Promise<Scenario> =>
    load.path === STANDARD_INPUT ? loadScenario(load, this.simulator) : unwrap(await this.ask({ load }));

  readonly readRun = async (readRun: LogRequest): Promise<Reading> => unwrap(await this.ask({ readRun }));

  readonly modelJob = async (modelJob: JobRequest): Promise<ModelledJob> => unwrap(await this.ask({ modelJob }));

  readonly runMany = (scenarios: Iterable<Scenario>): AsyncGenerator<RunResult> => this.runInOrder(scenarios);

  private async *runInOrder(scenarios: Iterable<Scenario>): AsyncGenerator<RunResult> {
    const ahead: Promise<Answer>[] = [];
    for (const scenario of scenarios) {
      ahead.push(this.ask({ simulate: scenario }));
      const max = clamp(MAX_STAGES_AHEAD / scenario.stages.length, 2 * this.jobs, MAX_AHEAD_PER_THREAD * this.jobs);
      while (ahead.length >= max) yield unwrap<RunResult>(await (ahead.shift() as Promise<Answer>));
    }
    while (ahead.length > 0) yield unwrap<RunResult>(await (ahead.shift() as Promise<Answer>));
  }

  private ask(work: Work): Promise<Answer> {
    const answer = new Promise<Answer>((resolve, reject) => this.queue.push({ work, resolve, reject }));
    // A fault is met by whoever awaits it, and what nobody awaits any more may end with the threads.
    answer.catch(() => undefined);
    if (this.isBusy) queueMicrotask(() => this.handOut());
    else void this.workHere();
    return answer;
  }

  private async workHere(): Promise<void> {
    this.isBusy = true;
    for (let request = this.queue.shift(); request; request = this.queue.shift()) {
      const startMs = performance.now();
      const { work } = request;
      const helpMs = START_MS + ('simulate' in work ? START_MS_PER_STAGE * work.simulate.stages.length : 0);
      const getHelp = (): void => {
        const eachMs = Math.max(performance.now() - startMs, this.nextMs);
        if (this.queue.length > 0 && this.waitedMs + this.queue.length * eachMs > helpMs) this.startThreads();
      };
      getHelp();
      await answerTo(work, this.simulator, (scenario) =>
        drive(simulationsOfOneJob(this.simulator)(scenario), () => nextTurn(getHelp())),
      ).then(request.resolve, request.reject);
      const [kind, ms] = [kindOf(request), performance.now() - startMs];
      this.usualMs.set(kind, (ms + (this.usualMs.get(kind) ?? ms)) / 2);
      if (this.queue.length > 0) this.waitedMs += ms;
    }
    this.isBusy = false;
  }

  /** What the next request is likely to take, or 0 where none like it has been done. */
  private get nextMs(): number {
    return (this.queue.length > 0 && this.usualMs.get(kindOf(this.queue[0]))) || 0;
  }

  private startThreads(): void {
    const threads = this.jobs - 1;
    if (this.pool || threads === 0 || this.isClosed) return;
    this.pool = import('piscina').then(({ Piscina }) => {
      const filename = join(PACKAGE_FOLDER, 'dist/worker.js');
      const pool = new Piscina({
        filename,
        minThreads: threads,
        maxThreads: threads,
        concurrentTasksPerWorker: BATCHES_PER_THREAD,
      });
      // An empty batch comes back once its thread is ready. Until then this one works on.
      for (let count = 0; count < threads * BATCHES_PER_THREAD; count++) void this.send(pool, []);
      return pool;
    });
  }

  private handOut(): void {
    // Work that would only wait at a busy thread is kept for this one, once little is left.
    while (this.room > 0 && this.queue.length > (this.room >= this.jobs ? 0 : 1)) {
      const fairShare = Math.ceil(this.queue.length / (BATCHES_PER_THREAD * this.jobs));
      const size = clamp(Math.floor(BATCH_MS / (this.nextMs || BATCH_MS)), 1, fairShare);
      const batch = this.queue.splice(0, size);
      this.room--;
      void this.pool?.then((pool) => this.send(pool, batch));
    }
  }

  private async send(pool: Piscina, batch: Request[]): Promise<void> {
    try {
      const packed = batch.map(({ work }) =>
        'simulate' in work ? { simulate: this.packer.pack(work.simulate) } : work,
      );
      const answers: Answer[] = await pool.run(packed);
      activity.simulations += packed.filter((work) => 'simulate' in work).length;
      for (const [index, { resolve }] of batch.entries()) resolve(answers[index]);
    } catch (fault) {
      for (const { reject } of batch) reject(fault);
    }
    this.room++;
    this.handOut();
  }
}
