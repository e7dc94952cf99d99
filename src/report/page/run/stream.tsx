import { scaleLinear } from 'd3-scale';
import { line } from 'd3-shape';
import type { VNode } from 'preact';
import type { Summary } from '../../../analysis/summary.js';
import type { BatchRow, StreamSummary } from '../../../engine/results.js';
import { largest } from '../../../kernel/statistics.js';
import { streamParagraphs } from '../../../output/stream-text.js';
import { formatCount, formatDuration } from '../../../quantities/format.js';
import { PageSection, Prose } from '../parts/basics.js';
import { BottomAxis, crossAt, type TickUnit, ticksOf, useWidth, ValueAxis } from '../parts/chart.js';

const MARGIN = { left: 56, right: 20, top: 10, bottom: 26 };
const HEIGHT = 190;

interface BatchChartProps {
  stream: StreamSummary;
  title: string;
  figure: keyof BatchRow;
  unit: TickUnit;
  format(value: number): string;
  /** Drawn as a dotted line. */
  level?: number | null;
}

/** One figure of the batches that were played, over the stream's time. */
function BatchChart({ stream, title, figure, unit, format, level = null }: BatchChartProps): VNode {
  const [holder, width] = useWidth();
  const { played, first_failure: failure } = stream;
  const endOf = (row: BatchRow): number => row.start_ms + row.duration_ms;
  const maxMs = largest([...played.map(endOf), failure?.time_ms ?? 0]);
  const max = largest([...played.map((row) => row[figure]), level ?? 0]) || 1;
  const x = scaleLinear([0, maxMs], [MARGIN.left, width - MARGIN.right]);
  const y = scaleLinear([0, max], [HEIGHT - MARGIN.bottom, MARGIN.top]);
  const path = line<BatchRow>(
    (row) => x(endOf(row)),
    (row) => y(row[figure]),
  );
  const [first, last] = [played[0], played[played.length - 1]].map((row) => format(row[figure]));
  return (
    <div ref={holder}>
      <h3>{title}</h3>
      <svg
        class="series-0"
        viewBox={`0 0 ${width} ${HEIGHT}`}
        role="img"
        aria-label={`${title}: from ${first} to ${last}`}
      >
        <ValueAxis ticks={ticksOf(unit, 0, max, 4)} y={y} left={MARGIN.left} right={width - MARGIN.right} />
        <BottomAxis ticks={ticksOf('ms', 0, maxMs, Math.floor(width / 90))} x={x} y={y(0)} />
        {level !== null && <path class="level" d={`M${x(0)} ${y(level)}H${x(maxMs)}`} />}
        <path class="line" d={path.digits(1)(played) ?? ''} />
        {played.map((row) => (
          <circle key={row.batch} class="dot" cx={x(endOf(row))} cy={y(row[figure])} r="2.5">
            <title>{`Batch ${formatCount(row.batch)}: ${format(row[figure])}`}</title>
          </circle>
        ))}
        {failure && <path class="mark failure" d={crossAt(x(failure.time_ms), y(0))} />}
      </svg>
    </div>
  );
}

export function StreamSection({ summary }: { summary: Summary }): VNode | null {
  const { stream } = summary;
  if (!stream || stream.played.length === 0) return null;
  const { trigger_ms: triggerMs } = stream;
  return (
    <PageSection
      title="Stream"
      hint="A dot is a batch that was played. Those between two dots are counted as like the first."
    >
      {streamParagraphs(summary).map(([label, text]) => (
        <p key={label} class="history">
          <strong>{label}.</strong> <Prose text={text} />
        </p>
      ))}
      <div class="halves">
        {stream.state_store && (
          <BatchChart stream={stream} title="Rows of state" figure="state_rows" unit="number" format={formatCount} />
        )}
        <BatchChart
          stream={stream}
          title={`Time of a batch${triggerMs === null ? '' : ', and the trigger'}`}
          figure="duration_ms"
          unit="ms"
          format={formatDuration}
          level={triggerMs}
        />
        {stream.max_lag_ms > (triggerMs ?? stream.batch_ms) && (
          <BatchChart stream={stream} title="Time behind the input" figure="lag_ms" unit="ms" format={formatDuration} />
        )}
      </div>
    </PageSection>
  );
}
