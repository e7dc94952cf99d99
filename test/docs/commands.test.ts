// Follows the README and the guide as a reader would, so that neither can drift from the product.
//
// - A block of `sh` is run, line by line, in a folder that stands for a checkout. A line has to exit with 0, unless it
//   ends in `# exits with N`.
// - A block of `text` shows what the last command before it printed, with `...` for lines that are left out.
// - A block that starts with `# PATH` is saved as that file. Each block of `yaml` has to.
// - A block of `bash` is not run, as it is slow or needs the reader's own logs or cluster. Only its flags are checked.
//
// A failure shows how the page differs from the real output. To rewrite the pages, run
// `npm run build && npx vitest run test/docs/commands.test.ts -u`, then check the prose around what changed.
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { COMMANDS } from '../../src/cli/commands.js';
import { workspace } from '../cli/workspace.js';
import { refreshed } from './excerpts.js';

const GUIDE = readdirSync('docs/guide').map((name) => `docs/guide/${name}`);
const PAGES = ['README.md', ...GUIDE];
/** The day after the guide's nightly logs end. Some weeks later, a result would add that they are stale. */
const TODAY = '2027-01-11';
const BLOCK = /^```(\w*)\n(.*?)^```$/gms;

function blocksOf(page) {
  return [...page.matchAll(BLOCK)].map(([, language, body]) => ({
    language,
    body,
    file: /^# (\S+\.\w+)\n/.exec(body)?.[1],
  }));
}

const linesOf = (script) => script.replaceAll('\\\n', ' ').trimEnd().split('\n');

function checkout() {
  const { path, start, spillwayOn } = workspace();
  for (const folder of ['accuracy', 'scenarios']) symlinkSync(resolve(folder), path(folder));
  const bash = (script) => start('bash', ['-c', script]);

  async function execute(line) {
    if (!line.startsWith('spillway ')) return bash(line);
    // The shell only expands the words, as the process that the tests share is much quicker than a new one.
    const { stdout } = await bash(`printf '%s\\0' ${line}`);
    return spillwayOn(TODAY, stdout.split('\0').slice(1, -1));
  }

  async function type(line) {
    const { status, stdout, stderr } = await execute(line);
    expect(status, `${line}\n${stdout}${stderr}`).toBe(Number(/# exits with (\d)$/.exec(line)?.[1] ?? 0));
    return stdout;
  }

  async function save(file, body) {
    mkdirSync(dirname(path(file)), { recursive: true });
    writeFileSync(path(file), body);
    if (file.endsWith('.yaml')) await type(`spillway run ${file} --json --no-remedies`);
    // A pipeline is no scenario.
    if (file.endsWith('.yml')) expect(parse(body)).toBeTypeOf('object');
  }

  return { type, save };
}

test.each(PAGES)('%s shows what its commands print', { tags: 'slow' }, async (name) => {
  const page = readFileSync(name, 'utf8');
  const { type, save } = checkout();
  const outputs = [];
  let printed = '';
  for (const { language, body, file } of blocksOf(page)) {
    if (file) await save(file, body);
    else if (language === 'text') outputs.push(refreshed(body, printed));
    else if (language === 'sh') for (const line of linesOf(body)) printed = await type(line);
    else expect(language, body).toBe('bash');
  }
  const current = page.replace(BLOCK, (block, language) =>
    language === 'text' ? `\`\`\`text\n${outputs.shift()}\`\`\`` : block,
  );
  await expect(current).toMatchFileSnapshot(resolve(name));
});

test.each(GUIDE)('%s starts with a command and its output', (name) => {
  const [command, output] = blocksOf(readFileSync(name, 'utf8'));
  expect([command.language, output.language]).toEqual(['sh', 'text']);
});

test.each(PAGES)('the commands and flags that %s names exist', (name) => {
  const page = readFileSync(name, 'utf8');
  const prose = page.replace(BLOCK, '');
  const snippets = [...prose.matchAll(/`([^`]+)`/g)].map(([, code]) => code);
  const scripts = blocksOf(page).filter(({ language }) => language !== 'text');
  const flagsIn = (code) => [...code.matchAll(/(?<=^| )--(?:no-)?([a-z-]+)/g)].map(([, flag]) => flag);
  const allFlags = Object.values(COMMANDS).flatMap(({ flags }) => Object.keys(flags));

  for (const code of [...snippets, ...scripts.flatMap(({ body }) => linesOf(body))]) {
    const [, command, rest] = /\bspillway ([a-z]+)(.*)/s.exec(code) ?? [];
    if (command) {
      expect(COMMANDS, code).toHaveProperty(command);
      expect(Object.keys(COMMANDS[command].flags), code).toEqual(expect.arrayContaining(flagsIn(rest)));
    }
  }
  const named = snippets.filter((code) => code.startsWith('--')).flatMap(flagsIn);
  expect(allFlags).toEqual(expect.arrayContaining(named));
});
