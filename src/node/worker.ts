import { simulationsOfOneJob } from '../assess/simulate.js';
import { resultOf } from '../engine/simulate.js';
import { Simulator } from '../engine/simulator.js';
import { type PackedScenario, Unpacker } from './parcels.js';
import { type Answer, answerTo, type Work } from './work.js';

const unpacker = new Unpacker();
// A thread gets one what-if here and one there, so it has no use for earlier runs.
const simulationOf = simulationsOfOneJob(new Simulator({ keepsRuns: false }));

/** What each worker thread runs. */
export default async function answerAll(batch: Work<PackedScenario>[]): Promise<Answer[]> {
  const answers: Answer[] = [];
  for (const work of batch)
    answers.push(await answerTo(work, new Simulator(), (packed) => resultOf(simulationOf(unpacker.unpack(packed)))));
  return answers;
}
