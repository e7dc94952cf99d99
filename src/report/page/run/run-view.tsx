import type { ComponentChildren, VNode } from 'preact';
import type { Overrides } from '../../../scenario/what-if/overrides.js';
import { flagLines, mergedOverrides } from '../../changes.js';
import { Container } from './container.js';
import { ExecutorSection } from './executor.js';
import { Findings } from './findings.js';
import { HistorySection } from './history.js';
import { KeyFigures } from './key-figures.js';
import { Partitions } from './partitions.js';
import { Stages } from './stages.js';
import { StreamSection } from './stream.js';
import { Assumptions, RecordedTable, SettingsTable, Unknowns } from './tables.js';
import { type StartingPoint, useWhatIf } from './use-what-if.js';
import { VerdictBanner } from './verdict.js';
import { WhatIfPanel } from './what-if.js';

interface RunViewProps extends StartingPoint {
  /** Its remedies are still being tried. */
  isProvisional?: boolean;
  /** Goes above the verdict, and is given the flags of the run that is shown. */
  heading?(flags: string[]): ComponentChildren;
}

export function RunView({ isProvisional = false, heading, ...from }: RunViewProps): VNode {
  const { base, scenario, start, command } = from;
  const whatIf = useWhatIf(from);
  const { changed, isStale } = whatIf;
  const run = changed?.run ?? base;
  const shownOverrides = whatIf.simulated.answer?.overrides ?? start;
  const showRemedy = (remedy: Overrides): void => {
    scrollTo({ top: 0 });
    // This ends the typing in a field, so that value comes first.
    document.querySelector('h1')?.focus();
    whatIf.showRemedy(remedy);
  };

  return (
    <div class="run">
      <div class={`lead ${run.summary.failure ? 'troubled' : ''} ${isStale ? 'stale' : ''}`}>
        {heading?.(flagLines(mergedOverrides(command.overrides, shownOverrides)))}
        <VerdictBanner run={run} change={changed?.change ?? {}} />
        {run.summary.failure !== 'cannot_start' && <KeyFigures run={run} />}
        <Findings summary={run.summary} isTrying={changed ? !changed.isFinal : isProvisional} onTry={showRemedy} />
      </div>
      <WhatIfPanel base={base} whatIf={whatIf} />
      <main class={isStale ? 'stale' : ''}>
        <StreamSection summary={run.summary} />
        <HistorySection summary={run.summary} />
        <Unknowns run={run} />
        <RecordedTable base={base.summary} now={run.summary} />
        {run.worst && (
          <ExecutorSection
            key={JSON.stringify(shownOverrides)}
            run={run}
            worst={run.worst}
            question={{ scenario, overrides: shownOverrides }}
          />
        )}
        <Container run={run} />
        <Partitions run={run} />
        <Stages run={run} />
        <SettingsTable run={run} />
        <Assumptions run={run} />
      </main>
    </div>
  );
}
