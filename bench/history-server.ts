import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** It has a process of its own, as measuring blocks this one, and writes its port to a file. */
const SERVER = `
  const fs = require('node:fs');
  const ids = fs.readdirSync('.').map((name) => name.replace('.zip', ''));
  const entryOf = (id) => ({ id, name: id.replace(/-\\d+$/, ''), attempts: [{ completed: true, lastUpdatedEpoch: 1 }] });
  const server = require('node:http').createServer(({ url }, response) => {
    const [, id] = /applications\\/([^/?]+)/.exec(url) ?? [];
    if (url.endsWith('/logs')) fs.createReadStream(id + '.zip').pipe(response);
    else response.end(JSON.stringify(id ? entryOf(id) : ids.map(entryOf)));
  });
  server.listen(0, '127.0.0.1', () => fs.writeFileSync('port', String(server.address().port)));`;

/** Serves a folder's logs on loopback as a History Server would, while `use` runs. Needs the `zip` command. */
export function withServer<Result>(logs: string, use: (root: string) => Result): Result {
  const zips = `${logs}-zips`;
  mkdirSync(zips);
  for (const name of readdirSync(logs)) execFileSync('zip', ['-qj', join(zips, `${name}.zip`), join(logs, name)]);
  const server = spawn(process.execPath, ['-e', SERVER], { cwd: zips, stdio: 'ignore' });
  try {
    do execFileSync('sleep', ['0.2']);
    while (!existsSync(join(zips, 'port')));
    return use(`http://127.0.0.1:${readFileSync(join(zips, 'port'))}`);
  } finally {
    server.kill();
  }
}
