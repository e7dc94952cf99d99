import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { BIN, LOG, workspace } from '../cli/workspace.js';

const docs = ['.', 'docs']
  .flatMap((folder) => readdirSync(folder).map((name) => `${folder}/${name}`))
  .filter((path) => path.endsWith('.md'));

function commandsOf(doc) {
  return [...readFileSync(doc, 'utf8').matchAll(/^```sh\n(.*?)^```/gms)]
    .flatMap(([, block]) => block.replaceAll('\\\n', ' ').split('\n'))
    .map((line) => line.replace(/^(\$ )?(npx )?/, '').replace(/^node bin\/spillway\.js /, 'spillway '))
    .filter((line) => line.startsWith('spillway '));
}

// A doc's commands run in order in one folder, as a reader would type them.
test.each(docs.filter((doc) => commandsOf(doc).length > 0))(
  'the commands in %s work',
  { tags: 'slow' },
  async (doc) => {
    const commands = commandsOf(doc);
    const logs = commands.join(' ').match(/(?<= )[\w-]+\.(zstd|lz4)\b/g) ?? [];
    const { path, start } = workspace(Object.fromEntries(logs.map((name) => [name, readFileSync(LOG)])));
    cpSync(LOG, path('spark-events/last-night.zstd'));
    cpSync('accuracy/ordinary/runs/wallet_live/base.zstd', path('stream.zstd'));
    cpSync('scenarios', path('scenarios'), { recursive: true });
    cpSync('accuracy/runs', path('accuracy/runs'), { recursive: true });
    for (const command of commands) {
      // A test starts no browser.
      const script = `node=$0 bin=$1; spillway() { "$node" "$bin" "$@"; }; ${command.replace(' --open', '')}`;
      const { status, stderr } = await start('bash', ['-o', 'pipefail', '-c', script, process.execPath, BIN]);
      // A doc may show a check that breaks.
      expect(command.startsWith('spillway check') ? [0, 1] : [0], `${command}\n${stderr}`).toContain(status);
    }
  },
);
