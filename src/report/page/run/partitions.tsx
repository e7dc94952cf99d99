import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatBytes, formatCount } from '../../../conf/format.js';
import type { StageSummary } from '../../../engine/results.js';
import { sum } from '../../../kernel/statistics.js';
import { counted } from '../../../output/verdict.js';
import type { RunDigest, SizeRun } from '../../data.js';
import { Section } from '../parts/basics.js';
import { More } from '../parts/table.js';

const [WIDTH, HEIGHT] = [240, 64];
const [FIRST_STAGES, MORE_STAGES] = [6, 30];
/** From this many times the median, a task is outsized. */
const OUTSIZED = 3;
/** The width that an outsized task gets however many tasks there are, and that all of them share at most. */
const [OUTSIZED_WIDTH, ALL_OUTSIZED_WIDTH] = [4, 60];

const skewOf = (stage: StageSummary): number => stage.max_task_input_bytes / Math.max(1, stage.median_task_input_bytes);

function Profile({ stage, runs }: { stage: StageSummary; runs: SizeRun[] }): VNode {
  const { median_task_input_bytes: medianBytes, max_task_input_bytes: mostBytes } = stage;
  const tasks = sum(runs.map(([count]) => count));
  const isOutsized = (bytes: number): boolean => bytes >= OUTSIZED * Math.max(1, medianBytes);
  const leastWidth = Math.min(
    OUTSIZED_WIDTH,
    ALL_OUTSIZED_WIDTH / runs.filter(([, bytes]) => isOutsized(bytes)).length,
  );
  const widths = runs.map(([count, bytes]) => Math.max((WIDTH * count) / tasks, isOutsized(bytes) ? leastWidth : 0));
  const pathOf = (wantsOutsized: boolean): string =>
    runs
      .map(([, bytes], index) => {
        const height = Math.max(1, (HEIGHT * bytes) / Math.max(1, runs[0][1]));
        const isWanted = isOutsized(bytes) === wantsOutsized;
        return isWanted ? `M${sum(widths.slice(0, index))} ${HEIGHT}v${-height}h${widths[index]}v${height}z` : '';
      })
      .join('');
  const skew = skewOf(stage);
  return (
    <figure class="profile">
      <p>
        <strong title={stage.stage}>{stage.stage}</strong>
        <span class="muted">
          {tasks < stage.partitions && `${formatCount(tasks)} of `}
          {counted(stage.partitions, 'task')}
        </span>
      </p>
      <svg viewBox={`0 0 ${sum(widths)} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
        <path class="usual" d={pathOf(false)} />
        <path class="outsized" d={pathOf(true)} />
      </svg>
      <figcaption>
        <span>
          <span class="muted">largest</span> {formatBytes(mostBytes)}{' '}
          {skew >= OUTSIZED && medianBytes > 0 && <span class="tag warn">×{formatCount(skew)}</span>}
        </span>
        <span>
          <span class="muted">median</span> {formatBytes(medianBytes)}
        </span>
      </figcaption>
    </figure>
  );
}

export function Partitions({ run: { summary, partitionSizes } }: { run: RunDigest }): VNode | null {
  const [count, setCount] = useState(FIRST_STAGES);
  const all = summary.stages
    .map((stage, position) => ({ stage, runs: partitionSizes[position] }))
    .filter(({ stage, runs }) => runs.length > 0 && stage.max_task_input_bytes > 0);
  if (all.length === 0) return null;
  const bySize = all.toSorted((a, b) => b.stage.max_task_input_bytes - a.stage.max_task_input_bytes);
  const shown = all.length > FIRST_STAGES ? bySize.slice(0, count) : all;
  return (
    <Section
      title="Partition sizes"
      hint="Each stage's tasks by their input, from the largest to the smallest. Even is best."
    >
      <div class="profiles">
        {shown.map(({ stage, runs }) => (
          <Profile key={stage.stage} stage={stage} runs={runs} />
        ))}
      </div>
      <More shown={shown.length} total={all.length} onMore={() => setCount(count + MORE_STAGES)} />
    </Section>
  );
}
