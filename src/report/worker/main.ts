import './no-eval.js';
import type { PageMessage, Reply } from '../run-data.js';
import { answer } from './answer.js';
import { refusalOf } from './refusal.js';

const WARM_UP_MS = 3000;

let latest: AbortController | undefined;

addEventListener('message', ({ data: { id, request } }: MessageEvent<PageMessage>) => {
  latest?.abort();
  const work = new AbortController();
  latest = work;
  postMessage({ id, kind: 'heard' });
  if (!request) return;
  if (request.isWarmUp) setTimeout(() => work.abort(), WARM_UP_MS);
  const reply = (message: Reply): void => {
    if (!work.signal.aborted && !request.isWarmUp) postMessage({ id, ...message });
  };
  answer(request, reply, work.signal).catch(async (error: unknown) =>
    reply({ kind: 'refusal', ...(await refusalOf(error, request, work.signal)) }),
  );
});
