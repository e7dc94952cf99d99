import { parse } from 'csv-parse/sync';

export const [MEMORY, CORES, EXECUTORS] = ['memory', 'cores', 'instances'].map((name) => `spark.executor.${name}`);

export const vary = (...axes) => axes.flatMap((axis) => ['--vary', axis]);

export const rowsOf = ({ read }) => parse(read('out/sweep.csv'), { columns: true, cast: true });

export const pointsOf = (page) => page.getByRole('region', { name: 'Points' });

/** The texts under one heading of the table in this part of the page. */
export async function columnOf(region, heading) {
  const position = (await region.locator('thead th').allTextContents()).indexOf(heading);
  const texts = await region.locator(`tbody td:nth-child(${position + 1})`).allInnerTexts();
  return texts.map((text) => text.trim());
}

/** Clicks with the mouse, so that whatever lies on top at the element's centre gets the click. */
export async function clickCentreOf(page, locator) {
  await locator.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await locator.boundingBox();
  await page.mouse.click(x + width / 2, y + height / 2);
}
