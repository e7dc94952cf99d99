import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { mkdir, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { scenarioJsonSchema } from './json-schema.js';
import { licenceNotices } from './licences.js';
import { buildPageAssets } from './report-page.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const DIST = join(ROOT, 'dist');
const ENTRY_POINTS = { cli: 'src/cli/main.ts', index: 'src/index.ts', worker: 'src/node/worker.ts' };
/** A command that started from an earlier build may still load that build's chunks. */
const STALE_MS = 10 * 60_000;

/** Through a rename, so that neither a second build nor a running command sees half a file. */
async function publish(name: string, contents: string | Uint8Array): Promise<void> {
  const temporary = join(DIST, `${name}.${process.pid}.tmp`);
  await writeFile(temporary, contents);
  await rename(temporary, join(DIST, name));
}

/** Changes with all that the code is made of, so that no build takes what another has cached. */
async function buildHash(): Promise<string> {
  const sources = await readdir(join(ROOT, 'src'), { recursive: true });
  const code = sources.filter((name) => /\.tsx?$/.test(name)).map((name) => join('src', name));
  const hash = createHash('sha256');
  for (const name of ['package.json', 'package-lock.json', ...code.sort()]) hash.update(readFileSync(join(ROOT, name)));
  return hash.digest('hex');
}

// Libraries are bundled in, since loading their hundreds of files would take longer than most commands run.
const { outputFiles, metafile } = await build({
  absWorkingDir: ROOT,
  entryPoints: ENTRY_POINTS,
  outdir: DIST,
  write: false,
  metafile: true,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  // The first two run files that lie beside their own. Outside node_modules, Node warns of lzfjs's `new Buffer`.
  external: ['piscina', 'open', 'lzfjs'],
  define: { SPILLWAY_BUILD: JSON.stringify(await buildHash()) },
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  // Bundled CommonJS libraries require Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  logLevel: 'warning',
}).catch(() => process.exit(1));

await mkdir(DIST, { recursive: true });
// Chunks are named by their content and go first, so an entry point never refers to one that is missing.
const isEntry = ({ path }: { path: string }): number => Number(basename(path, '.js') in ENTRY_POINTS);
for (const file of outputFiles.toSorted((a, b) => isEntry(a) - isEntry(b)))
  await publish(basename(file.path), file.contents);
await publish('report-page.json', JSON.stringify(await buildPageAssets(ROOT).catch(() => process.exit(1))));
await publish('third-party-licences.txt', licenceNotices(ROOT, [metafile]));
await publish('scenario.schema.json', JSON.stringify(scenarioJsonSchema()));

for (const name of await readdir(DIST)) {
  const stats = await stat(join(DIST, name)).catch(() => undefined);
  if (stats?.isFile() && Date.now() - stats.mtimeMs > STALE_MS) await rm(join(DIST, name), { force: true });
}
