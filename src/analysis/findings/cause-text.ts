import { placeText } from '../../model/job/stage-title.js';
import type { Finding } from './finding.js';

/** A finding as one paragraph, without its remedies. */
export function causeText({ title, stage, label, text, where, caveats }: Finding): string {
  return [`${title}${placeText({ stage, label })}.`, text, where, ...caveats].filter(Boolean).join(' ');
}
