import { scaleLinear } from 'd3-scale';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { counted, formatBytes, formatCount, formatDuration, inWords } from '../../../quantities/format.js';
import type { ExecutorHistory, ExecutorTotals, RunDigest } from '../../run-data.js';
import { Notice, PageSection } from '../parts/basics.js';
import { type TimeAxis, ticksOf, useWidth } from '../parts/chart.js';
import { type Question, useSimulation } from '../use-simulation.js';
import { ExecutorCharts } from './executor-charts.js';
import { ExecutorTables } from './executor-tables.js';

const MARGIN = { left: 64, right: 18 };
/** Up to this many executors, each has its number under it. */
const MAX_NUMBERED = 32;

function totalsText({ tasks, failures, spilledBytes, evictions, peakHeapBytes }: ExecutorTotals): string {
  const deeds = [
    `runs ${counted(tasks, 'task')}`,
    ...(spilledBytes > 0 ? [`spills ${formatBytes(spilledBytes)} from memory`] : []),
    ...(evictions > 0 ? [`evicts ${counted(evictions, 'block')}`] : []),
    ...(failures > 0 ? [`meets ${counted(failures, 'failure')}`] : []),
  ];
  return `It ${inWords(deeds)}. Its live heap peaks at ${formatBytes(peakHeapBytes)}.`;
}

/** Why an executor's figures may differ from the job's. */
function scopeNotes({ summary, executorCount }: RunDigest): string[] {
  const { failed_tasks: failed, skipped_tasks: skipped, peak_executors: peak, stream } = summary;
  const unplayed = stream
    ? 'These figures leave out the batches that were not played.'
    : 'Tasks that were counted from like ones are not drawn.';
  return [
    ...(failed > 0 ? ['Failed attempts count here too.'] : []),
    ...(executorCount > peak
      ? [`The job starts ${counted(executorCount, 'executor')}, and has at most ${formatCount(peak)} at once.`]
      : []),
    ...(skipped > 0 ? [`${unplayed} --full plays them all.`] : []),
  ];
}

function Picker({ run, chosen, onChoose }: { run: RunDigest; chosen: number; onChoose(id: number): void }): VNode {
  const { executors, executorCount, usableHeapBytes } = run;
  const isPart = executors.length < executorCount;
  return (
    <fieldset class="picker screen-only">
      <legend class="muted">
        {isPart
          ? `Pick one of the ${executors.length} executors that fared worst, of ${formatCount(executorCount)}.`
          : 'Pick an executor.'}{' '}
        Each box is filled to its peak heap{executors.some(({ failures }) => failures > 0) && ', and × marks a failure'}
        .
      </legend>
      <div class="executors">
        {executors.map((executor) => (
          <label key={executor.id} title={`Executor ${executor.id}. ${totalsText(executor)}`}>
            <input
              type="radio"
              name="executor"
              aria-label={`Executor ${executor.id}`}
              checked={executor.id === chosen}
              onChange={() => onChoose(executor.id)}
            />
            <span
              class="gauge"
              style={{ '--fill': `${Math.min(100, (100 * executor.peakHeapBytes) / usableHeapBytes)}%` }}
            >
              {executor.failures > 0 && '×'}
            </span>
            {executors.length <= MAX_NUMBERED && <small>{executor.id}</small>}
          </label>
        ))}
      </div>
      {isPart && (
        <label class="muted any">
          Any other executor{' '}
          <input
            type="number"
            min={1}
            max={executorCount}
            defaultValue={chosen}
            onChange={({ currentTarget }) => currentTarget.value && onChoose(currentTarget.valueAsNumber)}
          />
        </label>
      )}
    </fieldset>
  );
}

interface ExecutorSectionProps {
  run: RunDigest;
  worst: ExecutorHistory;
  /** How to simulate this run again. */
  question: Question;
}

export function ExecutorSection({ run, worst, question }: ExecutorSectionProps): VNode {
  const [chosen, setChosen] = useState(worst.id);
  const { answer, isPending, progress, refusal } = useSimulation(
    chosen === worst.id ? undefined : { ...question, executor: chosen },
  );
  const other = answer?.kind === 'executor' ? answer.history : undefined;
  const history = other ?? worst;
  const [holder, width] = useWidth();
  const fromMs = history.memory[0]?.timeMs ?? 0;
  const toMs = Math.max(fromMs + 1, history.memory.at(-1)?.timeMs ?? 0);
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const ticks = ticksOf('ms', fromMs, toMs, Math.max(2, (right - left) / 110));
  const axis: TimeAxis = { width, left, right, ticks, x: scaleLinear([fromMs, toMs], [left, right]) };
  const isBrief = toMs - fromMs < 0.95 * run.summary.duration_ms;
  const life = isBrief
    ? ` It lives for ${formatDuration(toMs - fromMs)} of the job's ${formatDuration(run.summary.duration_ms)}.`
    : '';
  return (
    <PageSection
      title={`Executor ${history.id}${history === worst && run.executorCount > 1 ? ', which fared worst' : ''}`}
      hint={[totalsText(history) + life, ...scopeNotes(run)].join(' ')}
    >
      <div ref={holder} class={isPending ? 'stale' : ''}>
        <ExecutorCharts key={history.id} run={run} history={history} axis={axis} />
      </div>
      <progress class={isPending ? '' : 'idle'} aria-label="Simulating" value={progress} />
      {run.executorCount > 1 && <Picker run={run} chosen={chosen} onChoose={setChosen} />}
      {refusal && <Notice>{refusal.text}</Notice>}
      {!isPending && answer && !other && <Notice>This run has no executor {chosen}.</Notice>}
      <ExecutorTables key={history.id} run={run} history={history} />
    </PageSection>
  );
}
