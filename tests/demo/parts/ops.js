import * as strew from 'strew';

const results = async (part) => (await part.texts('.results .cell b')).map(Number);

/** Each wire as `source>result`, found from where its ends are drawn. */
const wires = (part) =>
  part.root.evaluate((root) => {
    const { left } = root.querySelector('.wires').getBoundingClientRect();
    const cellAt = (lane, { x }) =>
      [...root.querySelectorAll(`${lane} .cell`)].findIndex((cell) => {
        const box = cell.getBoundingClientRect();
        return box.left < left + x && left + x < box.right;
      });
    return Array.from(root.querySelectorAll('.wires path'), (path) => {
      const [start, end] = [0, path.getTotalLength()].map((at) => path.getPointAtLength(at));
      return `${cellAt('.sources', start)}>${cellAt('.results', end)}`;
    }).join(' ');
  });

/** Runs the listing, and gives the values of the tensors that it makes. */
async function runListing(part) {
  const code = await part.text('.listing code');
  const names = [...code.matchAll(/^const (.+?) =/gm)].at(-1)[1];
  const run = new Function(...Object.keys(strew), `${code}\nreturn [${names}].flat();`);
  return strew.scope(() => run(...Object.values(strew)).flatMap((result) => [...result.data()]));
}

const STARTS = [
  ['gather', [5, 6, 1, 2, 7, 8, 1, 2], '0>2 0>6 1>3 1>7 4>0 5>1 6>4 7>5'],
  ['gatherGrad', [10, 12, 0, 0, 1, 2, 5, 6], '0>4 1>5 2>0 3>1 4>6 5>7 6>0 7>1'],
  ['scatterNd', [7, 0, 5, 0, 30, 0], '0>4 1>0 2>4 3>2'],
  ['reshape', [1, 2, 3, 4, 5, 6, 7, 8], '0>0 1>1 2>2 3>3 4>4 5>5 6>6 7>7'],
  ['add', [11, 12, 13, 21, 22, 23], '0>0 0>1 0>2 1>3 1>4 1>5 2>0 2>3 3>1 3>4 4>2 4>5'],
  ['addGrad', [6, 15, 5, 7, 9], '0>0 0>2 1>0 1>3 2>0 2>4 3>1 3>2 4>1 4>3 5>1 5>4'],
];

/** An op as it starts out, whatever an earlier test did to it. */
async function openOp(demo, op) {
  const part = await demo.shared('ops');
  await part.radio(op).check();
  if (await part.radio('error').isVisible()) await part.radio('error').check();
  if (await part.button('Reset').isEnabled()) await part.button('Reset').click();
  return part;
}

