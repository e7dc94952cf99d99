import { type Outlook, outlookOf } from '../../analysis/audit/outlook.js';
import { fitInput, type OtherRuns } from '../../analysis/fit-input.js';
import { confidenceOf } from '../../assess/doubt.js';
import { Runner } from '../../assess/runner.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { runInTurn } from '../drive.js';
import { pageScenario } from '../page-scenario.js';
import { logNameOf } from '../remote/address.js';
import { AuditCache } from './cache.js';
import { type LogRequest, loggedScenarioOf } from './read-run.js';
import { reasonOf } from './reason.js';

/** A job's logs, and the key under which what is learnt of them goes. */
export interface JobRequest {
  key: string;
  name: string;
  main: LogRequest;
  history: LogRequest[];
}

async function fittedScenarioOf({ name, main, history }: JobRequest): Promise<Scenario> {
  const logs: OtherRuns['logs'] = [];
  for (const other of history) logs.push({ name: logNameOf(other.path), scenario: await loggedScenarioOf(other) });
  const others = logs.length > 0 ? { name: logNameOf(main.path), logs, skipped: [] } : undefined;
  return fitInput({ scenario: { ...(await loggedScenarioOf(main)), name }, base: undefined, history: others }).scenario;
}

/** Fits a job's model, asks it about the next runs, and keeps both. */
export async function modelJob(request: JobRequest): Promise<Outlook> {
  let model: Scenario;
  let outlook: Outlook;
  try {
    model = await fittedScenarioOf(request);
    outlook = await outlookOf(model, Runner.on(runInTurn()));
  } catch (error) {
    const doubt = { text: reasonOf(error), stages: [], settle_with: 'Give its log to `spillway run`.' };
    return { confidence: confidenceOf([{ ...doubt, kind: 'not_fitted', certainty: 'none' }]) };
  }
  const cache = new AuditCache(request.main.cache);
  cache.write(request.key, 'model', pageScenario(model));
  cache.write(request.key, 'job', outlook);
  return outlook;
}
