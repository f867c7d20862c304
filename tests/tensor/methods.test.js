import * as strew from 'strew';

const { compile, grad, scope, Tensor, tensor } = strew;

beforeAll(() => strew.init());

const other = [
  [2, -1],
  [0.5, 3],
];
const each = (names, ...args) => names.split(' ').map((name) => [name, args]);
const CALLS = [
  ...each('add sub mul floorDiv mod atan2 pow minimum maximum matmul', other),
  ...each('less lessEqual greater greaterEqual equal notEqual', other),
  ...each('neg abs floor round sqrt exp log sin cos isNaN tanh sigmoid logSigmoid relu transpose'),
  ...each('sum mean max min', { axes: 0, keepDims: true }),
  ...each('argmax cumsum softmax logSoftmax norm normalize', { axis: 0 }),
  ['div', [other, { rounding: 'trunc' }]],
  ['clip', [0, 2]],
  ['leakyRelu', [{ slope: 0.5 }]],
  ['cast', ['int8']],
  ['expandDims', [-1]],
  ['reshape', [[4]]],
  ['broadcastTo', [[3, 2, 2]]],
  ['slice', [[1], [2, 1]]],
  ['gather', [[1, 5], { axis: 1, bounds: 'skip' }]],
];

test.each(CALLS)('x.%s(…) is the function of that name', (name, args) => {
  scope(() => {
    const x = tensor([2, -1.5, 0.25, 4], { shape: [2, 2] });
    expect(x[name](...args).toJSON()).toEqual(strew[name](x, ...args).toJSON());
  });
});

test('the list above has every method that is an op, and none is enumerable', () => {
  const methods = Object.getOwnPropertyNames(Tensor.prototype).filter((name) =>
    Object.hasOwn(strew, name),
  );
  expect(methods.sort()).toEqual(CALLS.map(([name]) => name).sort());
  expect(Object.keys(Tensor.prototype)).toEqual([]);
});

test('a chain has a gradient, and fuses on an array argument', () => {
  const loss = (x) => x.sub([1, 2]).pow(2).sum();
  expect(grad(loss)([3, 3])[0].toArray()).toEqual([4, 2]);
  const compiled = compile(loss);
  expect(compiled([3, 3]).item()).toBe(5);
  expect(compiled.explain()).toHaveLength(1);
});

test('a method fails as its function does', () => {
  const x = tensor([1, 2]);
  expect(() => x.gather([2])).toThrow('gather: indices[0] is 2, outside axis 0 of size 2');
  x.dispose();
  expect(() => x.add(1)).toThrow('add: x was disposed');
});
