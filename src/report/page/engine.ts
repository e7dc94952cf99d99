import type { PageMessage, PageRequest, Reply } from '../run-data.js';
import { workerUrl } from './embedded.js';

/** A worker that hears no message for so long is deep in a stale question, and a new one is quicker. */
const DEAF_MS = 1000;

type Listener = (reply: Reply) => void;

/** A worker that outlives its questions, as the browser takes longer to compile the engine than to run it. */
class Engine {
  private worker: Promise<Worker> | undefined;
  private hasStarted = false;
  private message: PageMessage = { id: 0 };
  private listener: Listener | undefined;
  private deafTimer: ReturnType<typeof setTimeout> | undefined;

  /** Ends the work on the question before. With no request, that is all. */
  ask(request?: PageRequest, listener?: Listener): void {
    this.message = { id: this.message.id + 1, request };
    this.listener = listener;
    if (this.hasStarted)
      this.deafTimer ??= setTimeout(() => {
        this.end();
        this.send();
      }, DEAF_MS);
    this.send();
  }

  end(): void {
    clearTimeout(this.deafTimer);
    void this.worker?.then((worker) => worker.terminate());
    [this.worker, this.deafTimer, this.hasStarted] = [undefined, undefined, false];
  }

  private send(): void {
    const { message } = this;
    if (message.request) this.worker ??= workerUrl().then((url) => this.start(url));
    void this.worker?.then((worker) => worker.postMessage(message));
  }

  private start(url: string): Worker {
    const worker = new Worker(url);
    worker.onerror = (): void => {
      this.end();
      this.listener?.({ kind: 'refusal', text: 'The browser did not let the simulation start.' });
    };
    worker.onmessage = ({ data: reply }: MessageEvent<Reply & { id: number }>): void => {
      if (reply.kind === 'heard') {
        clearTimeout(this.deafTimer);
        [this.deafTimer, this.hasStarted] = [undefined, true];
      } else if (reply.id === this.message.id) this.listener?.(reply);
    };
    return worker;
  }
}

/** The one that has no question. Parts of the page that ask at the same time each get their own. */
let spare: Engine | undefined;

const isLast = (reply: Reply): boolean =>
  reply.kind === 'run' ? reply.isFinal : reply.kind === 'executor' || reply.kind === 'refusal';

/** Returns the function that withdraws the question. */
export function ask(request: PageRequest, listener: Listener): () => void {
  let engine: Engine | undefined = spare ?? new Engine();
  spare = undefined;
  const release = (): void => {
    if (!engine) return;
    engine.ask();
    spare?.end();
    [spare, engine] = [engine, undefined];
  };
  engine.ask(request, (reply) => {
    if (isLast(reply)) release();
    listener(reply);
  });
  return release;
}

/** Has the engine compiled by the time that the reader moves a control. */
export function warmUp(packedScenario: string): void {
  if (packedScenario === '') return;
  spare ??= new Engine();
  spare.ask({ packedScenario, overrides: {}, isWarmUp: true });
}
