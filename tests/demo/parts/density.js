import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { zipSync } from 'fflate';
import { writeSafetensors } from 'strew/io';
import { launchChromium } from '../../support/browser.js';
import { legendEnds, picture, reading, remarks, rowsOf } from '../support/map.js';
import { npy, npz } from '../support/npy.js';
import { MARKUP } from '../support/part.js';

/** Three points at the bottom left and one at the top right, too far out for float32. */
const FAR = 1e12;
const POINTS = [
  [FAR, 0, 2],
  [FAR, 0, 4],
  [FAR, 0, 12],
  [FAR + 2, 1, 5],
  [Number.NaN, 0, 1],
];

/** Without these, SwiftShader cannot draw to a canvas. */
const DRAWING_FLAGS = [
  '--enable-features=Vulkan',
  '--use-vulkan=swiftshader',
  '--use-angle=swiftshader',
];

export function densityTests(demo) {
  test('real and generated points are drawn, on threads where there are cores', async () => {
    const part = await demo.shared('density');
    await part.idle();
    const cores = await part.page.evaluate(() => navigator.hardwareConcurrency);
    expect(await part.figure('Ran on')).toMatch(`wasm, ${cores} thread`);
    expect(await part.figure('Points')).toBe('1,000,000');
    expect(await part.figure('Whole frame')).toMatch(/^[\d.]+ m?s$/);
    expect(await part.text('.listing code')).toMatch('histogram(');

    const seen = [(await picture(part)).lit];
    for (const [name, points] of [
      ['Postal codes', '42,049'],
      ['Attractor', '1,000,000'],
      ['4M', '4,000,000'],
    ]) {
      await part.choose(name);
      expect(await part.figure('Points')).toBe(points);
      expect((await part.texts('.legend span'))[0]).toMatch(/^(≤ )?\d+$/);
      seen.push((await picture(part)).lit);
    }
    expect(Math.min(...seen)).toBeGreaterThan(50_000);
    expect(new Set(seen).size).toBe(4);
  });

  test('a clipped legend is marked, and sparse points stay bright', async () => {
    const part = await demo.shared('density');
    await part.choose('count');
    await part.choose('Postal codes');
    const [, top] = await part.texts('.legend span');
    const highest = (await part.text('.legend small')).match(/highest (\d+)/)[1];
    expect(top).toMatch(/^≥ \d+$/);
    expect(Number(highest)).toBeGreaterThan(4 * Number(top.slice(2)));
    expect(await part.radio('1M').count()).toBe(0);

    await part.choose('Air routes');
    await part.choose('1M');
    await part.find('canvas').focus();
    for (let turn = 0; turn < 7; turn++) await part.page.keyboard.press('+');
    await part.idle();
    expect((await picture(part)).light).toBeGreaterThan(15_000);
  });

  test('no order of rows hides points, and those out of view are counted', async () => {
    const part = await demo.shared('density');
    const cities = rowsOf(16_384, (at) => (at % 2 ? [2.35, 48.86] : [-0.13, 51.51]));
    await part.upload('cities.npy', await npy(cities));
    expect([await part.text('.legend'), await remarks(part)]).toEqual([
      'points: 8,192 in every bin',
      [],
    ]);
    expect(await part.radio('mean').isDisabled()).toBe(true);

    const grid = rowsOf(256 ** 2, (at) => [at >> 8, at & 255]);
    await part.upload('grid.npy', await npy(grid));
    expect(await remarks(part)).toEqual([]);
    await part.upload('strays.npy', await npy([...grid, [9e4, 0], [0, -1e300]]));
    expect(await remarks(part)).toEqual(['2 points out of viewShow all']);
    await part.button('Show all').click();
    await part.idle();
    expect(await part.focused()).toBe('Reset the view');
    expect(await remarks(part)).toEqual([]);
  });

  test('far strays, few or many, leave the rest a full view', async () => {
    const part = await demo.shared('density');
    const town = (at) => [-0.1 + (at % 23) / 100, 51.4 + (at % 19) / 100];
    for (const [count, strays, stray, remark] of [
      [12, 1, [-9999, -9999], '1 point'],
      [500, 1, [-9999, -9999], '1 point'],
      [5000, 201, [0, 0], '201 points'],
    ]) {
      await part.upload(
        'town.npy',
        await npy(rowsOf(count, (at) => (at < strays ? stray : town(at)))),
      );
      expect(await remarks(part)).toEqual([`${remark} out of viewShow all`]);
    }
  });

  test("a legend's ends differ, however near they are", async () => {
    const part = await demo.shared('density');
    for (const [low, high, ends] of [
      [1200, 1203, ['1,200', '1,203']],
      [1e9 + 0.25, 1e9 + 0.5, ['1,000,000,000.25', '1,000,000,000.5']],
      [1e-9, 2.5e20, ['1E-9', '2.5E20']],
    ]) {
      await part.upload(
        'near.npy',
        await npy([
          [0, 0, low],
          [1, 1, high],
          [0, 1, low],
          [1, 0, low],
        ]),
      );
      await part.choose('mean');
      expect(await part.texts('.legend span')).toEqual(ends);
    }
  });

  test('on WebGPU the legend of large values is true, or says that it is not', async () => {
    const part = await demo.shared('density');
    await part.upload('times.npy', await npy(rowsOf(2, (at) => [at, at, 1.7e9 + 60 * at])));
    await part.choose('max');
    await part.choose('WebGPU');
    expect(await part.texts('.legend span')).toEqual(['1,700,000,000', '1,700,000,060']);
    expect(await remarks(part)).toEqual([]);
    await part.choose('sum');
    expect(await remarks(part)).toEqual([expect.stringMatching('may distort these values')]);
    await part.choose('wasm');
    expect(await remarks(part)).toEqual([]);
  });

  test('shapes are to scale, or the map says that they are not', async () => {
    const part = await demo.shared('density');
    const corner = (x, y) =>
      npy([
        [0, 0],
        [x, y],
        [x, y],
      ]);
    await part.upload('strip.npy', await corner(10_000, 900));
    const { right, down } = await picture(part);
    // So few points get bins of 8 pixels, whose middle may be 4 away.
    expect(right).toBeGreaterThan(200);
    expect(Math.abs(-down - (right * 900) / 10_000)).toBeLessThan(5);
    expect(await remarks(part)).toEqual([]);
    await part.upload('times.npy', await corner(1e9, 1));
    expect(await remarks(part)).toEqual([
      expect.stringMatching(/^Not to scale: y is stretched \d+M times/),
    ]);
    await part.choose('To scale');
    expect(await remarks(part)).toEqual([]);
  });

  test('an .npz is read, wherever it is dropped, and a file outlives being saved again', async () => {
    const part = await demo.shared('density');
    const columns = {
      id: [4, 3, 2, 1],
      lat: [0, 1, 2, 3],
      depth: [7, 8, 9, 10],
      lon: [0, 3, 6, 9],
      step: 1,
    };
    await part.drop({ 'quakes.npz': await npz(columns) }, 'footer');
    expect(await reading(part)).toEqual(['lon', 'lat', 'depth', 'Degrees']);
    expect(await part.text('.notice')).toBe('Not used: step.');
    await part.choose('max');
    expect(await legendEnds(part)).toEqual([7, 10]);
    expect(await part.text('.legend p')).toBe('max of depth');

    const folder = mkdtempSync(join(tmpdir(), 'strew-'));
    const path = join(folder, 'columns.npy');
    writeFileSync(
      path,
      await npy([
        [1, 2, 3, 4, 5],
        [5, 4, 3, 2, 1],
      ]),
    );
    await part.find('input[type=file]').setInputFiles(path);
    await part.idle();
    rmSync(folder, { recursive: true });
    await part.choose('Postal codes');
    await part.choose('Your file');
    expect([await part.text('.problem'), await part.figure('Points')]).toEqual(['', '5']);
  });

  test('points without a value are counted, and left out only of what needs one', async () => {
    const part = await demo.shared('density');
    const depth = [Number.NaN, 7, Number.NaN, Number.NaN, 9, Number.NaN];
    await part.upload('a.npz', await npz({ x: [0, 0, 0, 0, 5, 5], y: [0, 0, 0, 0, 5, 5], depth }));
    await part.choose('count');
    expect([await part.figure('Points'), await legendEnds(part)]).toEqual(['6', [2, 4]]);
    expect(await part.text('.notice')).toMatch(
      'sum, mean and max: 4 points with no number for depth',
    );
    await part.choose('mean');
    expect([await legendEnds(part), await remarks(part)]).toEqual([[7, 9], []]);
  });

  test('a circle in degrees is round, unless the visitor says that they are plain numbers', async () => {
    const part = await demo.shared('density');
    const turns = rowsOf(4000, (at) => (at * Math.PI) / 2000);
    const [lon, lat] = [turns.map((t) => 10 + 2 * Math.cos(t)), turns.map((t) => 60 + Math.sin(t))];
    for (const [name, bytes] of [
      ['named.npz', await npz({ lat, lon })],
      ['bare.npy', await npy(lon.map((x, at) => [x, lat[at]]))],
    ]) {
      await part.upload(name, bytes);
      expect(await part.chosen()).toContain('To scale');
      expect([(await picture(part)).aspect, await remarks(part)]).toEqual([
        expect.closeTo(1, 1),
        [],
      ]);
    }
    await part.select('x and y are', 'Plain numbers');
    expect((await picture(part)).aspect).toBeCloseTo(2, 1);
  });

  test('a grid is drawn as one, and the map says how it read a drop', async () => {
    const part = await demo.shared('density');
    const temp = rowsOf(4, (row) => rowsOf(4, (column) => Number(row === 0 && column === 3)));
    await part.upload('grid.npz', await npz({ lon: [0, 1, 2, 3], lat: [0, 1, 2, 3], temp }));
    await part.choose('max');
    const { right, down } = await picture(part);
    expect([await part.figure('Points'), right > 100, down > 100]).toEqual(['16', true, true]);
    expect(await part.text('.notice')).toMatch('temp is read as a grid, with a row for each lat.');

    await part.drop({ 'a.npy': await npy(temp.slice(1)), 'b.npy': await npy(POINTS) });
    expect(await part.text('.notice')).toMatch(
      /^Not opened: b.npy.*each column is read as a point/,
    );
  });

  test('a dropped file is binned rightly on both devices', async () => {
    const part = await demo.shared('density');
    await part.drop({ [`${MARKUP}.npy`]: await npy(POINTS) });
    expect(await part.figure('Points')).toBe('4');
    expect(await part.text('.explanation')).toBe(`${MARKUP}.npy stays in your browser.`);
    expect(await part.text('.notice')).toMatch('Left out: 1 row with');

    for (const device of ['wasm', 'WebGPU']) {
      await part.choose(device);
      expect(await part.text('.problem')).toBe('');
      const ends = {};
      for (const statistic of ['count', 'sum', 'mean', 'max']) {
        await part.choose(statistic);
        ends[statistic] = await legendEnds(part);
      }
      expect(ends).toEqual({ count: [1, 3], sum: [5, 18], mean: [5, 6], max: [5, 12] });
      const { right, down } = await picture(part);
      expect([Math.sign(right), Math.sign(down)]).toEqual([-1, 1]);
    }
    expect(await part.figure('Ran on')).toBe('software WebGPU');
    expect(await part.text('.problem')).toBe('');
    await part.choose('wasm');
  });

  test('on a GPU the map is the same, and only the figures of its legend are read back', async () => {
    const host = await launchChromium({ args: DRAWING_FLAGS });
    try {
      const part = await demo.part('density', { host });
      // A file that interrupts the first load ends its worker, which stays listed for a while.
      await part.idle();
      await part.upload('points.npy', await npy(POINTS));
      const onWasm = await picture(part);
      const worker = part.page.workers().find((each) => each.url().includes('density'));
      await worker.evaluate(() => {
        // The adapter passes for hardware.
        Object.defineProperty(GPUAdapter.prototype, 'info', { value: {} });
        const { mapAsync } = GPUBuffer.prototype;
        globalThis.mapped = [];
        GPUBuffer.prototype.mapAsync = function (...args) {
          globalThis.mapped.push(this.size);
          return mapAsync.apply(this, args);
        };
      });
      await part.choose('WebGPU');
      expect([await part.figure('Ran on'), await picture(part)]).toEqual([
        'software WebGPU',
        onWasm,
      ]);
      // The size of the smallest buffer.
      expect(new Set(await worker.evaluate(() => globalThis.mapped))).toEqual(new Set([256]));
    } finally {
      await host.close();
    }
  });

  test('mouse and keyboard pan and zoom, and the points are binned again', async () => {
    const part = await demo.shared('density');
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
    expect(smaller.lit / home.lit).toBeCloseTo(1, 0);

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
    const part = await demo.shared('density');
    const dates = Buffer.from(await npy([1], 'int64'));
    dates.write('<M8', dates.indexOf('<i8'));
    await part.upload('good.npy', await npy(POINTS.slice(3)));
    expect(await part.text('.notice')).toMatch('Left out');
    for (const [bytes, message] of [
      [[137, 80, 78, 71, 0, 0], 'this is not a table or an array. The map reads CSV'],
      [await npz({ x: dates, y: [1] }), 'its array "x": unsupported dtype "<M8" (dates)'],
      [
        await npz({ x: [1], y: [1], t: [[[1]], [[2]]] }),
        't has shape [2, 1, 1]. The map needs one layer',
      ],
      [writeSafetensors({ x: 1 }), 'this is not a table or an array: it is a safetensors file. '],
      [await npy([1, 2, 3]), 'its array has shape [3]. The map needs [n, 2]'],
      [zipSync({ 'a.npy': await npy([1]), 'b.npy': await npy(2) }), 'it holds a [1] and b []'],
      [await npy([[Number.NaN, 1]]), 'no row has numbers for both column 1 and column 2.'],
    ]) {
      await part.upload(MARKUP, bytes);
      expect(await part.text('.problem')).toMatch(`${MARKUP}: ${message}`);
      expect(await part.text('.notice')).toBe('');
    }
    await part.choose('Stretched');
    expect([await part.text('.problem'), await part.figure('Points')]).toEqual(['', '1']);
  });
}
