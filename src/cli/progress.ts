import { activity } from '../engine/activity.js';
import { formatCount } from '../quantities/format.js';

/** How long a command runs before it shows progress, and how often it then does. A pipe is often the log of a CI job. */
const TIMES = { terminal: { quietMs: 400, everyMs: 100 }, pipe: { quietMs: 2000, everyMs: 5000 } };
const BAR_WIDTH = 24;

const { stderr } = process;
const { quietMs, everyMs } = stderr.isTTY ? TIMES.terminal : TIMES.pipe;
/** Since the start of the process, so that several short steps in a row show too. */
let nextDrawMs = quietMs;

function shareText(share: number): string {
  const bar = stderr.isTTY ? `${'█'.repeat(Math.round(BAR_WIDTH * share)).padEnd(BAR_WIDTH, '░')} ` : '';
  return `${bar}${Math.floor(100 * share)}%`;
}

function draw(text: string): void {
  if (!stderr.isTTY) return void stderr.write(`${text}\n`);
  stderr.cursorTo(0);
  stderr.write(text);
  stderr.clearLine(1);
}

/**
 * Shows on standard error how far `work` is: in place on a terminal, and as a line now and then in a pipe.
 * `show` takes a share, or text where there is no total. Simulations are counted beside that.
 */
export async function withProgress<T>(
  label: string,
  work: (show: (progress?: number | string) => void) => T | Promise<T>,
): Promise<T> {
  const earlier = activity.simulations;
  let latest: number | string | undefined;
  let isDrawn = false;
  const redraw = (): void => {
    if (performance.now() < nextDrawMs) return;
    nextDrawMs = performance.now() + everyMs;
    isDrawn = true;
    const count = activity.simulations - earlier;
    const parts = [
      typeof latest === 'number' ? shareText(latest) : latest,
      count > 1 && `${formatCount(count)} simulations`,
    ];
    draw(`${label}... ${parts.filter(Boolean).join(', ')}`.trimEnd());
  };
  const timer = setInterval(redraw, TIMES.terminal.everyMs).unref();
  activity.onStep = redraw;
  try {
    return await work((progress) => {
      latest = progress;
      redraw();
    });
  } finally {
    clearInterval(timer);
    activity.onStep = undefined;
    if (isDrawn && stderr.isTTY) draw('');
  }
}
