import type { Candidate, Tuning } from '../analysis/tune/tune.js';
import { type Conf, isModelled } from '../conf/settings.js';
import { SETTINGS } from '../conf/settings-table.js';
import { formatBytes, formatCount, formatDuration, formatShare, formatSparkSize } from '../quantities/format.js';
import { formatMetric } from '../scenario/metrics.js';
import { presentValue } from '../scenario/platform.js';
import type { Scenario } from '../scenario/schema.js';
import { paragraphs, printable, type Style, table, wrap } from './text.js';
import { counted, paintedDoubts } from './verdict.js';

const formatCost = (cost: number): string => (cost >= 100 ? formatCount(cost) : String(Number(cost.toPrecision(3))));

function change(after: number, before: number, less: string, more: string): string {
  const share = Math.abs(after / before - 1);
  return share < 0.005 || before === 0 ? 'the same' : `${formatShare(share)} ${after < before ? less : more}`;
}

export function tuneVerdict({ conf, summary, cost, today, today_falls_short: shortfall, obstacle }: Tuning): string {
  if (!conf || !summary || cost === null) return `No settings that were tried will do: at best, ${obstacle}.`;
  const count = Object.keys(conf).length;
  if (count === 0) return "Keep today's settings: nothing that was tried is as safe, as fast and clearly cheaper.";
  const lead = `Change ${counted(count, 'setting')}`;
  const time = formatDuration(summary.duration_ms);
  if (today.summary.outcome === 'failed') return `${lead}, and it finishes in ${time}. Today ${shortfall}.`;
  const effect = `it costs ${change(cost, today.cost, 'less', 'more')}, and takes ${time} against ${formatDuration(today.summary.duration_ms)}`;
  return `${lead}: ${effect}.${shortfall ? ` Today ${shortfall}.` : ''}`;
}

/** Today's value of a key, also where it is Spark's default. */
function valueToday(scenario: Scenario, key: string): string {
  const written = scenario.conf?.[key];
  if (written !== undefined || !isModelled(key)) return String(written);
  const value = presentValue(scenario, key);
  if (value === undefined) return 'not set';
  return `${SETTINGS[key].type.kind === 'size' ? formatSparkSize(Number(value)) : value} (default)`;
}

function settingLines(scenario: Scenario, conf: Conf, style: Style): string[][] {
  const entries = Object.entries(conf);
  if (entries.length === 0) return [];
  const rows = entries.map(([key, value]) => [key, valueToday(scenario, key), String(value)]);
  return [
    entries.map(([key, value], index) => `  --conf ${key}=${value}${index < entries.length - 1 ? ' \\' : ''}`),
    table([['setting', 'before', 'after'], ...rows], style, 'lll'),
  ];
}

function figureTable({ conf, summary, cost, today, runners_up: others }: Tuning, style: Style): string[] {
  const row = (label: string, { summary: figures, cost: price }: Candidate, remark = ''): string[] => {
    const cells = [
      formatDuration(figures.duration_ms),
      figures.disk_spilled_bytes > 0 ? formatBytes(figures.disk_spilled_bytes) : 'none',
      formatMetric('memory_gb_hours', figures.memory_gb_hours),
      formatMetric('core_hours', figures.core_hours),
      formatCost(price),
    ];
    const hasFailed = figures.outcome === 'failed';
    return [
      label,
      hasFailed ? String(figures.failure) : figures.outcome,
      ...cells.map((cell) => (hasFailed ? '-' : cell)),
      remark,
    ];
  };
  const differences = (other: Conf): string =>
    Object.keys({ ...conf, ...other })
      .filter((key) => other[key] !== conf?.[key])
      .map((key) => (key in other ? `${key}=${other[key]}` : `${key} as before`))
      .join(', ');
  const rows = [
    ['', 'outcome', 'time', 'disk spill', 'GB-hours', 'core-hours', 'cost', ''],
    row('before', today),
    ...(conf && summary && cost !== null && Object.keys(conf).length > 0
      ? [row('after', { conf, summary, cost })]
      : []),
    ...others.map((other) => row(other.cost < Number(cost) ? 'cheaper' : 'faster', other, differences(other.conf))),
  ];
  return table(rows, style, 'llrrrrrl');
}

export function tuneNotes({ conf, headroom, trials, prices, simulations, notes }: Tuning): string[] {
  const sizes = headroom === 1 ? "today's data" : `today's data and at ${headroom} times it`;
  return [
    `${conf ? 'It finishes' : 'An answer must finish'} with no failed attempt under ${counted(trials, 'seed')}, at ${sizes}.`,
    `A GB-hour costs ${prices.gb_hour} and a core-hour ${prices.core_hour}. The search took ${counted(simulations, 'simulation')}.`,
    ...notes,
  ];
}

export function tuneText(scenario: Scenario, tuning: Tuning, style: Style): string {
  const { colors } = style;
  const paint = !tuning.conf ? colors.red : tuning.certainty === 'high' ? colors.green : colors.yellow;
  const changes = tuning.job_changes.flatMap(({ title, effect, flags }) => [
    ...wrap(`${title}: ${effect}`, style, '- '),
    colors.dim(`  ${printable(flags)}`),
  ]);
  return paragraphs([
    [
      ...wrap(`${scenario.name}: ${tuneVerdict(tuning)}`, style).map((line) => colors.bold(paint(line))),
      ...paintedDoubts(tuning, style),
    ],
    tuning.causes.flatMap((cause) => wrap(cause, style)),
    changes.length > 0 ? [colors.bold('What would help'), ...changes] : [],
    ...settingLines(scenario, tuning.conf ?? {}, style),
    figureTable(tuning, style),
    tuneNotes(tuning)
      .flatMap((note) => wrap(note, style, '- '))
      .map(colors.dim),
  ]);
}
