import type { VNode } from 'preact';
import type { Certainty } from '../../../analysis/certainty/doubt.js';
import type { StageSummary } from '../../../engine/results.js';
import { stagesThatMatter } from '../../../output/stage-table.js';
import { formatBytes, formatCount, formatDuration, formatShare } from '../../../quantities/format.js';
import type { RunDigest } from '../../run-data.js';
import { OutcomeLabel, Section } from '../parts/basics.js';
import { formatSpill } from '../parts/figures.js';
import { type Column, Table } from '../parts/table.js';

const FIRST_ROWS = 12;

function stageFigure(
  label: string,
  figure: (stage: StageSummary) => number,
  format: (value: number) => string,
): Column<StageSummary> {
  const order = (stage: StageSummary): number | undefined => (stage.outcome === 'not_run' ? undefined : -figure(stage));
  return { label, order, cell: (stage) => (stage.outcome === 'not_run' ? '–' : format(figure(stage))) };
}

export function Stages({ run: { summary, stageCount } }: { run: RunDigest }): VNode {
  const { stages } = summary;
  const certaintyOf = (stage: string): Certainty | undefined =>
    summary.unknowns.find(
      (doubt) => doubt.stages.includes(stage) || (doubt.certainty === 'none' && doubt.stages.length === 0),
    )?.certainty;
  const figure = (label: string, name: keyof StageSummary, format: (value: number) => string): Column<StageSummary> =>
    stageFigure(label, (stage) => Number(stage[name]), format);
  const columns: Column<StageSummary>[] = [
    { label: 'Stage', kind: 'text', cell: ({ stage }) => <strong>{stage}</strong> },
    {
      label: 'Outcome',
      kind: 'text',
      cell: ({ outcome, stage }) => <OutcomeLabel outcome={outcome} certainty={certaintyOf(stage)} />,
    },
    figure('Tasks', 'partitions', formatCount),
    figure('Input', 'input_bytes', formatBytes),
    figure('Time', 'duration_ms', formatDuration),
    figure('Longest task', 'max_task_ms', formatDuration),
    figure('Task peak', 'peak_task_execution_bytes', formatBytes),
    figure('Disk spill', 'disk_spilled_bytes', formatSpill),
    stageFigure('GC', (stage) => stage.task_gc_ms / Math.max(1, stage.task_run_ms), formatShare),
  ];
  const mattering = stages.length > FIRST_ROWS ? stagesThatMatter(summary, FIRST_ROWS) : [];
  const hint =
    stages.length < stageCount
      ? `Those that matter most of ${formatCount(stageCount)}. All are in stages.csv.`
      : mattering.length > 0 && 'At first, those with failures or the most time and spill.';
  return (
    <Section title="Stages" hint={hint || 'A task counts once it has succeeded, as in the Spark UI.'}>
      <Table
        rows={stages}
        columns={columns}
        first={FIRST_ROWS}
        preferred={mattering.length > 0 ? mattering : undefined}
      />
    </Section>
  );
}
