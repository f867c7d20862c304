const EQUAL = 'Results equal to the loop’s';

export async function runRace(part) {
  await part.radio('Small').check();
  await part.button('Start the race').click();
  await part.button('Race again').waitFor();
}

/** Stands between the race and its workers, and makes each of them compare with a wrong answer. */
function spoilExpectedValues(route) {
  return route.fetch().then(async (response) => {
    const fill = `const { fill } = Float32Array.prototype;
      Float32Array.prototype.fill = function () { return fill.call(this, 1); };`;
    await route.fulfill({ response, body: `${await response.text()}\n${fill}` });
  });
}

export function raceTests(demo) {
  test('every contender is checked and charted, and the figures can be copied', async () => {
    const part = await demo.part('race', { permissions: ['clipboard-read', 'clipboard-write'] });
    const cores = await part.page.evaluate(() => navigator.hardwareConcurrency);
    const heats = cores > 1 ? 18 : 12;
    await runRace(part);
    expect([await part.text('.status'), await part.text('.problem')]).toEqual(['Done', '']);
    expect(await part.figure(EQUAL)).toBe(`${heats} of ${heats}`);
    expect(await part.find('progress').evaluate(({ position }) => position)).toBe(1);
    expect(await part.figure('WebGPU adapter')).toMatch(/swiftshader.*\(software\)/i);
    const labels = await part.texts('.bars text');
    expect(labels.filter((label) => /s.*×$/.test(label))).toHaveLength(heats + 6);
    expect(labels).toContain('WebGPU (software)');

    await part.button('Copy the figures').click();
    await part.button('Copied').waitFor();
    const copied = await part.page.evaluate(() => navigator.clipboard.readText());
    expect(copied).toMatch(/^\| gatherReduce \| 16,384 weighted.* \| [\d.]+ ms \(1.0×\) \|/m);
    expect(copied.match(/×\)/g)).toHaveLength(heats + 6);
    expect(copied).toMatch('The WebGPU adapter is software');
  });

  test("each event shows strew's code and the loop's", async () => {
    const part = await demo.part('race');
    const ops = await part.texts('.events h3');
    expect(ops).toHaveLength(6);
    for (const op of ops) {
      await part.radio(op).check();
      expect(await part.text('.strew code')).toMatch(`${op}(`);
      expect(await part.text('.loop code')).toMatch('for (');
    }
  });

  test('a result that differs is a failure and gets no time, and a race can be stopped', async () => {
    const part = await demo.part('race');
    await part.page.route('**/race-worker.js', spoilExpectedValues);
    await part.radio('Small').check();
    await part.button('Start the race').click();
    await part.root.getByText(/gatherReduce, wasm: value 0 is .*, but the loop gave/).waitFor();
    await part.button('Stop').click();
    await part.button('Race again').waitFor();
    expect(await part.text('.status')).toBe('Stopped');
    expect(await part.figure(EQUAL)).toMatch(/^0 of/);
    expect(await part.texts('.bars text')).toContain('failed');
  });
}
