import { join } from 'node:path';
import { idleSentences, withIdle } from '../analysis/reach/idle-change.js';
import { idleInSweep, withIdleKeys } from '../analysis/reach/idle-search.js';
import { hasAllPrices, planSweep, type SweepPlan } from '../analysis/sweep/plan.js';
import { JobRanker } from '../analysis/sweep/ranked-jobs.js';
import { Ranking } from '../analysis/sweep/ranking.js';
import { type SweepRow, sweepColumns, sweepRecord, sweepRows } from '../analysis/sweep/rows.js';
import { type Shard, sizeOf } from '../analysis/sweep/shard.js';
import { mapInOrder, toArray } from '../assess/in-order.js';
import { InputError } from '../input/input-error.js';
import { choicesHint } from '../input/suggest.js';
import { FIGURE_NAMES, type FigureName } from '../model/metrics.js';
import { type Found, searchInputs } from '../node/find-inputs.js';
import { StagedFiles } from '../node/staged-files.js';
import { Workers } from '../node/workers.js';
import { csvLine } from '../output/csv-writer.js';
import { jsonText } from '../output/json.js';
import { leftOutNotes } from '../output/left-out-text.js';
import { MARKDOWN_SIGNATURE } from '../output/markdown.js';
import { type SweepView, sweepMarkdown, sweepText } from '../output/sweep-text.js';
import { doubtWarnings } from '../output/sweep-verdict.js';
import { printable } from '../output/text.js';
import { counted, formatCount } from '../quantities/format.js';
import type { Scenario } from '../scenario/schema/schema.js';
import type { SWEEP_FLAGS } from './command-flags.js';
import { jobsFlag, shardFlag, sinceFlag, trialsFlag } from './flag-values.js';
import type { Given } from './flags.js';
import { logOptionsFrom, withSkippedNoted } from './input.js';
import { namedFile } from './named-file.js';
import { warnOfIdle } from './no-effect.js';
import { showReport } from './open.js';
import { axesFrom, whatIfFrom } from './overrides.js';
import { withProgress } from './progress.js';
import { type ResultsOf, resultsFolder, writesFiles } from './results-folder.js';
import { runCommandOf } from './run-command.js';
import { styleOf, warn } from './terminal.js';
import { limitHeapGrowth } from './v8-flags.js';

const MANY_POINTS = 5000;

type SweepFlags = Given<typeof SWEEP_FLAGS>;

function metricFlag(text: string | undefined): FigureName | undefined {
  if (text === undefined) return undefined;
  const metric = FIGURE_NAMES.find((name) => name === text);
  if (metric) return metric;
  throw new InputError(
    `--best cannot be ${text}.`,
    choicesHint(FIGURE_NAMES.find((name) => name.startsWith(text)) ?? text, FIGURE_NAMES),
  );
}

async function loadAll(found: Found[], flags: SweepFlags, workers: Workers): Promise<Scenario[]> {
  const options = logOptionsFrom(flags);
  const inputs = await withProgress('Reading', (show) => {
    let done = 0;
    const load = (path: string): Promise<Scenario> =>
      workers
        .load({ path, ...options })
        .then((loaded) => withSkippedNoted(loaded, path))
        .finally(() => show(++done / found.length));
    return toArray(mapInOrder(found, 2 * workers.jobs, ({ path }) => load(path)));
  });
  // Rows must tell their inputs apart, as those of monday/job.yaml and tuesday/job.yaml.
  const isUnique = new Set(inputs.map(({ name }) => name)).size === inputs.length;
  return isUnique ? inputs : inputs.map((input, index) => ({ ...input, name: found[index].path }));
}

function shardWarnings(plan: SweepPlan, shard: Shard | undefined): string[] {
  if (!shard || shard.count === 1) return [];
  const part = `${formatCount(sizeOf(plan.points, shard))} of the sweep's ${counted(plan.points, 'row')}`;
  return [`This is shard ${shard.index} of ${shard.count}, with ${part}.`];
}

