import { type Clock, Timer } from './clock.js';
import { EventQueue, type Queued } from './event-queue.js';

export class Transfer implements Queued {
  queueIndex = -1;
  sequence = 0;
  onDone: (() => void) | undefined = undefined;

  constructor(readonly link: SharedLink) {}
}

/**
 * Bandwidth divided equally among the transfers under way. It counts the bytes served to each stream, so a new
 * transfer moves no other's finishing mark, and it needs an event only while somebody waits.
 */
export class SharedLink {
  private readonly transfers = new EventQueue<Transfer>();
  private readonly timer = new Timer(() => this.update());
  private streams = 0;
  private waiters = 0;
  private servedBytes = 0;
  private updatedMs = 0;

  constructor(
    private readonly clock: Clock,
    private readonly bytesPerMs: number,
  ) {}

  start(bytes: number): Transfer {
    this.catchUp();
    const transfer = new Transfer(this);
    this.transfers.schedule(transfer, this.servedBytes + bytes);
    this.streams++;
    if (this.waiters > 0) this.update();
    return transfer;
  }

  isDone(transfer: Transfer): boolean {
    if (transfer.queueIndex >= 0) this.catchUp();
    return transfer.queueIndex < 0;
  }

  /** Calls back when a transfer that is not yet done ends. */
  await(transfer: Transfer, onDone: () => void): void {
    transfer.onDone = onDone;
    this.waiters++;
    this.update();
  }

  cancel(transfer: Transfer): void {
    if (transfer.onDone) this.waiters--;
    transfer.onDone = undefined;
    if (this.isDone(transfer)) return;
    this.transfers.remove(transfer);
    this.streams--;
    this.update();
  }

  private get nextDoneMs(): number {
    return this.updatedMs + ((this.transfers.firstTime - this.servedBytes) * this.streams) / this.bytesPerMs;
  }

  private update(): void {
    this.catchUp();
    if (this.waiters > 0) this.clock.set(this.timer, this.nextDoneMs);
  }

  private catchUp(): void {
    const { nowMs } = this.clock;
    while (this.streams > 0 && this.nextDoneMs <= nowMs) {
      const transfer = this.transfers.first as Transfer;
      this.updatedMs = this.nextDoneMs;
      this.servedBytes = this.transfers.firstTime;
      this.transfers.remove(transfer);
      this.streams--;
      const { onDone } = transfer;
      if (onDone) {
        transfer.onDone = undefined;
        this.waiters--;
        this.clock.after(0, onDone);
      }
    }
    if (this.streams > 0) this.servedBytes += ((nowMs - this.updatedMs) * this.bytesPerMs) / this.streams;
    this.updatedMs = nowMs;
  }
}
