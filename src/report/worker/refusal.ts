import { InputError } from '../../input/input-error.js';
import type { PageRequest, Refusal } from '../run-data.js';
import { answer } from './answer.js';

/** An error names no control. The one to blame is the latest without whose change that error goes. */
export async function refusalOf(error: unknown, request: PageRequest, signal: AbortSignal): Promise<Refusal> {
  if (!(error instanceof InputError)) return { text: `This is a fault in Spillway. Please report it: ${error}` };
  const text = `${error.message} ${error.hint ?? ''}`;
  const [earliest, ...later] = request.suspects ?? [];
  for (const { control, without } of later.toReversed()) {
    // To ask for an executor is to ask for the likeliest run alone.
    const other = await answer({ ...request, overrides: without, executor: 0 }, () => undefined, signal).catch(
      (thrown: Error) => thrown.message,
    );
    if (other !== error.message) return { text, control };
  }
  return { text, control: earliest?.control };
}