function resultsOf(operands: string[], found: Found[], scenarios: Scenario[], shard: Shard | undefined): ResultsOf {
  const part = shard ? `sweep-${shard.index}-of-${shard.count}` : 'sweep';
  return found.length === 1
    ? { name: scenarios[0].name, part, paths: [found[0].path], scenarios }
    : { name: part, paths: operands, scenarios };
}

export async function main(operands: string[], flags: SweepFlags): Promise<number> {
  const { overrides, reviewed } = await whatIfFrom(flags);
  const [vary, trials, shard] = [axesFrom(flags.vary), trialsFlag(flags.trials), shardFlag(flags.shard)];
  const metric = metricFlag(flags.best);
  const writeComment = namedFile(flags.markdown, MARKDOWN_SIGNATURE);

  return Workers.with(jobsFlag(flags.jobs), async (workers) => {
    const { runMany } = workers;
    const { found, leftOut } = await searchInputs(operands, sinceFlag(flags.since));
    const inputs = (await loadAll(found, flags, workers)).map(reviewed);
    const plan = withIdleKeys(planSweep(inputs, vary, overrides));
    const ranking = new Ranking(metric, hasAllPrices(plan));
    const idle = warnOfIdle(idleInSweep(inputs, vary, overrides), flags);
    const withNotes = (view: SweepView): SweepView => ({
      ...view,
      warnings: [...idleSentences(idle), ...view.warnings],
    });
    const ranker = new JobRanker(plan, ranking);
    const columns = sweepColumns(plan, trials !== undefined);
    const total = sizeOf(plan.points, shard);
    if (total > MANY_POINTS) limitHeapGrowth(20);
    const commands = plan.series.map(({ input, scenario, variant }) =>
      runCommandOf(found[input].path, flags, scenario, overrides, variant),
    );
    let done = 0;

    const out = resultsFolder(flags.out, resultsOf(operands, found, inputs, shard));
    const view = await StagedFiles.write(out, async (files): Promise<SweepView> => {
      const page = writesFiles(flags)
        ? (await import('../node/report.js')).stageSweepReport(files, plan, ranking, commands)
        : undefined;
      const writeMarkdown = files.create('sweep.md', MARKDOWN_SIGNATURE);
      const append = files.createGrowing('sweep.csv', 'point,scenario,', csvLine(columns), (path) =>
        warn(`Stopped after ${formatCount(done)} of ${counted(total, 'row')}. They are kept in ${path}`),
      );
      const take = (row: SweepRow): void => {
        const record = sweepRecord(plan, row);
        append(csvLine(columns.map((name) => record[name])));
        const noted = withIdle(record, idle, plan.series[row.series].scenario.name);
        if (flags.json) process.stdout.write(`${done === 0 ? '[' : ','}${jsonText([noted]).slice(1, -3)}`);
        ranker.add(row);
        page?.add(row);
        done++;
      };
      const concluded = await withProgress('Simulating', async (show) => {
        for await (const row of sweepRows(plan, { runMany, trials, shard })) {
          take(row);
          show(done / total);
        }
        const judged = await ranker.conclude(runMany, trials);
        return {
          plan,
          ranking,
          warnings: [...doubtWarnings(judged), ...shardWarnings(plan, shard), ...leftOutNotes(leftOut, 'job')],
          rankedJobs: judged,
        };
      });
      writeMarkdown(sweepMarkdown(withNotes(concluded)));
      page?.write(withNotes(concluded));
      return concluded;
    });
    if (flags.json) for (const warning of view.warnings) warn(warning);
    await writeComment?.(sweepMarkdown(withNotes(view)));
    if (flags.json) process.stdout.write(done === 0 ? '[]\n' : '\n]\n');
    else {
      process.stdout.write(sweepText(view, styleOf(process.stdout)));
      process.stderr.write(`\nWrote sweep.csv, sweep.md and report.html to ${printable(out)}\n`);
    }
    if (flags.open) await showReport(join(out, 'report.html'));
    return 0;
  });
}
