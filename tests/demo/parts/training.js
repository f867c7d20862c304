import { eventually } from '../support/part.js';
import { PHONE, swipe } from '../support/touch.js';

const MATCH = 'Match to the real map (R²)';
const stepOf = async (part) => Number.parseInt((await part.figure('Step')).replace(',', ''), 10);
const numberIn = async (part, label) => Number(await part.figure(label));

export function trainingTests(demo) {
  test('it learns where airports are, and shows their neighbours', async () => {
    const part = await demo.shared('training');
    const firstLoss = await numberIn(part, 'Loss');
    expect(await stepOf(part)).toBe(1);
    expect(await numberIn(part, MATCH)).toBeLessThan(0.2);
    expect(await part.text('.step code')).toMatch(/valueAndGrad.*gather.*adam.stepRows/s);
    expect(await part.text('.search code')).toMatch('nearest(');

    await part.button('Train').press('Enter');
    await part.button('Train again').waitFor();
    expect(await numberIn(part, 'Loss')).toBeLessThan(firstLoss - 0.1);
    expect(await numberIn(part, MATCH)).toBeGreaterThan(0.75);
    const curve = await part.find('.loss [aria-label=line] path').getAttribute('d');
    expect(curve.split('L').length).toBeGreaterThan(50);

    await part.find('select').selectOption('OAK');
    const neighbours = await part.texts('.neighbours span');
    expect(neighbours).toHaveLength(5);
    expect(neighbours.filter((name) => name.endsWith(', CA')).length).toBeGreaterThanOrEqual(3);

    // Plot draws the largest dot first.
    await part.radio('Real map').check();
    const { x, y, width, height } = await part.find('.embedding circle').first().boundingBox();
    await part.page.mouse.move(x + width / 2, y + height / 2);
    expect(await part.find('select').inputValue()).toBe('ATL');
    expect(await part.texts('.neighbours span')).not.toEqual(neighbours);

    expect(await part.text('.pinned')).toMatch(/pinned to its edge: \d+ airports in AK, .*HI/);
    const options = await part.texts('option');
    expect(options).toContain('HHH · Hilton Head Island, SC');
    expect(options.filter((option) => !/^\w{3} · .{3,}, (?!NA)[A-Z]{2}$/.test(option))).toEqual([]);

    await part.button('Reset').click();
    await eventually(async () => expect(await stepOf(part)).toBe(1));
  });

  test('on a phone it trains with the plot out of sight, and only a tap chooses', async () => {
    const part = await demo.part('training', PHONE);
    await part.figure('Step');
    await part.find('.toggle').evaluate((button) => button.scrollIntoView({ block: 'end' }));
    await part.button('Train').tap();
    await eventually(async () => expect(await stepOf(part)).toBeGreaterThan(10));
    await part.button('Pause').tap();

    await part.radio('Real map').check();
    const atlanta = async () => {
      await part.find('.embedding').evaluate((plot) => plot.scrollIntoView({ block: 'center' }));
      const { x, y, width, height } = await part.find('.embedding circle').first().boundingBox();
      return { x: x + width / 2, y: y + height / 2 };
    };
    await swipe(part.page, await atlanta(), [0, -80]);
    expect(await part.find('select').inputValue()).toBe('AUS');
    await eventually(async () => {
      const { x, y } = await atlanta();
      await part.page.touchscreen.tap(x, y);
      expect(await part.find('select').inputValue()).toBe('ATL');
    });
  });

  test('it starts by itself once seen, and can be paused', async () => {
    const part = await demo.part('training', { reducedMotion: 'no-preference' });
    await eventually(async () => expect(await stepOf(part)).toBeGreaterThan(10));
    await part.button('Pause').click();
    await eventually(async () => {
      const step = await stepOf(part);
      await part.page.waitForTimeout(1000);
      expect(await stepOf(part)).toBe(step);
    });
    expect(await part.text('.toggle')).toBe('Train');
  });
}
