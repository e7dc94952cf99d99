import { setImmediate as nextTurn } from 'node:timers/promises';
import { idleChanges } from '../analysis/reach/idle-finder.js';
import { type Summary, type SummaryOptions, summarize } from '../analysis/summary.js';
import { drive, runInTurn } from '../assess/drive.js';
import { simulationsOfOneJob } from '../assess/simulate.js';
import type { EventRow, Observer, RunResult, TaskRow } from '../engine/results.js';
import { Simulator } from '../engine/simulator.js';
import { EVENTS_CSV, STAGES_CSV, TASKS_CSV, TIMELINE_CSV } from '../output/csv.js';
import { jsonText } from '../output/json.js';
import { Timeline } from '../output/timeline.js';
import type { RunCommand } from '../report/command.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { CsvFile } from './csv-file.js';
import { StagedFiles } from './staged-files.js';

export interface RunOptions extends Omit<SummaryOptions, 'runMany'> {
  /** The folder for summary.json, report.html and the CSV files. Without it nothing is written. */
  out?: string;
  /** From 0 to 1, over all trials. */
  onProgress?(share: number): void;
}

export interface RunOutput {
  summary: Summary;
  /** Empty where nothing was written. */
  timeline: Timeline;
}

const SUMMARY_SIGNATURE = '{\n  "outcome": ';

/** All that `spillway run` does, short of printing. */
export function runScenario(scenario: Scenario, options: RunOptions = {}): Promise<RunOutput> {
  return runOn(new Simulator(), scenario, options);
}

/** The same on a simulator that may have played some of the runs already. The page offers `command` to copy. */
export async function runOn(
  simulator: Simulator,
  scenario: Scenario,
  options: RunOptions,
  command?: RunCommand,
): Promise<RunOutput> {
  const { out, trials = 1, idle = idleChanges(scenario), onProgress } = options;
  const timeline = new Timeline();
  const report = (done: number): Promise<void> => {
    onProgress?.(Math.min(1, done / trials));
    return nextTurn();
  };
  const simulate = (observer?: Observer): Promise<RunResult> =>
    drive(simulationsOfOneJob(simulator)(scenario, observer), ({ progress }) => report(progress));
  const analyse = (result: RunResult): Promise<Summary> =>
    summarize(scenario, result, {
      ...options,
      idle,
      runMany: runInTurn(simulator, ({ progress }, done) => report(1 + done + progress)),
    });
  if (out === undefined) return { summary: await analyse(await simulate()), timeline };

  const { Recorder, stageRunReport } = await import('./report.js');
  const recorder = new Recorder(timeline);
  return StagedFiles.write(out, async (files) => {
    const tasks = new CsvFile(files, TASKS_CSV);
    const events = new CsvFile(files, EVENTS_CSV);
    const samples = new CsvFile(files, TIMELINE_CSV);
    const stages = new CsvFile(files, STAGES_CSV);
    const writeReport = stageRunReport(files, scenario, command);
    const writeSummary = files.create('summary.json', SUMMARY_SIGNATURE);
    const result = await simulate({
      task(row: TaskRow): void {
        tasks.add(row);
        recorder.task(row);
      },
      event(row: EventRow): void {
        events.add(row);
        recorder.event(row);
      },
      skipped: (row) => recorder.skipped(row),
      sample: (row) => recorder.sample(row),
    });
    tasks.end();
    events.end();
    samples.end(timeline.rows());
    const summary = await analyse(result);
    stages.end(summary.stages);
    writeReport(summary, recorder);
    writeSummary(jsonText(summary));
    return { summary, timeline };
  });
}
