import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

function noticeOf(folder: string): string {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const read = (pattern: RegExp): string[] =>
    readdirSync(folder)
      .filter((file) => pattern.test(file))
      .map((file) => readFileSync(join(folder, file), 'utf8'));
  // Some libraries keep their licence at the end of their README.
  const text =
    read(/^(licen[sc]e|notice)/i).join('\n') ||
    /^(#+ *)?licen[sc]e\b.*/ims.exec(read(/^readme/i).join('\n'))?.[0] ||
    `By ${author?.name ?? author}.`;
  return `${name} ${version} (${license})\n\n${text.replaceAll('\r', '').trim()}\n`;
}

/** The licence of each library that went into these bundles. */
export function licenceNotices(root: string, bundles: Metafile[]): string {
  const folders = bundles
    .flatMap(({ inputs }) => Object.keys(inputs))
    .flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input.replace(/^\(disabled\):/, ''))?.[0] ?? []);
  return [...new Set(folders)]
    .sort()
    .map((folder) => noticeOf(join(root, folder)))
    .join(`\n${'='.repeat(80)}\n\n`);
}
