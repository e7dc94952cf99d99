import { describe, expect, it } from 'vitest';
import { expectationsFor, judge } from '../../src/analysis/check/judge.js';
import { checkReportOf } from '../../src/analysis/check/results.js';
import { fitScenario } from '../../src/analysis/fit-input.js';
import { Runner } from '../../src/assess/runner.js';
import { InputError } from '../../src/input/input-error.js';
import { checkedText, checkMarkdown } from '../../src/output/check-text.js';
import { errorText } from '../../src/output/error-text.js';
import { junitText } from '../../src/output/junit.js';
import { markdownComment } from '../../src/output/markdown.js';
import { scenarioSchema } from '../../src/scenario/schema/schema.js';
import { oneLine } from '../output/one-line.js';
import { job, runMany } from '../support/jobs.js';
import { PLAIN } from '../support/style.js';

/** One job's check, in each format. */
async function checked(written) {
  const scenario = fitScenario(scenarioSchema.parse(written));
  const result = {
    file: 'job.yaml',
    job: 'job.yaml',
    scenario: 'job',
    variant: null,
    vary: {},
    ...(await judge(scenario, expectationsFor(scenario), { runner: Runner.on(runMany) })),
  };
  const report = checkReportOf([result]);
  return {
    ...result,
    terminal: oneLine(checkedText(result, PLAIN)),
    markdown: checkMarkdown(report),
    junit: junitText(report),
  };
}

const sort = { name: 'big', read: { size: '1g' }, operators: ['sort'] };

describe('a pass', () => {
  it('names a doubt that does not bar it, and the comment says where to read that', async () => {
    const stage = { read: { rows: 1000 }, operators: [{ user_code: { python_per_task: '3g' } }] };
    const { status, certainty, terminal, junit, markdown } = await checked(job({}, [stage]));
    expect([status, certainty]).toEqual(['passed', 'low']);
    for (const text of [terminal, junit]) expect(text).toContain('it is killed with exit code 137');
    expect(markdown).toMatch(/The notes on 1 check .* are left out here\. `spillway check` prints them\./);
  });

  it('explains the failures that its retries got past', async () => {
    const stage = { read: { rows: 1000 }, partitions: 8, operators: [{ user_code: { native_leak_per_task: '300m' } }] };
    const written = job({ 'executor.memoryOverhead': '1g' }, [stage], {
      cluster: { manager: 'yarn' },
      expect: { duration_ms: '< 1h' },
    });
    const { status, figures, terminal } = await checked(written);
    expect([status, figures.outcome]).toEqual(['passed', 'retried']);
    expect(terminal).toContain("past the container's limit of 2 GiB");
  });

  it('with nothing to remark on has no notes', async () => {
    const { notes, markdown } = await checked(job({}, [sort]));
    expect([notes, markdown]).toEqual([[], '<!-- spillway -->\n**The check passes.**\n']);
  });
});

it("a stage's expectation gives the stage's label", async () => {
  const { terminal, markdown, junit } = await checked(job({}, [{ ...sort, expect: { partitions: 5 } }]));
  for (const text of [terminal, markdown, junit]) expect(text).toContain('1 in stage big (sort)');
});

it('no format shows the figures of a model that its recording contradicts', async () => {
  const { certainty, terminal, junit } = await checked(
    job({}, [{ ...sort, observed: { disk_spilled_bytes: '500g', memory_spilled_bytes: '900g' } }]),
  );
  expect(certainty).toBe('none');
  for (const text of [terminal, junit]) {
    expect(text).not.toContain('seen');
    expect(text).toContain('The observed stage big (sort) spilled 900 GiB');
  }
});

it('JUnit marks what could go either way, and does not blame the failure on it', async () => {
  const { status, junit } = await checked(
    job({}, [sort], { unknowns: [{ name: 'heap_per_task', value: 0, min: 0, max: '4g' }], expect: { tasks: '> 9' } }),
  );
  expect(status).toBe('failed');
  expect(junit).toContain('<failure message="tasks: expected &#62; 9, predicted 1">');
  expect(junit).toContain('outcome: expected not failed, predicted ok (could go either way)');
});

it('a comment that is too long counts the lines that it leaves out', () => {
  const comment = markdownComment([Array(1000).fill('x'.repeat(99))]);
  // 600 lines of 100 characters fill it.
  expect(comment.match(/^x+$/gm)).toHaveLength(600);
  expect(comment).toContain('leaves out 400 more lines');
});

it('an error that quotes a long input keeps its end', () => {
  const message = `${'x'.repeat(1482)} is not a setting.`;
  expect(errorText(new InputError(message), PLAIN)).toMatch(
    /^spillway: x{250} … \(1,000 characters left out\) … x{232} is not a setting\.\n$/,
  );
});
