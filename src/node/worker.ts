import { simulate } from '../engine/simulate.js';
import { type Answer, answerTo, type Work } from './work.js';

/** What each worker thread runs. */
export default async function answerAll(batch: Work[]): Promise<Answer[]> {
  const answers: Answer[] = [];
  for (const work of batch) answers.push(await answerTo(work, simulate));
  return answers;
}
