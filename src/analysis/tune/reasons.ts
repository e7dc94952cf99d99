import type { Doubt } from '../../assess/doubt.js';
import type { LimitName } from '../../engine/results.js';
import { settingsOf } from '../../model/setup/platform.js';
import { TRIAL_RUN } from '../../model/unknowns/kinds/shared.js';
import { marginText } from '../../output/doubts/limit-text.js';
import { formatBytes, formatDuration, formatShare } from '../../quantities/format.js';
import type { Evaluation, Evaluator } from './evaluator.js';
import { dataText, type Goal } from './goal.js';
import { meetsGoal } from './search.js';
import type { TunableName } from './tunables.js';

/** Why a choice is no answer, as a clause that says on how much data. */
export function obstacleOf(evaluation: Evaluation, { headroom }: Goal): string {
  const { trouble, figures, misses, isGrown, isFatal, stressCase } = evaluation;
  const data = ` on ${dataText(isGrown ? headroom : 1)}`;
  const condition = stressCase ? ` if ${stressCase.condition}` : '';
  if (!trouble) return `${misses.map(({ text }) => text).join('; ')}${condition}`;
  if (trouble === 'no_room') return `the heap has too little room for what a log cannot show${data}${condition}`;
  const what = `${isFatal || figures.outcome === 'failed' ? 'the job fails' : 'attempts fail'} (${trouble})${data}`;
  const isOfOtherSeed = figures.outcome === 'ok' && !isGrown && !stressCase;
  return what + (isOfOtherSeed ? ' under another seed' : condition);
}

/** For a setting that the answer lowers, a sentence that shows why less is enough. */
async function slackText(name: TunableName, { choice }: Evaluation, evaluator: Evaluator): Promise<string | undefined> {
  const { space, goal, today } = evaluator;
  if (choice[name] > space.today[name]) return undefined;
  if (name === 'executors') return `Today the task slots are idle for ${formatShare(1 - today.slot_use)} of the time.`;
  const limit = ({ memory: 'heap', overhead: 'container' } as Partial<Record<TunableName, LimitName>>)[name];
  const { margins } = await evaluator.runOf(choice, today.seed, true);
  const margin = margins.find((one) => one.limit === limit);
  const data = goal.headroom === 1 ? 'The' : `On ${dataText(goal.headroom)}, the`;
  return margin && `${data} ${limit} then peaks at ${marginText(margin)}.`;
}

function lossText({ figures: without }: Evaluation, { figures }: Evaluation): string {
  const spill = (bytes: number): string => (bytes > 0 ? formatBytes(bytes) : 'nothing');
  const spills =
    without.disk_spilled_bytes > 2 * figures.disk_spilled_bytes
      ? `spills ${spill(without.disk_spilled_bytes)} instead of ${spill(figures.disk_spilled_bytes)}, and `
      : '';
  return `Without it, the job ${spills}takes ${formatDuration(without.duration_ms)} instead of ${formatDuration(figures.duration_ms)}.`;
}

/** Why the answer changes this setting. It is found by putting the setting back to today's value. */
async function reasonFor(name: TunableName, answer: Evaluation, evaluator: Evaluator): Promise<string> {
  const { space, goal } = evaluator;
  const choice = { ...answer.choice, [name]: space.today[name] };
  const isResized = space.basis.nodeType !== undefined || answer.choice.cores !== space.today.cores;
  if (name === 'executors' && isResized)
    return 'It gives the job the cores that it needs, on executors of the new size.';
  const { refusal } = space.layoutOf(choice);
  if (refusal) return `Without it, no executor starts. ${refusal.explanation}`;
  if (!space.allows(choice))
    return 'Without it, the other changes leave an executor of a size that the platform does not offer, or that no run has shown to be enough.';
  const [perNode, perNodeWithout] = [answer.choice, choice].map((one) => space.perNode(one) * one.cores);
  if (space.paysForNodes && perNode > perNodeWithout)
    return `With it, the executors use ${perNode} of a node's cores, instead of ${perNodeWithout}.`;
  const without = await evaluator.test(choice);
  if (!meetsGoal(without)) return `Without it, ${obstacleOf(without, goal)}.`;
  const cause = (await slackText(name, answer, evaluator)) ?? lossText(without, answer);
  const bypassed = settingsOf(space.scenario)['spark.shuffle.sort.bypassMergeThreshold'];
  const sorts = name === 'partitions' && choice.partitions <= bypassed && answer.choice.partitions > bypassed;
  const how = sorts ? `Above ${bypassed} partitions, a task also writes one shuffle file, and not one for each. ` : '';
  return `${cause} ${how}This setting saves an estimated ${formatShare(Math.max(0, 1 - answer.cost / without.cost))} of the cost.`;
}

/** For each key of the answer, why it is there. */
export async function reasonsFor(answer: Evaluation, evaluator: Evaluator): Promise<Record<string, string>> {
  const { tunables } = evaluator.space;
  const reasons: Record<string, string> = {
    [tunables.overhead.key]:
      'It keeps the room beside the heap, which Spark would size by the new heap. The log does not show that less is enough.',
    'spark.memory.offHeap.enabled': 'It goes with the size of the off-heap pool.',
    'cluster.nodes': 'The executors need this many nodes.',
    'spark.cores.max': 'It keeps the number of executors, at their new size.',
  };
  for (const name of evaluator.space.movedBy(answer.choice)) {
    const reason = await reasonFor(name, answer, evaluator);
    reasons[tunables[name].key] = reason;
    if (name === 'executors' && !(tunables.executors.key in answer.conf)) reasons['cluster.nodes'] = reason;
    if (name === 'offHeap' && answer.choice.offHeap === 0) reasons['spark.memory.offHeap.enabled'] = reason;
  }
  return reasons;
}

/** A doubt for each stress case that the answer fails, as no settings were found that pass it. */
export async function doubtsOn(answer: Evaluation, evaluator: Evaluator): Promise<Doubt[]> {
  const doubts = new Map<string, Doubt>();
  for await (const result of evaluator.failedStressCases(answer.choice)) {
    const { name } = result.stressCase;
    doubts.set(name, {
      kind: name === 'unread' || name === 'small_tables' ? name : 'quantity',
      certainty: 'low',
      text: `Even with these settings, ${obstacleOf({ ...answer, ...result }, evaluator.goal)}. No settings were found that prevent it.`,
      stages: [],
      settle_with: result.stressCase.settleWith ?? TRIAL_RUN,
    });
  }
  return [...doubts.values()];
}
