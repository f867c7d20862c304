// Runs on two devices. The adapter is software, so these show results and choices, never speed.
import { afterEach, beforeAll, describe, expect, jest, test } from '@jest/globals';
import * as strew from 'strew';
import { FORMS, feedsFor, formOf } from '../onnx/exports.js';
import { assertClose } from '../support/compare.js';
import { describeIf } from '../support/describe-if.js';
import { SEED } from '../support/draw.js';
import { expectTensor, toPlain } from '../support/expect.js';
import { gpu, NO_ADAPTER } from '../support/webgpu.js';
import { overriding } from '../webgpu/scenarios/harness.js';
import { buildGraph, drawRecipe } from './random-graphs.js';
import { graphOf } from './support.js';

const { init, memory, scope, zeros } = strew;
const FORCED = { device: 'webgpu' };

beforeAll(() => init());

const placesOf = (program) => program.explain().map(({ op, device }) => `${op} ${device}`);
const reasonsOf = (program) =>
  program
    .explain()
    .map(({ reason }) => reason)
    .join('\n');

/** Frees what `make` returns once `use` is done with it, and expects nothing else to be left. */
async function using(make, use) {
  const { tensors, bytes, gpuBytes } = memory();
  const made = scope(make);
  const results = [];
  const own = (outputs) => {
    results.push(outputs);
    return outputs;
  };
  await use(made, own);
  for (const resource of [made, ...results].flatMap(resourcesIn)) resource.dispose();
  const now = memory();
  // What earlier tests have forgotten may be collected at any time.
  expect([now.tensors <= tensors, now.bytes <= bytes, now.gpuBytes <= gpuBytes]).toEqual([
    true,
    true,
    true,
  ]);
}

function resourcesIn(value) {
  if (value?.dispose) return [value];
  const children = value instanceof Map ? [...value.values()] : Object.values(value ?? {});
  return children.filter((child) => typeof child === 'object').flatMap(resourcesIn);
}

/** Much work between little input and output: a product with a constant, many times over. */
function heavy() {
  const g = graphOf({ x: [[null, 256]] }, { w: [strew.full([256, 256], 1 / 256)] });
  for (let i = 0; i < 3; i++) g.op('matmul', ['x', 'w'], 'x');
  g.op('mean', 'x', 'y');
  return { program: g.compile({ outputs: ['y'] }), feeds: { x: strew.full([128, 256], 2) } };
}

describe('without a GPU', () => {
  test('a run is on wasm and says why, unless the GPU is demanded', () =>
    using(heavy, async ({ program, feeds }, own) => {
      await init({ gpu: { requestAdapter: async () => null } });
      expectTensor(own(await program.runAsync(feeds)).y, 2);
      expect(reasonsOf(program)).toContain('no WebGPU adapter');
      own(await program.runAsync(feeds, { device: 'wasm' }));
      expect(reasonsOf(program)).toContain("device is 'wasm'");
      await expect(program.runAsync(feeds, FORCED)).rejects.toMatchObject({ code: 'device' });
      await expect(program.runAsync(feeds, { device: 'gpu' })).rejects.toMatchObject({
        code: 'argument',
      });
      await expect(program.runAsync({ x: [1] })).rejects.toMatchObject({ code: 'shape' });
    }));

  test('small work does not even ask for an adapter', async () => {
    let requests = 0;
    await init({ gpu: { requestAdapter: async () => void requests++ } });
    const f = strew.compile((x) => strew.neg(x));
    for (let run = 0; run < 9; run++) expectTensor(await f.async([1]), [-1]);
    expect([requests, reasonsOf(f)]).toEqual([0, expect.stringContaining('estimated')]);
  });

  test('the program and its feeds may be disposed while it runs', () =>
    using(heavy, async ({ program, feeds }, own) => {
      const running = program.runAsync(feeds);
      program.dispose();
      feeds.x.dispose();
      expectTensor(own(await running).y, 2);
    }));
});

