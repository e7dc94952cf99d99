import type { VNode } from 'preact';
import type { Summary } from '../../../analysis/summary.js';
import type { Certainty, Doubt } from '../../../assess/doubt.js';
import type { Assumption } from '../../../engine/results.js';
import { stageTitles, type TitleOf } from '../../../model/job/stage-title.js';
import { type FigureName, formatMetric } from '../../../model/metrics.js';
import type { Recorded } from '../../../model/recording.js';
import { counted, formatCount } from '../../../quantities/format.js';
import type { RunDigest, SettingLine } from '../../run-data.js';
import { Breakable, Key, OutcomeLabel, PageSection, Prose } from '../parts/basics.js';
import { changeText } from '../parts/figures.js';
import { Table, type TableColumn } from '../parts/table.js';

const FIRST_ROWS = 12;
const FIRST_STAGES = 4;

export function SettingsTable({ run: { settings: lines, counts } }: { run: RunDigest }): VNode {
  const columns: TableColumn<SettingLine>[] = [
    { label: 'Setting', kind: 'text', cell: ({ key }) => <Key name={key} /> },
    {
      label: 'Value',
      kind: 'text',
      cell: ({ value }) =>
        value === null ? (
          <span class="muted">left out</span>
        ) : (
          <code>
            <Breakable text={value} />
          </code>
        ),
    },
    { label: 'From', kind: 'text', cell: ({ origin }) => <span class="muted">{origin}</span> },
  ];
  const hasHidden = lines.some(({ value }) => value === null);
  return (
    <PageSection
      title="Settings"
      hint={
        hasHidden &&
        'Where Spillway does not model a setting, its value is left out of this file, as it may be a secret.'
      }
    >
      <Table rows={lines} columns={columns} first={2 * FIRST_ROWS} />
      {lines.length < counts.settings && (
        <p class="more muted">
          This page holds the first {formatCount(lines.length)} of {formatCount(counts.settings)} settings. All are in
          the scenario, which spillway import writes for a log.
        </p>
      )}
    </PageSection>
  );
}

function StageList({ names, titleOf }: { names: string[]; titleOf: TitleOf }): VNode {
  if (names.length <= FIRST_STAGES)
    return <span class="muted">{names.length > 0 ? titleOf(names) : 'the whole job'}</span>;
  return (
    <details class="muted">
      <summary>{counted(names.length, 'stage')}</summary>
      {titleOf(names, Infinity)}
    </details>
  );
}

function stagesColumn(summary: Summary): TableColumn<{ stages: string[] }> {
  const titleOf = stageTitles(summary);
  return { label: 'Applies to', kind: 'text', cell: ({ stages }) => <StageList names={stages} titleOf={titleOf} /> };
}

function Omitted({ held, count }: { held: number; count: number }): VNode | null {
  if (held >= count) return null;
  return (
    <p class="more muted">
      <span>
        This page holds the first {formatCount(held)} of {formatCount(count)}. All are in <code>summary.json</code>, or
        for a changed run in what <code>spillway run --json</code> prints.
      </span>
    </p>
  );
}

export function Assumptions({ run: { summary, counts } }: { run: RunDigest }): VNode | null {
  const { assumptions } = summary;
  if (assumptions.length === 0) return null;
  const columns: TableColumn<Assumption>[] = [
    { label: 'Assumption', kind: 'text', cell: ({ text }) => <Prose text={text} /> },
    stagesColumn(summary),
  ];
  return (
    <PageSection title="Assumptions" hint="The input does not say these things, so the result takes them for granted.">
      <div class="prose">
        <Table rows={assumptions} columns={columns} first={FIRST_ROWS} />
      </div>
      <Omitted held={assumptions.length} count={counts.assumptions} />
    </PageSection>
  );
}

export function Unknowns({ run: { summary, counts } }: { run: RunDigest }): VNode | null {
  const { unknowns } = summary;
  if (unknowns.length === 0) return null;
  const columns: TableColumn<Doubt>[] = [
    { label: 'What is not known', kind: 'text', cell: ({ text }) => <Prose text={text} /> },
    { label: 'How to find out', kind: 'text', cell: (doubt) => <Prose text={doubt.settle_with} /> },
    stagesColumn(summary),
  ];
  return (
    <PageSection title="Unknowns" hint="Each of these could change the answer. The one that matters most comes first.">
      <div class="prose">
        <Table rows={unknowns} columns={columns} />
      </div>
      <Omitted held={unknowns.length} count={counts.unknowns} />
    </PageSection>
  );
}

const COMPARED: Readonly<Partial<Record<FigureName, string>>> = {
  duration_ms: 'Time',
  tasks: 'Tasks done',
  failed_tasks: 'Failed attempts',
  memory_spilled_bytes: 'Memory spill',
  disk_spilled_bytes: 'Disk spill',
  peak_task_execution_bytes: "A task's peak, as Spark reports it",
  task_gc_ms: 'GC time',
  evicted_blocks: 'Evicted blocks',
};

/** A fitted figure that is further off than this share says so. */
const FITTED_SHARE = 0.1;

function differenceText([real, simulated]: (number | undefined)[], isFitted: boolean): string {
  if (!isFitted) return changeText(real, simulated);
  const isOff = Math.abs(Number(simulated) - Number(real)) > FITTED_SHARE * Number(real);
  return isOff ? `${changeText(real, simulated)}, though fitted` : 'fitted';
}

/** `now` gets a column only where a flag or a control changed the result. */
export function RecordedTable({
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
  const of = (label: string, figures: Recorded, certainty?: Certainty): TableColumn<Row> => ({
    label,
    cell: (name) => {
      if (name === 'outcome') return <OutcomeLabel outcome={figures.outcome} certainty={certainty} />;
      return figures[name] === undefined ? 'unknown' : formatMetric(name, figures[name]);
    },
  });
  const columns: TableColumn<Row>[] = [
    { label: 'Figure', kind: 'text', cell: (name) => (name === 'outcome' ? 'Job' : COMPARED[name]) },
    of('Recorded', recorded),
    of('Simulated', replayed, now.certainty === 'none' ? 'none' : undefined),
    {
      label: 'Difference',
      cell: (name) => (
        <span class="muted">
          {differenceText(name === 'outcome' ? [] : [recorded[name], replayed[name]], fitted.includes(name))}
        </span>
      ),
    },
    ...(rows.some((name) => now[name] !== replayed[name]) ? [of('With changes', now, now.certainty)] : []),
  ];
  const part = recorded.complete === false ? ' The log ends before the application does.' : '';
  return (
    <PageSection
      title="Recorded and simulated"
      hint={`The real run stands beside its simulation under the same settings. Spill and GC time are those of the attempts that succeed. The model was tuned to each fitted figure, so agreement there says nothing about how good it is.${part}`}
    >
      <Table rows={rows} columns={columns} />
    </PageSection>
  );
}
