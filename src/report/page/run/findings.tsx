import type { VNode } from 'preact';
import type { Finding, Remedy, Summary } from '../../../analysis/summary.js';
import { placeText } from '../../../model/job/stage-title.js';
import { noFindingsText, VERDICT_WORDS } from '../../../output/findings-text.js';
import { isAllClear } from '../../../output/verdict.js';
import type { Overrides } from '../../../scenario/what-if/overrides.js';
import { Breakable, PageSection, Prose, StatusLabel, type Tone } from '../parts/basics.js';

const SEVERITIES: Readonly<Record<Finding['severity'], string>> = { failure: 'bad', warning: 'warn', note: '' };
const TONES: Readonly<Record<Remedy['verdict'], Tone>> = {
  cures: 'good',
  helps: 'good',
  uncertain: 'warn',
  no_help: 'plain',
  fails: 'bad',
};
const CHANGES: Readonly<Record<Remedy['change'], string>> = {
  setting: 'setting',
  code: 'code change',
  cluster: 'cluster change',
};

interface FindingsProps {
  summary: Summary;
  isTrying: boolean;
  onTry(overrides: Overrides): void;
}

function RemedyRow({
  remedy,
  onTry,
}: { remedy: Finding['untried'][number] | Remedy } & Pick<FindingsProps, 'onTry'>): VNode {
  const tried = 'verdict' in remedy ? remedy : undefined;

  return (
    <li>
      <StatusLabel tone={tried ? TONES[tried.verdict] : 'plain'}>
        {tried ? VERDICT_WORDS[tried.verdict] : 'not tried'}
      </StatusLabel>
      <div>
        <p>
          <strong>{remedy.title}</strong>
          {tried && `: ${tried.effect}`} <span class="tag">{CHANGES[remedy.change]}</span>
        </p>
        {remedy.instruction && (
          <p>
            <Prose text={remedy.instruction} />
          </p>
        )}
        {tried && tried.risks.length > 1 && <p>Its other risks: {tried.risks.slice(1).join('; ')}.</p>}
        <code class="muted selectable">
          <Breakable text={remedy.flags} />
        </code>
      </div>
      {tried && (
        <button
          type="button"
          class="screen-only"
          aria-label={`Show: ${remedy.title}`}
          // A field that lost the focus now would start a run, whose remedies could replace these before the click ends.
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => onTry(tried.overrides)}
        >
          Show
        </button>
      )}
    </li>
  );
}

export function Findings({ summary, isTrying, onTry }: FindingsProps): VNode | null {
  const { findings } = summary;
  if (findings.length === 0 && !isAllClear(summary)) return null;
  if (findings.length === 0) {
    return (
      <section class="card" aria-label="Findings">
        <StatusLabel tone="good">{noFindingsText(summary)}</StatusLabel>
      </section>
    );
  }
  const hasRemedies = findings.some(({ remedies }) => remedies.length > 0);
  return (
    <PageSection title="Findings" hint={isTrying ? 'Trying remedies…' : hasRemedies && 'Each remedy was simulated.'}>
      {findings.map(({ title, severity, stage, label, where, text, caveats, remedies, untried }) => (
        <article key={`${title} ${stage}`} class="finding">
          <h3>
            {title}
            {stage !== null && <span class="place">{placeText({ stage, label })}</span>}{' '}
            <span class={`tag ${SEVERITIES[severity]}`}>{severity}</span>
          </h3>
          <p>
            <Prose text={text} />
          </p>
          {where && <p>{where}</p>}
          {caveats.map((caveat) => (
            <p key={caveat} class="muted">
              <Prose text={caveat} />
            </p>
          ))}
          <ul class="remedies">
            {[...remedies, ...untried].map((remedy) => (
              <RemedyRow key={remedy.title} remedy={remedy} onTry={onTry} />
            ))}
          </ul>
        </article>
      ))}
    </PageSection>
  );
}
