import type { VNode } from 'preact';
import { flagLines } from '../../changes.js';
import type { TunePage, TunePoint } from '../../data.js';
import { Flags, Headline, Key, Notice, PageSection, Prose, toneOf } from '../parts/basics.js';
import { CHARTED_FIGURES, ComparisonTable } from '../parts/figures.js';
import { pointHash } from '../parts/links.js';
import { Table, type TableColumn } from '../parts/table.js';
import { certaintyColumns, measureColumn, OUTCOME_COLUMN } from './columns.js';
import { Sentences } from './sentences.js';
import { TradeOff } from './trade-off.js';

const FIRST_ROWS = 15;

const finishes = ({ figures }: TunePoint): boolean => figures.outcome !== 'failed';

const CHANGE_COLUMNS: TableColumn<TunePage['changes'][number]>[] = [
  {
    label: 'Setting',
    kind: 'text',
    cell: ({ key, reason }) => (
      <>
        <Key name={key} />
        <p class="muted">{reason}</p>
      </>
    ),
  },
  { label: 'Today', cell: ({ before }) => <span class="muted">{before}</span> },
  { label: 'Recommended', cell: ({ after }) => <strong>{after}</strong> },
];

function BeforeAndAfter({ page, point }: { page: TunePage; point: TunePoint }): VNode {
  const [today] = page.points;
  return (
    <PageSection title="Before and after" hint={`Both are estimates for today's data. ${page.costNote}`}>
      <ComparisonTable
        headings={['Today', 'Recommended']}
        before={today.figures}
        after={point.figures}
        others={[
          ['GB-hours', today.gbHours, point.gbHours],
          ['Core-hours', today.coreHours, point.coreHours],
        ]}
      />
      {page.ranges && <p class="ranges">{page.ranges}</p>}
      <a href={pointHash(point)} class="open screen-only">
        Open this run →
      </a>
    </PageSection>
  );
}

function Answer({ page, chosen }: { page: TunePage; chosen: TunePoint }): VNode {
  const { changes, edits } = page;
  return (
    <div class="halves">
      <PageSection title="What to set">
        <Table rows={changes} columns={CHANGE_COLUMNS} />
        {edits.length === 0 && <Flags lines={flagLines(chosen.overrides)} />}
        {edits.length === 0 && page.extraFlags && <p class="muted">{page.extraFlags}</p>}
        {edits.map(({ file, place, lines }) => (
          <div key={file + place} class="edit">
            <p class="muted">{`In ${file}, ${place}:`}</p>
            <Flags lines={lines} isOfFile />
          </div>
        ))}
      </PageSection>
      <BeforeAndAfter page={page} point={chosen} />
    </div>
  );
}

function NoAnswer({ page }: { page: TunePage }): VNode {
  const { examined, causes, jobChanges, points } = page;
  const closest = points.find(({ role }) => role === 'closest');
  return (
    <>
      {closest && (
        <PageSection title="The closest settings" hint="They still fall short, and are no recommendation.">
          <Flags lines={flagLines(closest.overrides)} />
        </PageSection>
      )}
      <Candidates points={points} />
      {examined && (
        <PageSection title="What stands in the way" hint={examined}>
          <Sentences texts={causes} />
        </PageSection>
      )}
      {jobChanges.length > 0 && (
        <PageSection
          title="What would help"
          hint={
            <Prose text="To try a change, give its flags to `spillway run`, after your own. A `--scale` among them replaces yours." />
          }
        >
          <ul class="sentences">
            {jobChanges.map(({ text, flags }) => (
              <li key={flags}>
                <p>
                  <Prose text={text} />
                </p>
                <Flags lines={[flags]} />
              </li>
            ))}
          </ul>
        </PageSection>
      )}
    </>
  );
}

function Candidates({ points, slower }: Pick<TunePage, 'points' | 'slower'>): VNode {
  const hasSizes = points.some(({ overrides }) => overrides.scale !== undefined);
  const columns: TableColumn<TunePoint>[] = [
    {
      label: 'Changes',
      kind: 'text',
      cell: (point) => (
        <div class="candidate">
          <a href={pointHash(point)}>{point.label}</a>{' '}
          {point.tag && <span class={point.role === 'chosen' ? 'tag accent' : 'tag'}>{point.tag}</span>}
          {hasSizes && <p class="muted">on {point.data}</p>}
        </div>
      ),
    },
    OUTCOME_COLUMN,
    ...certaintyColumns(points),
    ...CHARTED_FIGURES.map((measure) => measureColumn(points, measure)),
  ];
  return (
    <PageSection
      title="Candidates"
      hint={`${hasSizes ? '' : "The figures are for today's data. "}Click a candidate to open its run.`}
    >
      <Table rows={points} columns={columns} first={FIRST_ROWS} isMarked={({ role }) => role === 'chosen'} />
      {slower && <p class="ranges">{slower}</p>}
    </PageSection>
  );
}

export function TuneView({ page }: { page: TunePage }): VNode {
  const { title, verdict, certainty, warnings, unknowns, notes, changes, nextStep, points } = page;
  const chosen = points.find(({ role }) => role === 'chosen');
  const charted = chosen ? points.filter(finishes) : [];
  const doubts = warnings.map((warning) => (
    <Notice key={warning}>
      <Prose text={warning} />
    </Notice>
  ));
  return (
    <main class="overview">
      {certainty === 'none' && doubts}
      <div class="verdict">
        <p class="eyebrow">
          <b>{title}</b> · a search for the cheapest safe settings{chosen && ` · certainty ${certainty}`}
        </p>
        <Headline tone={chosen ? toneOf('ok', certainty) : 'bad'} text={verdict} />
      </div>
      {certainty !== 'none' && doubts}
      {chosen ? changes.length > 0 && <Answer page={page} chosen={chosen} /> : <NoAnswer page={page} />}
      {nextStep && (
        <PageSection title="A saving that is not proven">
          <Sentences texts={[nextStep]} />
        </PageSection>
      )}
      {charted.length > 1 && (
        <PageSection
          title="Cost against time"
          hint="The figures are for today's data. No candidate is both cheaper and faster than one on the line, and a hollow one has low certainty. Click a point to open its run."
        >
          <TradeOff points={charted} />
        </PageSection>
      )}
      {chosen && <Candidates points={points} slower={page.slower} />}
      {unknowns.length > 0 && (
        <PageSection title="What is not known" hint="These move the figures, but not whether the job finishes.">
          <Sentences texts={unknowns} />
        </PageSection>
      )}
      <PageSection title="What the search required and assumed">
        <Sentences texts={notes} />
      </PageSection>
    </main>
  );
}