export function opsTests(demo) {
  test('each op shows its result, its wires, and code that gives that result', async () => {
    await strew.init();
    const part = await openOp(demo, 'gather');
    for (const [op, values, expectedWires] of STARTS) {
      await part.radio(op).check();
      expect([op, await results(part), await wires(part)]).toEqual([op, values, expectedWires]);
      expect(await runListing(part)).toEqual(values);
    }
    await part.radio('matrix + scalar').check();
    expect(await results(part)).toEqual([1, 2, 3, 4, 5, 6, 21]);
    expect(await runListing(part)).toEqual([1, 2, 3, 4, 5, 6, 21]);
  });

  test('edits take effect, and duplicates add up', async () => {
    const part = await openOp(demo, 'scatterNd');
    await part.root.getByLabel('updates[1]').fill('0.5');
    await part.root.getByLabel('indices[1, 0]').fill('1');
    await part.root.getByLabel('indices[1, 1]').fill('1');
    expect(await results(part)).toEqual([0, 0, 5, 0, 30.5, 0]);
    expect(await part.text('[data-cell="y[1, 1]"] small')).toBe('10+0.5+20');

    for (const name of ['gather', 'scatterNd', 'skip']) await part.radio(name).check();
    expect(await results(part)).toEqual([0, 0, 5, 0, 30.5, 0]);
    await part.button('Reset').click();
    expect(await results(part)).toEqual(STARTS[2][1]);
    expect(await part.focused()).toBe('scatterNd');
  });

  test('results have all their digits, and what is no number is named', async () => {
    const part = await openOp(demo, 'add');
    await part.radio('column + row').check();
    const [x, y] = ['x[0, 0]', 'y[0]'].map((name) => part.root.getByLabel(name, { exact: true }));
    await x.fill('1000000');
    await y.fill('1234.5');
    expect([(await results(part))[0], await part.text('.caution')]).toEqual([1001234.5, '']);
    await x.fill('16777217');
    expect([(await results(part))[0], await part.text('.caution')]).toEqual([16778451.5, '']);
    await x.fill('1048576.03');
    expect(await part.text('.caution')).toMatch('x[0, 0] is read as 1048576');
    await y.clear();
    await y.pressSequentially('1-2');
    expect(await part.problem()).toMatch(/^y\[0\] is not a number/);
    expect(await part.text('.results')).not.toMatch('NaN');
  });

  test('each choice of bounds is explained', async () => {
    const part = await openOp(demo, 'gather');
    await part.root.getByLabel('indices[0]').fill('-1');
    for (const [bounds, words, first] of [
      ['fromEnd', '−1 is the last', 7],
      ['clamp', 'counts from the end', 7],
      ['edge', 'below 0 is the first', 1],
      ['skip', 'reads zeros', 0],
    ]) {
      await part.radio(bounds).check();
      expect([await part.text('.bounds'), (await results(part))[0]]).toEqual([
        expect.stringContaining(words),
        first,
      ]);
    }
  });

  test("a bad index or shape shows the library's message", async () => {
    const part = await openOp(demo, 'gather');
    await part.button('Try a bad index').click();
    expect(await part.text('.problem')).toBe('gather: indices[2] is 7, outside axis 0 of size 4');
    expect(await wires(part)).toBe('');

    await part.radio('skip').check();
    expect(await part.text('.problem')).toBe('');
    expect(await results(part)).toEqual([5, 6, 1, 2, 0, 0, 1, 2]);
    await part.root.getByLabel('indices[0]').fill('1.5');
    expect(await part.text('.problem')).toMatch(/^gather: .*indices/);

    await part.radio('reshape').check();
    await part.button('Try a bad shape').click();
    expect(await part.text('.problem')).toMatch(/^reshape: /);
    await part.root.getByLabel('shape[1]').fill('8');
    expect(await part.text('.results .title')).toBe('y [1, 8]');
  });

  test('the field that an error names stays, whatever is chosen next', async () => {
    for (const [op, other] of [
      ['gather', 'reshape'],
      ['scatterNd', 'gather'],
    ]) {
      const part = await openOp(demo, op);
      const count = await part.find('.index').count();
      await part.button('Try a bad index').click();
      for (const name of ['fromEnd', other, op]) await part.radio(name).check();
      expect(await part.find('.index:visible').count()).toBe(count);
      const [named] = (await part.problem()).match(/indices\[.*?\]/);
      await part.root.getByLabel(named).fill('0');
      expect(await part.problem()).toBe('');
    }
  });

  test('a large index is not said to be rounded', async () => {
    const part = await openOp(demo, 'gather');
    await part.root.getByLabel('indices[0]').fill('16777217');
    expect(await part.problem()).toMatch('indices[0] is 16777217');
    expect(await part.text('.caution')).toBe('');
  });

  test('the keyboard is enough', async () => {
    const part = await openOp(demo, 'gather');
    const { keyboard } = part.page;
    await part.radio('gather').focus();
    // To gatherGrad, then past the bounds and the button to the first index.
    for (const key of ['ArrowRight', 'Tab', 'Tab', 'Tab', 'ArrowDown']) await keyboard.press(key);
    expect(await results(part)).toEqual([10, 12, 1, 2, 0, 0, 5, 6]);
  });
}
