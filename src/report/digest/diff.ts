import type { Diff } from '../../analysis/diff/results.js';
import { diffDoubts, diffVerdict } from '../../output/diff-verdict.js';
import { changeLists, stageChangesThatMatter } from '../../output/diff-words.js';
import type { RunCommand } from '../command.js';
import type { DiffPage } from '../data.js';

const SHOWN = { changes: 50, stages: 2000 };

export function digestDiff(diff: Diff, commands: RunCommand[]): DiffPage {
  const { before, after, stages } = diff;
  return {
    kind: 'diff',
    title: `${before.log} → ${after.log}`,
    verdict: diffVerdict(diff),
    doubts: diffDoubts(diff),
    changes: changeLists(diff, SHOWN.changes),
    diff: {
      ...diff,
      settings: [],
      tables: [],
      joins: [],
      hot_keys: [],
      stages: stageChangesThatMatter(stages, SHOWN.stages),
    },
    stageCount: stages.length,
    commands,
  };
}
