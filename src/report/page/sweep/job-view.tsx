import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SweepDiagnosis } from '../../../output/sweep-failure.js';
import { flagLines, mergedOverrides } from '../../changes.js';
import type { SweepPage } from '../../data.js';
import { Flags, PageSection } from '../parts/basics.js';
import { ComparisonTable } from '../parts/figures.js';
import { pointHash } from '../parts/links.js';
import { Curves } from './curves.js';
import { HeatMap } from './heat-map.js';
import type { UnpackedJob } from './jobs.js';
import { PointTable } from './point-table.js';
import { valuesText } from './points.js';
import { Sentences } from './sentences.js';

function BestPoint({ page, job }: { page: SweepPage; job: UnpackedJob }): VNode | null {
  const { best, comparison, axes } = job;
  if (!best || !comparison) return null;
  const { present } = comparison;
  const flags = flagLines(mergedOverrides(page.commands[best.scenario].overrides, best.choice));
  const data =
    job.holdsData &&
    valuesText(
      job,
      best,
      axes.flatMap(({ isData }, axis) => (isData ? axis : [])),
    );
  return (
    <PageSection
      title="The best point"
      hint={present && `${data ? `Both columns are for the same data: ${data}. ` : ''}${page.costNote}`}
    >
      <div class="halves">
        {present && (
          <ComparisonTable
            headings={[data ? "Today's settings" : 'Today', 'Best']}
            before={present.figures}
            after={best.figures}
            others={[
              ['GB-hours', present.gbHours, comparison.gbHours],
              ['Core-hours', present.coreHours, comparison.coreHours],
            ]}
          />
        )}
        <div>
          {flags.length > 0 && <Flags lines={flags} />}
          <a href={pointHash(best)} class="open screen-only">
            Open this run →
          </a>
        </div>
      </div>
    </PageSection>
  );
}

/** Takes the place of the charts, which would be empty. */
function WhyItFails({ diagnosis }: { diagnosis: SweepDiagnosis }): VNode {
  return (
    <PageSection title="Why it fails">
      <Sentences texts={[diagnosis.cause, diagnosis.nextStep]} />
      <a href={pointHash(diagnosis)} class="open screen-only">
        Open this run, and see its cures →
      </a>
    </PageSection>
  );
}

function Charts({ job }: { job: UnpackedJob }): VNode | null {
  const { axes, keyCount, points } = job;
  // A key that changes nothing would give flat lines, so it comes last.
  const keys = axes
    .slice(0, keyCount)
    .flatMap(({ labels }, axis) => (labels.length > 1 ? axis : []))
    .sort((a, b) => Number(axes[a].isIdle ?? false) - Number(axes[b].isIdle ?? false));
  const [along, setAlong] = useState(keys[0]);
  const [wantedDown, setDown] = useState<number>();
  // A shard may have only variants.
  if (keys.length === 0 || points[0].at[along] < 0) return null;
  const others = keys.filter((axis) => axis !== along);
  const down = others.find((axis) => axis === wantedDown) ?? others[0];
  const choice = (label: string, options: number[], value: number, onChoose: (axis: number) => void): VNode => (
    <label class="muted">
      {label}{' '}
      <select value={value} onChange={({ currentTarget }) => onChoose(Number(currentTarget.value))}>
        {options.map((axis) => (
          <option key={axis} value={axis}>
            {axes[axis].name}
          </option>
        ))}
      </select>
    </label>
  );
  const tools = keys.length > 1 && (
    <div class="choices screen-only">
      {choice('Across', keys, along, setAlong)}
      {others.length > 1 && choice('Down the heat map', others, down, setDown)}
    </div>
  );
  return (
    <>
      <Curves job={job} along={along} tools={tools} />
      {down !== undefined && <HeatMap job={job} across={along} down={down} />}
    </>
  );
}

/** Jobs never share a chart or a table, since one job's figures say nothing of another's. */
export function JobView({ page, job }: { page: SweepPage; job: UnpackedJob }): VNode {
  return (
    <>
      <BestPoint page={page} job={job} />
      {job.diagnosis ? <WhyItFails diagnosis={job.diagnosis} /> : <Charts job={job} />}
      <PointTable job={job} />
    </>
  );
}
