import { assess } from '../../assess/assess.js';
import { Budget } from '../../assess/budget.js';
import { Runner } from '../../assess/runner.js';
import { EXPLAIN, REMEDY_SEARCH } from '../../calibration/findings.js';
import type { Conf } from '../../conf/settings.js';
import { type Incident, kindsOfIncident } from '../../errors/incident.js';
import type { Sighting } from '../../errors/sighting.js';
import type { MessageSizes } from '../../errors/sizes.js';
import type { StackOperator } from '../../errors/stack.js';
import { isFarOff } from '../../kernel/statistics.js';
import type { FailureKind } from '../../memory/failure.js';
import type { Layout } from '../../memory/layout.js';
import { heapKeyOf, layoutOf, settingsOf } from '../../model/setup/platform.js';
import type { Setup } from '../../model/setup/setup.js';
import { conditionText } from '../../output/doubts/probe-text.js';
import { risksIn } from '../../output/doubts/risk-text.js';
import { MIB } from '../../quantities/units.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { applyOverrides } from '../../scenario/what-if/overrides.js';
import { type Change, described } from '../findings/change.js';
import type { Remedy } from '../findings/finding.js';
import { type Advice, adviceFor, type Case, knowsCores } from './advice.js';
import { standInFor } from './stand-in.js';

/** A change that is offered for a text. `flags` is empty for a change to the code, and where the present value is not known. */
export interface OfferedChange extends Pick<Remedy, 'title' | 'change' | 'flags'> {
  /** The failure that it is for. */
  against: FailureKind;
  reason: string;
  /** Null where it was not simulated. */
  verdict: Extract<Remedy['verdict'], 'cures' | 'uncertain' | 'fails'> | null;
  /** Of one that was: what it depends on, as a clause. */
  risk: string | null;
}

/** An error as it stands in a text. */
export interface QuotedError {
  /** Its name in the table of messages. Null for any other exception. */
  name: string | null;
  meaning: string | null;
  file: string;
  line: number;
  text: string;
}

/** What `explain --json` prints. */
export interface Explanation {
  /** Null where it is not one of memory, or the text does not say. */
  failure: FailureKind | null;
  /** What it may be instead, where the message fits both. */
  or_failure: FailureKind | null;
  /** Null where the text has no error. */
  cause: QuotedError | null;
  /** What the job ended with, where that only followed from the cause. */
  ending: QuotedError | null;
  /** A memory failure that the job got over. */
  survived: QuotedError | null;
  stage: number | null;
  task: number | null;
  died: NonNullable<Incident['died']> | null;
  operator: StackOperator | null;
  sizes: MessageSizes;
  /** The settings that the text printed. */
  printed_conf: Conf;
  remedies: OfferedChange[];
}

export interface Explained {
  explanation: Explanation;
  incident: Incident;
  setup: Setup;
  /** Undefined where the executor's memory is not known, or its container is not the one in the message. */
  layout: Layout | undefined;
  /** The tasks that an executor runs at once. Undefined where its cores are not known. */
  slots: number | undefined;
  /** The container that the settings give, where the message has another. */
  otherContainerBytes: number | undefined;
}

export interface ExplainOptions {
  /** The job's settings and cluster. Default: those that the text printed. */
  setup?: Setup;
  /** Whether those are all its settings, so that any other has its default. */
  isWhole?: boolean;
}

/** What the text itself says of how the job was set up. */
export function printedSetupOf({ setup: { conf, spark, manager, isPython } }: Incident): Setup {
  return {
    conf,
    ...(spark && { spark }),
    ...(manager && { cluster: { manager } }),
    ...(isPython && { language: 'python' }),
  };
}

function quoted(sighting: Sighting | undefined): QuotedError | null {
  if (!sighting) return null;
  const { message, file, line, quote } = sighting;
  return { name: message?.name ?? null, meaning: message?.meaning ?? null, file, line, text: quote };
}

