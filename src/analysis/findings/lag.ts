import { REMEDY_VERDICT } from '../../calibration/findings.js';
import { about, formatDuration } from '../../quantities/format.js';
import { series } from './change.js';
import type { Diagnosis } from './diagnosis.js';
import { repartitioned } from './partition-changes.js';
import { changelog, longerTriggers, moreExecutors, watermarks } from './stream-changes.js';
import { type ExaminedStage, examinedStage, type Subject } from './subject.js';

/** For a stream whose batches are late at its end. */
export function diagnoseLag(subject: Subject): Diagnosis[] {
  const { stream, stages } = subject.result;
  if (!stream || stream.late_from_ms === null) return [];
  const { batch_ms: batchMs, trigger_ms: triggerMs, lag_ms: lagMs, late_from_ms: lateMs } = stream;
  const slowest = stages.reduce((max, stage) => (stage.duration_ms > max.duration_ms ? stage : max));
  const target = examinedStage(subject, slowest.stage) as ExaminedStage;
  const trigger = triggerMs === null ? '' : `, and the trigger is ${formatDuration(triggerMs)}`;
  const since = lateMs > 0 ? `after ${about(formatDuration(lateMs))}` : 'from the start';
  return [
    {
      kind: 'lag',
      severity: 'warning',
      target,
      title: 'The batches do not keep up',
      text: `They are late ${since}. At the end one takes ${about(formatDuration(batchMs))}${trigger}. The stream is then ${about(formatDuration(lagMs))} behind.`,
      evidence: { batch_ms: batchMs, lag_ms: lagMs, late_from_ms: lateMs },
      candidates: [
        moreExecutors(subject, target),
        changelog(subject, target),
        series(repartitioned(subject, target, 1 / 4)),
        stream.levels_off ? longerTriggers(subject) : watermarks(subject),
      ],
      judge({ result: { stream: after } }) {
        if (after?.late_from_ms === null) return 'cures';
        return (after?.lag_ms ?? lagMs) <= REMEDY_VERDICT.helps.remaining * lagMs ? 'helps' : 'no_help';
      },
    },
  ];
}
