/**
 * Times `spillway import` of a log in a bucket and on a History Server, both stand-ins on loopback, against the file.
 * Usage: tsx bench/remote.ts [BATCHES], after `npm run build`. Needs the `zip` command. The log takes 110 KB for each batch.
 */
import { execFileSync, spawn } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fastestOf, inScratchFolder, LAUNCHER, measure, row } from './measure.js';
import { streamLog } from './stream-log.js';

const BATCHES = Number(process.argv[2] ?? 4000);

/** It has a process of its own, as measuring blocks this one, and writes its port to a file. */
const SERVER = `
  const fs = require('node:fs');
  const server = require('node:http').createServer(({ url, headers }, response) => {
    const [, name] = /(?:applications|logs)\\/(\\w+)/.exec(url);
    if (url.endsWith('/logs')) return fs.createReadStream(name + '.zip').pipe(response);
    if (!headers.range) return response.end(JSON.stringify({ id: name, attempts: [{}] }));
    const [start, end] = headers.range.match(/\\d+/g).map(Number);
    response.writeHead(206, { 'content-range': 'bytes ' + start + '-' + end + '/' + fs.statSync(name).size });
    fs.createReadStream(name, { start, end, highWaterMark: 2 ** 20 }).pipe(response);
  });
  server.listen(0, '127.0.0.1', () => fs.writeFileSync('port', String(server.address().port)));`;

inScratchFolder((folder) => {
  const server = spawn(process.execPath, ['-e', SERVER], { cwd: folder, stdio: 'ignore' });
  try {
    const sizes = { short: 5, long: BATCHES };
    for (const [name, batches] of Object.entries(sizes)) {
      for (const text of streamLog(batches, 20)) appendFileSync(join(folder, name), text);
      execFileSync('zip', ['-q', `${name}.zip`, name], { cwd: folder });
    }
    const root = `http://127.0.0.1:${readFileSync(join(folder, 'port'))}`;
    const keys = { AWS_ACCESS_KEY_ID: 'none', AWS_SECRET_ACCESS_KEY: 'none', AWS_REGION: 'us-east-1' };
    Object.assign(process.env, keys, { AWS_ENDPOINT_URL: root, AWS_PROFILE: '', AWS_EC2_METADATA_DISABLED: 'true' });
    const importing = (log: string): ReturnType<typeof measure> => fastestOf(2, () => measure(LAUNCHER, 'import', log));
    const rows = Object.keys(sizes).flatMap((name) => {
      const file = importing(join(folder, name));
      return [
        [`${name} log, from the file`, row(file, file.seconds, '')],
        [`${name} log, from a bucket`, row(importing(`s3://logs/${name}`), file.seconds, 'flat memory')],
        [`${name} log, from a server`, row(importing(`${root}/history/${name}`), file.seconds, 'flat memory')],
      ];
    });
    console.table(Object.fromEntries(rows));
  } finally {
    server.kill();
  }
});
