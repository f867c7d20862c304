import { eventually, Part } from '../support/part.js';
import { PHONE, swipe } from '../support/touch.js';

const backgroundOf = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
const isDark = async (page) => Number((await backgroundOf(page)).match(/\d+/)[0]) < 64;

/** The controls, cells and charts that reach past the screen or their panel. */
const overflowing = (page) =>
  page
    .locator('a, button, label, select, input, canvas, .cell, .index, .bars, .key > *, h1')
    .evaluateAll((all) =>
      all.flatMap((element) => {
        const box = element.getBoundingClientRect();
        const frame = (element.closest('.panel') ?? document.body).getBoundingClientRect();
        const fits = box.width === 0 || (box.left >= frame.left && box.right <= frame.right);
        return fits ? [] : element.outerHTML;
      }),
    );

/** The cells whose number is wider than they are. */
const cutOff = (part) =>
  part
    .find('input, .cell > *')
    .evaluateAll((all) =>
      all.flatMap((cell) => (cell.scrollWidth > cell.clientWidth + 1 ? cell.outerHTML : [])),
    );

export function layoutTests(demo) {
  test('on a narrow phone nothing is cut off or covered, and a swipe does one thing', async () => {
    const page = await demo.open(PHONE);
    const map = await Part.of(page, 'density');
    await map.idle();
    await map.button('Zoom in').click({ trial: true });
    await map.find('canvas').evaluate((canvas) => canvas.scrollIntoView({ block: 'center' }));
    const [legend, zoom, canvas] = await Promise.all(
      ['.legend', '.zoom', 'canvas'].map((name) => map.find(name).boundingBox()),
    );
    expect(Math.min(legend.y, zoom.y)).toBeGreaterThanOrEqual(canvas.y + canvas.height);

    const state = async () => {
      await map.idle();
      return [await map.text('.remarks'), await page.evaluate(() => scrollY)];
    };
    const middle = { x: 140, y: canvas.y + canvas.height / 2 };
    const still = await state();
    await swipe(page, middle, [100, 0]);
    const panned = await state();
    await swipe(page, middle, [0, -100]);
    const scrolled = await state();
    const changes = (a, b) => a.map((value, at) => value !== b[at]);
    expect([changes(still, panned), changes(panned, scrolled)]).toEqual([
      [true, false],
      [false, true],
    ]);

    for (const id of ['training', 'graph', 'race']) await Part.of(page, id);
    const ops = await Part.of(page, 'ops');
    for (const op of ['gather', 'gatherGrad', 'scatterNd', 'reshape', 'add', 'addGrad']) {
      await ops.radio(op).check();
      expect([op, await overflowing(page), await cutOff(ops)]).toEqual([op, [], []]);
      const hasIndices = (await ops.find('.tag .index').count()) > 0;
      expect(await ops.texts('.label:visible')).toEqual(hasIndices ? ['indices'] : []);
    }
    await ops.radio('matrix + row').check();
    for (const width of [790, 600, 430, 320]) {
      await page.setViewportSize({ width, height: 640 });
      await eventually(async () => expect(await overflowing(page)).toEqual([]));
    }
    for (const op of ['scatterNd', 'gatherGrad']) {
      await ops.radio(op).check();
      await ops.find('.index').first().fill('16777217');
      expect([op, await cutOff(ops), await overflowing(page)]).toEqual([op, [], []]);
      const [cells, problem] = await Promise.all(
        ['.sources', '.problem'].map((name) => ops.find(name).boundingBox()),
      );
      expect(problem.y).toBeGreaterThan(cells.y + cells.height);
    }
    await ops.radio('gather').check();
    await ops.root.getByLabel('x[0, 0]').fill('-12.5');
    expect([await cutOff(ops), await overflowing(page)]).toEqual([[], []]);
    await ops.root.getByLabel('x[0, 1]').fill('1001234.5');
    expect(await cutOff(ops)).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
  });

  test('the first tap on a link lands on its heading, however the parts grow', async () => {
    const page = await demo.open(PHONE);
    await page.getByRole('link', { name: 'Graph', exact: true }).tap();
    for (const id of ['training', 'graph'])
      await page.locator(`#${id} .figures dd`).first().waitFor();
    const top = async () => Math.round((await page.locator('#graph').boundingBox()).y);
    await eventually(async () => expect(await top()).toBe(72));

    await swipe(page, { x: 160, y: 150 }, [0, 100]);
    // Once the visitor has scrolled, growth does not bring them back.
    await page.locator('footer').evaluate((footer) => {
      document.querySelector('main').append(footer);
      return new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    });
    expect(await top()).toBeGreaterThan(100);
  });

  test('the keyboard goes through the masthead without moving the page', async () => {
    const { page } = await demo.shared('training');
    const scrolled = () => page.evaluate(() => scrollY);
    const before = await scrolled();
    await page.locator('#theme').focus();
    for (let link = 0; link < 7; link++) await page.keyboard.press('Shift+Tab');
    expect([await page.locator(':focus').textContent(), await scrolled()]).toEqual([
      'strew',
      before,
    ]);
  });

  test('the theme follows the system until the button is pressed, and is then remembered', async () => {
    const page = await demo.open({ colorScheme: 'dark' });
    expect(await isDark(page)).toBe(true);
    await page.emulateMedia({ colorScheme: 'light' });
    expect(await isDark(page)).toBe(false);
    await page.getByRole('button', { name: 'Dark theme' }).press('Enter');
    expect(await isDark(page)).toBe(true);
    await page.reload();
    expect(await isDark(page)).toBe(true);
  });

  test('the first screen says how to get strew, and has a worked example', async () => {
    const hero = await demo.shared('top');
    expect(await hero.text('.install code')).toMatch(/npm install \.\/strew-[\d.]+\.tgz$/);
    expect(await hero.texts('.listing .comment')).toEqual([
      '// => [[5, 6], [1, 2]]',
      '// => [0, 30, 0, 5]',
    ]);
  });
}
