import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../src/input/limits.js';
import { GIB } from '../../src/quantities/units.js';
import { readLongYaml } from '../../src/scenario/long-yaml.js';
import { parseScenario } from '../../src/scenario/parse.js';
import { validateScenario } from '../../src/scenario/validate.js';
import { readYaml } from '../../src/scenario/yaml-source.js';

const LOOP = `stages:
  - name: 0
    read: { splits: 4, size: 1g }
    operators:
      - cache: { name: points }
  - name: 1
    read: { cache: points }
    operators:
      - reduce_by_key: { partial: true, rows: $rows, row_size: 80 }
    repeats: [3, 5]
  - name: 2
    read:
      - { stage: $stage, skew: $skew }
    operators: [reduce_by_key]
    repeats:
      - 4
      - 6
unknowns:
  - { name: row_size_factor, stages: [6], max: 2 }
recorded: { outcome: ok }
details:
  plans:
    p1: [map, reduce]
  observed_columns: [tasks, duration_ms]
  lines:
    - { name: 0, observed: [4, 9s, { warm_up_ms: 800 }] }
    - { name: 1, $rows: 300, delay: 20ms, plan: p1, observed: [4, 2100] }
    - { name: 2, $stage: 1, $skew: { hot_keys: [10%] }, observed: { tasks: 7 } }
    - { name: 3, $rows: 520, after: [2], plan: p1 }
    - { name: 4, $stage: 3, $skew: { hot_keys: [20%] }, plan: [own] }
    - { name: 5, $rows: 940, after: [4], delay: 7ms }
    - { name: 6, $stage: 5, $skew: { hot_keys: [30%] } }
`;

function edited(...edits) {
  return edits.reduce((text, [old, replacement]) => {
    expect(text).toContain(old);
    return text.replace(old, () => replacement);
  }, LOOP);
}

const lineOf = (text, part) => text.split('\n').findIndex((line) => line.includes(part)) + 1;

