import { Budget } from '../../assess/budget.js';
import { blockingReasons, openPythonLimit } from '../../assess/gaps.js';
import { nearLimits } from '../../assess/margins.js';
import { Runner } from '../../assess/runner.js';
import { workOf } from '../../assess/work.js';
import { REMEDY_SEARCH } from '../../calibration/findings.js';
import type { RunResult } from '../../engine/results.js';
import { clamp } from '../../kernel/statistics.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import type { JobNames } from '../job-names.js';
import type { LaterRun } from '../lifetime.js';
import { causeCaveats } from './cause-caveats.js';
import { flagList } from './change.js';
import { whereOf } from './code-terms.js';
import type { Diagnosis } from './diagnosis.js';
import { diagnoseEviction } from './eviction.js';
import { diagnoseFailure } from './failures.js';
import { FINDING_KINDS, type Finding, type Remedy } from './finding.js';
import { diagnoseLag } from './lag.js';
import { manyKeysCaveat } from './many-keys.js';
import { diagnoseNearLimit } from './near-limit.js';
import { diagnoseOversized } from './oversized.js';
import { RemedySearch } from './remedies.js';
import { diagnoseSlowdowns } from './slowdowns.js';
import { type Subject, subjectOf } from './subject.js';

/** A failure comes first. If it ends the job it is the only finding, since the figures of an unfinished run mislead. */
function diagnose(subject: Subject): Diagnosis[] {
  if (subject.model.job.unmodelled?.some(({ kind }) => kind === 'engine')) return [];
  const failure = diagnoseFailure(subject);
  if (failure && subject.result.outcome === 'failed') return [failure];
  const warnings = [
    ...diagnoseLag(subject),
    ...diagnoseSlowdowns(subject),
    ...diagnoseEviction(subject),
    ...diagnoseNearLimit(subject),
  ].sort((a, b) => FINDING_KINDS.indexOf(a.kind) - FINDING_KINDS.indexOf(b.kind));
  if (failure) return [failure, ...warnings];
  // Advice to give memory back needs a model that has the whole job, a limit to hold it against, and no state to come.
  const { scenario, result } = subject;
  const isDoubted = blockingReasons(scenario).length > 0 || openPythonLimit(scenario, result) !== undefined;
  return warnings.length > 0 || isDoubted || result.stream?.state_store ? warnings : diagnoseOversized(subject);
}

/** A diagnosis, and the run that it is about. */
interface Diagnosed {
  subject: Subject;
  diagnosis: Diagnosis;
  /** What leads from the run that was asked about to that one. */
  overrides?: Remedy['overrides'];
}

/** A cure that only puts off a stream's failure is none, so it is tried on the stream as it goes on. */
function diagnoseLater({ scenario, result, overrides }: LaterRun, asked: RunResult, names?: JobNames): Diagnosed[] {
  const subject = subjectOf(scenario, result, names);
  const failure = diagnoseFailure(subject);
  if (!failure) return [];
  const caveats = [...(failure.caveats ?? []), `Each change is tried with ${flagList(overrides)[0]}.`];
  const ahead = { severity: 'warning', text: `That is what happens if it goes on. ${failure.text}` } as const;
  return [
    { subject, overrides, diagnosis: { ...failure, caveats, ...(asked.failure ? { severity: 'failure' } : ahead) } },
  ];
}

/** A run that finishes where another seed does not also gets that seed's finding. */
function diagnoseAll(
  scenario: Scenario,
  result: RunResult,
  { names, otherEndings = [], later }: FindingOptions,
): Diagnosed[] {
  const subject = subjectOf(scenario, result, names);
  const own = diagnose(subject).map((diagnosis) => ({ subject, diagnosis }));
  if (later)
    return [...diagnoseLater(later, result, names), ...own.filter(({ diagnosis }) => diagnosis.kind === 'lag')];
  const unlucky = otherEndings.find(({ outcome }) => outcome === 'failed') ?? otherEndings[0];
  if (!unlucky || result.outcome !== 'ok' || nearLimits(result, subject.layout).length > 0) return own;
  const other = { ...subject, result: unlucky };
  const caveat = `This finding is about the run with --seed ${unlucky.seed}.`;
  return [
    ...diagnose(other)
      .slice(0, 1)
      .map((one) => ({ subject: other, diagnosis: { ...one, caveats: [...(one.caveats ?? []), caveat] } })),
    ...own.filter(({ diagnosis }) => diagnosis.severity !== 'note'),
  ];
}

function findingOf({ subject, diagnosis }: Diagnosed): Finding {
  const { kind, severity, target, title, text, evidence, caveats = [] } = diagnosis;
  return {
    kind,
    severity,
    stage: target?.summary.stage ?? null,
    label: target?.summary.label ?? null,
    where: target ? whereOf(subject, target) : null,
    title,
    text,
    evidence,
    caveats: [...(severity === 'failure' ? causeCaveats(subject, target) : []), ...caveats],
    remedies: [],
    untried: [],
  };
}

export interface FindingOptions {
  /** Those of the scenario, where the caller has them already. */
  names?: JobNames;
  /** The runs under other seeds that end otherwise. */
  otherEndings?: RunResult[];
  /** For a stream that fails if it goes on. */
  later?: LaterRun;
}

/** What is wrong with a run. It simulates nothing. */
export function findingsOf(scenario: Scenario, result: RunResult, options: FindingOptions = {}): Finding[] {
  return diagnoseAll(scenario, result, options).map(findingOf);
}

export interface ExamineOptions extends FindingOptions {
  /** In simulated events. */
  budget?: number;
  signal?: AbortSignal;
}

/** The findings, each with its cures tried. */
export async function examine(scenario: Scenario, result: RunResult, options: ExamineOptions = {}): Promise<Finding[]> {
  const diagnosed = diagnoseAll(scenario, result, options);
  const { min, max, simulations } = REMEDY_SEARCH.budget;
  // Only a trial shows how many of a large job's tasks have to be played under other settings.
  const runner = Runner.within(
    new Budget(
      options.budget ?? clamp(simulations * workOf(result), min, max),
      Math.min(workOf(result), min),
      options.signal,
    ),
  );
  const searches = diagnosed.map(
    ({ subject, diagnosis, overrides }) => new RemedySearch(subject, diagnosis, runner, overrides),
  );
  const queues = diagnosed.map(({ diagnosis }) => diagnosis.candidates.filter(({ steps }) => steps.length > 0));
  // The findings take turns, so that a short budget reaches the likeliest cure of each.
  for (let turn = 0; queues.some((queue) => turn < queue.length); turn++) {
    for (const [index, queue] of queues.entries()) if (queue[turn]) await searches[index].try(queue[turn]);
  }
  const findings: Finding[] = [];
  for (const [index, { subject, diagnosis }] of diagnosed.entries()) {
    await searches[index].refine();
    await searches[index].combine();
    const finding = { ...findingOf(diagnosed[index]), ...searches[index].outcome };
    if (diagnosis.kind === 'skew' && diagnosis.target)
      finding.caveats.push(...(await manyKeysCaveat(subject, diagnosis.target, finding, runner)));
    findings.push(finding);
  }
  return findings;
}
