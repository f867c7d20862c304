// Prints how many modules some programs make, in a process of its own. It checks their results.
import assert from 'node:assert/strict';
import { setImmediate as nextTask } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { add, compile, full, init, max, mul, scope, sub, sum } from 'strew';

await init();
const functions = [];
let refusals = 0;
const { Instance } = WebAssembly;
WebAssembly.Instance = function CountedInstance(module, imports) {
  if (JSON.parse(process.argv[2]).refuses) throw new WebAssembly.CompileError(`no ${++refusals}`);
  const instance = new Instance(module, imports);
  functions.push(new WeakRef(instance.exports.c));
  return instance;
};

/** Each case is a function, the shape of its input of ones, and the largest of its results. */
function run(cases) {
  const before = functions.length;
  let reason;
  for (const [fn, shape, expected] of cases) {
    scope(() => {
      const f = compile(fn);
      assert.equal(max(f(full(shape, 1))).item(), expected);
      [{ reason }] = f.explain();
    });
  }
  return { instances: functions.length - before, reason };
}

const line = (slope) => (x) => add(mul(x, slope), x);

/** A different chain of additions and subtractions for each number, by its seven bits. */
function chainOf(number) {
  const bits = [0, 1, 2, 3, 4, 5, 6].map((bit) => (number >> bit) & 1);
  const fn = (x) => bits.reduce((total, bit) => (bit ? add(total, x) : sub(total, x)), x);
  return [fn, [400_000], bits.reduce((total, bit) => total + 2 * bit - 1, 1)];
}

const seen = {
  small: run([[line(2), [10_000], 3]]),
  shapes: run([2, 3, 4].map((k) => [line(k), [k * 1_000_000], k + 1])),
  wide: run([[(x) => sum(line(2)(x), { axes: 1 }), [20_000, 100], 300]]),
  structures: run(Array.from({ length: 100 }, (_, number) => chainOf(number))),
};
setFlagsFromString('--expose-gc');
await nextTask();
runInNewContext('gc')();
const alive = functions.filter((run) => run.deref() !== undefined).length;
console.log(JSON.stringify({ ...seen, refusals, alive }));