describe.each([
  ['the usual reader', readYaml],
  ['the reader of long imports', readLongYaml],
])('with %s', (_, read) => {
  function stagesOf(text) {
    const { data, locate } = read(text, 'job.yaml');
    return validateScenario(data, { locate }).stages;
  }
  function errorOf(text) {
    try {
      stagesOf(text);
    } catch (error) {
      return error;
    }
    throw new Error('The file was accepted.');
  }
  const mapSides = (stages) => stages.filter(({ name }) => ['1', '3', '5'].includes(name));
  const partial = (rows) => [{ reduce_by_key: { partial: true, rows, row_size: 80 } }];

  test('each repeat is a stage with its own values and details, in the order of the lines', () => {
    const map = { read: [{ cache: 'points' }] };
    const reduce = (stage, share) => ({
      read: [{ stage, skew: { hot_keys: [share] } }],
      operators: [{ reduce_by_key: {} }],
    });
    const plan = ['map', 'reduce'];
    expect(stagesOf(LOOP)).toEqual([
      {
        name: '0',
        read: [{ splits: 4, size: GIB }],
        operators: [{ cache: { name: 'points' } }],
        observed: { tasks: 4, duration_ms: 9000, warm_up_ms: 800 },
      },
      { name: '1', ...map, operators: partial(300), delay: 20, plan, observed: { tasks: 4, duration_ms: 2100 } },
      { name: '2', ...reduce('1', 0.1), observed: { tasks: 7 } },
      { name: '3', ...map, operators: partial(520), after: ['2'], plan },
      { name: '4', ...reduce('3', 0.2), plan: ['own'] },
      { name: '5', ...map, operators: partial(940), after: ['4'], delay: 7 },
      { name: '6', ...reduce('5', 0.3) },
    ]);
  });

  test('a figure in place of a placeholder holds for all repeats', () => {
    const stages = stagesOf(edited(['rows: $rows', 'rows: 77']));
    expect(mapSides(stages).map(({ operators }) => operators)).toEqual([77, 77, 77].map(partial));
  });

  test('an operator that is put in front leaves each value with its own operator', () => {
    const stages = stagesOf(edited(['      - reduce_by_key: { p', '      - sort\n      - reduce_by_key: { p']));
    expect(mapSides(stages).map(({ operators }) => operators)).toEqual(
      [300, 520, 940].map((rows) => [{ sort: {} }, ...partial(rows)]),
    );
  });

  test('an edit of a line changes that repeat alone', () => {
    const stages = mapSides(stagesOf(edited(['$rows: 520', '$rows: 1, coalesce: 2'])));
    expect(stages.map(({ operators }) => operators)).toEqual([300, 1, 940].map(partial));
    expect(stages.map(({ coalesce }) => coalesce)).toEqual([undefined, 2, undefined]);
  });

  test('a delay under stages takes the place of those on the lines', () => {
    const stages = stagesOf(edited(['    repeats: [3, 5]', '    repeats: [3, 5]\n    delay: 1s']));
    expect(mapSides(stages).map(({ delay }) => delay)).toEqual([1000, 1000, 1000]);
  });

  test('a repeat that is written by itself keeps its place and its line', () => {
    const alone = '\n  - { name: 3, read: { cache: points }, operators: [hash_aggregate: { rows: $rows }] }';
    const stages = stagesOf(edited(['[3, 5]', `[5]${alone}`]));
    expect(stages[3]).toMatchObject({ name: '3', after: ['2'], operators: [{ hash_aggregate: { rows: 520 } }] });
  });

  test('a new stage needs no line, and follows the one before it', () => {
    const stages = stagesOf(edited(['  - name: 1\n', '  - { name: new, read: { size: 1g } }\n  - name: 1\n']));
    expect(stages.map(({ name }) => name).join()).toBe('0,new,1,2,3,4,5,6');
  });

  test('$name gives each repeat a cache of its own', () => {
    const stages = stagesOf(edited(['[reduce_by_key]', '[cache: { name: $name }]']));
    expect([2, 4, 6].map((at) => stages[at].operators[0].cache.name)).toEqual(['2', '4', '6']);
  });

  test.each([
    ['a deleted repeat', [['      - 6\n', '']], '{ name: 6', /details of stage 6, but no/],
    ['a renamed stage', [['- name: 0', '- name: scan']], '{ name: 0', /details of stage 0, but no/],
    [
      'an unknown of a renamed stage',
      [
        ['      - 6', '      - last'],
        ['{ name: 6', '{ name: last'],
      ],
      'row_size_factor',
      /No stage is named 6/,
    ],
    ['a repeat with no line', [['      - 6', '      - 6\n      - 8']], '- 8', /Stage 8 has no line/],
    ['a name that is there twice', [['      - 6', '      - 6\n      - "4"']], '- "4"', /Two stages are named 4/],
    ['two lines of one name', [['  lines:', '  lines:\n    - { name: 5 }']], '$rows: 940', /two lines/],
    ['a misspelt placeholder', [['rows: $rows', 'rows: $rws']], '$rws', /a value for \$rws/],
    ['a value that one line lacks', [['$rows: 520, ', '']], '{ name: 3', /Stage 3 uses \$rows/],
    ['a value that nothing uses', [['$rows: 520', '$rows: 520, $row_size: 9']], '$row_size', /has no effect/],
    ['a field in both parts', [['    repeats: [3', '    after: [0]\n    repeats: [3']], '{ name: 3', /after both/],
    ['a cache of one name', [['[reduce_by_key]', '[cache: { name: x }]']], 'name: x', /each of them would keep/],
    ['repeats with no name', [['unknowns:', '  - { repeats: [x] }\nunknowns:']], '[x]', /needs a name/],
    ['a misspelt `repeats`', [['repeats: [3', 'repeat: [3']], 'repeat:', /repeat is not a field/],
    ['a misspelt `details`', [['details:', 'detail:']], 'detail:', /detail is not a field/],
    ['a misspelt field', [['row_size: 80', 'row_sise: 80']], 'row_sise', /not a field/],
    [
      'a misspelt field in a list of one',
      [['{ cache: points }', '\n      cache: points\n      kees: 1']],
      'kees',
      /kees/,
    ],
    [
      'a field that the input does not take',
      [['{ stage: $stage,', '{ stage: $stage, columns: $stage,']],
      'columns: $',
      /no effect/,
    ],
    ['a misspelt field on a line', [['delay: 7ms', 'delai: 7ms']], 'delai', /not a field of a stage/],
    ['a bad value', [['$rows: 940', '$rows: many']], 'many', /"many" does not work/],
    ['a bad part of a value', [['[20%]', '[120%]']], '120%', /at most 100%/],
    ['a stage that a value names', [['$stage: 3', '$stage: 33']], '33', /No stage is named 33/],
    ['a stage that `after` names', [['after: [4]', 'after: [44]']], '44', /No stage is named 44/],
    ['a figure too few', [['[4, 2100]', '[2100]']], '[2100]', /each of the 2 observed_columns, and has 1/],
    ['a bad figure', [['[4, 2100]', '[4, soon]']], 'soon', /"soon" does not work/],
    ['a figure given twice', [['warm_up_ms: 800', 'tasks: 800']], 'tasks: 800', /given twice/],
    ['a misspelt column', [['[tasks, duration_ms]', '[tasks, duration]']], 'observed_columns', /not a field/],
    ['a misspelt plan', [['after: [2], plan: p1', 'after: [2], plan: p2']], 'p2', /No plan is named p2/],
    ['a bad step of a plan', [['[map, reduce]', '[map, ""]']], '[map,', /./],
  ])('%s is refused at its line', (_, edits, part, message) => {
    const text = edited(...edits);
    expect(errorOf(text)).toMatchObject({
      message: expect.stringMatching(message),
      position: { file: 'job.yaml', line: lineOf(text, part), text: expect.stringContaining(part) },
    });
  });

  test('a mistake in a stage is told once, not once for each repeat', () => {
    expect(errorOf(edited(['row_size: 80', 'row_size: wide'])).others).toEqual([]);
  });

  test('a file with CRLF and a byte order mark has the same lines', () => {
    const text = edited(['$rows: 940', '$rows: many']);
    expect(errorOf(`\uFEFF${text.replaceAll('\n', '\r\n')}`).position.line).toBe(lineOf(text, 'many'));
  });
});

