import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { gcShareOf } from '../../../analysis/expectations.js';
import { byQuery, type QuerySummary } from '../../../analysis/queries.js';
import type { NamedStageSummary, Summary } from '../../../analysis/summary.js';
import type { Certainty } from '../../../assess/doubt.js';
import { briefCallSite } from '../../../model/job/stage-title.js';
import { stagesThatMatter } from '../../../output/stage-table.js';
import { counted, formatBytes, formatCount, formatDuration, formatShare } from '../../../quantities/format.js';
import type { RunDigest } from '../../run-data.js';
import { OutcomeLabel, PageSection } from '../parts/basics.js';
import { formatSpill, spillFigures } from '../parts/figures.js';
import { More, Table, type TableColumn } from '../parts/table.js';

type Stage = NamedStageSummary;

const FIRST_ROWS = 12;
/** The queries of so many of the stages that matter most are open at first. */
const OPENING_STAGES = 3;
const MORE_QUERIES = 100;

function certaintyOf({ unknowns }: Summary, stages: Stage[]): Certainty | undefined {
  const names = new Set(stages.map(({ stage }) => stage));
  return unknowns.find(
    (doubt) =>
      doubt.stages.some((stage) => names.has(stage)) || (doubt.certainty === 'none' && doubt.stages.length === 0),
  )?.certainty;
}

function StageCell({ stage, query }: { stage: Stage; query: QuerySummary | undefined }): VNode {
  const { tables, key_columns: keys, call_site: callSite } = stage;
  const names = [
    tables.some((table) => table !== stage.stage) && `Tables: ${tables.join(', ')}`,
    keys.length > 0 && `Keys: ${keys.map((columns) => columns.join(', ')).join('; ')}`,
    callSite && callSite !== query?.call_site && briefCallSite(callSite),
  ].filter(Boolean);
  return (
    <div class="stage-name">
      <strong>{stage.stage}</strong> {stage.label}
      {names.map((text) => (
        <small key={text} class="muted">
          {text}
        </small>
      ))}
    </div>
  );
}

/** `hasFigure` is false for a stage of which the figure would only say 0. */
function figureColumn(
  label: string,
  figure: (stage: Stage) => number,
  format: (value: number) => string,
  hasFigure: (stage: Stage) => boolean = (stage) => stage.outcome !== 'not_run',
): TableColumn<Stage> {
  return {
    label,
    isLargestFirst: true,
    order: (stage) => (hasFigure(stage) ? figure(stage) : undefined),
    cell: (stage) => (hasFigure(stage) ? format(figure(stage)) : '–'),
  };
}

const hasFinishedTask = ({ tasks }: Stage): boolean => tasks > 0;

function SpillCell({ stage }: { stage: Stage }): VNode {
  const [value, detail] = spillFigures(stage.disk_spilled_bytes, stage.failed_disk_spilled_bytes);
  return (
    <div class="stage-spill">
      {stage.outcome === 'not_run' ? '–' : value} {detail && <small class="muted">{detail}</small>}
    </div>
  );
}

interface StageTableProps {
  summary: Summary;
  stages: Stage[];
  /** The one whose heading they stand under. */
  query?: QuerySummary;
}

function StageTable({ summary, stages, query }: StageTableProps): VNode {
  const columns: TableColumn<Stage>[] = [
    { label: 'Stage', kind: 'text', cell: (stage) => <StageCell stage={stage} query={query} /> },
    {
      label: 'Outcome',
      kind: 'text',
      cell: (stage) => <OutcomeLabel outcome={stage.outcome} certainty={certaintyOf(summary, [stage])} />,
    },
    figureColumn('Tasks', (stage) => stage.partitions, formatCount),
    figureColumn('Input', (stage) => stage.input_bytes, formatSpill),
    figureColumn('Shuffle read', (stage) => stage.shuffle_read_bytes, formatSpill, hasFinishedTask),
    figureColumn('Shuffle write', (stage) => stage.shuffle_write_bytes, formatSpill, hasFinishedTask),
    figureColumn('Time', (stage) => stage.duration_ms, formatDuration),
    figureColumn('Longest task', (stage) => stage.max_task_ms, formatDuration, hasFinishedTask),
    figureColumn('Task peak', (stage) => stage.peak_task_held_bytes, formatSpill),
    {
      ...figureColumn('Disk spill', (stage) => stage.disk_spilled_bytes + stage.failed_disk_spilled_bytes, formatSpill),
      cell: (stage) => <SpillCell stage={stage} />,
    },
    figureColumn('GC', gcShareOf, formatShare, hasFinishedTask),
  ];
  const mattering = stages.length > FIRST_ROWS ? stagesThatMatter({ ...summary, stages }, FIRST_ROWS) : [];
  return (
    <Table
      rows={stages}
      columns={columns}
      first={FIRST_ROWS}
      preferred={mattering.length > 0 ? mattering : undefined}
    />
  );
}

