import { createReadStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { loadInput, simulate } from '../../src/index.js';
import { decode } from '../../src/node/logs/codecs.js';
import { LOG, workspace } from '../cli/workspace.js';

test.each([
  'ordinary/runs/star/base',
  'ordinary/runs/levies_sorted/base',
  'runs/group-by-key/base',
  'runs/skew-join/base',
])("a replay's shuffle read and write are those that Spark counted in %s", async (run) => {
  const log = `accuracy/${run}.zstd`;
  const tasks = (await text(decode(createReadStream(log))))
    .split('\n')
    .filter((line) => line.includes('"SparkListenerTaskEnd"'))
    .map((line) => JSON.parse(line));
  for (const stage of simulate((await loadInput(log)).scenario).stages) {
    const total = (group, field) =>
      tasks
        .filter((task) => `${task['Stage ID']}` === stage.stage)
        .reduce((bytes, task) => bytes + task['Task Metrics'][group][field], 0);
    const read = total('Shuffle Read Metrics', 'Local Bytes Read') + total('Shuffle Read Metrics', 'Remote Bytes Read');
    const written = total('Shuffle Write Metrics', 'Shuffle Bytes Written');
    expect(Math.abs(stage.shuffle_read_bytes - read), `read in ${stage.stage}`).toBeLessThanOrEqual(0.03 * read);
    expect(Math.abs(stage.shuffle_write_bytes - written), `write in ${stage.stage}`).toBeLessThanOrEqual(
      0.03 * written,
    );
  }
});

test('the terminal and stages.csv have both', async () => {
  const { spillway, read } = workspace();
  expect((await spillway(['run', LOG, '--no-remedies', '--out', 'out'])).stdout).toMatch(
    /^Stage .*shuffle read +shuffle write/m,
  );
  expect(read('out/stages.csv')).toContain('shuffle_read_bytes,shuffle_write_bytes');
});
