import { useEffect, useState } from 'preact/hooks';
import type { Figures } from '../../engine/results.js';
import type { Overrides } from '../../scenario/what-if/overrides.js';
import type { PageRequest, Refusal, Reply } from '../run-data.js';
import { packedScenario } from './embedded.js';
import { ask } from './engine.js';

export type Question = Omit<PageRequest, 'packedScenario' | 'suspects'> & { scenario: number };
type SimulationAnswer = Extract<Reply, { kind: 'run' | 'executor' }>;

export interface Simulated {
  /** The latest, which while `isPending` or after a refusal is that of an earlier question. */
  answer?: SimulationAnswer & { overrides: Overrides };
  isPending: boolean;
  /** Of the pending question, whose certainty is still being tried. */
  likeliest?: Figures;
  progress: number;
  refusal?: Refusal;
}

const TOO_LARGE =
  'This job is too large for the page to carry, so it cannot be simulated here. Use the command instead.';

/** A new question ends the work on the one before, so nothing waits for a stale answer. */
export function useSimulation(question: Question | undefined, suspects?: PageRequest['suspects']): Simulated {
  const key = JSON.stringify(question);
  const [state, setState] = useState<Omit<Simulated, 'isPending'> & { answeredKey?: string }>({ progress: 0 });

  useEffect(() => {
    setState(({ answer }) => ({ progress: 0, ...(question && { answer }) }));
    if (!question) return;
    const refuse = (refusal: Refusal): void =>
      setState((old) => ({ ...old, likeliest: undefined, refusal, answeredKey: key }));
    const request: PageRequest = { ...question, suspects, packedScenario: packedScenario(question.scenario) };
    if (request.packedScenario === '') return refuse({ text: TOO_LARGE });
    return ask(request, (reply) => {
      if (reply.kind === 'progress') setState(({ answer }) => ({ answer, progress: reply.share }));
      else if (reply.kind === 'likeliest')
        setState(({ answer }) => ({ answer, progress: 1, likeliest: reply.figures }));
      else if (reply.kind === 'refusal') refuse(reply);
      else if (reply.kind !== 'heard')
        setState({ progress: 1, answer: { ...reply, overrides: question.overrides }, answeredKey: key });
    });
  }, [key]);

  if (!question) return { isPending: false, progress: 1 };
  const isPending = state.answeredKey !== key;
  return { ...state, isPending, refusal: isPending ? undefined : state.refusal };
}
