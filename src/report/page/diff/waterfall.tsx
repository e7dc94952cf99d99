import type { VNode } from 'preact';
import type { Diff } from '../../../analysis/diff/results.js';
import { largest } from '../../../kernel/statistics.js';
import { figureRows, shownCauses } from '../../../output/diff-text.js';
import { capitalized } from '../../../quantities/format.js';

interface Bar {
  fromMs: number;
  toMs: number;
  kind: 'whole' | 'longer' | 'shorter' | 'unexplained';
}

/** One for each of `figureRows`. A cause's bar starts where the one above it ends. */
function barsOf(diff: Diff): Bar[] {
  let toMs = diff.before.duration_ms;
  const shares = shownCauses(diff).map(({ cause, duration_ms: ms }): Bar => {
    toMs += ms;
    return { fromMs: toMs - ms, toMs, kind: cause === 'unexplained' ? cause : ms > 0 ? 'longer' : 'shorter' };
  });
  const [first, last] = [diff.before, diff.after].map(
    (run): Bar => ({ fromMs: 0, toMs: run.duration_ms, kind: 'whole' }),
  );
  return [first, ...shares, last];
}

export function Waterfall({ diff }: { diff: Diff }): VNode {
  const [[, ...headings], ...rows] = figureRows(diff);
  const bars = barsOf(diff);
  const widthMs = largest(bars.map(({ toMs }) => toMs)) || 1;
  const percent = (ms: number): string => `${(100 * Math.max(0, ms)) / widthMs}%`;
  return (
    <div class="scroller">
      <table class="waterfall">
        <thead>
          <tr>
            <td />
            <td class="span" />
            {headings.map((heading) => (
              <th key={heading} scope="col">
                {capitalized(heading)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([name, ...cells], index) => {
            const { fromMs, toMs, kind } = bars[index];
            const [startMs, endMs] = [Math.max(0, Math.min(fromMs, toMs)), Math.max(fromMs, toMs)];
            return (
              <tr key={name} class={kind}>
                <th scope="row" class="text">
                  {capitalized(name)}
                </th>
                <td class="span">
                  <span style={{ marginLeft: percent(startMs), width: percent(endMs - startMs) }} />
                </td>
                {cells.map((cell, column) => (
                  <td key={headings[column]}>{cell}</td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
