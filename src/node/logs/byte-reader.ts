export type Chunks = AsyncIterable<Buffer>;

/** Takes exact lengths from a stream of chunks. */
export class ByteReader {
  private readonly source: AsyncIterator<Buffer>;
  private buffered: Buffer = Buffer.alloc(0);

  constructor(chunks: Chunks) {
    this.source = chunks[Symbol.asyncIterator]();
  }

  /** The next `length` bytes, or all that is left if that is less. They stay unread. */
  async peek(length: number): Promise<Buffer> {
    const pieces = this.buffered.length > 0 ? [this.buffered] : [];
    for (let held = this.buffered.length; held < length; ) {
      const next = await this.source.next();
      if (next.done) break;
      pieces.push(next.value);
      held += next.value.length;
    }
    this.buffered = pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
    return this.buffered.subarray(0, length);
  }

  /** Exactly `length` bytes; throws if the stream ends first. */
  async take(length: number): Promise<Buffer> {
    const bytes = await this.peek(length);
    if (bytes.length < length) throw new Error('it ends inside a block');
    this.buffered = this.buffered.subarray(length);
    return bytes;
  }

  async atEnd(): Promise<boolean> {
    return (await this.peek(1)).length === 0;
  }

  async *rest(): AsyncGenerator<Buffer> {
    try {
      if (this.buffered.length > 0) yield this.buffered;
      for (let next = await this.source.next(); !next.done; next = await this.source.next()) yield next.value;
    } finally {
      await this.close();
    }
  }

  async close(): Promise<void> {
    await this.source.return?.();
  }
}
