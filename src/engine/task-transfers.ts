import type { SharedLink, Transfer } from '../kernel/shared-link.js';

interface Pending {
  transfer: Transfer;
  next: Pending | undefined;
}

/** The disk and network transfers that run beside one task. */
export class TaskTransfers {
  private pending: Pending | undefined = undefined;
  private spill: Transfer | undefined = undefined;

  constructor(private readonly task: { wake(): void }) {}

  start(link: SharedLink, bytes: number): void {
    if (bytes > 0) this.pending = { transfer: link.start(bytes), next: this.pending };
  }

  /** A task does nothing else until its spill is written. */
  startSpill(disk: SharedLink, bytes: number): void {
    this.spill = disk.start(bytes);
  }

  /** Where it is not, the task is woken once it is. */
  isSpillWritten(): boolean {
    if (this.spill && this.mustAwait(this.spill)) return false;
    this.spill = undefined;
    return true;
  }

  /** Where they are not, the task is woken once the next one is. */
  areDone(): boolean {
    for (; this.pending; this.pending = this.pending.next) if (this.mustAwait(this.pending.transfer)) return false;
    return true;
  }

  cancel(): void {
    for (let pending = this.pending; pending; pending = pending.next) pending.transfer.link.cancel(pending.transfer);
    this.spill?.link.cancel(this.spill);
  }

  private mustAwait(transfer: Transfer): boolean {
    if (transfer.link.isDone(transfer)) return false;
    transfer.link.await(transfer, () => this.task.wake());
    return true;
  }
}
