import { Baseline, type BaselineResult, parseBaseline } from '../analysis/check/baseline.js';
import { type CheckInput, checkedVariants, checkInputs, partCount } from '../analysis/check/check.js';
import { type Checked, checkReportOf, type Status } from '../analysis/check/results.js';
import { withIdle } from '../analysis/reach/idle-change.js';
import { IdleSearch } from '../analysis/reach/idle-search.js';
import { sizeOf } from '../analysis/sweep/shard.js';
import { BASELINE_TOLERANCE } from '../calibration/check.js';
import { checkSetting } from '../conf/settings.js';
import { InputError } from '../input/input-error.js';
import { readText } from '../node/files.js';
import { type Found, searchInputs } from '../node/find-inputs.js';
import { Workers } from '../node/workers.js';
import { checkMarkdown, checkText } from '../output/check-text.js';
import { errorText } from '../output/error-text.js';
import { idleMarkdown, withIdleNotes } from '../output/idle-text.js';
import { jsonText } from '../output/json.js';
import { JUNIT_SIGNATURE, junitText } from '../output/junit.js';
import { leftOutMarkdown } from '../output/left-out-text.js';
import { MARKDOWN_SIGNATURE } from '../output/markdown.js';
import { parseShare } from '../quantities/units.js';
import { parseExpectationText } from '../scenario/expectation.js';
import type { CHECK_FLAGS } from './command-flags.js';
import { jobsFlag, shardFlag, trialsFlag } from './flag-values.js';
import type { Given } from './flags.js';
import { logOptionsFrom, withSkippedNoted } from './input.js';
import { namedFile } from './named-file.js';
import { warnOfIdle } from './no-effect.js';
import { axesFrom, whatIfFrom } from './overrides.js';
import { withProgress } from './progress.js';
import { styleOf } from './terminal.js';

type CheckFlags = Given<typeof CHECK_FLAGS>;

const EXIT_STATUS: Readonly<Record<Status, number>> = { passed: 0, known: 0, failed: 1, error: 2, unsure: 3 };
const UNDER_WAY_PER_THREAD = 8;

async function baselineFrom(
  { baseline: files, tolerance: text }: CheckFlags,
  found: Found[],
): Promise<Baseline | undefined> {
  if (!files && text !== undefined) throw new InputError('--tolerance needs --baseline.', 'Give both, or neither.');
  if (!files) return undefined;
  const tolerance = parseShare(text ?? BASELINE_TOLERANCE);
  // A bare 10 is far more likely meant as 10% than as a gate that never shuts.
  if (tolerance === undefined || (tolerance >= 1 && !text?.includes('%')))
    throw new InputError(`--tolerance cannot be ${text}.`, 'Write a share, such as 10%.');
  const results: BaselineResult[][] = [];
  for (const file of files) results.push(parseBaseline(await readText(file), file));
  return new Baseline(results.flat(), new Set(found.map(({ path }) => path)), tolerance);
}

/** Each mistake once, however many combinations meet it. */
function mistakesText(results: Checked[]): string {
  const texts = results
    .flatMap(({ errors = [] }) => errors)
    .map(({ message, hint, position }) => errorText(new InputError(message, hint, position), styleOf(process.stderr)));
  return [...new Set(texts)].map((text) => `\n${text}`).join('');
}

export async function main(operands: string[], flags: CheckFlags): Promise<number> {
  const { overrides, reviewed } = await whatIfFrom(flags);
  for (const [key, value] of Object.entries(overrides.conf ?? {})) checkSetting(key, value);
  const [vary, trials, shard] = [axesFrom(flags.vary), trialsFlag(flags.trials), shardFlag(flags.shard)];
  const expect = (flags.expect ?? []).map(parseExpectationText);
  const logOptions = logOptionsFrom(flags);
  const writeJunit = namedFile(flags.junit, JUNIT_SIGNATURE);
  const writeComment = namedFile(flags.markdown, MARKDOWN_SIGNATURE);
  const { found, leftOut } = await searchInputs(operands, logOptions.since);
  const baseline = await baselineFrom(flags, found);
  const idleSearch = new IdleSearch(overrides);

  const results: Checked[] = [];
  await Workers.with(jobsFlag(flags.jobs), ({ load, runMany, jobs }) =>
    withProgress('Checking', async (show) => {
      const inputs = found.map(
        ({ path, job }): CheckInput => ({
          file: path,
          job,
          async load() {
            const loaded = reviewed(withSkippedNoted(await load({ path, ...logOptions }), path));
            idleSearch.consider(loaded, { axes: vary, variants: checkedVariants(loaded, vary) });
            return loaded;
          },
        }),
      );
      const parts = checkInputs(inputs, {
        runMany,
        expect,
        vary,
        overrides,
        trials,
        shard,
        width: UNDER_WAY_PER_THREAD * jobs,
      });
      const total = sizeOf(partCount(inputs, vary), shard);
      let done = 0;
      for await (const part of parts) {
        results.push(...part.map((result) => baseline?.weigh(result) ?? result));
        show(++done / total);
      }
    }),
  );
  const idle = warnOfIdle(idleSearch.found, flags);

  const report = checkReportOf(results);
  if (flags.json)
    process.stdout.write(jsonText(withIdle({ ...report, ...(leftOut.length > 0 && { left_out: leftOut }) }, idle)));
  else process.stdout.write(checkText(report, leftOut, styleOf(process.stdout)));
  process.stderr.write(mistakesText(results));
  await writeJunit?.(junitText(withIdleNotes(report, idle), leftOut));
  await writeComment?.(checkMarkdown(report) + idleMarkdown(idle) + leftOutMarkdown(leftOut));
  return EXIT_STATUS[report.status];
}
