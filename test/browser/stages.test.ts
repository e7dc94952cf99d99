import { expect, test } from 'vitest';
import { openReport } from './browser.js';
import { joinJob, MARKUP } from './jobs.js';

const sorting = (name, execution, size) => ({ name, execution, read: { size }, partitions: 4, operators: 'sort' });

/** Thirty small queries, and then one with three stages that take far longer. */
const MANY_QUERIES = {
  'job.yaml': JSON.stringify({
    queries: { 30: { description: MARKUP, call_site: 'save at /jobs/etl.py:42', writes: 'totals' } },
    stages: [
      ...Array.from({ length: 30 }, (_, query) => sorting(`s${query}`, query, '1m')),
      ...['2g', '8g', '4g'].map((size, index) => ({ ...sorting(`big${index}`, 30, size), after: 's29' })),
    ],
  }),
};

test('stages stand under their queries, and the query that matters is open', async () => {
  const { page } = await openReport(['run', 'job.yaml', '--no-remedies'], MANY_QUERIES);
  const section = page.getByRole('region', { name: 'Stages' });
  const open = section.locator('details[open]');
  expect(await open.locator('summary').innerText()).toContain(`${MARKUP} · save at /jobs/etl.py:42 · Writes totals`);
  expect(await open.locator('.stage-name').allInnerTexts()).toEqual(['big0 sort', 'big1 sort', 'big2 sort']);

  await section.getByRole('button', { name: 'Show more' }).click();
  await expect.poll(() => section.locator('details').count()).toBe(31);
  await section.locator('summary', { hasText: /^Query 7\b/ }).press('Enter');
  await expect.poll(() => open.locator('.stage-name').allInnerTexts()).toContain('s7 sort');
});

test('in one table, they sort across queries as the arrow says', async () => {
  const { page } = await openReport(['run', 'job.yaml', '--no-remedies'], MANY_QUERIES);
  const section = page.getByRole('region', { name: 'Stages' });
  await section.getByRole('button', { name: 'Show in one table' }).click();
  await section.getByRole('button', { name: 'Input' }).click();
  const firstThree = async () => (await section.locator('.stage-name strong').allInnerTexts()).slice(0, 3);
  await expect.poll(firstThree).toEqual(['big1', 'big2', 'big0']);
  expect(await section.getByRole('columnheader', { name: 'Input' }).getAttribute('aria-sort')).toBe('descending');
});

test('a finding says where it is, and what to write there', async () => {
  const job = JSON.parse(joinJob()['job.yaml']);
  const [customers, orders] = job.stages[0].read;
  Object.assign(customers, { table: 'customers', key_columns: 'id' });
  Object.assign(orders, { table: 'orders', key_columns: MARKUP });
  const { page } = await openReport(['run', 'job.yaml'], { 'job.yaml': JSON.stringify(job) });
  const text = await page.getByRole('region', { name: 'Findings' }).innerText();
  expect(text).toContain('in stage join (merge join)');
  expect(text).toContain(`The stage reads customers shuffled by id and orders shuffled by ${MARKUP}.`);
  expect(text).toContain('Put orders on the left of the join, and customers on the right.');
});
