import { ZSTDDecoder } from 'zstddec/stream';
import type { ByteReader } from './byte-reader.js';

/** The decoder does not report damage: it stops advancing. A few idle steps are normal, at the ends of frames. */
const MAX_IDLE_STEPS = 64;

/** Any number of frames, end to end. */
export async function* decodeZstd(input: ByteReader): AsyncGenerator<Buffer> {
  const decoder = new ZSTDDecoder();
  await decoder.init();
  const source = input.rest();
  // The decoder pulls its input synchronously, at most one chunk a step, so one is always kept ready.
  let ready: IteratorResult<Buffer> | undefined;
  const pull = (): IteratorResult<Buffer> => {
    const taken = ready as IteratorResult<Buffer>;
    ready = undefined;
    return taken;
  };
  const steps = decoder.decodeStreaming({ [Symbol.iterator]: () => ({ next: pull }) });
  for (let idleSteps = 0; idleSteps < MAX_IDLE_STEPS; ) {
    while (ready === undefined || ready.value?.length === 0) {
      ready = await source.next();
      idleSteps = 0;
    }
    const { done, value } = steps.next();
    if (done) return;
    idleSteps = value.length > 0 ? 0 : idleSteps + 1;
    if (value.length > 0) yield Buffer.from(value.buffer, value.byteOffset, value.length);
  }
  throw new Error('a block is damaged');
}
