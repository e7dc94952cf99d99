import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { flagLines, mergedOverrides } from '../../changes.js';
import { followedBy, type RunCommand } from '../../command.js';
import type { PagePoint } from '../../data.js';
import { Breakable, Notice } from '../parts/basics.js';
import { useSimulation } from '../use-simulation.js';
import { CommandBox } from './command-box.js';
import { RunView } from './run-view.js';

interface PointViewProps {
  point: Pick<PagePoint, 'scenario' | 'overrides'>;
  /** It gives the point's scenario. */
  command: RunCommand;
  origin: string;
}

/** One point of a sweep or a tune, or one job of an audit, simulated again as a run. */
export function PointView({ point: { scenario, overrides }, command, origin }: PointViewProps): VNode {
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
      <code class="muted">
        <Breakable text={flags.join(' ')} />
      </code>
    </nav>
  );
  if (isReady) {
    return (
      <RunView
        base={answer.run}
        scenario={scenario}
        start={overrides}
        command={command}
        isProvisional={!answer.isFinal}
        heading={heading}
      />
    );
  }
  return (
    <main class="overview">
      {heading(flagLines(mergedOverrides(command.overrides, overrides)))}
      {refusal ? (
        <>
          <Notice>{refusal.text}</Notice>
          <CommandBox command={followedBy(command, overrides)} />
        </>
      ) : (
        <progress aria-label="Simulating" value={progress} />
      )}
    </main>
  );
}
