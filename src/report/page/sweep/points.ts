import { FAILURE_WORDS } from '../../../output/verdict.js';
import { formatBytes, formatDuration } from '../../../quantities/format.js';
import type { AxisValue } from '../../data.js';
import { riskOf } from '../parts/figures.js';
import type { SweepPoint, UnpackedJob } from './jobs.js';

export const hasFailed = ({ figures }: SweepPoint): boolean => figures.outcome === 'failed';

/** The point's value on an axis, whether or not it varies that key. */
export function valueAt({ axes }: UnpackedJob, { at, ownValues }: SweepPoint, axis: number): AxisValue {
  return at[axis] < 0 ? ownValues[axis] : { label: axes[axis].labels[at[axis]], position: at[axis] };
}

/** The point's values on these axes, by default all: `executor.memory 8g, scale 2`. */
export function valuesText({ axes }: UnpackedJob, { at }: SweepPoint, among: number[] = [...axes.keys()]): string {
  return among.flatMap((axis) => (at[axis] < 0 ? [] : `${axes[axis].name} ${axes[axis].labels[at[axis]]}`)).join(', ');
}

function endingText({ outcome, failure, duration_ms: ms, disk_spilled_bytes: bytes }: SweepPoint['figures']): string {
  if (outcome === 'failed') return `fails${failure ? `, as ${FAILURE_WORDS[failure]}` : ''}`;
  return `finishes in ${formatDuration(ms)}, ${bytes > 0 ? `and spills ${formatBytes(bytes)} to disk` : 'with no spill'}`;
}

export function pointText(job: UnpackedJob, point: SweepPoint): string {
  const risk = riskOf(point.figures);
  return `With ${valuesText(job, point)}, the job ${endingText(point.figures)}.${risk ? ` ${risk.sentence}` : ''}`;
}
