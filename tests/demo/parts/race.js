import { JOB_LOOPS } from '../../bench/contenders/loop/jobs.js';

const EQUAL = 'Results that agree with the loop’s';

export async function runRace(part) {
  await part.radio('Small').check();
  await part.button('Start the race').dblclick();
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
    const part = await demo.shared('race');
    const cores = await part.page.evaluate(() => navigator.hardwareConcurrency);
    const heats = cores > 1 ? 24 : 16;
    await runRace(part);
    expect([await part.text('.status'), await part.text('.problem')]).toEqual(['Done', '']);
    expect(await part.figure(EQUAL)).toBe(`${heats} of ${heats}`);
    expect(await part.find('progress').evaluate(({ position }) => position)).toBe(1);
    expect(await part.figure('WebGPU adapter')).toMatch(/swiftshader.*\(software\)/i);
    const labels = await part.texts('.bars text');
    expect(labels.filter((label) => /s.*×$/.test(label))).toHaveLength(heats + 8);
    expect(labels).toContain('WebGPU (software)');
    expect(await part.texts('[data-rows=narrow] h4')).toEqual([
      'Heatmap',
      'Variance',
      'Springs',
      'PageRank',
    ]);

    await part.button('Copy the figures').click();
    await part.button('Copied').waitFor();
    const copied = await part.page.evaluate(() => navigator.clipboard.readText());
    expect(copied).toMatch(/^\| Sentences \| 256 of up to.* \| [\d.]+ [mµ]s \(1.0×\) \|/m);
    expect(copied.match(/×\)/g)).toHaveLength(heats + 8);
    expect(copied).toMatch('The WebGPU adapter is software');

    await part.radio('Large').check();
    expect([await part.text('.status'), await part.figure(EQUAL)]).toEqual(['Ready', '–']);
    await part.radio('Small').check();
    expect(await part.texts('.bars text')).toEqual(labels);

    await part.page.evaluate(() => {
      navigator.clipboard.writeText = () => Promise.reject(new DOMException('', 'NotAllowedError'));
    });
    await part.find('.copy').click();
    await part.find('.written').waitFor();
    expect(await part.page.evaluate(() => String(getSelection()))).toBe(copied);
  });

  test("each job shows strew's code and the benchmark's loop", async () => {
    const part = await demo.shared('race');
    const listings = new Set();
    const benchmark = String(JOB_LOOPS.springs).replace(/^ +/gm, '');
    await part.radio('Springs').check();
    expect(benchmark).toContain((await part.text('.loop code')).replace(/^ +/gm, ''));
    for (const job of await part.texts('.events h4')) {
      await part.radio(job).check();
      expect(await part.text('.strew code')).toMatch(/(gather|scatterNd|segmentReduce)\(/);
      expect(await part.text('.loop code')).toMatch('for (');
      listings.add(await part.text('.strew code')).add(await part.text('.loop code'));
    }
    expect(listings.size).toBe(16);
  });

  test('a result that differs is a failure and gets no time, and a race can be stopped', async () => {
    const part = await demo.part('race');
    await part.page.route('**/race-worker.js', spoilExpectedValues);
    await part.radio('Small').check();
    await part.button('Start the race').click();
    await part.root.getByText(/Heatmap, wasm: value \d+ is .*, but the loop gave/).waitFor();
    await part.button('Stop').click();
    await part.button('Race again').waitFor();
    expect(await part.text('.status')).toBe('Stopped');
    expect(await part.figure(EQUAL)).not.toMatch(/^(\d+) of \1$/);
    expect(await part.texts('.bars text')).toContain('failed');
  });
}
