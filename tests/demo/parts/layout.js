import { Part } from '../support/part.js';

const backgroundOf = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
const isDark = async (page) => Number((await backgroundOf(page)).match(/\d+/)[0]) < 64;

/** The controls, cells and charts that reach past the screen or their panel. */
const overflowing = (page) =>
  page.locator('a, button, label, select, canvas, .cell, .index, .bars, h1').evaluateAll((all) =>
    all.flatMap((element) => {
      const box = element.getBoundingClientRect();
      const frame = (element.closest('.panel') ?? document.body).getBoundingClientRect();
      const fits = box.width === 0 || (box.left >= frame.left && box.right <= frame.right);
      return fits ? [] : element.outerHTML;
    }),
  );

export function layoutTests(demo) {
  test('nothing overflows on a narrow phone', async () => {
    const page = await demo.open({ viewport: { width: 320, height: 640 }, hasTouch: true });
    for (const id of ['density', 'training', 'graph', 'race']) await Part.of(page, id);
    const ops = await Part.of(page, 'ops');
    for (const op of ['gather', 'gatherGrad', 'scatterNd', 'reshape', 'addGrad', 'add']) {
      await ops.radio(op).tap();
      expect(await overflowing(page)).toEqual([]);
    }
    await ops.radio('matrix + row').tap();
    expect(await overflowing(page)).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
    for (const width of [390, 430]) {
      await page.setViewportSize({ width, height: 640 });
      expect(await overflowing(page)).toEqual([]);
    }
  });

  test('the theme follows the system until the button is pressed', async () => {
    const page = await demo.open({ colorScheme: 'dark' });
    expect(await isDark(page)).toBe(true);
    await page.emulateMedia({ colorScheme: 'light' });
    expect(await isDark(page)).toBe(false);
    await page.getByRole('button', { name: 'Dark theme' }).press('Space');
    expect(await isDark(page)).toBe(true);
  });

  test('the first screen has a worked example', async () => {
    const hero = await demo.part('top');
    expect(await hero.texts('.listing .comment')).toEqual([
      '// => [[5, 6], [1, 2]]',
      '// => [0, 30, 0, 5]',
    ]);
  });
}
