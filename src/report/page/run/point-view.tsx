import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Overrides } from '../../../scenario/what-if/overrides.js';
import type { PagePoint } from '../../data.js';
import { Notice } from '../parts/basics.js';
import { useSimulation } from '../use-simulation.js';
import { flagLines, mergedOverrides } from './changes.js';
import { RunView } from './run-view.js';

interface PointViewProps {
  point: Pick<PagePoint, 'scenario' | 'overrides'>;
  /** What makes its scenario of the input, where that is a variant. */
  implied: Overrides;
  origin: string;
}

/** One point of a sweep or a tune, or one job of an audit, simulated again as a run. */
export function PointView({ point: { scenario, overrides }, implied, origin }: PointViewProps): VNode {
  const { answer, progress, refusal } = useSimulation({ scenario, overrides });
  const backLink = useRef<HTMLAnchorElement>(null);
  const isReady = answer?.kind === 'run';
  useEffect(() => {
    scrollTo({ top: 0 });
    backLink.current?.focus();
  }, [isReady]);
  const heading = (flags: string[]): VNode => (
    <nav class="back">
      <a href="#overview" ref={backLink} class="screen-only">
        ← Back to the {origin}
      </a>
      <code class="muted">{flags.join(' ')}</code>
    </nav>
  );
  if (isReady) {
    return (
      <RunView
        base={answer.run}
        scenario={scenario}
        start={overrides}
        implied={implied}
        isProvisional={!answer.isFinal}
        heading={heading}
      />
    );
  }
  return (
    <main class="overview">
      {heading(flagLines(mergedOverrides(implied, overrides)))}
      {refusal ? <Notice>{refusal.text}</Notice> : <progress aria-label="Simulating" value={progress} />}
    </main>
  );
}