test('repeats need no details', () => {
  const { stages } = parseScenario('stages: { name: a, repeats: [b, c], read: { splits: 1, size: 1g, table: $$t } }');
  expect(stages).toEqual(['a', 'b', 'c'].map((name) => ({ name, read: [{ splits: 1, size: GIB, table: '$t' }] })));
});

test('in a stage with neither repeats nor a line, a $ is only text', () => {
  const { stages } = parseScenario(
    'stages: [{ read: { size: 1g, name: $a } }, { name: b, repeats: c, read: { size: 1g } }]',
  );
  expect(stages[0].read[0].name).toBe('$a');
});

describe('a small file cannot stand for more than the limits', () => {
  const names = (count, prefix = 'r') => Array.from({ length: count }, (_, at) => prefix + at);
  const stage = (fields, count, name = 'a') => ({ name, read: { size: 1 }, ...fields, repeats: names(count, name) });

  test.each([
    ['stages', [stage({}, LIMITS.stages - 1), stage({}, 1, 'b')], /over the limit of 50,000\./],
    ['values', [stage({ plan: names(1000) }, 6000)], /5,000,000 values/],
    ['text', [stage({ conf: { 'spark.sql.x': 'x'.repeat(2 ** 20) } }, 200)], /128 MiB of text/],
  ])('of %s', (_, stages, message) => expect(() => validateScenario({ stages })).toThrow(message), 30_000);

  test('of mistakes, through repeats or aliases', () => {
    const first = `stages:\n- &a\n  name: a\n  read: { size: 1g }\n  stragglers: [${names(80).join(', ')}]\n`;
    for (const more of [`  repeats: [${names(2000).join(', ')}]`, '- *a\n'.repeat(2000)])
      expect(() => parseScenario(first + more)).toThrow('stragglers takes fields');
  });

  test('of depth, through an alias of itself', () => {
    expect(() => parseScenario('stages: [{ name: a, repeats: [b], read: &r [{ read: *r }] }]')).toThrow(/nests deeper/);
  });
});
