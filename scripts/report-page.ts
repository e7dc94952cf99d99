import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { build, type Metafile } from 'esbuild';
import type { PageAssets } from '../src/report/document.js';
import { licenceNotices } from './licences.js';

/** The parts of report.html that are the same in every page. */
export async function buildPageAssets(root: string): Promise<PageAssets> {
  const metafiles: Metafile[] = [];
  const bundle = async (entry: string): Promise<string> => {
    const { outputFiles, metafile } = await build({
      absWorkingDir: root,
      entryPoints: [entry],
      write: false,
      metafile: true,
      bundle: true,
      minify: true,
      target: 'es2023',
      logLevel: 'warning',
    });
    metafiles.push(metafile);
    return outputFiles[0].text;
  };
  const [code, style, worker] = await Promise.all(
    ['src/report/page/main.tsx', 'src/report/page/styles/main.css', 'src/report/worker/main.ts'].map(bundle),
  );
  // A page travels without the package, so it carries its libraries' notices itself.
  const script = `${code}/*!\n${licenceNotices(root, metafiles).replaceAll('*/', '* /')}*/`;
  return {
    script,
    scriptHash: createHash('sha256').update(script).digest('base64'),
    style,
    packedWorker: gzipSync(worker).toString('base64'),
  };
}
