import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import type { PageAssets } from '../src/report/document.js';

/** The parts of report.html that are the same in every page. */
export async function buildPageAssets(root: string): Promise<PageAssets> {
  const bundle = async (entry: string): Promise<string> => {
    const { outputFiles } = await build({
      absWorkingDir: root,
      entryPoints: [entry],
      write: false,
      bundle: true,
      minify: true,
      target: 'es2023',
      logLevel: 'warning',
    });
    return outputFiles[0].text;
  };
  const [script, style, worker] = await Promise.all(
    ['src/report/page/main.tsx', 'src/report/page/styles/main.css', 'src/report/worker/main.ts'].map(bundle),
  );
  return {
    script,
    scriptHash: createHash('sha256').update(script).digest('base64'),
    style,
    packedWorker: gzipSync(worker).toString('base64'),
  };
}
