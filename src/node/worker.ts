import { simulationsOfOneJob } from '../assess/simulate.js';
import { resultOf } from '../engine/simulate.js';
import { Simulator } from '../engine/simulator.js';
import { type PackedScenario, Unpacker } from './parcels.js';
import { type Answer, answerTo, type Work } from './work.js';

const unpacker = new Unpacker();
const simulator = new Simulator(false);
const simulationOf = simulationsOfOneJob(simulator);

/** What each worker thread runs. */
export default async function answerAll(batch: Work<PackedScenario>[]): Promise<Answer[]> {
  const answers: Answer[] = [];
  for (const work of batch)
    answers.push(await answerTo(work, simulator, (packed) => resultOf(simulationOf(unpacker.unpack(packed)))));
  return answers;
}
