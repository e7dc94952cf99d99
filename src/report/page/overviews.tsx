import type { VNode } from 'preact';
import type { Overrides } from '../../scenario/overrides.js';
import type { AuditPage, PagePoint, SweepPage, TunePage } from '../data.js';
import { AuditView, auditPoint } from './audit/audit-view.js';
import { pointHash } from './parts/links.js';
import { typedPoint } from './sweep/any-point.js';
import { SweepView } from './sweep/sweep-view.js';
import { TuneView } from './sweep/tune-view.js';

export type OverviewData = SweepPage | TunePage | AuditPage;

/** The simulation that an address names. */
export function pointAt(data: OverviewData, hash: string): Pick<PagePoint, 'scenario' | 'overrides'> | undefined {
  if (data.kind === 'audit') return auditPoint(data, hash);
  const points: PagePoint[] = data.points;
  return (
    points.find((point) => pointHash(point) === hash) ?? (data.kind === 'sweep' ? typedPoint(data, hash) : undefined)
  );
}

/** What makes one of the page's scenarios of its input, where it is a variant. */
export function impliedBy(data: OverviewData, scenario: number): Overrides {
  return (data.kind === 'sweep' && data.variants[scenario]) || {};
}

export function OverviewView({ data }: { data: OverviewData }): VNode {
  if (data.kind === 'sweep') return <SweepView page={data} />;
  return data.kind === 'tune' ? <TuneView page={data} /> : <AuditView page={data} />;
}
