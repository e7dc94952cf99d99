import { isModelled } from '../../conf/settings.js';
import { shortKey } from '../../output/sweep-verdict.js';
import type { Scenario } from '../../scenario/schema.js';
import { publicConf, publicScenario } from '../../scenario/secrets.js';
import type { PageCandidate, TunePage, TunePoint } from '../data.js';
import { presentText } from './setting-lines.js';
import { pointFigures } from './sweep.js';

const MAX_CANDIDATES = 200;

export interface TuneConclusion {
  /** Under today's settings. */
  scenario: Scenario;
  verdict: string;
  warning?: string;
  notes?: string[];
  before: PageCandidate;
  /** Absent where nothing was found. */
  after: PageCandidate | undefined;
  tradeOff: PageCandidate[];
  costUnit: string;
}

const identityOf = ({ conf }: PageCandidate): string => JSON.stringify(Object.entries(conf).sort());

export function digestTune(conclusion: TuneConclusion): TunePage {
  const { verdict, warning, notes = [], before, after, tradeOff, costUnit } = conclusion;
  const scenario = publicScenario(conclusion.scenario);
  const named = [before, ...(after ? [after] : [])];
  const others = new Map(tradeOff.map((candidate) => [identityOf(candidate), candidate]));
  for (const candidate of named) others.delete(identityOf(candidate));
  const cheapest = [...others.values()].sort((a, b) => a.cost - b.cost).slice(0, MAX_CANDIDATES);
  const pointOf = ({ conf, figures, cost }: PageCandidate, point: number): TunePoint => ({
    point,
    scenario: 0,
    overrides: { conf: publicConf(conf) },
    figures: pointFigures(figures),
    label:
      Object.entries(publicConf(conf))
        .map(([key, value]) => `${shortKey(key)}=${value}`)
        .join(', ') || "today's settings",
    cost,
    role: point === 0 ? 'today' : point < named.length ? 'chosen' : 'other',
  });
  return {
    kind: 'tune',
    title: scenario.name ?? 'scenario',
    verdict,
    warning,
    notes,
    costUnit,
    changes: Object.entries(publicConf(after?.conf ?? {})).map(([key, value]) => ({
      key,
      before: (isModelled(key) && presentText(scenario, key)) || 'not set',
      after: String(value),
    })),
    points: [...named, ...cheapest].map(pointOf),
  };
}
