import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const read = (file) => readFileSync(file, 'utf8');
const under = (...folders) =>
  folders.flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`));
const matches = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);
const withoutBlocks = (markdown) => markdown.replace(/^ *```.*?^ *```/gms, '');

/** As GitHub makes them: a heading's text in lower case without punctuation, and numbered where it repeats. */
function anchorsIn(markdown) {
  const slugs = matches(withoutBlocks(markdown), /^#+ +(.*)$/gm).map((heading) =>
    heading
      .replace(/\]\(.*?\)/g, '')
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}

function relativeLinksIn(markdown) {
  const prose = withoutBlocks(markdown).replace(/`[^`]*`/g, '');
  return matches(prose, /\]\(([^)\s]+)/g).filter((link) => !/^[a-z]+:/.test(link));
}

/** A link is relative to the file `from`, and stays in that file if it has only an anchor. */
function leadsSomewhere(link, from) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(from), path) : from;
  return existsSync(target) && (anchor === undefined || anchorsIn(read(target)).includes(anchor));
}

/** Each reference that leads nowhere, after the file that has it. */
function brokenIn(files, referencesIn, baseOf = () => 'package.json') {
  const references = files.flatMap((file) => referencesIn(read(file)).map((link) => ({ file, link })));
  expect(references).not.toEqual([]);
  return references
    .filter(({ file, link }) => !leadsSomewhere(link, baseOf(file)))
    .map(({ file, link }) => `${file}: ${link}`);
}

const files = [...readdirSync('.'), ...under('docs', 'accuracy', 'scenarios', 'src', 'scripts', 'bench', 'test')];
const pages = files.filter((file) => file.endsWith('.md'));

test('links and anchors are read as GitHub reads them', () => {
  const markdown = [
    '# `--set` and [like_waves](a.md#b), again',
    '## Limits',
    '```sh\n# A comment [x](c.md)\n```',
    '## Limits',
    '`[x](d.md)` ![A picture](e.png) [`f`](#limits) [g](https://example.org)',
  ].join('\n');
  expect(anchorsIn(markdown)).toEqual(['--set-and-like_waves-again', 'limits', 'limits-1']);
  expect(relativeLinksIn(markdown)).toEqual(['a.md#b', 'e.png', '#limits']);
});

test('every relative link in a page leads to a file, and to a heading if it names one', () => {
  expect(brokenIn(pages, relativeLinksIn, (page) => page)).toEqual([]);
});

test('every file or folder of the code that a page names exists', () => {
  expect(brokenIn(pages, (text) => matches(text, /`((?:src|scripts|bench|test)\/[\w./-]*(?:\.tsx?|\/))`/g))).toEqual(
    [],
  );
});

test('every page that the code names exists', () => {
  const code = files.filter((file) => /\.(tsx?|yaml)$|^biome\.json$/.test(file));
  expect(brokenIn(code, (text) => matches(text, /\b(docs\/[\w/-]+\.(?:md|png)(?:#[\w-]+)?)/g))).toEqual([]);
});
