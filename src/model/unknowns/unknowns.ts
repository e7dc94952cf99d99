import { grown } from '../growth/grow.js';
import { stageName } from '../job/stage.js';
import type { Model } from '../model.js';
import { unknownsWith } from './table.js';
import { identityOf, openUnknown, type Unknown } from './unknown.js';

const OPEN_IN_JOB = unknownsWith('isOpenInJob');
const OPEN_IN_STAGE = unknownsWith('openInStage');

/** Those that the parameters or the job list, and those that follow from what the job leaves out. */
export function unknownsOf(model: Model): Unknown[] {
  return withOthers(listedUnknowns(model), impliedUnknowns(model));
}

/** Only these can have a `value`. */
export function listedUnknowns({ job, parameters }: Pick<Model, 'job' | 'parameters'>): Unknown[] {
  return withOthers(parameters.unknowns ?? [], job.unknowns ?? []);
}

function withOthers(first: Unknown[], others: Unknown[]): Unknown[] {
  if (others.length === 0) return [...first];
  const identities = new Set(first.map(identityOf));
  return [...first, ...others.filter((unknown) => !identities.has(identityOf(unknown)))];
}

function impliedUnknowns({ job, setup }: Model): Unknown[] {
  const { origin, growth } = job;
  const unknowns = OPEN_IN_JOB.flatMap(([name, isOpen]) => (isOpen(job) ? openUnknown(name) : []));
  const grownStages = grown(job).stages;
  for (const [position, stage] of job.stages.entries()) {
    const open = { stage, grown: grownStages[position], origin, growth, setup };
    for (const [name, openings] of OPEN_IN_STAGE)
      for (const opening of openings(open)) unknowns.push({ name, ...opening, stages: [stageName(stage, position)] });
  }
  return unknowns;
}

/**
 * What a fit has to keep. A copy of an unknown that the job lists would hide a later edit of it, and one that is open
 * in any job needs no mention.
 */
export function unstatedUnknowns(model: Model): Unknown[] {
  const keyOf = (unknown: Unknown): string =>
    JSON.stringify([identityOf(unknown), unknown.value, unknown.min, unknown.max, unknown.explains]);
  const anyJob = { origin: { kind: 'hand-written' as const }, stages: [] };
  const usual = OPEN_IN_JOB.flatMap(([name, isOpen]) => (isOpen(anyJob) ? openUnknown(name) : []));
  const stated = new Set([...(model.job.unknowns ?? []), ...usual].map(keyOf));
  return unknownsOf(model).filter((unknown) => !stated.has(keyOf(unknown)));
}

export function withUnknowns(model: Model, unknowns: Unknown[]): Model {
  return { ...model, parameters: { ...model.parameters, unknowns } };
}

/** With this unknown in place of the one of the same identity, if there is one. */
export function withUnknown(model: Model, unknown: Unknown): Model {
  const identity = identityOf(unknown);
  return withUnknowns(model, [...listedUnknowns(model).filter((other) => identityOf(other) !== identity), unknown]);
}

/** The cause that a recorded failure is put down to, where the stated causes do not explain it. */
export function likeliestCause(model: Model): Unknown | undefined {
  const unknowns = unknownsOf(model);
  return (
    unknowns.find(({ explains, value }) => explains && value !== undefined) ??
    // Files of the first format state their cause as `user_code` that is marked `inferred`.
    unknowns.find(({ name }) => name === 'inferred_factor')
  );
}
