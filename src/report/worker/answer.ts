import { idleChanges } from '../../analysis/reach/idle-finder.js';
import { summaryOf } from '../../analysis/summary.js';
import { assess } from '../../assess/assess.js';
import { drive, runInTurn } from '../../assess/drive.js';
import { figuresOf } from '../../assess/figures.js';
import { Runner } from '../../assess/runner.js';
import { simulationsOfOneJob } from '../../assess/simulate.js';
import { Simulator } from '../../engine/simulator.js';
import { Timeline } from '../../output/timeline.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { applyOverrides } from '../../scenario/what-if/overrides.js';
import { decompress } from '../decompress.js';
import { Recorder } from '../digest/recorder.js';
import { digestRun } from '../digest/run.js';
import type { PageRequest, Reply } from '../run-data.js';

/** Each report makes the page draw again. */
const PROGRESS_MS = 250;

/** Questions about one scenario share its plans and its runs. */
let opened: { packed: string; input: Promise<Scenario>; simulator: Simulator } | undefined;

/** Lets the page's next message in. A timer would wait for 4 ms. */
async function nextTurn(signal: AbortSignal): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  await new Promise((resume) => {
    port1.onmessage = resume;
    port2.postMessage(null);
  });
  port1.close();
  signal.throwIfAborted();
}

/** Simulates what the page asks for, and replies as the parts of the answer come. */
export async function answer(
  { packedScenario: packed, overrides, keyPlace, executor, isWarmUp }: PageRequest,
  reply: (message: Reply) => void,
  signal: AbortSignal,
): Promise<void> {
  if (opened?.packed !== packed)
    opened = { packed, input: decompress(packed).then(JSON.parse), simulator: new Simulator() };
  const { simulator } = opened;
  const input = await opened.input;
  // A slider may have moved on already.
  await nextTurn(signal);
  const scenario = applyOverrides(input, overrides);
  const recorder = new Recorder(new Timeline(), executor);
  let reportedMs = performance.now();
  const result = await drive(simulationsOfOneJob(simulator)(scenario, recorder), ({ progress: share }) => {
    if (performance.now() > reportedMs + PROGRESS_MS) {
      reportedMs = performance.now();
      reply({ kind: 'progress', share });
    }
    return nextTurn(signal);
  });
  if (executor !== undefined) return reply({ kind: 'executor', history: recorder.historyOf(executor) });
  reply({ kind: 'likeliest', figures: figuresOf(result) });
  const idle = idleChanges(input, overrides);
  const runner = Runner.on(runInTurn(simulator, () => nextTurn(signal), signal));
  const assessment = await assess(scenario, runner, { run: result });
  for (const remedies of isWarmUp ? [false] : [false, true]) {
    const summary = await summaryOf(assessment, runner, { remedies, idle, signal });
    const run = digestRun(scenario, summary, recorder, {
      keyPlace,
      scaledTables: Object.keys(overrides.table_scale ?? {}),
      set: overrides.set,
    });
    reply({ kind: 'run', run, isFinal: remedies });
    await nextTurn(signal);
  }
}
