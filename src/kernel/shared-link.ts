import { type Clock, Timer } from './clock.js';

export class Transfer {
  isDone = false;
  onDone: (() => void) | undefined = undefined;
  /** Its neighbours in the order in which they end. */
  earlier: Transfer | undefined = undefined;
  later: Transfer | undefined = undefined;

  constructor(
    readonly link: SharedLink,
    /** It ends when the link has served this much to each stream. */
    readonly endBytes: number,
  ) {}
}

/**
 * Bandwidth divided equally among the transfers under way. It counts the bytes served to each stream, so a new
 * transfer moves no other's finishing mark, and it needs an event only while somebody waits.
 * A node has few streams, and a new one mostly ends last, so they stand in a sorted list.
 */
export class SharedLink {
  private first: Transfer | undefined = undefined;
  private last: Transfer | undefined = undefined;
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
    const transfer = new Transfer(this, this.servedBytes + bytes);
    let earlier = this.last;
    while (earlier && earlier.endBytes > transfer.endBytes) earlier = earlier.earlier;
    this.join(transfer, earlier ? earlier.later : this.first);
    this.join(earlier, transfer);
    this.streams++;
    if (this.waiters > 0) this.update();
    return transfer;
  }

  isDone(transfer: Transfer): boolean {
    if (!transfer.isDone) this.catchUp();
    return transfer.isDone;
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
    this.finish(transfer);
    this.update();
  }

  /** Nothing moves for so long. */
  postpone(ms: number): void {
    this.catchUp();
    this.updatedMs += ms;
    this.update();
  }

  private doneMsOf({ endBytes }: Transfer): number {
    return this.updatedMs + ((endBytes - this.servedBytes) * this.streams) / this.bytesPerMs;
  }

  private update(): void {
    this.catchUp();
    if (this.waiters > 0 && this.first) this.clock.set(this.timer, this.doneMsOf(this.first));
  }

  private catchUp(): void {
    const { nowMs } = this.clock;
    if (nowMs < this.updatedMs) return;
    for (let transfer = this.first; transfer && this.doneMsOf(transfer) <= nowMs; transfer = this.first) {
      this.updatedMs = this.doneMsOf(transfer);
      this.servedBytes = transfer.endBytes;
      this.finish(transfer);
      if (!transfer.onDone) continue;
      this.clock.after(0, transfer.onDone);
      transfer.onDone = undefined;
      this.waiters--;
    }
    if (this.streams > 0) this.servedBytes += ((nowMs - this.updatedMs) * this.bytesPerMs) / this.streams;
    this.updatedMs = nowMs;
  }

  private finish(transfer: Transfer): void {
    this.join(transfer.earlier, transfer.later);
    transfer.earlier = undefined;
    transfer.later = undefined;
    transfer.isDone = true;
    this.streams--;
  }

  private join(earlier: Transfer | undefined, later: Transfer | undefined): void {
    if (earlier) earlier.later = later;
    else this.first = later;
    if (later) later.earlier = earlier;
    else this.last = earlier;
  }
}
