import { InputError } from '../../input/input-error.js';
import { byText } from '../../kernel/objects.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { type Axis, combinationCount, isSparkKey, overridesAt, valuesAt } from '../../scenario/what-if/axes.js';
import { isDescriptive } from '../../scenario/what-if/changed-fields.js';
import { applyOverrides, type Overrides } from '../../scenario/what-if/overrides.js';
import { isDataKey } from '../sweep/data-amount.js';
import { planSweep, type Series, type SweepPlan } from '../sweep/plan.js';
import { type Change, changesOfStep, changesToRecording, scenarioFor, type WhatIf } from './changes.js';
import { whyNoMoreExecutors } from './executor-limits.js';
import type { IdleChange } from './idle-change.js';
import { idleAmong, rebuiltStages, ruleFor, SAME_RUN } from './idle-finder.js';
import { RunComparer } from './same-run.js';

/** Of a longer axis, this many values are tried, spread from its first to its last. */
const MAX_VALUES_TRIED = 6;

/** Another axis may be what turns a key on, so the grid's corners and the first values of each axis are tried. */
function samplesOf(axes: Axis[]): Overrides[] {
  const corners = [0, combinationCount(axes) - 1].map((number) => overridesAt(axes, valuesAt(axes, number)));
  const firsts = axes.flatMap((axis) => axis.values.slice(0, 2).map((value) => overridesAt([axis], [value])));
  return [...new Map([...corners, ...firsts].map((sample) => [JSON.stringify(sample), sample])).values()];
}

function triedValues({ values }: Axis): Axis['values'] {
  const count = Math.min(values.length, MAX_VALUES_TRIED);
  const step = (values.length - 1) / Math.max(1, count - 1);
  // The ends come first, as they are likeliest to differ.
  const [first, ...rest] = Array.from({ length: count }, (_, index) => values[Math.round(index * step)]);
  return [first, ...rest.reverse()];
}

/** Set where all values of the axis give the result that the scenario has without it, whatever the other axes are. */
function idleAxis(scenario: Scenario, axis: Axis, others: Axis[]): IdleChange | undefined {
  const { key } = axis;
  const comparer = new RunComparer();
  let reason: string | undefined;
  for (const sample of samplesOf(others)) {
    const without = applyOverrides(scenario, sample);
    const at = (value: Axis['values'][number]): Scenario => applyOverrides(without, overridesAt([axis], [value]));
    const [firstValue, ...values] = triedValues(axis);
    const first = at(firstValue);
    const ruled = ruleFor(first, key);
    const isRuledOut = ruled !== undefined && isSparkKey(key);
    // Values that are all alike may still all cure the job.
    const areAllSame = (): boolean =>
      values.length > 0 &&
      values.every((value) => comparer.areSame(first, at(value))) &&
      comparer.areSame(first, without);
    if (!isRuledOut && !areAllSame()) return undefined;
    reason ??= ruled ?? whyNoMoreExecutors(first, key) ?? SAME_RUN;
  }
  return reason === undefined ? undefined : { change: key, unchanged: 'run', reason };
}

/** null once the change has had an effect somewhere. */
type IdleByKey = Map<string, IdleChange | null>;

/** What a sweep or a check does with one of its inputs. */
export interface Questions {
  axes?: Axis[];
  /** The names of those that are run. */
  variants?: string[];
}

/**
 * Finds the changes that reach nothing, for a command with many inputs. A flag or an axis is for all of them, so it
 * counts only if it changes none. A file's or a variant's own change is listed under its name.
 */
export class IdleSearch {
  private readonly shared: IdleByKey = new Map();
  private readonly own: IdleChange[] = [];

  constructor(private readonly overrides: Overrides = {}) {}

  /** `input` is as it was loaded, without the overrides. */
  consider(input: Scenario, questions: Questions = {}): void {
    unlessMistaken(() => this.considerValid(input, questions));
  }

