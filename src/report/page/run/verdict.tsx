import type { VNode } from 'preact';
import type { Summary } from '../../../analysis/summary.js';
import { type Certainty, givenValues } from '../../../assess/doubt.js';
import { historyCaveats } from '../../../output/history-text.js';
import { doubtLines, isAllClear, LOW_CERTAINTY, verdictOf } from '../../../output/verdict.js';
import { counted, formatShare } from '../../../quantities/format.js';
import type { Overrides } from '../../../scenario/what-if/overrides.js';
import { flagLines } from '../../changes.js';
import type { RunDigest } from '../../run-data.js';
import { Notice, Prose, Sign, toneOf } from '../parts/basics.js';

const CERTAINTY_WORDS: Readonly<Record<Certainty, [name: string, meaning: string]>> = {
  high: [
    'Certainty is high.',
    'Every value that was tried for what is not known gives this outcome. That is no guarantee.',
  ],
  low: [LOW_CERTAINTY, 'The real job may end differently.'],
  none: ['There is no certainty.', 'The model cannot tell how the real job ends.'],
};

/** Low certainty has been named just above its doubts. */
const reasonsOf = (summary: Summary): string[] => doubtLines(summary, summary.certainty === 'none');

interface VerdictBannerProps {
  run: RunDigest;
  /** By which a what-if differs from its starting point. */
  change: Overrides;
}

function CertaintyLine({ run: { summary, counts, controls } }: { run: RunDigest }): VNode {
  const given = givenValues(summary);
  const [name, meaning] = CERTAINTY_WORDS[summary.certainty];
  return (
    <p class="certainty">
      {given.map(({ text }) => (
        <strong key={text}>{text} </strong>
      ))}
      {given.length > 0 && summary.certainty === 'high' ? (
        'Apart from that, certainty is high.'
      ) : (
        <strong>{name}</strong>
      )}{' '}
      {meaning}
      {counts.unknowns > given.length + reasonsOf(summary).length &&
        ' The table of unknowns below lists more that could change the answer.'}
      {controls.some(({ target }) => target.kind === 'unknown') && (
        <span class="screen-only"> Under What if, you can try other values for what is not known.</span>
      )}
    </p>
  );
}

export function VerdictBanner({ run, change }: VerdictBannerProps): VNode {
  const changes = flagLines(change).length;
  const { summary, description } = run;
  const { failure_report: report, trials, failure_chance: chance = 0, retry_chance: retryChance = 0 } = summary;
  const doubts = reasonsOf(summary).map((line) => (
    <Notice key={line}>
      <Prose text={line} />
    </Notice>
  ));
  return (
    <div class="verdict">
      {summary.certainty === 'none' && doubts}
      <p class="eyebrow">
        {changes > 0 ? <span class="tag accent">What if · {counted(changes, 'change')}</span> : description}
      </p>
      <h1 tabIndex={-1}>
        <Sign tone={summary.outcome === 'ok' && !isAllClear(summary) ? 'warn' : toneOf(summary.outcome)} />
        <span>
          {summary.certainty === 'none' && 'In the model, '}
          <b>{summary.name}</b> {verdictOf(summary).replace(` (${summary.failure})`, '')}
        </span>
      </h1>
      {summary.cure && summary.cure.verdict !== 'no' && (
        <p>
          <strong>{summary.cure.text}</strong>
        </p>
      )}
      <CertaintyLine run={run} />
      {summary.certainty === 'low' && doubts}
      {trials !== undefined && (
        <p>
          <strong>
            It fails in {Math.round(chance * trials)} of {counted(trials, 'trial')}
          </strong>{' '}
          with different random seeds{retryChance > 0 && `, and needs retries in ${Math.round(retryChance * trials)}`}.
          {chance > 0 && ` So its chance of failure is about ${formatShare(chance)}.`}
        </p>
      )}
      {report && (
        <>
          <p>{report.explanation}</p>
          <p class="muted spark-says">
            Spark would report <code>{report.spark_message}</code>
          </p>
        </>
      )}
      {historyCaveats(summary, Date.now()).map(([label, text]) => (
        <Notice key={label}>{text}</Notice>
      ))}
    </div>
  );
}
