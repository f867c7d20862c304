// What `compile` costs on long chains of tiny ops, where there is no real work to hide it.
// Run `node tests/bench/recording.js` after a build.
import {
  add,
  arange,
  compile,
  cumsum,
  full,
  gather,
  init,
  matmul,
  mul,
  scope,
  tanh,
} from '../../dist/node/index.mjs';

const OPS = 8000;
const ROUNDS = 61;

await init();
const [start, other, ids] = [full([2, 2], 1), full([2, 2], 0.5), arange(2)];
let rate = 0;

/** Each gives the next link of a chain. */
const LINKS = {
  'add and mul of tensors': (x, at) => (at % 2 ? add(x, other) : mul(x, other)),
  'add and mul by numbers': (x, at) => (at % 2 ? add(x, 1) : mul(x, 0.5)),
  'add of a number that changes': (x) => add(x, rate),
  'gather, cumsum, add and tanh': (x, at) =>
    at % 4 === 0
      ? gather(x, ids)
      : at % 4 === 1
        ? cumsum(x)
        : at % 4 === 2
          ? add(x, other)
          : tanh(x),
  'matmul, which does not fuse': (x) => matmul(x, other),
};

function timeOf(call) {
  const before = performance.now();
  scope(() => void call(start));
  return performance.now() - before;
}

/** The lower quartile, in microseconds an op. */
const perOp = (times) => +((times.sort((a, b) => a - b)[ROUNDS >> 2] * 1000) / OPS).toFixed(2);

const rows = {};
for (const [name, link] of Object.entries(LINKS)) {
  let timeInside;
  function chain(first) {
    const before = performance.now();
    let x = first;
    for (let at = 0; at < OPS; at++) x = link(x, at);
    timeInside = performance.now() - before;
    return x;
  }
  const compiled = compile(chain);
  const [eager, whole, recording] = [[], [], []];
  for (let round = 0; round < ROUNDS; round++) {
    rate++;
    eager.push(timeOf(chain));
    whole.push(timeOf(compiled));
    recording.push(timeInside);
  }
  compiled.dispose();
  rows[name] = { eager: perOp(eager), compiled: perOp(whole), recording: perOp(recording) };
}
console.table(rows);
