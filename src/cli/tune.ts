import { idleSentences, withIdle } from '../analysis/reach/idle-change.js';
import { idleChanges } from '../analysis/reach/idle-finder.js';
import type { GoalOptions } from '../analysis/tune/goal.js';
import { lengthToTune, scenarioToTune } from '../analysis/tune/stream-goal.js';
import { tune } from '../analysis/tune/tune.js';
import { confidenceOf, doubtText } from '../assess/doubt.js';
import { editsIn } from '../definitions/edits.js';
import { Simulator } from '../engine/simulator.js';
import { InputError } from '../input/input-error.js';
import { Workers } from '../node/workers.js';
import { blockingDoubts } from '../output/doubts/doubt-text.js';
import { jsonText } from '../output/json.js';
import { printable } from '../output/text.js';
import { tuneText } from '../output/tune-text.js';
import { parseDuration, parseNumber } from '../quantities/units.js';
import { followedBy } from '../report/command.js';
import { parseExpectationText } from '../scenario/expectation.js';
import type { TUNE_FLAGS } from './command-flags.js';
import { factorFlag, jobsFlag, trialsFlag } from './flag-values.js';
import type { Given } from './flags.js';
import { fittedWithProgress, statedInputFrom } from './input.js';
import { warnOfIdle } from './no-effect.js';
import { showReport } from './open.js';
import { whatIfFrom } from './overrides.js';
import { withProgress } from './progress.js';
import { resultsFolder, writesFiles } from './results-folder.js';
import { runCommandOf } from './run-command.js';
import { styleOf, warn } from './terminal.js';
import { limitHeapGrowth } from './v8-flags.js';

type TuneFlags = Given<typeof TUNE_FLAGS>;

const NOTHING_FOUND = 1;
const CANNOT_TELL = 3;

function maxTimeFlag(text: string | undefined): GoalOptions['maxTime'] {
  if (text === undefined) return undefined;
  if (text.toLowerCase() === 'any') return { ms: Infinity };
  if (/[x%]$/i.test(text)) return { timesToday: factorFlag('max-time', text) as number };
  // A bare number could be a factor or a time.
  const ms = parseNumber(text) === undefined ? parseDuration(text) : undefined;
  if (ms) return { ms };
  throw new InputError(
    `--max-time cannot be ${text}.`,
    "Write a time such as 45min, a multiple of today's such as 1.5x, or any.",
  );
}

function priceFlag(flag: string, text: string | undefined): number | undefined {
  const price = parseNumber(text);
  if (text === undefined || price !== undefined) return price;
  throw new InputError(`--${flag} cannot be ${text}.`, 'Write a number with no currency, such as 0.04.');
}

function goalFrom(flags: TuneFlags): GoalOptions {
  const headroom = factorFlag('headroom', flags.headroom);
  if (headroom !== undefined && headroom < 1)
    throw new InputError(
      `--headroom cannot be ${flags.headroom}.`,
      "Write how many times today's data, from 1 up, such as 1.5.",
    );
  const prices = {
    gb_hour: priceFlag('gb-hour-price', flags['gb-hour-price']),
    core_hour: priceFlag('core-hour-price', flags['core-hour-price']),
  };
  if (prices.gb_hour === 0 && prices.core_hour === 0)
    throw new InputError('Both prices are 0, so nothing is cheaper.', 'Raise one.');
  return {
    headroom,
    prices,
    trials: trialsFlag(flags.trials),
    maxTime: maxTimeFlag(flags['max-time']),
    expect: (flags.expect ?? []).map(parseExpectationText),
  };
}

export async function main([path]: string[], flags: TuneFlags): Promise<number> {
  const { overrides, applyTo, definitions: ofFlags } = await whatIfFrom(flags);
  const [goal, jobs] = [goalFrom(flags), jobsFlag(flags.jobs)];
  const input = await statedInputFrom(path, flags);
  const simulator = new Simulator();
  const { scenario: given } = await fittedWithProgress(input, simulator);
  const asked = applyTo(given);
  const scenario = scenarioToTune(asked, goal.expect);
  const idle = warnOfIdle(idleChanges(given, overrides), flags);

  const doubts = blockingDoubts(scenario);
  if (doubts.length > 0) {
    warn(`${scenario.name} cannot be tuned. ${doubts.map(doubtText).join(' ')}`);
    const contradiction = scenario.fit?.replay?.contradiction?.text ?? null;
    if (flags.json)
      process.stdout.write(
        jsonText(withIdle({ conf: null, ...confidenceOf(doubts), summary: null, contradiction }, idle)),
      );
    return CANNOT_TELL;
  }

  limitHeapGrowth(100);
  const tuning = await Workers.with(
    jobs,
    ({ runMany }) => withProgress('Searching', () => tune(scenario, { ...goal, runMany, givenScale: overrides.scale })),
    simulator,
  );
  const definitions = [...input.definitions, ...ofFlags];
  const edits =
    definitions.length > 0
      ? editsIn(
          definitions,
          tuning.changes.map(({ key, after }) => [key, after]),
          scenario,
        )
      : [];
  process.stdout.write(
    flags.json
      ? jsonText(withIdle({ ...tuning, edits }, idle))
      : tuneText(scenario, tuning, edits, styleOf(process.stdout)),
  );
  const results = { name: scenario.name, part: 'tune', paths: [path], scenarios: [input.scenario] };
  const out = writesFiles(flags) ? resultsFolder(flags.out, results) : undefined;
  if (out !== undefined) {
    const { writeTuneReport } = await import('../node/report.js');
    const report = await writeTuneReport(
      out,
      scenario,
      { ...tuning, notes: [...idleSentences(idle), ...tuning.notes] },
      edits,
      followedBy(runCommandOf(path, flags, scenario, overrides), lengthToTune(asked, goal.expect) ?? {}),
    );
    if (!flags.json) process.stderr.write(`\nWrote ${printable(report)}\n`);
    if (flags.open) await showReport(report);
  }
  return tuning.conf ? 0 : NOTHING_FOUND;
}