function Query({ summary, stages, query, startsOpen }: StageTableProps & { startsOpen: boolean }): VNode {
  const [isOpen, setIsOpen] = useState(startsOpen);
  const figures = [
    counted(query?.stage_count ?? stages.length, 'stage'),
    query && query.outcome !== 'not_run' && formatDuration(query.duration_ms),
    query?.disk_spilled_bytes && `spills ${formatBytes(query.disk_spilled_bytes)}`,
  ].filter(Boolean);
  const names = [query?.description, query?.call_site, query?.writes && `Writes ${query.writes}`].filter(Boolean);
  return (
    <details class="query" open={isOpen} onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>
        <strong>{query ? `Query ${query.execution}` : 'Outside any query'}</strong>{' '}
        {query && <OutcomeLabel outcome={query.outcome} certainty={certaintyOf(summary, stages)} />}{' '}
        <span class="muted">{figures.join(', ')}</span>
        {names.length > 0 && <span class="names">{names.join(' · ')}</span>}
      </summary>
      {isOpen && <StageTable summary={summary} stages={stages} query={query} />}
    </details>
  );
}

function Queries({ summary }: { summary: Summary }): VNode {
  const [count, setCount] = useState(FIRST_ROWS);
  const { groups, queries, opened, mattering } = useMemo(() => {
    const executionsOf = (max: number): Set<number | null> =>
      new Set(stagesThatMatter(summary, max).map(({ execution }) => execution));
    return {
      groups: [...byQuery(summary.stages)],
      queries: new Map<number | null, QuerySummary>(summary.queries?.map((query) => [query.execution, query])),
      opened: executionsOf(OPENING_STAGES),
      mattering: executionsOf(FIRST_ROWS),
    };
  }, [summary]);
  const isNarrowed = count === FIRST_ROWS && groups.length > FIRST_ROWS && mattering.size > 0;
  const shown = isNarrowed ? groups.filter(([execution]) => mattering.has(execution)) : groups.slice(0, count);
  return (
    <>
      {shown.map(([execution, stages]) => (
        <Query
          key={`${execution} ${opened.has(execution)}`}
          summary={summary}
          stages={stages}
          query={queries.get(execution)}
          startsOpen={opened.has(execution)}
        />
      ))}
      <More shown={shown.length} total={groups.length} onMore={() => setCount(count + MORE_QUERIES)} />
    </>
  );
}

export function Stages({ run: { summary, stageCount } }: { run: RunDigest }): VNode {
  const { stages, queries } = summary;
  const [isFlat, setIsFlat] = useState(false);
  const hint = [
    stages.length < stageCount &&
      `The page has the ${formatCount(stages.length)} that matter most of ${formatCount(stageCount)}, and stages.csv has all.`,
    stages.length > FIRST_ROWS && 'Those with failures, or with the most time and spill, are shown first.',
    'Input is the size of the rows in memory, and shuffles are compressed. Task peak is the most execution memory that any attempt holds. Shuffles, task times and GC count a task once it has succeeded, as in the Spark UI.',
    summary.stream && 'Time and spill are those of all batches, and the tasks and the data those of one.',
  ];
  const tools = queries && (
    <button type="button" class="screen-only" onClick={() => setIsFlat(!isFlat)}>
      {isFlat ? 'Show by query' : 'Show in one table'}
    </button>
  );
  return (
    <PageSection title="Stages" hint={hint.filter(Boolean).join(' ')} tools={tools}>
      {queries && !isFlat ? <Queries summary={summary} /> : <StageTable summary={summary} stages={stages} />}
    </PageSection>
  );
}
