import { scaleLinear } from 'd3-scale';
import { line } from 'd3-shape';
import type { VNode } from 'preact';
import type { RunPoint } from '../../../analysis/audit/results.js';
import { largest } from '../../../kernel/statistics.js';
import { dateOf } from '../../../quantities/dates.js';
import { formatBytes, formatDuration } from '../../../quantities/format.js';
import { crossAt } from '../parts/chart.js';

const FIGURES = {
  input_bytes: { label: 'Input', format: formatBytes },
  duration_ms: { label: 'Time', format: formatDuration },
  memory_spilled_bytes: { label: 'Memory spill', format: formatBytes },
};
type TrendFigure = keyof typeof FIGURES;

const [WIDTH, HEIGHT, INSET] = [132, 32, 5];

const dateText = ({ started }: RunPoint): string => (started ? dateOf(started) : 'an unknown date');
const timeOf = ({ started }: RunPoint): number => Date.parse(started ?? '');
const finished = (runs: RunPoint[]): RunPoint[] => runs.filter(({ outcome }) => outcome !== 'failed');

function rangeText(runs: RunPoint[], figure: TrendFigure): string {
  const values = finished(runs).map((run) => FIGURES[figure].format(run[figure]));
  return [...new Set([values[0] ?? 'no run finished', values.at(-1) ?? []].flat())].join(' → ');
}

/** One figure by date, on a scale from 0. A run that failed has no whole figure, and is a cross at the foot. */
export function Sparkline({ runs: all, figure }: { runs: RunPoint[]; figure: TrendFigure }): VNode | null {
  const runs = all.filter(({ started }) => started);
  if (runs.length < 2) return null;
  const { label, format } = FIGURES[figure];
  const x = scaleLinear([timeOf(runs[0]), timeOf(runs[runs.length - 1])], [INSET, WIDTH - INSET]);
  const y = scaleLinear([0, largest(finished(runs).map((run) => run[figure])) || 1], [HEIGHT - INSET, INSET]);
  const xOf = (run: RunPoint): number => x(timeOf(run));
  const yOf = (run: RunPoint): number => y(run[figure]);
  return (
    <svg
      class="sparkline series-0"
      width={WIDTH}
      height={HEIGHT}
      viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
      role="img"
      aria-label={`${label}: ${rangeText(runs, figure)}`}
    >
      <path class="line" d={line(xOf, yOf)(finished(runs)) ?? ''} />
      {runs.map((run, index) => (
        <g key={index}>
          <title>{`${dateText(run)}: ${run.outcome === 'failed' ? 'failed' : format(run[figure])}`}</title>
          {run.outcome === 'failed' ? (
            <path class="failure" d={crossAt(xOf(run), HEIGHT - INSET, 3)} />
          ) : (
            <circle class={run.failure ? 'dot hollow' : 'dot'} cx={xOf(run)} cy={yOf(run)} r={run.failure ? 3 : 1.75} />
          )}
        </g>
      ))}
    </svg>
  );
}

function marksText(runs: RunPoint[]): string {
  const cross = finished(runs).length < runs.length ? ' A cross marks one that failed.' : '';
  return finished(runs).some(({ failure }) => failure) ? `${cross} A ring marks one that lost attempts.` : cross;
}

export function Trends({ runs }: { runs: RunPoint[] }): VNode | null {
  if (runs.length < 2) return null;
  return (
    <div class="trends">
      {(Object.keys(FIGURES) as TrendFigure[]).map((figure) => (
        <figure key={figure}>
          <Sparkline runs={runs} figure={figure} />
          <figcaption>
            <span class="muted">{FIGURES[figure].label}</span>
            <br />
            {rangeText(runs, figure)}
          </figcaption>
        </figure>
      ))}
      <p class="muted">{`These are real runs, from ${dateText(runs[0])} to ${dateText(runs[runs.length - 1])}.${marksText(runs)}`}</p>
    </div>
  );
}
