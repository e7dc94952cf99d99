import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Outlook, outlookOf } from '../../analysis/audit/outlook.js';
import { fitInput, type OtherRuns } from '../../analysis/fit-input.js';
import { confidenceOf } from '../../assess/doubt.js';
import { runInTurn } from '../../assess/drive.js';
import { Runner } from '../../assess/runner.js';
import { Simulator } from '../../engine/simulator.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { cachedFits } from '../cache/fits.js';
import { openCache } from '../cache/open.js';
import { pageScenario } from '../page-scenario.js';
import { logNameOf } from '../remote/address.js';
import { RemoteError } from '../remote/remote-error.js';
import { pack } from '../report.js';
import { type LogRequest, loggedScenarioOf } from './read-run.js';
import { reasonOf } from './reason.js';

export interface ModelledJob {
  outlook: Outlook;
  /** Its fitted scenario as a page carries it, or '' where none could be made. */
  packedModel: string;
}

/** A job's logs. */
export interface JobRequest {
  name: string;
  main: LogRequest;
  history: LogRequest[];
}

async function fittedScenarioOf({ name, main, history }: JobRequest, simulator: Simulator): Promise<Scenario> {
  const logs: OtherRuns['logs'] = [];
  for (const other of history) logs.push({ name: logNameOf(other.path), scenario: await loggedScenarioOf(other) });
  const others = logs.length > 0 ? { name: logNameOf(main.path), logs, skipped: [] } : undefined;
  const scenario = { ...(await loggedScenarioOf(main)), name };
  return fitInput(
    { scenario, base: undefined, history: others, isFromLog: true },
    { memo: cachedFits(() => openCache(main.cache)), simulator },
  ).scenario;
}

/** Fits a job's model, and asks it about the next runs. */
export async function modelJob(request: JobRequest): Promise<ModelledJob> {
  try {
    const simulator = new Simulator();
    const model = await fittedScenarioOf(request, simulator);
    return {
      outlook: await outlookOf(model, Runner.on(runInTurn(simulator, () => nextTurn()))),
      packedModel: pack(pageScenario(model)),
    };
  } catch (error) {
    if (error instanceof RemoteError && error.affectsAllLogs) throw error;
    const doubt = { text: reasonOf(error), stages: [], settle_with: 'Give its log to `spillway run`.' };
    const confidence = confidenceOf([{ ...doubt, kind: 'not_fitted', certainty: 'none' }]);
    return { outlook: { confidence }, packedModel: '' };
  }
}
