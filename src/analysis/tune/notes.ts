import { GOAL } from '../../calibration/tune.js';
import { UNSEEN } from '../../calibration/unknowns.js';
import { nodeOf, platformSizesExecutors } from '../../model/setup/node.js';
import { likeliestCause } from '../../model/unknowns/unknowns.js';
import { formatBytes, formatDuration, formatShare } from '../../quantities/format.js';
import { hasState, isImported, modelOf } from '../../scenario/model-of.js';
import type { Evaluation, Evaluator } from './evaluator.js';
import { expectationText } from './goal.js';

/** What the user has to check, and then what the search assumed. */
export function notesOn({ space, goal }: Evaluator, answer: Evaluation | undefined): string[] {
  const { scenario, todayLayout } = space;
  const model = modelOf(scenario);
  const setAside = [...new Set(goal.setAside.map(expectationText))];
  const containerBytes = answer ? space.layoutOf(answer.choice).containerBytes : 0;
  const knowsNodes = (nodeOf(scenario).memoryBytes ?? scenario.cluster?.max_allocation) !== undefined;
  const setInCode = Object.keys(answer?.conf ?? {}).filter((key) =>
    model.job.stages.some(({ conf }) => conf && key in conf),
  );
  const runForMs = scenario.stream?.run_for;
  const notes = [
    !knowsNodes &&
      containerBytes > todayLayout.containerBytes &&
      `Check that your nodes hold an executor of ${formatBytes(containerBytes)} in all, or give cluster.node.`,
    setInCode.length > 0 &&
      `The job sets ${setInCode.join(', ')} itself for some stages. Remove that, or --conf will not reach them.`,
    setAside.length > 0 &&
      `The search ignores expectations that describe the problem to be cured: ${setAside.join('; ')}.`,
    runForMs !== undefined &&
      hasState(scenario) &&
      `The stream has to last for ${formatDuration(runForMs)}, which --run-for changes. Its checkpoint keeps its partitions and its provider, so those stay.`,
    goal.keepsCores &&
      "The job fails today, so it has no running time to match, and the search keeps today's total of cores where they fit. Give --max-time to let it change that.",
    isImported(scenario) &&
      `A log does not show what user code keeps, so the search leaves each task at least half of its recorded memory, and keeps ${formatShare(UNSEEN.userMemoryShare)} of its present user memory free.`,
    likeliestCause(model) !== undefined &&
      `The log gives only a lower bound for what caused the recorded failure, so the runs with more data take that cause at least ${GOAL.inferredCauseFactor} times as large. A run with --scale does not, and may end better.`,
    platformSizesExecutors(scenario) &&
      typeof scenario.cluster?.node_price !== 'object' &&
      "On this platform a worker's type decides its heap and cores. To have types compared, give their prices as cluster.node_price.",
    space.hasUnknownNodes &&
      "The nodes' size is unknown, so the search asks for no more cores than today. Give cluster.node to allow more.",
  ];
  return notes.filter((note) => note !== false);
}
