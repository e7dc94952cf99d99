import type { ComponentChildren, VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Overrides } from '../../../scenario/overrides.js';
import type { RunDigest } from '../../run-data.js';
import { useSimulation } from '../use-simulation.js';
import { flagLines, merged } from './changes.js';
import { Container } from './container.js';
import { ExecutorSection } from './executor.js';
import { Findings } from './findings.js';
import { HistorySection } from './history.js';
import { Partitions } from './partitions.js';
import { Stages } from './stages.js';
import { Assumptions, Recorded, Settings, Unknowns } from './tables.js';
import { Verdict } from './verdict.js';
import { WhatIf } from './what-if.js';

interface RunViewProps {
  /** The starting point: the page's scenario at `scenario`, with `start` applied. */
  base: RunDigest;
  scenario: number;
  start: Overrides;
  /** Its remedies are still being tried. */
  isProvisional?: boolean;
  /** What the scenario includes already, and the flags to copy have to repeat. */
  implied: Overrides;
  /** Goes above the verdict. */
  children?: ComponentChildren;
}

export function RunView({ base, scenario, start, isProvisional = false, implied, children }: RunViewProps): VNode {
  const [change, setChange] = useState<Overrides>({});
  const isChanged = flagLines(change).length > 0;
  const overrides = merged(start, change);
  const simulated = useSimulation(isChanged ? { scenario, overrides, keyedStage: base.keyedStage } : undefined);
  const answer = simulated.answer?.kind === 'run' ? simulated.answer : undefined;
  const answeredChange = useRef(change);
  if (!simulated.isPending && !simulated.refusal) answeredChange.current = change;

  const run = answer?.run ?? base;
  const shownOverrides = answer?.overrides ?? start;

  return (
    <div class="run">
      <div class={`lead ${simulated.isPending || simulated.refusal ? 'stale' : ''}`}>
        {children}
        <Verdict run={run} changes={answer ? flagLines(answeredChange.current).length : 0} />
      </div>
      <WhatIf
        base={base}
        changed={answer && { run, change: answeredChange.current }}
        change={change}
        onChange={setChange}
        simulated={simulated}
        flags={flagLines(merged(implied, overrides))}
      />
      <main class={simulated.isPending || simulated.refusal ? 'stale' : ''}>
        <Findings
          findings={run.summary.findings}
          certainty={run.summary.certainty}
          isTrying={answer ? !answer.isFinal : isProvisional}
          onTry={(remedy) => {
            setChange(merged(answeredChange.current, remedy));
            scrollTo({ top: 0 });
            document.querySelector('h1')?.focus();
          }}
        />
        <HistorySection summary={run.summary} />
        <Unknowns unknowns={run.summary.unknowns} />
        <Recorded base={base.summary} now={run.summary} />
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
        <Settings lines={run.settings} />
        <Assumptions assumptions={run.summary.assumptions} />
      </main>
    </div>
  );
}
