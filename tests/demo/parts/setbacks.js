// Downloads that fail or hang.
import { eventually, Part } from '../support/part.js';

const NO_CONNECTION = 'check your connection.';

export function setbackTests(demo) {
  test('each part says what it could not download, keeps what it shows, and recovers', async () => {
    const page = await demo.open();
    const context = page.context();
    const expectProblem = (part, text) =>
      eventually(async () => expect(await part.problem()).toBe(text));
    await context.route('**/routes.json', (route) => route.fulfill({ status: 503 }));
    await context.route('**/graph-worker.js', (route) => route.abort());
    const map = await Part.of(page, 'density');
    const training = await Part.of(page, 'training');
    const graph = await Part.of(page, 'graph');
    for (const part of [map, training]) {
      await expectProblem(part, 'Could not download the air routes: the server answered 503.');
    }
    await expectProblem(graph, `Could not download this part: ${NO_CONNECTION}`);

    await context.unrouteAll();
    await training.button('Train').click();
    await eventually(async () => expect(await training.figure('Step')).not.toMatch(/^1 of/));
    await training.button('Pause').click();
    for (const part of [map, graph]) {
      await part.button('Try again').click();
      await part.idle();
      expect(await part.focused()).toBe((await part.chosen())[0]);
    }
    expect(await Promise.all([map, training, graph].map((part) => part.problem()))).toEqual([
      '',
      '',
      '',
    ]);

    await context.route('**/{postal-codes.npy,recommender.onnx}', (route) => route.abort());
    for (const [part, wanted, what, shown] of [
      [map, 'Postal codes', 'the postal codes', 'Air routes'],
      [graph, 'Recommender', 'the model', 'Message passing'],
    ]) {
      await part.radio(wanted).click();
      await expectProblem(part, `Could not download ${what}: ${NO_CONNECTION}`);
      expect((await part.chosen())[0]).toBe(shown);
    }

    // Now the downloads hang. One is cancelled, and the other given up for another choice.
    await context.unrouteAll();
    await context.route('**/{postal-codes.npy,recommender.onnx}', () => {});
    for (const part of [map, graph]) await part.button('Try again').click();
    expect(await map.text('.waiting')).toBe('Loading Postal codes…Cancel');
    await map.button('Cancel').click();
    await expectProblem(map, 'Cancelled.');
    expect(await map.focused()).toBeDefined();
    expect([(await map.chosen())[0], await map.figure('Points')]).toEqual([
      'Air routes',
      '1,000,000',
    ]);
    await graph.choose('Classifier');
    expect([await graph.problem(), await graph.figure('Ops to steps')]).toEqual(['', '5 → 3']);
    expect(demo.takeComplaints()).toContainEqual(expect.stringMatching(/^Failed to load resource/));
  });

  test('a web page that comes in place of data is named as such, and not kept', async () => {
    const body = '<!doctype html><title>Sign in</title>';
    const before = (page) => page.route('**/routes.json', (route) => route.fulfill({ body }));
    const part = await demo.part('training', { before });
    await part.button('Try again').waitFor();
    expect(await part.problem()).toBe(
      'Could not download the air routes: the server sent a web page instead.',
    );
    await part.page.unrouteAll();
    await part.button('Try again').click();
    expect([await part.figure('Step'), await part.problem()]).toEqual(['1 of 1,200', '']);
  });

  test('a library that does not arrive can be tried again', async () => {
    const page = await demo.open({
      before: (page) => page.route(/strew(\.wasm|-embedded)/, (route) => route.abort()),
    });
    const retry = page.locator('#top').getByRole('button', { name: 'Try again' });
    await retry.waitFor();
    await page.unrouteAll();
    await retry.click();
    await page.locator('#top[data-started]').waitFor();
    demo.takeComplaints();
  });
}
