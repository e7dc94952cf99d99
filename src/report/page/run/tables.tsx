import type { VNode } from 'preact';
import type { Certainty, Doubt } from '../../../analysis/certainty/doubt.js';
import type { Summary } from '../../../analysis/summary.js';
import type { Assumption } from '../../../engine/results.js';
import { type FigureName, formatMetric } from '../../../scenario/metrics.js';
import type { Recorded as RecordedFigures } from '../../../scenario/schema.js';
import type { SettingLine } from '../../run-data.js';
import { Key, OutcomeLabel, Prose, Section } from '../parts/basics.js';
import { changeText } from '../parts/figures.js';
import { type Column, Table } from '../parts/table.js';

const FIRST_ROWS = 12;

export function Settings({ lines }: { lines: SettingLine[] }): VNode {
  const columns: Column<SettingLine>[] = [
    { label: 'Setting', kind: 'text', cell: ({ key }) => <Key name={key} /> },
    {
      label: 'Value',
      kind: 'text',
      cell: ({ value }) => (value === null ? <span class="muted">left out</span> : <code>{value}</code>),
    },
    { label: 'From', kind: 'text', cell: ({ origin }) => <span class="muted">{origin}</span> },
  ];
  const hasHidden = lines.some(({ value }) => value === null);
  return (
    <Section
      title="Settings"
      hint={hasHidden && 'Values that are not modelled are left out of this file, as they may be secrets.'}
    >
      <Table rows={lines} columns={columns} first={2 * FIRST_ROWS} />
    </Section>
  );
}

export function Assumptions({ assumptions }: { assumptions: Assumption[] }): VNode | null {
  if (assumptions.length === 0) return null;
  const columns: Column<Assumption>[] = [
    { label: 'Assumed', kind: 'text', cell: ({ text }) => <Prose text={text} /> },
    { label: 'Stages', kind: 'text', cell: ({ stages }) => <span class="muted">{stages.join(', ')}</span> },
  ];
  return (
    <Section title="Assumptions" hint="What the result rests on that was not given.">
      <Table rows={assumptions} columns={columns} first={FIRST_ROWS} />
    </Section>
  );
}

export function Unknowns({ unknowns }: { unknowns: Doubt[] }): VNode | null {
  if (unknowns.length === 0) return null;
  const columns: Column<Doubt>[] = [
    { label: 'Not known', kind: 'text', cell: ({ text }) => <Prose text={text} /> },
    { label: 'To settle it', kind: 'text', cell: (doubt) => <Prose text={doubt.settle_with} /> },
    { label: 'Stages', kind: 'text', cell: ({ stages }) => <span class="muted">{stages.join(', ')}</span> },
  ];
  return (
    <Section title="Unknowns" hint="What could move the answer, the weightiest first.">
      <Table rows={unknowns} columns={columns} first={FIRST_ROWS} />
    </Section>
  );
}

const COMPARED: Readonly<Partial<Record<FigureName, string>>> = {
  duration_ms: 'Time',
  tasks: 'Tasks done',
  failed_tasks: 'Failed attempts',
  memory_spilled_bytes: 'Memory spill',
  disk_spilled_bytes: 'Disk spill',
  peak_task_execution_bytes: 'Peak execution memory of a task',
  task_gc_ms: 'GC time',
  evicted_blocks: 'Evicted blocks',
};

/** `now` gets a column only where a flag or a control changed the result. */
export function Recorded({
  base: { recorded, replayed, fitted = [] },
  now,
}: {
  base: Summary;
  now: Summary;
}): VNode | null {
  if (!recorded || !replayed) return null;
  type Row = FigureName | 'outcome';
  const names = (Object.keys(COMPARED) as FigureName[]).filter((name) => recorded[name] || replayed[name] || now[name]);
  const rows: Row[] = ['outcome', ...names];
  const of = (label: string, figures: RecordedFigures, certainty?: Certainty): Column<Row> => ({
    label,
    cell: (name) => {
      if (name === 'outcome') return <OutcomeLabel outcome={figures.outcome} certainty={certainty} />;
      return figures[name] === undefined ? 'unknown' : formatMetric(name, figures[name]);
    },
  });
  const columns: Column<Row>[] = [
    { label: 'Figure', kind: 'text', cell: (name) => (name === 'outcome' ? 'Job' : COMPARED[name]) },
    of('Recorded', recorded),
    of('Simulated', replayed, now.certainty === 'none' ? 'none' : undefined),
    {
      label: 'Difference',
      cell: (name) => (
        <span class="muted">
          {fitted.includes(name) ? 'fitted' : name !== 'outcome' && changeText(recorded[name], replayed[name])}
        </span>
      ),
    },
    ...(rows.some((name) => now[name] !== replayed[name]) ? [of('With changes', now, now.certainty)] : []),
  ];
  const part = recorded.complete === false ? ' The log ends before the application does.' : '';
  return (
    <Section
      title="Recorded and simulated"
      hint={`The real run beside the model of it, under the same settings. A fitted figure was made to agree, and says nothing about the model.${part}`}
    >
      <Table rows={rows} columns={columns} />
    </Section>
  );
}
