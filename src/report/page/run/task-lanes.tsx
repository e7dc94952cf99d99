import type { VNode } from 'preact';
import { clamp, sum } from '../../../kernel/statistics.js';
import { counted } from '../../../output/verdict.js';
import { formatBytes, formatDuration, formatShare } from '../../../quantities/format.js';
import type { Bar } from '../../run-data.js';
import { Swatch } from '../parts/basics.js';
import { BottomAxis, crossAt, type TimeAxis } from '../parts/chart.js';

type TimePart = keyof Bar['ms'];
const PART_NAMES: Readonly<Record<TimePart, string>> = { work: 'Work', spill: 'Spill', wait: 'Waiting', gc: 'GC' };
const PARTS = Object.keys(PART_NAMES) as TimePart[];
const LABEL_HEIGHT = 14;

const hasFailed = ({ status }: Bar): boolean => status !== 'success' && status !== 'killed';

function barText(bar: Bar): string {
  const { stage, task, count, status, inputBytes, ms } = bar;
  const name = `Task ${task} of stage ${stage}${count > 1 ? ` and ${counted(count - 1, 'more task')}` : ''}`;
  const times = PARTS.filter((part) => ms[part] > 0).map((part) => `${PART_NAMES[part]} ${formatDuration(ms[part])}`);
  return [`${name}: ${status}`, `Input ${formatBytes(inputBytes)}`, ...times].join('\n');
}

function TaskBar({ bar, axis: { x }, y, height }: { bar: Bar; axis: TimeAxis; y: number; height: number }): VNode {
  const fullWidth = x(bar.endMs) - x(bar.startMs);
  const width = Math.max(0.5, fullWidth - Math.min(1, fullWidth / 4));
  const perMs = height / Math.max(1, bar.endMs - bar.startMs, sum(Object.values(bar.ms)));
  const offsetOf = (index: number): number => perMs * sum(PARTS.slice(0, index).map((part) => bar.ms[part]));
  return (
    <g>
      <title>{barText(bar)}</title>
      {PARTS.map(
        (part, index) =>
          bar.ms[part] > 0 && (
            <rect
              key={part}
              class={part}
              x={x(bar.startMs)}
              y={y + offsetOf(index)}
              width={width}
              height={perMs * bar.ms[part]}
            />
          ),
      )}
    </g>
  );
}

/** A bar is divided in layers, as only the sum of each part is known, not when it came. */
export function TaskLanes({ lanes, axis }: { lanes: Bar[][]; axis: TimeAxis }): VNode {
  const { x, left, width } = axis;
  const pitch = clamp(240 / lanes.length, 0.5, 26);
  const height = 0.85 * pitch;
  const bars = lanes.flat();
  const totalOf = (part: TimePart): number => sum(bars.map(({ ms }) => ms[part]));
  const allMs = Math.max(1, sum(PARTS.map(totalOf)));
  const shares = PARTS.map((part) => ({ part, text: formatShare(totalOf(part) / allMs) }));
  const labelEvery = Math.ceil(LABEL_HEIGHT / pitch);
  return (
    <figure>
      <svg
        class="lanes"
        viewBox={`0 -4 ${width} ${pitch * lanes.length + 28}`}
        role="img"
        aria-label={`Tasks on ${counted(lanes.length, 'core')}`}
      >
        <pattern id="waiting" width="4" height="4" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
          <rect class="stripe" width="2.5" height="4" />
        </pattern>
        {lanes.map((lane, slot) => (
          <g key={slot}>
            {slot % labelEvery === 0 && (
              <text x={left - 8} y={slot * pitch + height / 2} dy="0.32em" text-anchor="end">
                Core {slot + 1}
              </text>
            )}
            {lane.map((bar, position) => (
              <TaskBar key={position} bar={bar} axis={axis} y={slot * pitch} height={height} />
            ))}
            <path
              class="mark failure"
              d={lane
                .filter(hasFailed)
                .map(({ endMs }) => crossAt(x(endMs), slot * pitch + height / 2))
                .join('')}
            />
          </g>
        ))}
        <BottomAxis ticks={axis.ticks} x={x} y={pitch * lanes.length} />
      </svg>
      <figcaption class="legend">
        <span class="moment">Tasks</span>
        {shares.map(({ part, text }) => (
          <span key={part}>
            <span class="muted">
              <Swatch name={part} />
              {PART_NAMES[part]}
            </span>{' '}
            <b>{text}</b>
          </span>
        ))}
        {bars.some(({ count }) => count > 1) && <span class="muted">Short tasks in a row are drawn as one.</span>}
      </figcaption>
    </figure>
  );
}