describeIf(gpu, NO_ADAPTER)('with a GPU', () => {
  const devices = [];

  /**
   * Turns to a new device that passes for hardware, and to a clock that only the delays in `ms` move:
   * for a wait, a megabyte written, a dispatch, and any interval in which the GPU does nothing.
   */
  async function useHardware(overridesFor = () => ({})) {
    const device = await (await gpu.requestAdapter()).requestDevice();
    devices.push(device);
    const ms = { wait: 0.3, megabyte: 0.1, dispatch: 0.01, wasm: 1, clock: 0, device };
    let isIdle = true;
    jest.spyOn(performance, 'now').mockImplementation(() => {
      ms.clock += isIdle ? ms.wasm : 0;
      isIdle = true;
      return ms.clock;
    });
    const spend = (time) => {
      ms.clock += time;
      isIdle = false;
    };
    function createBuffer(descriptor) {
      const buffer = device.createBuffer(descriptor);
      const map = buffer.mapAsync.bind(buffer);
      buffer.mapAsync = async (mode) => {
        const due = ms.clock + ms.wait;
        await map(mode);
        spend(Math.max(0, due - ms.clock));
      };
      return buffer;
    }
    function writeBuffer(buffer, offset, data) {
      spend((data.byteLength / 1e6) * ms.megabyte);
      device.queue.writeBuffer(buffer, offset, data);
    }
    function createBindGroup(descriptor) {
      spend(ms.dispatch);
      return device.createBindGroup(descriptor);
    }
    const queue = overriding(device.queue, { writeBuffer });
    const timed = { adapterInfo: {}, queue, createBuffer, createBindGroup };
    await init({ gpu: overriding(device, { ...timed, ...overridesFor(device) }) });
    return ms;
  }

  /** Where the first step of each of `count` runs was. */
  async function firstPlaces(count, program, feeds, own) {
    const places = [];
    while (places.length < count) {
      own(await program.runAsync(feeds));
      places.push(program.explain()[0].device);
    }
    return places;
  }

  beforeAll(() => {
    if (gpu === undefined) throw new Error(NO_ADAPTER);
    return init({ gpu });
  });

  afterEach(() => {
    jest.restoreAllMocks();
    for (const device of devices.splice(0)) device.destroy();
    return init({ gpu });
  });

  test("'auto' never picks a software adapter, and 'webgpu' does", () =>
    using(heavy, async ({ program, feeds }, own) => {
      expectTensor(own(await program.runAsync(feeds)).y, 2);
      expect(placesOf(program)).toContain('matmul wasm');
      expect(reasonsOf(program)).toContain('software');
      expectTensor(own(await program.runAsync(feeds, FORCED)).y, 2);
      expect(placesOf(program)).toEqual([...Array(3).fill('matmul webgpu'), 'mean webgpu']);
    }));

  test("'auto' moves the work that repays its transfers, and keeps its constants there", () =>
    using(heavy, async ({ program, feeds }, own) => {
      await useHardware();
      const { gpuBytes } = memory();
      const { y } = own(await program.runAsync(feeds));
      expect([y.device, y.item(), placesOf(program)[0]]).toEqual(['wasm', 2, 'matmul webgpu']);
      expect(memory().gpuBytes - gpuBytes).toBe(256 * 256 * 4);
      own(await program.runAsync({ x: [Array(256).fill(1)] }));
      expect(placesOf(program)[0]).toBe('matmul wasm');
      expect(reasonsOf(program)).toMatch(/estimated at \d+ µs on WebGPU/);
    }));

  test.each([
    ['a readback takes 100 ms', { wait: 100 }],
    ['uploads are slow', { megabyte: 50 }],
    ['kernels are slow', { dispatch: 5 }],
  ])("'auto' stays on wasm where %s, and measures only once", async (_, delays) => {
    const ms = Object.assign(await useHardware(), delays, { wasm: 0 });
    for (const isFirst of [true, false]) {
      await using(heavy, async ({ program, feeds }, own) => {
        const before = ms.clock;
        expect(await firstPlaces(1, program, feeds, own)).toEqual(['wasm']);
        expect([ms.clock > before, reasonsOf(program)]).toEqual([
          isFirst,
          expect.stringContaining('estimated at'),
        ]);
      });
    }
  });

  test("'auto' forgives one slow run, and goes back to wasm after two", () =>
    using(heavy, async ({ program, feeds }, own) => {
      const ms = Object.assign(await useHardware(), { wasm: 0 });
      const places = [];
      for (const dispatch of [0.01, 9, 0.01, 9, 9, 9, 9, 9]) {
        ms.dispatch = dispatch;
        places.push(...(await firstPlaces(1, program, feeds, own)));
      }
      expect(places).toEqual([...Array(5).fill('webgpu'), ...Array(3).fill('wasm')]);
      expect(reasonsOf(program)).toContain('the GPU proved slower');
    }));

  test.each([
    [0, 'wasm'],
    [40, 'webgpu'],
  ])("where wasm is timed at %i ms, 'auto' chooses %s once and keeps to it", (wasm, place) =>
    using(heavy, async ({ program, feeds }, own) => {
      const ms = Object.assign(await useHardware(), { wait: 8, wasm });
      expect(await firstPlaces(1, program, feeds, own)).toEqual([place]);
      ms.wasm = 0;
      expect(await firstPlaces(8, program, feeds, own)).toEqual(Array(8).fill(place));
    }),
  );

  test("'auto' times wasm once after two slow runs, and returns to a GPU that is still faster", () =>
    using(heavy, async ({ program, feeds }, own) => {
      const ms = Object.assign(await useHardware(), { wasm: 0 });
      await firstPlaces(1, program, feeds, own);
      ms.dispatch = 9;
      const slow = await firstPlaces(2, program, feeds, own);
      ms.wasm = 500;
      const timed = await firstPlaces(1, program, feeds, own);
      ms.wasm = 0;
      const later = await firstPlaces(4, program, feeds, own);
      expect([slow, timed, later]).toEqual([
        Array(2).fill('webgpu'),
        ['wasm'],
        Array(4).fill('webgpu'),
      ]);
    }));

  test('outputs come back in one wait', async () => {
    const ms = Object.assign(await useHardware(), { wait: 100, wasm: 0 });
    const g = graphOf({ x: [[3]] });
    const outputs = ['neg', 'sum', 'max'];
    for (const op of outputs) g.op(op, 'x', op);
    const results = await g.compile({ outputs }).runAsync({ x: [1, 2, 4] }, FORCED);
    expect(outputs.map((name) => results[name].toArray())).toEqual([[-1, -2, -4], 7, 4]);
    expect(Math.round(ms.clock)).toBe(100);
  });

  test('a table is worth uploading as a constant that is used again, but not as a feed', async () => {
    Object.assign(await useHardware(), { megabyte: 1, wasm: 2 });
    const lookups = (isConstant) => () => {
      const [table, ids] = [zeros([40_000, 64]), zeros([8, 8000], { dtype: 'int32' })];
      const g = graphOf({ ids: [[null, null], 'int32'] });
      if (isConstant) g.constant('table', table);
      else g.input('table', { shape: table.shape });
      g.op('embeddingBag', ['table', 'ids'], 'y');
      return {
        program: g.compile({ outputs: ['y'] }),
        feeds: isConstant ? { ids } : { ids, table },
      };
    };
    for (const isConstant of [false, true]) {
      await using(lookups(isConstant), async ({ program, feeds }, own) => {
        const places = await firstPlaces(8, program, feeds, own);
        expect(places).toEqual(Array(8).fill(isConstant ? 'webgpu' : 'wasm'));
      });
    }
  });

  test('a closed-over table is uploaded again only after it changes; an argument is not worth it', async () => {
    const ms = Object.assign(await useHardware(), { megabyte: 1, wasm: 2 });
    const [table, ids] = [zeros([40_000, 64]), zeros([8, 8000], { dtype: 'int32' })];
    const taking = strew.compile((rows) => strew.embeddingBag(rows, ids));
    await taking.async(table);
    expect(placesOf(taking)).toEqual(['embeddingBag wasm']);

    ms.wasm = 0;
    const closing = strew.compile((bags) => strew.embeddingBag(table, bags));
    async function call() {
      const before = ms.clock;
      const [first] = (await closing.async(ids)).data();
      return { first, place: placesOf(closing)[0], uploaded: ms.clock - before > 10 };
    }
    const place = 'embeddingBag webgpu';
    expect(await call()).toEqual({ first: 0, place, uploaded: true });
    expect(await call()).toEqual({ first: 0, place, uploaded: false });
    strew.scatterInPlace(table, [0], [Array(64).fill(1)]);
    expect(await call()).toEqual({ first: 8000, place, uploaded: true });
    expect(await call()).toEqual({ first: 8000, place, uploaded: false });
    table.set(zeros(table.shape));
    expect(await call()).toEqual({ first: 0, place, uploaded: true });
    for (const resource of [taking, closing, table, ids]) resource.dispose();
  });

  test('steps that the GPU cannot take run on wasm, between those that it can', async () => {
    const g = graphOf({ x: [[4]], count: [[], 'int32'] }, { ids: [[0, 0, 1, 1], 'int32'] });
    g.op('neg', 'x', 'x');
    g.op('cast', 'x', 'x', { dtype: 'float64' });
    g.op('cast', 'x', 'x', { dtype: 'float32' });
    g.op('mul', ['x', 'x'], 'x');
    g.op('max', 'count', 'count');
    g.op('segmentReduce', ['x', 'ids'], 'y', { count: 'count' });
    const program = g.compile({ outputs: ['y'] });
    expectTensor((await program.runAsync({ x: [1, 2, 3, 4], count: 3 }, FORCED)).y, [5, 25, 0]);
    expect(placesOf(program)).toEqual([
      ...['neg webgpu', 'fused wasm', 'max webgpu', 'mul webgpu'],
      'segmentReduce webgpu',
    ]);
    expect(reasonsOf(program)).toContain('cast has no WebGPU kernel');

    g.op('max', 'x', 'most');
    g.op('cast', 'most', 'most', { dtype: 'int32' });
    g.op('segmentReduce', ['x', 'ids'], 'y', { count: 'most' });
    const open = g.compile({ outputs: ['y'] });
    expectTensor((await open.runAsync({ x: [1, 1, 0, 2] }, FORCED)).y, [2, 4, 0, 0]);
    expect(placesOf(open).at(-1)).toBe('segmentReduce webgpu');
  });

  test.each(Object.entries(FORMS))('%s gives the same rows there', (_, { nodes, fused }) =>
    using(
      () => ({ program: formOf(nodes).compile(), feeds: feedsFor() }),
      async ({ program, feeds }, own) => {
        const expected = own(program.run(feeds)).y.data();
        expect(own(await program.runAsync(feeds, FORCED)).y.data()).toEqual(expected);
        expect(reasonsOf(program)).not.toContain('failed');
        expect(placesOf(program).at(-1)).toBe(`${fused} webgpu`);
      },
    ),
  );

  test('random graphs give the results and errors of eager calls', async () => {
    const seen = new Set();
    const first = SEED * 1e6;
    for (let seed = first; seed < first + Number(process.env.STREW_RUNS ?? 600); seed++) {
      const make = () => {
        const recipe = drawRecipe(seed, { dtypes: ['float32', 'float32', 'int32', 'float64'] });
        const { failure, outputs, values } = recipe;
        if (failure && failure.error.code !== 'index') return {};
        try {
          const { graph, feeds } = buildGraph(recipe);
          return {
            program: graph.compile({ outputs }),
            feeds,
            values,
            failure: failure?.error.message,
          };
        } catch (error) {
          // Constants alone were at fault.
          if (failure) return {};
          throw error;
        }
      };
      await using(make, async ({ program, feeds, values, failure }, own) => {
        if (!program) return;
        const running = program.runAsync(feeds, FORCED);
        if (failure) return expect(running).rejects.toThrow(failure);
        for (const [name, actual] of Object.entries(own(await running))) {
          assertClose(`${name} of seed ${seed}`, toPlain(actual), toPlain(values.get(name)), 4);
        }
        expect(`${seed}: ${reasonsOf(program)}`).not.toContain('failed');
        for (const place of placesOf(program)) seen.add(place);
      });
    }
    const wanted = [
      'gatherReduce webgpu',
      'embeddingBag webgpu',
      'gather webgpu',
      'fused webgpu',
      'gatherReduce wasm',
    ];
    expect([...seen]).toEqual(expect.arrayContaining(wanted));
  }, 300_000);

  test('columns, integer quotients and sums of scatters give the same results there', async () => {
    const make = () => {
      const graph = graphOf(
        { x: [[3, 2]], ids: [[3], 'int32'] },
        { one: [1, 'int32'], two: [2, 'int32'] },
      );
      graph.op('transpose', ['x'], 'columns');
      graph.op('gather', ['columns', 'one'], 'y');
      graph.op('add', ['ids', 'one'], 'next');
      graph.op('floorDiv', ['next', 'two'], 'halves');
      graph.op('segmentReduce', ['y', 'ids'], 'a', { count: 3 });
      graph.op('segmentReduce', ['y', 'halves'], 'b', { count: 3 });
      graph.op('sub', ['a', 'b'], 'forces');
      return graph.compile({ outputs: ['forces'] });
    };
    await using(make, async (program, own) => {
      const x = [
        [1, 2],
        [3, 4],
        [5, 8],
      ];
      for (const options of [FORCED, { device: 'wasm' }]) {
        const { forces } = own(await program.runAsync({ x, ids: [2, 0, 1] }, options));
        expect(forces.toArray()).toEqual([0, -2, 2]);
        await expect(program.runAsync({ x, ids: [2, 7, 1] }, options)).rejects.toThrow(
          'a_op_1: segmentReduce: ids[1] is 7',
        );
      }
    });
  });

  test('a compiled gradient places itself, and runs may overlap', async () => {
    await useHardware();
    const w = strew.full([256, 256], 1 / 256);
    const f = strew.compile(
      strew.grad((x) => strew.sum(strew.matmul(strew.relu(strew.matmul(x, w)), w))),
    );
    const inputs = [1, -1].map((value) => strew.full([256, 256], value));
    const gradients = await Promise.all(inputs.map((x) => f.async(x)));
    expect(gradients.map(([dx]) => [...new Set(dx.data())])).toEqual([[1], [0]]);
    expect(placesOf(f)).toContain('matmul webgpu');
  });

  test('a compiled function that meets GPU tensors gives its results there', async () => {
    const table = await strew.tensor([1, 2, 3]).to('webgpu');
    const closing = strew.compile((ids) => strew.gather(table, ids));
    const taking = strew.compile((x) => strew.gather(x, [2, 0]));
    for (const result of [closing([2, 0]), closing([2, 0]), await taking.async(table)]) {
      expect([result.device, await result.read()]).toEqual(['webgpu', Float32Array.of(3, 1)]);
    }
    expect(placesOf(closing)).toEqual(['gather webgpu']);
    const program = graphOf({ x: [[3]] }).compile({ outputs: ['x'] });
    expect(() => program.run({ x: table })).toThrow("to('wasm')");
  });

  test('a compiled function updates a GPU table that it closes over, once a call', async () => {
    const table = await strew.tensor([1, 2]).to('webgpu');
    const step = strew.compile((ids) => {
      strew.scatterInPlace(table, [0], [10], { reduce: 'sum' });
      strew.scatterInPlace(table, ids, [100], { reduce: 'sum' });
    });
    step([1]);
    step([0]);
    expect(await table.read()).toEqual(Float32Array.of(121, 102));
  });

  test("a bad index is the caller's error, and does not rule the GPU out", async () => {
    await useHardware();
    const g = graphOf({ x: [[256, 256]], ids: [[1], 'int32'] });
    g.op('matmul', ['x', 'x'], 'x');
    g.op('gather', ['x', 'ids'], 'y');
    const program = g.compile({ outputs: ['y'] });
    const x = zeros([256, 256]);
    await expect(program.runAsync({ x, ids: [256] })).rejects.toThrow(
      'y_op_1: gather: indices[0] is 256',
    );
    await program.runAsync({ x, ids: [0] });
    expect(placesOf(program)).toEqual(['matmul webgpu', 'gather webgpu']);
  });

  test('wasm takes over when the GPU refuses the work, and keeps it', () =>
    using(heavy, async ({ program, feeds }, own) => {
      let code = '?';
      await useHardware((device) => ({
        createShaderModule: (given) => device.createShaderModule({ code: code ?? given.code }),
      }));
      for (let run = 0; run < 2; run++) {
        expectTensor(own(await program.runAsync(feeds)).y, 2);
        expect(placesOf(program).join()).not.toContain('webgpu');
        expect(reasonsOf(program)).toContain('the GPU failed');
        code = undefined;
      }
      expectTensor(own(await program.runAsync(feeds, FORCED)).y, 2);
      expect(placesOf(program)[0]).toBe('matmul webgpu');
    }));

  test('wasm takes over from a lost device, and a new one gets the constants again', () =>
    using(heavy, async ({ program, feeds }, own) => {
      const { device } = await useHardware();
      own(await program.runAsync(feeds));
      const running = program.runAsync(feeds, FORCED);
      device.destroy();
      expectTensor(own(await running).y, 2);
      expect(placesOf(program)[0]).toBe('matmul wasm');
      await useHardware();
      expectTensor(own(await program.runAsync(feeds, FORCED)).y, 2);
      expect(placesOf(program)[0]).toBe('matmul webgpu');
    }));
});
