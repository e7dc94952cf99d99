import type { VNode } from 'preact';
import type { ComparedStage, Diff, StageChange } from '../../../analysis/diff/results.js';
import { areWhole } from '../../../analysis/diff/results.js';
import { briefCallSite } from '../../../model/job/stage-title.js';
import { bothValues, figuresLegend, STAGE_FIGURES } from '../../../output/diff-text.js';
import { newRisks } from '../../../output/diff-verdict.js';
import { stageChangesThatMatter } from '../../../output/diff-words.js';
import { capitalized, formatCount } from '../../../quantities/format.js';
import type { DiffPage, PagePoint } from '../../data.js';
import { packedScenario } from '../embedded.js';
import { Headline, Notice, PageSection, Prose, type Tone } from '../parts/basics.js';
import { Table, type TableColumn } from '../parts/table.js';
import { Waterfall } from './waterfall.js';

const RUNS = [
  { hash: '#before', link: 'Open the earlier run →' },
  { hash: '#after', link: 'Open the later run →' },
];
const FIRST_ROWS = 15;

/** The run that the address names. */
export function diffPoint(hash: string): Pick<PagePoint, 'scenario' | 'overrides'> | undefined {
  const scenario = RUNS.findIndex((run) => run.hash === hash);
  return scenario < 0 ? undefined : { scenario, overrides: {} };
}

function toneOfDiff(diff: Diff): Tone {
  const { before, after, is_within_noise: isNoise } = diff;
  if (after.outcome === 'failed') return 'bad';
  if (before.is_partial || after.is_partial || after.certainty !== 'high') return 'warn';
  if (!areWhole(diff)) return 'good';
  if (newRisks(diff).length > 0 || (!isNoise && after.duration_ms > before.duration_ms)) return 'warn';
  return isNoise ? 'plain' : 'good';
}

function StageCell({ change }: { change: StageChange }): VNode {
  const { label, call_site: callSite, tables } = (change.after ?? change.before) as ComparedStage;
  const names = [
    change.before && change.before.label !== label && `Was: ${change.before.label}`,
    tables.length > 0 && `Tables: ${tables.join(', ')}`,
    callSite && briefCallSite(callSite),
  ].filter(Boolean);
  return (
    <div class="stage-name">
      <strong>{bothValues(change, ({ stage }) => stage)}</strong> {label}{' '}
      {change.change !== 'same' && <span class="tag accent">{change.change}</span>}
      {names.map((text) => (
        <small key={text} class="muted">
          {text}
        </small>
      ))}
    </div>
  );
}

const STAGE_COLUMNS: TableColumn<StageChange>[] = [
  { label: 'Stage', kind: 'text', cell: (change) => <StageCell change={change} /> },
  { label: 'Tasks', cell: (change) => bothValues(change, ({ tasks }) => formatCount(tasks)) },
  ...STAGE_FIGURES.map(
    ([label, of, format]): TableColumn<StageChange> => ({
      label: capitalized(label),
      isLargestFirst: true,
      order: ({ before, after }) => (after ? of(after) : 0) - (before ? of(before) : 0),
      cell: (change) => bothValues(change, (stage) => format(of(stage))),
    }),
  ),
];

export function DiffView({ page }: { page: DiffPage }): VNode {
  const { title, verdict, doubts, changes, diff, stageCount } = page;
  const { stages, notes } = diff;
  const part =
    stages.length < stageCount
      ? ` The page has ${formatCount(stages.length)} of ${formatCount(stageCount)}, and diff.json has all.`
      : '';
  return (
    <main class="overview">
      <div class="verdict">
        <p class="eyebrow">
          <b>{title}</b> ·{' '}
          {diff.is_predicted ? 'both runs simulated under the flags given' : 'two runs as they were recorded'}
        </p>
        <Headline tone={toneOfDiff(diff)} text={verdict} />
      </div>
      {[...doubts, ...notes].map((text) => (
        <Notice key={text}>
          <Prose text={text} />
        </Notice>
      ))}
      <PageSection title="From the earlier run to the later" hint={figuresLegend(diff)}>
        <Waterfall diff={diff} />
        <p class="ways screen-only">
          {RUNS.map(
            ({ hash, link }, index) =>
              packedScenario(index) && (
                <a key={hash} href={hash}>
                  {link}
                </a>
              ),
          )}
        </p>
      </PageSection>
      {changes.map(({ title: kind, sentences }) => (
        <PageSection key={kind} title={`What changed: ${kind.toLowerCase()}`}>
          <ul class="sentences">
            {sentences.map((sentence) => (
              <li key={sentence}>{sentence}</li>
            ))}
          </ul>
        </PageSection>
      ))}
      <PageSection
        title="Stages"
        hint={`Stages are matched by their plans. A heading sorts them by how much that figure rose.${part}`}
      >
        <Table
          rows={stages}
          columns={STAGE_COLUMNS}
          first={FIRST_ROWS}
          preferred={stageChangesThatMatter(stages, FIRST_ROWS)}
        />
      </PageSection>
    </main>
  );
}
