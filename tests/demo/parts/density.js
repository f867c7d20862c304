import { init, scope, tensor } from 'strew';
import { writeNpy } from 'strew/io';
import { MARKUP } from '../support/part.js';

async function npy(rows) {
  await init();
  return scope(() => writeNpy(tensor(rows, { dtype: 'float64' })));
}

/** Three points at the bottom left and one at the top right, too far out for float32. */
const FAR = 1e12;
const POINTS = [
  [FAR, 0, 2],
  [FAR, 0, 4],
  [FAR, 0, 12],
  [FAR + 2, 1, 5],
  [Number.NaN, 0, 1],
];

const legendEnds = async (part) => (await part.texts('.legend span')).map(Number);

/** How many pixels are lit, and the middle of those with the palette's top colour. */
const picture = (part) =>
  part.find('canvas').evaluate((canvas) => {
    const { width, height } = canvas;
    const copy = new OffscreenCanvas(width, height).getContext('2d');
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, width, height);
    let [lit, peaks, x, y] = [0, 0, 0, 0];
    for (let at = 0; at < width * height; at++) {
      if (data[4 * at + 3] > 0) lit++;
      if (data[4 * at + 1] < 240) continue;
      peaks++;
      x += (at % width) - width / 2;
      y += Math.floor(at / width) - height / 2;
    }
    return { lit, right: x / peaks, down: y / peaks };
  });

async function choose(part, name) {
  await part.radio(name).check();
  await part.idle();
}

export function densityTests(demo) {
  test('real and generated points are drawn, on threads where there are cores', async () => {
    const part = await demo.part('density');
    await part.idle();
    const cores = await part.page.evaluate(() => navigator.hardwareConcurrency);
    expect(await part.figure('Ran on')).toMatch(`wasm, ${cores} thread`);
    expect(await part.figure('Points')).toBe('1,000,000');
    expect(await part.figure('Whole frame')).toMatch(/^[\d.]+ m?s$/);
    expect(await part.text('.listing code')).toMatch('scatterNdUpdate(');

    const seen = [(await picture(part)).lit];
    for (const [name, points] of [
      ['Postal codes', '42,049'],
      ['Attractor', '1,000,000'],
      ['4M', '4,000,000'],
    ]) {
      await choose(part, name);
      expect(await part.figure('Points')).toBe(points);
      expect((await part.texts('.legend span'))[0]).toMatch(/^\d+$/);
      seen.push((await picture(part)).lit);
    }
    expect(Math.min(...seen)).toBeGreaterThan(50_000);
    expect(new Set(seen).size).toBe(4);
  });

  test('a dropped file is binned rightly on both devices', async () => {
    const part = await demo.part('density');
    await part.drop(`${MARKUP}.npy`, await npy(POINTS));
    expect(await part.figure('Points')).toBe('4');
    expect(await part.text('.explanation')).toMatch(`${MARKUP}.npy, without 1 non-finite row`);

    for (const device of ['wasm', 'WebGPU']) {
      await choose(part, device);
      const ends = {};
      for (const statistic of ['count', 'sum', 'mean', 'max']) {
        await choose(part, statistic);
        ends[statistic] = await legendEnds(part);
      }
      expect(ends).toEqual({ count: [1, 3], sum: [5, 18], mean: [5, 6], max: [5, 12] });
      const { right, down } = await picture(part);
      expect([Math.sign(right), Math.sign(down)]).toEqual([-1, 1]);
    }
    expect(await part.figure('Ran on')).toBe('software WebGPU');
    expect(await part.text('.problem')).toBe('');
  });

  test('mouse and keyboard pan and zoom, and the points are binned again', async () => {
    const part = await demo.part('density');
    const { keyboard, mouse } = part.page;
    await part.upload('points.npy', await npy(POINTS));
    const home = await picture(part);
    const after = async (action) => {
      await action;
      await part.idle();
      return picture(part);
    };
    const expectNear = (actual, expected) => expect(Math.abs(actual - expected)).toBeLessThan(9);

    const smaller = await after(part.button('Zoom out').click());
    expectNear(smaller.right, home.right / 1.5);
    // A picture that was only scaled would have smaller bins.
    expect(smaller.lit).toBe(home.lit);

    await part.find('canvas').focus();
    expectNear((await after(keyboard.press('ArrowLeft'))).right, smaller.right + 60);
    expect(await after(keyboard.press('0'))).toEqual(home);
    expect(await after(keyboard.press('-'))).toEqual(smaller);

    const { x, y } = await part.find('canvas').boundingBox();
    await mouse.move(x + 300, y + 200);
    await mouse.down();
    await mouse.move(x + 340, y + 150);
    const dragged = await after(mouse.up());
    expectNear(dragged.right, smaller.right + 40);
    expectNear(dragged.down, smaller.down - 50);

    for (let turn = 0; turn < 8; turn++) await mouse.wheel(0, -100);
    await part.root.getByText('No points in view').waitFor();
  });

  test('a bad file is explained, and the map stays', async () => {
    const part = await demo.part('density');
    await part.upload('good.npy', await npy([[1, 2]]));
    for (const [bytes, message] of [
      [new TextEncoder().encode('not an array'), 'readNpy: '],
      [await npy([1, 2, 3]), 'the array has shape [3], but points need [n, 2]'],
      [await npy([[Number.NaN, 1]]), 'every row holds a NaN'],
    ]) {
      await part.upload(MARKUP, bytes);
      expect(await part.text('.problem')).toMatch(`${MARKUP}: ${message}`);
    }
    await choose(part, 'max');
    expect([await part.text('.problem'), await part.figure('Points')]).toEqual(['', '1']);
  });
}
