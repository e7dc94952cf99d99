import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { clamp, largest } from '../../../kernel/statistics.js';
import { stageTitles, type TitleOf } from '../../../model/job/stage-title.js';
import { counted, formatBytes, formatDuration } from '../../../quantities/format.js';
import { ATTEMPT_ENDINGS, type ExecutorHistory, type RunDigest } from '../../run-data.js';
import { Swatch } from '../parts/basics.js';
import type { TimeAxis } from '../parts/chart.js';
import { endingText, markText, taskName } from './executor-text.js';
import { MemoryChart } from './memory-chart.js';
import type { MemoryLayer } from './memory-layers.js';
import { type Moment, momentAt } from './moment.js';
import { TaskLanes, TaskLegend } from './task-lanes.js';

const LAYER_NAMES: Readonly<Record<MemoryLayer, string>> = {
  execution: 'Execution',
  cache: 'Cache',
  user: 'User',
  state: 'State',
  native: 'Native',
  rocksdb: 'RocksDB',
  spark: "Spark's own",
  resident: 'Resident memory',
};
/** As shares of the executor's life. */
const KEY_STEPS: Readonly<Record<string, number>> = { ArrowLeft: -0.01, ArrowRight: 0.01, Home: -1, End: 1 };
const REACH_PIXELS = 5;
const MAX_TASKS_TOLD = 2;

/** What happens at the cursor. Of many tasks, it tells of those that end worst or read most. */
function sentencesOf({ marks, running }: Moment, titleOf: TitleOf): string[] {
  const tasks = running
    .toSorted(
      (a, b) => ATTEMPT_ENDINGS.indexOf(b.ending) - ATTEMPT_ENDINGS.indexOf(a.ending) || b.inputBytes - a.inputBytes,
    )
    .slice(0, MAX_TASKS_TOLD)
    .map((bar) => `${taskName(bar, titleOf)} reads ${formatBytes(bar.inputBytes)} and ${endingText(bar)}.`);
  const others = running.length - tasks.length;
  return [
    ...marks.map((mark) => markText(mark, titleOf)),
    ...(running.length === 0 ? ['No task is running.'] : tasks),
    ...(others > 0 ? [`The executor also runs ${counted(others, 'other task')}.`] : []),
  ];
}

interface ExecutorChartsProps {
  run: RunDigest;
  history: ExecutorHistory;
  axis: TimeAxis;
}

/** Memory and tasks over time, with one cursor that the pointer or the keyboard moves. */
export function ExecutorCharts({ run, history, axis }: ExecutorChartsProps): VNode {
  const { x, width } = axis;
  const [fromMs, toMs] = x.domain();
  const [cursorMs, setCursorMs] = useState<number>();
  const titleOf = useMemo(() => stageTitles(run.summary), [run]);
  const [memoryChart, taskLanes] = useMemo(
    () => [
      <MemoryChart key="memory" run={run} history={history} axis={axis} />,
      <TaskLanes key="tasks" lanes={history.lanes} axis={axis} titleOf={titleOf} />,
    ],
    [run, history, width],
  );

  const reachMs = x.invert(REACH_PIXELS) - x.invert(0);
  const moment = cursorMs === undefined ? undefined : momentAt(history, cursorMs, reachMs);
  const peakOf = (layer: MemoryLayer): number => largest(history.memory.map(({ bytes }) => bytes[layer]));
  const readings = (Object.keys(LAYER_NAMES) as MemoryLayer[])
    .filter((layer) => peakOf(layer) > 0)
    .map((layer) => ({ layer, text: formatBytes(moment?.bytes[layer] ?? peakOf(layer)) }));
  const when = moment ? `At ${formatDuration(moment.timeMs)}` : 'Peaks';
  const told = moment ? sentencesOf(moment, titleOf).join(' ') : '';

  const pointAt = (timeMs: number): void => setCursorMs(clamp(timeMs, fromMs, toMs));
  const follow = ({ clientX, currentTarget }: PointerEvent): void =>
    pointAt(x.invert(clientX - (currentTarget as HTMLElement).getBoundingClientRect().left));
  const timeAfter = (key: string, nowMs: number): number | undefined => {
    const times = history.marks.map(({ startMs }) => startMs).sort((a, b) => a - b);
    if (key === 'PageDown') return times.find((timeMs) => timeMs > nowMs) ?? toMs;
    if (key === 'PageUp') return times.findLast((timeMs) => timeMs < nowMs) ?? fromMs;
    return Object.hasOwn(KEY_STEPS, key) ? nowMs + KEY_STEPS[key] * (toMs - fromMs) : undefined;
  };
  return (
    <>
      <p class="legend readings">
        <span class="moment">{when}</span>
        {readings.map(({ layer, text }) => (
          <span key={layer}>
            <span class="muted">
              <Swatch name={layer} />
              {LAYER_NAMES[layer]}
            </span>
            <b>{text}</b>
          </span>
        ))}
      </p>
      <div
        class="scrubber"
        role="slider"
        tabIndex={0}
        aria-label="Memory and tasks over time"
        aria-valuemin={fromMs}
        aria-valuemax={toMs}
        aria-valuenow={moment?.timeMs ?? fromMs}
        aria-valuetext={`${when}: ${readings.map(({ layer, text }) => `${LAYER_NAMES[layer]} ${text}`).join(', ')}. ${told}`}
        onPointerDown={follow}
        onPointerMove={follow}
        // A finger leaves as it lifts, before anything could be read.
        onPointerLeave={({ pointerType }) => pointerType === 'touch' || setCursorMs(undefined)}
        onKeyDown={(event) => {
          if (event.key === 'Escape') setCursorMs(undefined);
          const timeMs = timeAfter(event.key, cursorMs ?? fromMs);
          if (timeMs === undefined) return;
          event.preventDefault();
          pointAt(timeMs);
        }}
      >
        {memoryChart}
        {taskLanes}
        {moment && <span class="cursor" style={{ left: `${x(moment.timeMs)}px` }} />}
      </div>
      <TaskLegend bars={history.lanes.flat()} />
      <p class={`readout screen-only ${moment ? '' : 'muted'}`}>
        {told ||
          'Point at the chart to read any moment. With the keyboard, the arrow keys move through time, and Page Up and Page Down go from one spill, eviction, pause or failure to the next.'}
      </p>
    </>
  );
}
