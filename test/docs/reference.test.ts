import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { scenarioJsonSchema } from '../../scripts/json-schema.js';
import { flagTable } from '../../scripts/reference/commands.js';
import { filled, meaningTable } from '../../scripts/reference/markdown.js';
import { PAGE_NAMES, pageText } from '../../scripts/reference/pages.js';
import { SchemaTables } from '../../scripts/reference/schema-tables.js';
import { summarize } from '../../src/analysis/summary.js';
import { simulate } from '../../src/assess/simulate.js';
import { COMMANDS } from '../../src/cli/commands.js';
import { SETTING_KEYS } from '../../src/conf/settings.js';
import { MESSAGES } from '../../src/errors/messages.js';
import { choice, size } from '../../src/input/fields.js';
import { parseScenario } from '../../src/scenario/parse.js';
import { runMany } from '../support/jobs.js';

const page = (name) => readFileSync(`docs/reference/${name}.md`, 'utf8');
const missingFrom = (text, names) => names.filter((name) => !new RegExp(`[\`.]${name}\`|## ${name}\n`).test(text));
const blocksOf = (name, language) =>
  [...page(name).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map(([, text]) => text);

// The pages are a snapshot of our own output. The generator throws where something has no description.
test.each(PAGE_NAMES)('%s.md is what `npm run reference` writes', (name) => {
  expect(page(name)).toBe(pageText(name));
});

test('the folder has only generated pages, and its README lists them all', () => {
  expect(readdirSync('docs/reference').sort()).toEqual(PAGE_NAMES.map((name) => `${name}.md`).sort());
  expect(PAGE_NAMES.filter((name) => !page('README').includes(`(${name}.md)`))).toEqual(['README']);
});

describe('the pages name', () => {
  const fieldsOf = (node) =>
    typeof node === 'object' && node
      ? [...Object.keys(node.properties ?? {}), ...Object.values(node).flatMap(fieldsOf)]
      : [];

  test('every field that editors are told of', () => {
    const fields = [...new Set(fieldsOf(scenarioJsonSchema()))];
    expect(fields).toEqual(expect.arrayContaining(['stages', 'hot_keys', 'native_leak_per_task', 'max_per_day']));
    expect(missingFrom(page('scenario') + page('operators'), fields)).toEqual([]);
  });

  test.each(Object.entries(COMMANDS))('every flag of %s, in its section', (name, { flags }) => {
    const section = page('commands').split(`\n## ${name}\n`)[1].split('\n## ')[0];
    expect(
      missingFrom(
        section,
        Object.keys(flags).map((flag) => `--${flag}`),
      ),
    ).toEqual([]);
  });

  test('every setting and message', () => {
    expect(missingFrom(page('settings'), SETTING_KEYS)).toEqual([]);
    expect(
      missingFrom(
        page('failures'),
        MESSAGES.map(({ name }) => name),
      ),
    ).toEqual([]);
  });

  test('every field of a real summary, whatever its type says', async () => {
    const scenario = parseScenario(readFileSync('scenarios/skewed-join.yaml', 'utf8'));
    const summary = await summarize(scenario, simulate(scenario), { runMany });
    const [finding] = summary.findings;
    const parts = [summary, summary.stages[0], summary.failure_report, finding, finding.remedies[0]];
    expect(missingFrom(page('results'), parts.flatMap(Object.keys))).toEqual([]);
  });

  test("every environment variable of Spillway's own", () => {
    const sources = readdirSync('src/node', { recursive: true }).filter((path) => path.endsWith('.ts'));
    const names = sources.flatMap((path) => readFileSync(`src/node/${path}`, 'utf8').match(/SPILLWAY_\w+/g) ?? []);
    // The build puts that one in.
    expect(missingFrom(page('logs'), [...new Set(names)])).toEqual(['SPILLWAY_BUILD']);
  });
});

test("a setting's row has Spark's defaults by version", () => {
  expect(page('settings')).toContain('| `spark.memory.fraction` | decimal | 0.75; 0.6 from 2.0 | |');
  expect(page('settings')).toContain('| `spark.sql.adaptive.advisoryPartitionSizeInBytes` | size | 64m | 3.0 |');
});

describe('the examples', () => {
  test('of scenarios are valid, and run', () => {
    const examples = blocksOf('scenario', 'yaml');
    expect(examples).not.toEqual([]);
    for (const text of examples) expect(simulate(parseScenario(text)).tasks).toBeGreaterThan(0);
  });

  test('of the library run', () => {
    const [program] = blocksOf('library', 'js');
    const printed = execFileSync(process.execPath, ['--input-type=module', '-e', program], { encoding: 'utf8' });
    expect(printed).toMatch(/^\w.* .*\d/);
  });
});

describe('the generator', () => {
  const tableOf = (fields) => new SchemaTables(z.object(fields)).tableAt('', 'here');

  test("takes a field's type, choices, default and place from its schema", () => {
    const inner = z.object({ by: choice(['a', 'b']).describe('The way.') });
    expect(
      tableOf({
        heap: size.optional().describe('The heap. Default: 1g. In the Spark UI: Executors.'),
        parts: z.array(inner).optional().describe('The parts.'),
      }).split('\n'),
    ).toEqual([
      '| Field | Type | Default | Meaning | In the Spark UI |',
      '|-|-|-|-|-|',
      '| `heap` | size | 1g | The heap. | Executors |',
      '| `parts` | map[] | | The parts. | |',
      '| `parts.by` | `a` or `b` | required | The way. | |',
    ]);
  });

  test('refuses a field, a flag or a name that has no description', () => {
    expect(() => tableOf({ node: z.object({ disk: size }).describe('A node.') })).toThrow(
      'node.disk has no description',
    );
    expect(() => flagTable([['fast', { type: 'boolean' }]])).toThrow('--fast has no description');
    expect(() => meaningTable(['Key', 'Meaning'], { 'spark.new': '' })).toThrow('spark.new has no description');
  });

  test('refuses a slot that is not filled, or has no place', () => {
    expect(() => filled('{{run}}', {})).toThrow('Nothing fills {{run}}');
    expect(() => filled('{{run}}', { run: '', diff: '' })).toThrow('no {{diff}}');
  });
});
