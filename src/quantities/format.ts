import { DAY_MS } from './units.js';

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];

function threeDigits(value: number): string {
  return String(value >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
}

export function formatBytes(bytes: number): string {
  let unit = 0;
  while (unit < BYTE_UNITS.length - 1 && Math.round(bytes / 1024 ** unit) >= 1024) unit++;
  return `${unit === 0 ? Math.round(bytes) : threeDigits(bytes / 1024 ** unit)} ${BYTE_UNITS[unit]}`;
}

/** For a table, in which a column of zeros would hide the few figures. */
export function bytesOrDash(bytes: number): string {
  return bytes > 0 ? formatBytes(bytes) : '-';
}

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 99_950) return `${Number((ms / 1000).toFixed(1))} s`;
  if (ms < 5_997_000) return `${Number((ms / 60_000).toFixed(1))} min`;
  if (ms < 359_820_000) return `${Number((ms / 3_600_000).toFixed(1))} h`;
  return `${Number((ms / DAY_MS).toFixed(1))} days`;
}

export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function formatShare(share: number): string {
  return `${share < 0.0995 ? Number((100 * share).toFixed(1)) : Math.round(100 * share)}%`;
}

/** A size in a spelling that Spark accepts: whole units, the largest that fits exactly. */
export function formatSparkSize(bytes: number): string {
  const whole = Math.round(bytes);
  let unit = 0;
  while (unit < 5 && whole !== 0 && whole % 1024 ** (unit + 1) === 0) unit++;
  return `${whole / 1024 ** unit}${'bkmgtp'[unit]}`;
}

/** Without a sign, as the currency is the user's. An amount under 1 keeps three significant digits. */
export function formatCost(amount: number): string {
  if (amount >= 1000) return formatCount(amount);
  const decimals = amount > 0 && amount < 1 ? Math.min(10, 2 - Math.floor(Math.log10(amount))) : 2;
  return amount.toFixed(decimals).replace(/(?<=\.\d\d+?)0+$/, '');
}

/** "a, b and c". */
export function inWords(items: readonly string[]): string {
  return items.length > 1 ? `${items.slice(0, -1).join(', ')} and ${items.at(-1)}` : (items[0] ?? '');
}

/** The first items, and then "3 more" for the rest. */
export function firstFew(items: readonly string[], max: number): string[] {
  return items.length > max ? [...items.slice(0, max), `${formatCount(items.length - max)} more`] : [...items];
}

/** "a, b, c", or past `max` "a, b and 3 more". */
export function commaList(items: readonly string[], max: number): string {
  return items.length > max ? inWords(firstFew(items, max)) : items.join(', ');
}

export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A figure that was simulated, with no more digits than it can claim: "86.7 s" becomes "about 87 s". */
export function about(figure: string): string {
  if (figure === '0 B') return 'next to nothing';
  if (figure === '0 ms') return 'less than 1 ms';
  return `about ${figure.replace(/^[\d.]+(?= )/, (number) => String(Number(Number(number).toPrecision(2))))}`;
}

/** As many words on each line as fit. A longer one has a line to itself. */
export function filledLines(words: string[], width: number): string[] {
  const lines: string[] = [];
  for (const word of words) {
    const last = lines.length - 1;
    if (last >= 0 && lines[last].length + word.length < width) lines[last] += ` ${word}`;
    else lines.push(word);
  }
  return lines;
}

/** A sentence that lists fields or settings after its lead, or none where there are none to list. */
export function listingNote(lead: string, names: string[]): string[] {
  return names.length > 0 ? [`${lead}: ${names.join(', ')}.`] : [];
}
