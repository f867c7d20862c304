import { afterAll, expect, jest, test } from '@jest/globals';
import { add, compile, init, tensor } from 'strew';
import { graphOf } from './support.js';

afterAll(() => jest.restoreAllMocks());

/** Starts the library, and gives a function that counts the calls into wasm during a call of its own. */
async function startCounting() {
  let calls = 0;
  const counted =
    (call) =>
    (...args) => {
      calls++;
      return call(...args);
    };
  // Hot calls are the module's exports, and Embind takes the others from its table.
  const { instantiate, Table } = WebAssembly;
  const { get } = Table.prototype;
  jest.spyOn(Table.prototype, 'get').mockImplementation(function (position) {
    return counted(get.call(this, position));
  });
  jest.spyOn(WebAssembly, 'instantiate').mockImplementation(async (...args) => {
    const entries = Object.entries((await instantiate(...args)).exports);
    const wrap = ([name, value]) => [name, typeof value === 'function' ? counted(value) : value];
    return { exports: Object.fromEntries(entries.map(wrap)) };
  });
  await init();
  return (call) => {
    const before = calls;
    call();
    return calls - before;
  };
}

test('a run crosses into wasm once, however many steps, feeds and outputs it has', async () => {
  const crossingsOf = await startCounting();
  const x = tensor([1, 2]);
  const g = graphOf({ a: [[2]], b: [[2]] });
  for (let i = 0; i < 20; i++) g.op('add', ['a', 'b'], i % 2 ? 'a' : 'b');
  const program = g.compile({ outputs: ['a', 'b', 'a_var_3'] });
  expect(crossingsOf(() => program.run({ a: x, b: x }))).toBe(1);

  // Recording ops that an earlier call has recorded crosses nowhere.
  const crossingsOfChain = (length) => {
    const compiled = compile((a) => Array.from({ length }).reduce((sum) => add(sum, sum), a));
    compiled(x);
    return crossingsOf(() => compiled(x));
  };
  expect(crossingsOfChain(3000)).toBe(crossingsOfChain(1));
});
