import type { Explanation, OfferedChange, QuotedError } from '../../../src/analysis/explain/explain.js';
import type { MessageSizes } from '../../../src/errors/sizes.js';
import { fieldsOf, fieldTable, oneOf, type Slots } from '../markdown.js';

export function explainSlots(): Slots {
  const kind = 'The kind, and what else the words allow. Null means that it is not of memory, or not known.';
  const place = 'Where it happened.';
  return {
    explain: fieldTable<Explanation & { layout: unknown; next_steps: unknown }>({
      failure: kind,
      or_failure: kind,
      cause: `Null, or the first cause's ${fieldsOf<QuotedError>({ name: 'among [the messages](failures.md#messages)', meaning: '', file: '', line: '', text: '' })}.`,
      ending: 'The same for the error that ended the job, where that only followed.',
      survived: 'The same for a memory failure that the job got over.',
      stage: place,
      task: place,
      operator: place,
      died: `It is ${oneOf<NonNullable<Explanation['died']>>({ one_task: '', any_task: '' })}, or null with too few deaths to tell.`,
      sizes: `The message's ${fieldsOf<MessageSizes>({ used_bytes: '', limit_bytes: '', asked_bytes: '', granted_bytes: '', tasks: '' })}.`,
      printed_conf: 'The settings that the log printed.',
      layout: 'The [layout](#layout), or null where the heap is not known.',
      remedies: `Each has ${fieldsOf<OfferedChange>({ title: '', change: '', flags: '', reason: '', against: 'a failure', verdict: '', risk: 'both null unless it was simulated' })}.`,
      next_steps: 'What to fetch for a firm answer.',
    }),
  };
}