  private considerValid(input: Scenario, { axes = [], variants = [] }: Questions): void {
    const { overrides } = this;
    const present = applyOverrides(input, overrides);
    const varied = new Set(axes.map(({ key }) => key));
    const flags = changesOfStep({ input, steps: [overrides] }, 0);
    const flagged = new Set(flags.map(({ key }) => key));
    const ofFlags = flags.filter(({ key }) => !varied.has(key));
    const stated = changesToRecording(input).filter(({ key }) => !varied.has(key) && !flagged.has(key));
    const ofFile: IdleByKey = new Map();
    for (const sample of samplesOf(axes))
      tally({ input, steps: [overrides, sample] }, [ofFile, stated], [this.shared, ofFlags]);
    for (const axis of axes.filter(({ key }) => !isDescriptive(key) && this.shared.get(key) !== null)) {
      const others = axes.filter((other) => other !== axis);
      note(this.shared, axis.key, idleAxis(present, axis, others));
    }
    this.list(input.name, [...idleOf(ofFile), ...rebuiltStages(present)]);
    for (const name of variants) this.considerVariant(input, name, flagged);
  }

  /** Sorted, as the inputs are considered in the order in which their threads finish. */
  get found(): IdleChange[] {
    return [...idleOf(this.shared), ...this.own.toSorted((a, b) => byText(a.scenario ?? '', b.scenario ?? ''))];
  }

  private considerVariant(input: Scenario, name: string, flagged: Set<string>): void {
    const { expect: _expect, ...variant } = input.variants?.[name] ?? {};
    const whatIf = { input, steps: [variant, this.overrides] };
    const own = changesOfStep(whatIf, 0).filter(({ key }) => !flagged.has(key));
    const ofVariant: IdleByKey = new Map();
    tally(whatIf, [ofVariant, own], [this.shared, changesOfStep(whatIf, 1)]);
    const earlier = new Set(rebuiltStages(applyOverrides(input, this.overrides)).map(({ change }) => change));
    this.list(input.name === undefined ? name : `${input.name}/${name}`, [
      ...idleOf(ofVariant),
      ...rebuiltStages(scenarioFor(whatIf)).filter(({ change }) => !earlier.has(change)),
    ]);
  }

  private list(scenario: string | undefined, changes: IdleChange[]): void {
    this.own.push(...changes.map((change) => ({ ...change, scenario })));
  }
}

/** For a sweep with the same arguments as `planSweep`. */
export function idleInSweep(inputs: Scenario[], vary: Axis[] = [], overrides: Overrides = {}): IdleChange[] {
  const search = new IdleSearch(overrides);
  for (const input of inputs) {
    const [{ axes }] = planSweep([{ ...input, variants: undefined }], vary, overrides).series;
    search.consider(input, { axes, variants: vary.length > 0 ? [] : Object.keys(input.variants ?? {}) });
  }
  return search.found;
}

/** The plan with each job's own idle settings noted, as a key may matter to one job of a sweep and not to another. */
export function withIdleKeys(plan: SweepPlan): SweepPlan {
  const noted = (series: Series): Series => {
    const { scenario, axes } = series;
    const isIdle = (axis: Axis): boolean => {
      const others = axes.filter((other) => other !== axis);
      return !isDescriptive(axis.key) && !isDataKey(axis.key) && idleAxis(scenario, axis, others) !== undefined;
    };
    return { ...series, idleKeys: unlessMistaken(() => axes.filter(isIdle).map(({ key }) => key)) };
  };
  return { ...plan, series: plan.series.map(noted) };
}

/** The command meets the same mistake, and reports it where it belongs. */
function unlessMistaken<Result>(search: () => Result): Result | undefined {
  try {
    return search();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return undefined;
  }
}

/** Of several reasons the first in the alphabet is kept, so that the order of the inputs does not decide. */
function note(found: IdleByKey, key: string, idle: IdleChange | undefined): void {
  const earlier = found.get(key);
  if (!idle || earlier === null) found.set(key, null);
  else if (!earlier || byText(idle.reason, earlier.reason) < 0) found.set(key, idle);
}

/** Tries the changes that have had no effect so far, and notes each in the map that it comes with. */
function tally(whatIf: WhatIf, ...groups: [IdleByKey, Change[]][]): void {
  const open = groups.flatMap(([found, changes]) =>
    changes.filter(({ key }) => found.get(key) !== null).map((change) => ({ found, change })),
  );
  const idle = idleAmong(
    whatIf,
    open.map(({ change }) => change),
  );
  for (const [index, { found, change }] of open.entries()) note(found, change.key, idle[index]);
}

function idleOf(found: IdleByKey): IdleChange[] {
  return [...found.values()].filter((idle) => idle !== null);
}
