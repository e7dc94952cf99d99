import type { Options } from 'yargs';
import { OUTLOOK } from '../../src/calibration/audit.js';
import { CHANCE_TRIALS, HEADROOM } from '../../src/calibration/check.js';
import { TIME_TIE } from '../../src/calibration/sweep.js';
import { GOAL, GUARDRAILS } from '../../src/calibration/tune.js';
import { COMMANDS, type CommandSpec } from '../../src/cli/commands.js';
import { FIGURE_UNITS, JOB_METRICS, STAGE_METRICS } from '../../src/model/metrics.js';
import { formatShare } from '../../src/quantities/format.js';
import { code, codeList, described, paragraphs, type Slots, splitDefault, table } from './markdown.js';

type Flag = [name: string, options: Options];

const ALL_FLAGS = Object.values(COMMANDS).flatMap(({ flags }) => Object.entries(flags));

const usesOf = ([name, { describe }]: Flag): Flag[] =>
  ALL_FLAGS.filter(([other, options]) => other === name && options.describe === describe);

const isShared = (flag: Flag): boolean => usesOf(flag).length > 1;

export function flagTable(flags: Flag[]): string {
  const rows = flags.map(([name, { alias, describe }]) => {
    const [meaning, fallback] = splitDefault(described(`--${name}`, describe));
    return [codeList([`--${name}`, ...(alias ? [`-${alias}`] : [])]), fallback, meaning.replace(/\.?$/, '.')];
  });
  return table(['Flag', 'Default', 'Meaning'], rows);
}

function commandText(name: string, { operands, describe, flags }: CommandSpec): string {
  const own = Object.entries(flags).filter((flag) => !isShared(flag));
  const shared = Object.entries(flags).filter(isShared);
  return paragraphs(
    `## ${name}`,
    `${code(`spillway ${name} ${operands.usage}`)}: ${describe}. ${operands.describe}`,
    own.length > 0 && flagTable(own),
    `Its [shared flags](#shared-flags) are ${codeList(shared.map(([flag]) => `--${flag}`))}.`,
  );
}

const beyondFigures = (metrics: object): string =>
  codeList(Object.keys(metrics).filter((name) => !(name in FIGURE_UNITS)));

export function commands(): Slots {
  return {
    ...Object.fromEntries(Object.entries(COMMANDS).map(([name, spec]) => [name, commandText(name, spec)])),
    sharedFlags: flagTable(ALL_FLAGS.filter((flag) => isShared(flag) && usesOf(flag)[0] === flag)),
    jobMetrics: beyondFigures(JOB_METRICS),
    stageMetrics: beyondFigures(STAGE_METRICS),
    chanceSeeds: `${CHANCE_TRIALS.min} to ${CHANCE_TRIALS.max}`,
    maxHeadroom: HEADROOM.max,
    timeTie: formatShare(TIME_TIE - 1),
    minSaving: formatShare(GOAL.minSavingPerSetting),
    maxCoreGrowth: GUARDRAILS.maxCoreGrowth,
    recentRuns: OUTLOOK.recentRuns,
    recentDays: OUTLOOK.recentDays,
    sameData: formatShare(OUTLOOK.sameDataShare),
  };
}