/** Says what went wrong in a text, and what to change. */
export async function explain(incident: Incident, options: ExplainOptions = {}): Promise<Explained> {
  const { cause } = incident;
  const { sizes = {}, operator } = cause ?? {};
  const given = options.setup ?? printedSetupOf(incident);
  const { kind, otherKind } = kindsOfIncident(
    incident,
    incident.setup.killsOnFullHeap || given.cluster?.platform === 'emr',
  );
  const limitBytes = kind === 'container_killed' ? sizes.limit_bytes : undefined;
  const isAtLimit = (setup: Setup): boolean =>
    !limitBytes || !isFarOff(layoutOf(setup).containerBytes, limitBytes, EXPLAIN.limitTolerance, 0);
  // The message shows how far this YARN rounds.
  const setup = [given, { ...given, cluster: { ...given.cluster, min_allocation: MIB } }].find(isAtLimit) ?? given;
  const isStated = (key: string): boolean => options.isWhole === true || setup.conf?.[key] !== undefined;
  const isOtherJob = isStated(heapKeyOf(setup)) && !isAtLimit(setup);
  const knows = (key: string): boolean => isStated(key) && !(isOtherJob && key === heapKeyOf(setup));
  const layout = layoutOf(setup);
  const known: Case = { incident, operator, sizes, setup, settings: settingsOf(setup), layout, knows };
  const kinds = [kind, otherKind].filter((one) => one !== undefined);
  const lists = await Promise.all(kinds.map((one) => changesAgainst(one, known)));
  return {
    explanation: {
      failure: kind ?? null,
      or_failure: otherKind ?? null,
      cause: quoted(cause),
      ending: quoted(incident.ending),
      survived: quoted(incident.survived),
      stage: cause?.stage ?? null,
      task: cause?.task ?? null,
      died: incident.died ?? null,
      operator: operator ?? null,
      sizes,
      printed_conf: incident.setup.conf,
      remedies: merged(lists),
    },
    incident,
    setup,
    layout: knows(heapKeyOf(setup)) ? layout : undefined,
    slots: knowsCores(known) ? layout.taskSlots : undefined,
    otherContainerBytes: isOtherJob ? layout.containerBytes : undefined,
  };
}

/** Of two kinds, a change that serves for both comes first, and then the best of each in turn. */
function merged([first = [], second = []]: OfferedChange[][]): OfferedChange[] {
  const isForBoth = ({ title }: OfferedChange): boolean =>
    [first, second].every((list) => list.some((one) => one.title === title));
  const inTurn = [first, second]
    .flatMap((list) => list.filter((one) => !isForBoth(one)).map((one, rank) => ({ one, rank })))
    .sort((a, b) => a.rank - b.rank);
  const forBoth = first.filter(isForBoth).map((one) => ({ ...one, reason: `It serves for both kinds. ${one.reason}` }));
  return [...forBoth, ...inTurn.map(({ one }) => one)];
}

const VERDICTS = ['cures', 'uncertain', null, 'fails'];

async function changesAgainst(kind: FailureKind, known: Case): Promise<OfferedChange[]> {
  const standIn = standInFor(kind, known);
  const runner = Runner.within(new Budget(REMEDY_SEARCH.budget.max, 0));
  const offered: OfferedChange[] = [];
  for (const advice of adviceFor(kind, known)) {
    const { step, ...outcome } = (standIn && (await bestStep(advice, standIn, runner))) ?? {
      step: advice.steps[0],
      verdict: null,
      risk: null,
    };
    const { title, change, flags } = described(step);
    offered.push({ title, change, flags, against: kind, reason: advice.reason, ...outcome });
  }
  return offered.sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
}

type TriedStep = Pick<OfferedChange, 'verdict' | 'risk'> & { step: Change };

/** The least step that does as well as any. Undefined where the stand-in cannot show what the change does. */
async function bestStep({ steps }: Advice, standIn: Scenario, runner: Runner): Promise<TriedStep | undefined> {
  // The stand-in has neither the job's rows nor its functions.
  if (!Object.keys(steps[0].overrides.conf ?? {}).some((key) => /^spark\.(yarn\.)?(executor|driver)\./.test(key)))
    return undefined;
  const tried: TriedStep[] = [];
  for (const step of steps) {
    const assessment = await assess(applyOverrides(standIn, step.overrides), runner);
    const lucky = assessment.probed.find(({ kind, result }) => kind === 'bound' && result.outcome === 'ok');
    const [risk = null] =
      assessment.run.outcome === 'ok'
        ? risksIn(assessment)
        : lucky
          ? [`works only in one of the cases that the message allows, where ${conditionText(lucky)}`]
          : [];
    tried.push({ step, verdict: risk ? 'uncertain' : assessment.run.outcome === 'ok' ? 'cures' : 'fails', risk });
    if (tried.at(-1)?.verdict === 'cures') break;
  }
  return tried.toSorted((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict))[0];
}
