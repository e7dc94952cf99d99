import { expect, test } from 'vitest';
import { refreshed } from './excerpts.js';

const OUTPUT = 'The job takes 9 s.\n\nTasks 14 done\nSpill none\nCost 2 GB-hours\n';

test.each([
  OUTPUT,
  'The job takes 9 s.\n...\n',
  '...\nCost 2 GB-hours\n',
  'The job takes 9 s.\n...\nSpill none\n...\n',
])('excerpts that are true stay as they are: %j', (shown) => {
  expect(refreshed(shown, OUTPUT)).toBe(shown);
});

test.each([
  ['a figure that moved', 'The job takes 8 s.\n...\n', 'The job takes 9 s.\n...\n'],
  ['a line that is new', '...\nTasks 14 done\nCost 2 GB-hours\n', '...\nTasks 14 done\nSpill none\nCost 2 GB-hours\n'],
  ['lines left out without a mark', 'Spill none\n...\n', '...\nSpill none\n...\n'],
  ['a mark where nothing is left out', '...\nThe job takes 9 s.\n...\n', 'The job takes 9 s.\n...\n'],
  ['lines in the wrong order', '...\nSpill none\n...\nTasks 14 done\n...\n', '...\nSpill none\n...\n'],
  ['a part shown as the whole', 'Spill none\n', OUTPUT],
])('the refresh mends %s', (_, shown, expected) => {
  expect(refreshed(shown, OUTPUT)).toBe(expected);
});
