import type { Simulator } from '../engine/simulator.js';
import { InputError, type SourcePosition } from '../input/input-error.js';
import { ScenarioError } from '../scenario/mistake.js';
import type { Scenario } from '../scenario/schema/schema.js';
import type { JobRequest } from './audit/model-job.js';
import type { LogRequest } from './audit/read-run.js';
import type { ReadOptions } from './read-input.js';

export interface LoadRequest
  extends Pick<ReadOptions, 'execution' | 'keepNames' | 'tables' | 'history' | 'since' | 'allowUrls'> {
  path: string;
}

/** What one thread can be asked for. */
export type Work<Simulated = Scenario> =
  { simulate: Simulated } | { load: LoadRequest } | { readRun: LogRequest } | { modelJob: JobRequest };

interface InputErrorData {
  message: string;
  hint: string | undefined;
  position: SourcePosition | undefined;
}

/** An error loses its class between threads, so mistakes in the input travel as data. */
export type Answer = { value: unknown } | { refusals: InputErrorData[] };

export async function loadScenario({ path, ...options }: LoadRequest, simulator: Simulator): Promise<Scenario> {
  const { loadInputOn } = await import('./load-input.js');
  return (await loadInputOn(simulator, path, options)).scenario;
}

async function perform<Simulated>(
  work: Work<Simulated>,
  simulator: Simulator,
  simulate: (scenario: Simulated) => unknown,
): Promise<unknown> {
  if ('simulate' in work) return simulate(work.simulate);
  if ('load' in work) return loadScenario(work.load, simulator);
  if ('readRun' in work) return (await import('./audit/read-run.js')).readRun(work.readRun);
  return (await import('./audit/model-job.js')).modelJob(work.modelJob);
}

export async function answerTo<Simulated>(
  work: Work<Simulated>,
  simulator: Simulator,
  simulate: (scenario: Simulated) => unknown,
): Promise<Answer> {
  try {
    return { value: await perform(work, simulator, simulate) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const all = [error, ...(error instanceof ScenarioError ? error.others : [])];
    return { refusals: all.map(({ message, hint, position }) => ({ message, hint, position })) };
  }
}

export function unwrap<T>(answer: Answer): T {
  if ('value' in answer) return answer.value as T;
  const [first, ...others] = answer.refusals.map(
    ({ message, hint, position }) => new InputError(message, hint, position),
  );
  throw new ScenarioError(first, others);
}
