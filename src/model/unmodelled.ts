import { engineOfNode } from '../conf/unmodelled-settings.js';

/** Something that a job has and the model lacks. No result is then certain. */
export interface Unmodelled {
  kind: 'engine' | 'operator' | 'setting' | 'state';
  text: string;
  stages?: string[];
}

export const LEGACY_MEMORY: Unmodelled = {
  kind: 'engine',
  text: 'The job runs on the fixed memory regions of Spark before 1.6, which are not modelled.',
};

export const UNSEEN_STATE: Unmodelled = {
  kind: 'state',
  text: "A stream's state is missing, as only the progress of a finished batch shows it.",
};

export function unmodelledEngine(engine: string): Unmodelled {
  return {
    kind: 'engine',
    text: `The job runs on ${engine}, whose memory follows other rules than Spark's and is not modelled.`,
  };
}

/** One note serves all the operators of an engine. */
export function unmodelledOperator(operator: string): Unmodelled {
  const engine = engineOfNode(operator);
  if (engine) return unmodelledEngine(engine);
  return {
    kind: 'operator',
    text: `The operator ${operator} is not modelled, so the memory that it holds is missing.`,
  };
}
