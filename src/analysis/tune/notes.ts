import { BOUNDS } from '../../calibration/unknowns.js';
import { formatBytes, formatShare } from '../../quantities/format.js';
import { likeliestCause } from '../../scenario/unknowns.js';
import { type Assessment, INFERRED_ROOM } from './assessor.js';
import type { Goal } from './goal.js';
import type { Space } from './space.js';

/** Why a choice is no answer, as a clause. */
export function obstacleOf({ trouble, figures, misses }: Assessment, { headroom }: Goal): string {
  if (!trouble) return misses.map(({ text }) => text).join('; ');
  if (trouble === 'no_room') return 'the heap has too little room for what a log cannot show';
  if (figures.outcome === 'ok')
    return `attempts fail (${trouble}) with room for ${headroom} times the data, or under another seed`;
  return `${figures.outcome === 'failed' ? 'the job fails' : 'attempts fail'} (${trouble})`;
}

/** What the search took for granted, and what the user has to see to. */
export function notesOn(space: Space, goal: Goal, answer: Assessment | undefined): string[] {
  const { scenario, todayLayout } = space;
  const setAside = [...new Set(goal.setAside.map(({ metric }) => metric))];
  const containerBytes = answer ? space.layoutOf(answer.choice).containerBytes : 0;
  const knowsNodes = (scenario.cluster?.node?.memory ?? scenario.cluster?.max_allocation) !== undefined;
  const setInCode = Object.keys(answer?.conf ?? {}).filter((key) =>
    scenario.stages.some(({ conf }) => conf && key in conf),
  );
  const overhead = todayLayout.overheadBytes > 0 ? ', the room beside the heap does not shrink,' : '';
  const notes = [
    setAside.length > 0 && `Expectations that describe the trouble itself were set aside: ${setAside.join(', ')}.`,
    goal.keepsCores &&
      "The job fails today, so there is no time to keep to, and it keeps today's number of cores. --max-time frees them.",
    space.isFromLog &&
      `A log does not show what user code keeps, so each task leaves ${formatShare(BOUNDS.userMemoryShare)} of its present user memory free${overhead} and spark.memory.fraction does not grow.`,
    likeliestCause(scenario) !== undefined &&
      `The recorded failure's cause is a lower bound, so it was taken up to ${INFERRED_ROOM} times as large.`,
    space.hasUnknownNodes &&
      "The nodes' size is unknown, so it asks for no more cores than today. Give cluster.node.cores to allow more.",
    !knowsNodes &&
      containerBytes > todayLayout.containerBytes &&
      `Check that your nodes hold an executor of ${formatBytes(containerBytes)}, or give cluster.node.memory.`,
    setInCode.length > 0 &&
      `The job sets ${setInCode.join(', ')} itself for some stages. Remove that, or --conf will not reach them.`,
  ];
  return notes.filter((note) => note !== false);
}
