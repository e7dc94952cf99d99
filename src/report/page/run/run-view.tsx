import type { ComponentChildren, VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { isAllClear } from '../../../output/verdict.js';
import type { Overrides } from '../../../scenario/what-if/overrides.js';
import type { RunDigest } from '../../run-data.js';
import { useSimulation } from '../use-simulation.js';
import { flagLines, mergedOverrides } from './changes.js';
import { Container } from './container.js';
import { changeOf, type Edits, fieldsOf, isUnedited, NO_EDITS, withRemedy, withText } from './edits.js';
import { ExecutorSection } from './executor.js';
import { Findings } from './findings.js';
import { HistorySection } from './history.js';
import { Partitions } from './partitions.js';
import { Stages } from './stages.js';
import { StreamSection } from './stream.js';
import { Assumptions, RecordedTable, SettingsTable, Unknowns } from './tables.js';
import { useEdits } from './use-edits.js';
import { VerdictBanner } from './verdict.js';
import { WhatIfPanel } from './what-if.js';

interface RunViewProps {
  /** The starting point: the page's scenario at `scenario`, with `start` applied. */
  base: RunDigest;
  scenario: number;
  start: Overrides;
  /** Its remedies are still being tried. */
  isProvisional?: boolean;
  /** What the scenario includes already, and the flags to copy have to repeat. */
  implied: Overrides;
  /** Goes above the verdict, and is given the flags of the run that is shown. */
  heading?(flags: string[]): ComponentChildren;
}

export function RunView({ base, scenario, start, isProvisional = false, implied, heading }: RunViewProps): VNode {
  const { edits, step, amend } = useEdits();
  const change = changeOf(edits);
  const overrides = mergedOverrides(start, change);
  const simulated = useSimulation(
    flagLines(change).length > 0 ? { scenario, overrides, keyPlace: base.keyPlace } : undefined,
  );
  const isStale = simulated.isPending || simulated.refusal !== undefined;
  // Those that the run on the page has.
  const shownEdits = useRef<Edits>(NO_EDITS);
  if (!isStale) shownEdits.current = edits;

  const answer = simulated.answer?.kind === 'run' ? simulated.answer : undefined;
  const run = answer?.run ?? base;
  const shownOverrides = answer?.overrides ?? start;
  const isRemedyPending =
    simulated.isPending && JSON.stringify(shownEdits.current.settled) !== JSON.stringify(edits.settled);

  return (
    <div class="run">
      <div class={`lead ${isStale ? 'stale' : ''}`}>
        {heading?.(flagLines(mergedOverrides(implied, shownOverrides)))}
        <VerdictBanner run={run} change={answer ? changeOf(shownEdits.current) : {}} />
      </div>
      <WhatIfPanel
        base={base}
        changed={answer?.run}
        fields={fieldsOf(edits, base.controls, run, mergedOverrides(implied, start))}
        isLocked={isRemedyPending}
        lastMoved={edits.moves.at(-1)?.control.id}
        simulated={simulated}
        flags={flagLines(mergedOverrides(implied, overrides))}
        onText={(control, text) => (isUnedited(edits) ? step : amend)(withText(edits, control, text))}
        onReset={() => isUnedited(edits) || step(NO_EDITS)}
      />
      <main class={isStale ? 'stale' : ''}>
        <Findings
          findings={run.summary.findings}
          isAllClear={isAllClear(run.summary)}
          isTrying={answer ? !answer.isFinal : isProvisional}
          onTry={(remedy) => {
            step(withRemedy(shownEdits.current, remedy));
            scrollTo({ top: 0 });
            document.querySelector('h1')?.focus();
          }}
        />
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
