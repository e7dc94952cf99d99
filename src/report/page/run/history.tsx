import type { VNode } from 'preact';
import type { Summary } from '../../../analysis/summary.js';
import type { PastRun, RunFigures } from '../../../model/fit-report.js';
import { formatMetric } from '../../../model/metrics.js';
import { historyFacts } from '../../../output/history-text.js';
import { OutcomeLabel, PageSection, Prose } from '../parts/basics.js';
import { Table, type TableColumn } from '../parts/table.js';

const FIRST_ROWS = 12;

export function HistorySection({ summary }: { summary: Summary }): VNode | null {
  if (!summary.history) return null;
  const both = (label: string, name: 'duration_ms' | 'memory_spilled_bytes'): TableColumn<PastRun> => {
    const shown = (figures: RunFigures | undefined): string =>
      figures && figures.outcome !== 'failed' ? formatMetric(name, figures[name]) : '–';
    return {
      label,
      cell: ({ recorded, predicted }) => (
        <>
          {shown(recorded)} <span class="muted">/ {shown(predicted)}</span>
        </>
      ),
    };
  };
  const columns: TableColumn<PastRun>[] = [
    {
      label: 'Run',
      kind: 'text',
      cell: ({ log, started }) => <span title={log}>{started?.slice(0, 16).replace('T', ' ') ?? log}</span>,
    },
    { label: 'Data size', cell: ({ data }) => `×${data}` },
    {
      label: 'Other settings',
      kind: 'text',
      cell: ({ other_settings: keys }) => (
        <span class="muted">{keys.map((key) => key.replace(/^spark\./, '')).join(', ')}</span>
      ),
    },
    { label: 'Real', kind: 'text', cell: ({ recorded }) => <OutcomeLabel outcome={recorded.outcome} /> },
    {
      label: 'Predicted',
      kind: 'text',
      cell: ({ predicted }) => (predicted ? <OutcomeLabel outcome={predicted.outcome} /> : '–'),
    },
    both('Time, real / predicted', 'duration_ms'),
    both('Memory spill, real / predicted', 'memory_spilled_bytes'),
  ];
  return (
    <PageSection
      title="History"
      hint="Each run is predicted from the others, which shows how far to trust the model of this job."
    >
      {historyFacts(summary).map(([label, text]) => (
        <p key={label} class="history">
          <strong>{label}.</strong> <Prose text={text} />
        </p>
      ))}
      <Table rows={summary.history.runs.toReversed()} columns={columns} first={FIRST_ROWS} />
    </PageSection>
  );
}
