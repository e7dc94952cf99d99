import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Audit } from '../analysis/audit/results.js';
import type { Diff } from '../analysis/diff/results.js';
import type { Summary } from '../analysis/summary.js';
import type { SweepPlan } from '../analysis/sweep/plan.js';
import type { Ranking } from '../analysis/sweep/ranking.js';
import type { SweepRow } from '../analysis/sweep/rows.js';
import type { Tuning } from '../analysis/tune/tune.js';
import type { Edit } from '../definitions/edits.js';
import { diffMarkdown } from '../output/diff-text.js';
import { withVerdict } from '../output/diff-verdict.js';
import { jsonText } from '../output/json.js';
import { MARKDOWN_SIGNATURE } from '../output/markdown.js';
import type { SweepView } from '../output/sweep-text.js';
import { NO_COMMAND, type RunCommand } from '../report/command.js';
import type { PageData } from '../report/data.js';
import { digestAudit } from '../report/digest/audit.js';
import { digestDiff } from '../report/digest/diff.js';
import type { Recorder } from '../report/digest/recorder.js';
import { digestRun } from '../report/digest/run.js';
import { SweepDigest } from '../report/digest/sweep.js';
import { digestTune } from '../report/digest/tune.js';
import { PAGE_SIGNATURE, type PageAssets, pageDocument } from '../report/document.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { scaledTableOf } from '../scenario/what-if/scale-keys.js';
import { PACKAGE_FOLDER } from './package.js';
import { pageScenario } from './page-scenario.js';
import { StagedFiles } from './staged-files.js';

export { Recorder } from '../report/digest/recorder.js';

const REPORT_NAME = 'report.html';
/** Mail and ticket systems take a file of this size. */
const MAX_PAGE_BYTES = 2_900_000;
/** That leaves room for the page's code, and for the scenarios without which no point opens. */
const MAX_SWEEP_BYTES = 1_800_000;

export const pack = (value: unknown): string => gzipSync(JSON.stringify(value)).toString('base64');

/** Scenarios get the room that the rest leaves. Without its scenario, a run is shown but cannot be simulated again. */
function pageWith<T>(data: PageData, owners: T[], packedOf: (owner: T) => string): { text: string; carried: string[] } {
  const assets: PageAssets = JSON.parse(readFileSync(join(PACKAGE_FOLDER, 'dist/report-page.json'), 'utf8'));
  const packedData = pack(data);
  let roomBytes = MAX_PAGE_BYTES - Buffer.byteLength(pageDocument(assets, packedData, []));
  const carried = owners.map((owner) => {
    const packed = roomBytes > 0 ? packedOf(owner) : '';
    roomBytes -= packed.length + 1;
    return roomBytes > 0 ? packed : '';
  });
  return { text: pageDocument(assets, packedData, carried), carried };
}

function pageText(data: PageData, scenarios: Scenario[], namedTables?: string[]): string {
  return pageWith(data, scenarios, (scenario) => pack(pageScenario(scenario, namedTables))).text;
}

/** Claims report.html among a run's files. The function that it returns writes the page. */
export function stageRunReport(
  files: StagedFiles,
  scenario: Scenario,
  command: RunCommand = NO_COMMAND,
): (summary: Summary, recorder: Recorder) => void {
  const write = files.create(REPORT_NAME, PAGE_SIGNATURE);
  return (summary: Summary, recorder: Recorder): void =>
    write(pageText({ kind: 'run', run: digestRun(scenario, summary, recorder), command }, [scenario]));
}

export interface SweepReport {
  add(row: SweepRow): void;
  write(view: SweepView): void;
}

/** Claims report.html among a sweep's files, and follows its rows. */
export function stageSweepReport(
  files: StagedFiles,
  plan: SweepPlan,
  ranking: Ranking,
  commands: RunCommand[],
): SweepReport {
  const write = files.create(REPORT_NAME, PAGE_SIGNATURE);
  const digest = new SweepDigest(plan, ranking, commands);
  const scenarios = plan.series.map(({ scenario }) => scenario);
  const tables = plan.keys.flatMap((key) => scaledTableOf(key) ?? []);
  const fits = (page: PageData): boolean => pack(page).length <= MAX_SWEEP_BYTES;
  return {
    add: (row) => digest.add(row),
    write: (view) => write(pageText(digest.page(view, fits), scenarios, tables)),
  };
}

/** Returns the page's path. */
export async function writeTuneReport(
  folder: string,
  scenario: Scenario,
  tuning: Tuning,
  edits: Edit[],
  command: RunCommand = NO_COMMAND,
): Promise<string> {
  const text = pageText(digestTune(scenario, tuning, edits, command), [scenario]);
  await StagedFiles.write(folder, (files) => files.create(REPORT_NAME, PAGE_SIGNATURE)(text));
  return join(folder, REPORT_NAME);
}

/**
 * Claims report.html among an audit's files. The function that it returns writes the page, and returns the scenarios
 * that it carries.
 */
export function stageAuditReport(
  files: StagedFiles,
): (audit: Audit, packedModelOf: (name: string) => string) => string[] {
  const write = files.create(REPORT_NAME, PAGE_SIGNATURE);
  return (audit: Audit, packedModelOf: (name: string) => string): string[] => {
    const page = digestAudit(audit);
    const { text, carried } = pageWith(page, page.jobs, ({ name }) => packedModelOf(name));
    write(text);
    return carried;
  };
}

const DIFF_SIGNATURE = '{\n  "verdict": ';

/** `scenarios` are the two recorded runs, each under the what-if that it was compared under. */
export async function writeDiffFiles(
  folder: string,
  diff: Diff,
  scenarios: Scenario[],
  commands: RunCommand[],
): Promise<void> {
  await StagedFiles.write(folder, (files) => {
    files.create(REPORT_NAME, PAGE_SIGNATURE)(pageText(digestDiff(diff, commands), scenarios));
    files.create('diff.md', MARKDOWN_SIGNATURE)(diffMarkdown(diff));
    files.create('diff.json', DIFF_SIGNATURE)(jsonText(withVerdict(diff)));
  });
}
