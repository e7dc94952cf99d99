import { scaleLinear } from 'd3-scale';
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { clamp, largest, sum } from '../../../kernel/statistics.js';
import { counted } from '../../../output/verdict.js';
import { formatBytes, formatDuration } from '../../../quantities/format.js';
import type { ExecutorHistory, Mark, RunDigest } from '../../run-data.js';
import { Swatch } from '../parts/basics.js';
import { crossAt, type TimeAxis, ticksOf, ValueAxis } from '../parts/chart.js';
import { Areas, LastStraw, Limits, type MemoryLayer, STACK } from './memory-layers.js';

const PART_NAMES: Readonly<Record<MemoryLayer, string>> = {
  execution: 'Execution',
  cache: 'Cache',
  user: 'User',
  native: 'Native',
  spark: "Spark's own",
  resident: 'Container in use',
};
const MARKS: Readonly<Record<Mark['kind'], { row: string; noun: string; shape(x: number, y: number): string }>> = {
  spill: { row: 'Spills', noun: 'spill', shape: (x, y) => `M${x - 4} ${y - 4}h8l-4 8z` },
  eviction: { row: 'Evictions', noun: 'eviction', shape: (x, y) => `M${x} ${y - 5}l4 5-4 5-4-5z` },
  pause: { row: 'GC pauses', noun: 'full collection', shape: (x, y) => `M${x - 1} ${y - 5}h2v10h-2z` },
  failure: { row: 'Failures', noun: 'failure', shape: crossAt },
};
const [TOP, BOTTOM, MARK_ROW] = [24, 244, 18];
const KEY_STEPS: Readonly<Record<string, number>> = { ArrowLeft: -0.01, ArrowRight: 0.01, Home: -1, End: 1 };

function markText({ kind, startMs, count, bytes, detail }: Mark): string {
  const size = kind === 'spill' || kind === 'eviction' ? `, ${formatBytes(bytes)}` : '';
  return `${formatDuration(startMs)}: ${counted(count, MARKS[kind].noun)}${size}. ${detail}`;
}

export function MemoryChart({
  run,
  history,
  axis,
}: {
  run: RunDigest;
  history: ExecutorHistory;
  axis: TimeAxis;
}): VNode {
  const { memory, marks } = history;
  const { x, left, right, width } = axis;
  const [cursorMs, setCursorMs] = useState<number>();
  const [fromMs, toMs] = x.domain();
  const peakOf = (part: MemoryLayer): number => largest(memory.map(({ bytes }) => bytes[part]));
  const maxBytes = Math.max(
    run.layout.limitBytes ?? run.layout.containerBytes,
    peakOf('resident'),
    largest(memory.map(({ bytes }) => sum(STACK.map((part) => bytes[part])))),
  );
  const y = scaleLinear([0, maxBytes], [BOTTOM, TOP]);
  const areas = useMemo(() => <Areas memory={memory} x={x} y={y} />, [memory, width, maxBytes]);
  const kinds = (Object.keys(MARKS) as Mark['kind'][]).filter((kind) => marks.some((mark) => mark.kind === kind));
  const axisY = BOTTOM + (kinds.length > 0 ? kinds.length * MARK_ROW + 8 : 0);
  const rowY = (kind: Mark['kind']): number => BOTTOM + 14 + kinds.indexOf(kind) * MARK_ROW;

  const pointed = cursorMs === undefined ? undefined : memory.findLast(({ timeMs }) => timeMs <= cursorMs);
  const readings = (Object.keys(PART_NAMES) as MemoryLayer[])
    .filter((part) => peakOf(part) > 0)
    .map((part) => ({ part, text: formatBytes(pointed ? pointed.bytes[part] : peakOf(part)) }));
  const moment = cursorMs === undefined ? 'Peaks' : `At ${formatDuration(cursorMs)}`;
  const pointAt = (timeMs: number): void => setCursorMs(clamp(timeMs, fromMs, toMs));
  return (
    <figure>
      <figcaption class="legend readings">
        <span class="moment">{moment}</span>
        {readings.map(({ part, text }) => (
          <span key={part}>
            <span class="muted">
              <Swatch name={part} />
              {PART_NAMES[part]}
            </span>
            <b>{text}</b>
          </span>
        ))}
      </figcaption>
      <div
        class="scrubber"
        role="slider"
        tabIndex={0}
        aria-label="Memory over time"
        aria-valuemin={fromMs}
        aria-valuemax={toMs}
        aria-valuenow={cursorMs ?? fromMs}
        aria-valuetext={`${moment}: ${readings.map(({ part, text }) => `${PART_NAMES[part]} ${text}`).join(', ')}`}
        onPointerMove={(event) => pointAt(x.invert(event.clientX - event.currentTarget.getBoundingClientRect().left))}
        onPointerLeave={() => setCursorMs(undefined)}
        onBlur={() => setCursorMs(undefined)}
        onKeyDown={(event) => {
          if (!Object.hasOwn(KEY_STEPS, event.key)) return;
          event.preventDefault();
          pointAt((cursorMs ?? fromMs) + KEY_STEPS[event.key] * (toMs - fromMs));
        }}
      >
        <svg viewBox={`0 0 ${width} ${axisY + 2}`} aria-hidden="true">
          <ValueAxis ticks={ticksOf('bytes', 0, maxBytes, 4)} y={y} left={left} right={right} />
          <g class="axis">
            {axis.ticks.map(({ value }) => (
              <line key={value} x1={x(value)} x2={x(value)} y1={BOTTOM} y2={axisY + 8} />
            ))}
          </g>
          {areas}
          <Limits run={run} axis={axis} y={y} />
          <g class="axis">
            {kinds.map((kind) => (
              <text key={kind} x={left - 8} y={rowY(kind)} dy="0.32em" text-anchor="end">
                {MARKS[kind].row}
              </text>
            ))}
            <line x1={left} x2={right} y1={axisY} y2={axisY} />
          </g>
          {marks.map((mark, position) => (
            <g key={position}>
              <title>{markText(mark)}</title>
              {mark.kind === 'failure' && <LastStraw mark={mark} memory={memory} x={x} y={y} />}
              {mark.kind === 'failure' && <path class="drop" d={`M${x(mark.startMs)} ${TOP}V${rowY('failure') - 7}`} />}
              <path class={`mark ${mark.kind}`} d={MARKS[mark.kind].shape(x(mark.startMs), rowY(mark.kind))} />
            </g>
          ))}

          {cursorMs !== undefined && <path class="cursor" d={`M${x(cursorMs)} ${TOP}V${axisY}`} />}
        </svg>
      </div>
    </figure>
  );
}
