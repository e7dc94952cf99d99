import type * as Results from '../../src/engine/results.js';
import type * as Library from '../../src/index.js';
import { code, described, type Slots, table } from './markdown.js';

/** The engine's results are exported only as types. */
type Export = Exclude<keyof typeof Library, keyof typeof Results>;

/** A value that is no function has no parameters. */
const EXPORTS: Readonly<Record<Export, [parameters: string, meaning: string]>> = {
  loadInput: [
    '(path, { history, since, allowUrls, gcLogs, errorLogs, execution, keepNames })',
    'Reads a scenario file or a log, checked and fitted, through the cache.',
  ],
  parseScenario: ['(text)', 'Makes a scenario of YAML.'],
  validateScenario: ['(data)', 'Makes one of plain data.'],
  fitScenario: ['(scenario)', 'Adds the fit to its `observed` figures.'],
  scenarioText: ['(scenario)', 'Writes it as `import` does.'],
  applyOverrides: ['(scenario, { conf, set, scale, table_scale, seed, full })', 'Gives a changed copy.'],
  applyVariant: ['(scenario, name)', 'Gives one of its variants.'],
  simulate: [
    '(scenario, observer?)',
    "Plays one run, without findings or certainty. The observer's `task`, `event` and `sample` get the CSV rows.",
  ],
  createSimulation: [
    '(scenario, observer?)',
    'Does the same in steps, with `advance(events)`, `progress`, `skippedTasks` and `summary()`.',
  ],
  Timeline: ['', "Thins an observer's samples."],
  summarize: ['(scenario, run, { runMany })', 'Adds findings and certainty to a run.'],
  runScenario: ['(scenario, { asRecorded, trials, remedies, out })', 'Does all that `run` does, short of printing.'],
  Workers: ['.with(jobs, use)', 'Calls `use` with a `runMany` that simulates on threads.'],
  readIncident: ['(paths)', 'Reads what texts say went wrong.'],
  explain: ['(incident, { setup })', "Gives its `explanation`. `setup` has the job's `conf` and `cluster`."],
  diffRuns: ['(before, after, { runMany, whatIf })', 'Compares two runs, each a `name` with its loaded `scenario`.'],
  diffVerdict: ['(diff)', "Gives the comparison's first sentence."],
  parseAxis: ['(key, values)', 'Reads what to vary.'],
  planSweep: ['(scenarios, axes, overrides)', 'Plans a sweep.'],
  sweepRows: ['(plan, { runMany, trials, shard })', 'Yields its rows.'],
  sweepRecord: ['(plan, row)', 'Gives a row as `--json` has it.'],
  tune: ['(scenario, { runMany, headroom, maxTime, expect, trials, prices })', 'Searches as `tune` does.'],
  expectationsOf: ['(scenario)', 'Lists its expectations.'],
  parseExpectationText: ['(text)', 'Reads one as `--expect` takes it.'],
  evaluateExpectation: ['(expectation, result)', 'Tests one against a run.'],
  checkInputs: ['(inputs, { runMany })', 'Yields the results of a check.'],
  checkReportOf: ['(results)', 'Gives what `check --json` prints.'],
  parseBaseline: ['(text, file)', 'Reads that as a baseline.'],
  Baseline: ['', 'Weighs a result against those.'],
  idleChanges: ['(scenario, overrides)', 'Lists the changes that have no effect.'],
  idleInSweep: ['(scenarios, axes, overrides)', 'Does the same for a sweep.'],
  idleSentences: ['(changes)', 'Puts them into words.'],
  whyNoEffect: ['(scenario, key)', 'Says why a setting cannot matter, if it cannot.'],
  layoutOf: ['(scenario)', 'Gives what `layout` shows.'],
  nodeTypeOf: ['(name)', "Gives a machine type's size."],
  LIMITS: ['', 'Holds [the limits](limits.md).'],
  InputError: ['', 'Is thrown for bad input, with a `hint` and a `position`.'],
  ScenarioError: ['', 'Is the `InputError` for mistakes in a scenario.'],
};

export function library(): Slots {
  const rows = Object.entries(EXPORTS).map(([name, [parameters, meaning]]) => [
    code(name + parameters),
    described(name, meaning),
  ]);
  return { exports: table(['Export', 'Meaning'], rows) };
}
