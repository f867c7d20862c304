import * as strew from 'strew';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';

const { add, compile, grad, mul, sum, Tensor, tensor, valueAndGrad } = strew;

beforeAll(() => strew.init());

function plain(value) {
  if (value instanceof Tensor) return value.toArray();
  if (Array.isArray(value)) return { list: value.map(plain) };
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, plain(item)]));
}

const loss = ({ layers: [{ w }, { b }] }, [u, v]) => sum(add(mul(mul(w, u), v), b));
const model = () => ({ layers: [{ w: tensor([1, 2]) }, { b: 3, unused: [[1, 1]] }], empty: {} });
const EXPECTED = [
  { layers: { list: [{ w: [50, 60] }, { b: 2, unused: [[0, 0]] }] }, empty: {} },
  { list: [[10, 20], 17] },
];

test('a gradient has the form of its argument', () => {
  expectNoLeak(() => {
    const args = [model(), [tensor([5, 6]), 10]];
    expect(grad(loss)(...args).map(plain)).toEqual(EXPECTED);
    const [value, gradients] = valueAndGrad(loss)(...args);
    expectTensor(value, 176);
    expect(gradients.map(plain)).toEqual(EXPECTED);
    const traced = compile((given, u) => grad(loss)(given, [u, 10]));
    expect(traced(args[0], args[1][0]).map(plain)).toEqual(EXPECTED);
  });
});

test('arrays of numbers and of typed arrays are still tensors', () => {
  for (const data of [[1, 2], [[1], [2]], [Float32Array.of(1), Float32Array.of(2)], []]) {
    expect(grad((x) => sum(x))(data)[0].shape).toEqual(tensor(data).shape);
  }
});

test('a tensor in two places has a gradient for each', () => {
  const x = tensor(3);
  const [{ a, b }] = grad(({ a, b }) => mul(mul(a, a), b))({ a: x, b: x });
  expect([a.item(), b.item()]).toEqual([18, 9]);
});

test('fn may change the object that it is given', () => {
  const given = { w: tensor(2) };
  const [gradient] = grad((own) => {
    own.w = mul(own.w, own.w);
    return own.w;
  })(given);
  expect([given.w.item(), gradient.w.item()]).toEqual([2, 4]);
});

test('a bad member is named by its path', () => {
  const [x, gone] = [tensor(1), tensor(1)];
  gone.dispose();
  const run =
    (...args) =>
    () =>
      grad(() => x)(...args);
  expectError(
    run([1], { layers: [x, { w: 'one' }] }),
    ['argument', 'dtype'],
    'argument 1.layers[1].w',
  );
  expectError(run({ n: 1, gone }), 'disposed', 'argument 0.gone');
  expectError(run(new Array(2 ** 32 - 1)), 'memory', 'argument 0');
  expectError(run(Object.assign(new Array(2 ** 32 - 1), [x])), 'argument', 'argument 0[1]');
  const cycle = { x };
  cycle.next = [cycle, cycle];
  expectError(run(cycle), 'argument', 'at most 32 deep');
});

test('an empty list and an absent member keep their form', () => {
  const loss = ({ x, layers, bias }) => sum(layers.reduce(mul, bias ? add(x, bias) : x));
  const [slopes] = grad(loss)({ x: [1, 2], layers: [], bias: undefined });
  expect({ ...slopes, x: plain(slopes.x) }).toStrictEqual({
    x: [1, 1],
    layers: [],
    bias: undefined,
  });
});
