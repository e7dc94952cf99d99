import type { Finding, FindingKind, Remedy, RemedyVerdict } from '../../../src/analysis/findings/finding.js';
import { fieldsOf, fieldTable, meaningTable, oneOf, type Slots } from '../markdown.js';

export function findingSlots(): Slots {
  const place = 'Its stage, or null for the whole job.';
  const wrong = 'What is wrong, in words and as numbers.';
  const change = 'The change, and what it does.';
  return {
    finding: fieldTable<Finding>({
      kind: 'One of the kinds below.',
      severity: `It is ${oneOf<Finding['severity']>({ failure: '', warning: '', note: 'for an oversized job' })}.`,
      stage: place,
      label: place,
      where: "That stage's tables, keys and line of code as a sentence, or null.",
      title: wrong,
      text: wrong,
      evidence: wrong,
      caveats: 'What the answer depends on.',
      remedies: 'The [remedies](#remedies), the best first.',
      untried: `The changes that the budget left no room to simulate, with their ${fieldsOf<Finding['untried'][number]>({ title: '', change: '', instruction: '', flags: '' })}.`,
    }),
    findingKinds: meaningTable<FindingKind>(['`kind`', 'Meaning'], {
      setup: 'No executor can start.',
      state: "A stream's state fills the heap or the container, or will.",
      lag: "A stream's batches are late at its end.",
      skew: 'One key or one outsized task fails the job, or holds it up.',
      partitions: 'Tasks are too large, too few for the slots, or too many and tiny.',
      gc: 'Collections take much of the time, or one outlasts the heartbeat.',
      memory: 'The heap, the container, direct buffers or a Python worker fail or come close, or small tasks spill.',
      cache: 'Evicted blocks cost time.',
      driver: 'A limit of the driver is passed, or is close.',
      oversized: 'Nothing is wrong, but a smaller heap or fewer executors would do.',
    }),
    remedy: fieldTable<Remedy>({
      title: change,
      effect: change,
      change: `It is ${oneOf<Remedy['change']>({ setting: '', code: '', cluster: '' })}.`,
      instruction: 'For a change to the code, what to write. Otherwise it is null.',
      verdict: `It is ${oneOf<RemedyVerdict>({ cures: 'the trouble is gone', helps: 'it is smaller', uncertain: 'the certainty is not high, shown as "may work"', no_help: '', fails: '' })}.`,
      risks: 'Each reason why it may not work.',
      flags: 'Added to the same command, they give `result`. They are quoted for a POSIX shell.',
      overrides: 'The same as `conf` and `set`.',
      result: 'The figures of the changed job.',
      failure_chance: 'The same as in its summary.',
      inferred_range: 'For an inferred cause, the `outcome` at each `factor` of it.',
    }),
  };
}
