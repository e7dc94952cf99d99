import type { VNode } from 'preact';
import { commandOfLog, type RunCommand } from '../command.js';
import type { AuditPage, DiffPage, PagePoint, SweepPage, TunePage } from '../data.js';
import { auditPoint } from './audit/address.js';
import { AuditView } from './audit/audit-view.js';
import { DiffView, diffPoint } from './diff/diff-view.js';
import { pointHash } from './parts/links.js';
import { jobsOf } from './sweep/jobs.js';
import { SweepPageView } from './sweep/sweep-view.js';
import { TuneView } from './sweep/tune-view.js';

export type OverviewData = SweepPage | TunePage | AuditPage | DiffPage;

/** The simulation that an address names. */
export function pointAt(data: OverviewData, hash: string): Pick<PagePoint, 'scenario' | 'overrides'> | undefined {
  if (data.kind === 'audit') return auditPoint(data, hash);
  if (data.kind === 'diff') return diffPoint(hash);
  const points: PagePoint[] = data.kind === 'tune' ? data.points : jobsOf(data).flatMap((job) => job.points);
  const opened = points.find((point) => pointHash(point) === hash);
  return opened && { scenario: opened.scenario, overrides: opened.overrides };
}

/** The command that gives one of the page's scenarios. */
export function commandAt(data: OverviewData, scenario: number): RunCommand {
  if (data.kind !== 'audit') return data.commands[scenario];
  return commandOfLog(data.jobs[scenario].log, data.jobs[scenario].history_logs, data.keepsNames);
}

export function OverviewView({ data }: { data: OverviewData }): VNode {
  if (data.kind === 'sweep') return <SweepPageView page={data} />;
  if (data.kind === 'diff') return <DiffView page={data} />;
  return data.kind === 'tune' ? <TuneView page={data} /> : <AuditView page={data} />;
}
