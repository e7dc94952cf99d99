import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Certainty } from '../../../assess/doubt.js';
import { HIDDEN } from '../../../conf/quotable.js';
import type { StageSummary } from '../../../engine/results.js';
import { CERTAINTY_REMARKS } from '../../../output/verdict.js';

const COPIED_MS = 1500;

export type Tone = 'good' | 'warn' | 'bad' | 'plain';
/** Each tone has a sign of its own, so that none rests on colour. */
const SIGNS: Readonly<Record<Tone, string>> = {
  good: 'M4.5 8.4 7 10.8l4.5-5.3',
  warn: 'M8 4.2v4.6M8 11.6v.1',
  bad: 'm5.3 5.3 5.4 5.4m0-5.4-5.4 5.4',
  plain: 'M5 8h6',
};

export function Sign({ tone }: { tone: Tone }): VNode {
  return (
    <svg class={`sign ${tone}`} viewBox="0 0 16 16" aria-hidden="true">
      <circle cx="8" cy="8" r="8" />
      <path d={SIGNS[tone]} />
    </svg>
  );
}

export function StatusLabel({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return (
    <span class="status">
      <Sign tone={tone} />
      {children}
    </span>
  );
}

const OUTCOME_LABELS: Readonly<Record<StageSummary['outcome'], [Tone, string]>> = {
  ok: ['good', 'finishes'],
  retried: ['warn', 'retries'],
  failed: ['bad', 'fails'],
  not_run: ['plain', 'not run'],
};

/** A finish that is in doubt never gets the sign of a good one. */
export function toneOf(outcome: StageSummary['outcome'], certainty: Certainty = 'high'): Tone {
  return outcome === 'ok' && certainty !== 'high' ? 'warn' : OUTCOME_LABELS[outcome][0];
}

export function OutcomeLabel({
  outcome,
  certainty = 'high',
}: {
  outcome: StageSummary['outcome'];
  certainty?: Certainty;
}): VNode {
  const doubt = outcome === 'not_run' ? '' : CERTAINTY_REMARKS[certainty];
  return <StatusLabel tone={toneOf(outcome, certainty)}>{OUTCOME_LABELS[outcome][1] + doubt}</StatusLabel>;
}

interface PageSectionProps {
  title: string;
  hint?: ComponentChildren;
  /** Controls beside the title. */
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function PageSection({ title, hint, tools, children }: PageSectionProps): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <div>
          <h2>{title}</h2>
          {hint && <p class="muted">{hint}</p>}
        </div>
        {tools}
      </header>
      {children}
    </section>
  );
}

export function Notice({ children }: { children: ComponentChildren }): VNode {
  return (
    <p class="notice" role="alert">
      <Sign tone="warn" />
      <span>{children}</span>
    </p>
  );
}

interface CopyButtonProps {
  label: string;
  text: string;
  /** Why nothing can be copied. A click then says this. */
  obstacle?: string;
}

export function CopyButton({ label, text, obstacle }: CopyButtonProps): VNode {
  const [outcome, setOutcome] = useState<string>();
  const copy = async (): Promise<string> => {
    try {
      await navigator.clipboard.writeText(text);
      return 'Copied';
    } catch {
      return 'Select the text to copy it';
    }
  };
  const answer = async (): Promise<void> => {
    setOutcome(obstacle ?? (await copy()));
    setTimeout(() => setOutcome(undefined), COPIED_MS);
  };
  return (
    <button type="button" class="screen-only" aria-live="polite" onClick={answer}>
      {outcome ?? label}
    </button>
  );
}

/** Flags, one on a line. They are copied as one line, which any shell takes, unless they are lines of a file. */
export function Flags({ lines, isOfFile }: { lines: string[]; isOfFile?: boolean }): VNode {
  const whole = lines.filter((line) => !line.includes(HIDDEN));
  return (
    <>
      {whole.length > 0 && (
        <div class="flags">
          <pre>
            <Breakable text={whole.join('\n')} />
          </pre>
          <CopyButton label="Copy" text={whole.join(isOfFile ? '\n' : ' ')} />
        </div>
      )}
      {lines
        .filter((line) => line.includes(HIDDEN))
        .map((line) => (
          <p key={line} class="muted">
            Add <Key name={line.replaceAll("'", '').replace(/=.*/s, '=…')} /> yourself. This page leaves out its value,
            as it may be a secret.
          </p>
        ))}
    </>
  );
}

export function Swatch({ name }: { name: string }): VNode {
  return <span class={`swatch ${name}`} />;
}

/** A verdict's first sentence as the heading, and the rest under it. */
export function Headline({ tone, text }: { tone: Tone; text: string }): VNode {
  const [first, ...rest] = text.split(/(?<=\.) (?=[A-Z])/);
  return (
    <>
      <h1>
        <Sign tone={tone} />
        <span>{first}</span>
      </h1>
      {rest.length > 0 && <p>{rest.join(' ')}</p>}
    </>
  );
}

/** Text in which backticks mark code. */
export function Prose({ text }: { text: string }): VNode {
  return (
    <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? <Key key={index} name={part} /> : part))}</>
  );
}

/** A key, a flag or a path, which may go on in the next line after each of its marks. */
export function Breakable({ text }: { text: string }): VNode {
  return <>{text.split(/(?<=[.,=/_])(?=\D)|(?<==)/).flatMap((part) => [part, <wbr key={undefined} />])}</>;
}

export function Key({ name }: { name: string }): VNode {
  return (
    <code>
      <Breakable text={name} />
    </code>
  );
}
