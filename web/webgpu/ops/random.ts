// Random values from the Threefry generator. They match those of src/kernels/random.h bit for bit.
import type { Stored } from '../job.js';
import { integers } from '../kernels/resolve.js';
import { upperWord } from '../kernels/wide-integers.js';
import { floatBits, type Kernel, numbers } from '../wgsl.js';
import { type Call, type GpuOp, newOutput, storedAt, withBool } from './call.js';

/** Each kind of op draws from a stream of its own, under the number that it has in C++. */
const streams = { uniform: 0, integer: 2, dropout: 3 };

const declarations = `
fn threefry(counter: u32) -> vec2u {
  let key = seed(0);
  let keys = vec3(key, key.x ^ key.y ^ 0x1BD11BDA);
  var v = vec2(counter, p.stream) + key;
  for (var turn = 1u; turn <= 5; turn++) {
    let rotations = select(vec4u(17, 29, 16, 24), vec4u(13, 15, 26, 6), turn % 2 == 1);
    for (var k = 0; k < 4; k++) {
      v.x += v.y;
      v.y = v.x ^ ((v.y << rotations[k]) | (v.y >> (32 - rotations[k])));
    }
    v += vec2(keys[turn % 3], keys[(turn + 1) % 3] + turn);
  }
  return v;
}
fn word(i: u32) -> u32 { return threefry(i / 2)[i % 2]; }
${upperWord}`;

/** `body` may call `word(i)` for the stream's i-th random u32, and `upperWord`. */
function draw(call: Call, stream: number, kernel: Omit<Kernel, 'threads'>, seedSlot = 0): Stored {
  const { seed = 0, rate = 0, high: limit = rate * 2 ** 32 } = call.attrs;
  return call.job.compute(newOutput(call), {
    ...kernel,
    arrays: {
      seed: call.inputs[seedSlot]
        ? integers(storedAt(call, seedSlot))
        : { data: seed, bytes: 4, decode: ['vec2u', 'vec2(r, p.high)'] },
      ...kernel.arrays,
    },
    params: {
      stream,
      limit,
      high: Math.floor(seed / 2 ** 32),
      factor: rate < 1 && floatBits(1 / (1 - rate)),
    },
    declarations,
  });
}

const belowLimit = `
  let v = threefry(i);
  let product = v.x * limit;
  set_out(i, upperWord(v.x, limit) + u32(product + upperWord(v.y, limit) < product));`;
const belowOneHigh = `let limit = p.limit; ${belowLimit}`;
const belowEachHigh = `let limit = highs(walk(i, 0, p.rank).x).x; ${belowLimit}`;

function randomInt(call: Call): Stored {
  if (!call.inputs[1]) return draw(call, streams.integer, { arrays: {}, body: belowOneHigh });
  const { job, plan } = call;
  const highs = storedAt(call, 1);
  const arrays = { highs: integers(highs) };
  const out = draw(call, streams.integer, { arrays, axes: plan.walks[0], body: belowEachHigh });
  if (out.size === 0) return out;
  const check = job.watch('argument', (at) => `element ${at} of high is not from 1 to 2^31`);
  const body = 'if (highs(i).y != 0 || highs(i).x - 1 >= 0x80000000) { raise(0, ~i); }';
  job.launch({ threads: highs.size, arrays, atomics: check.flag, body });
  job.require(check);
  return out;
}

const uniform = 'set_out(i, bitcast<u32>(f32(word(i) >> 8) * 0x1p-24));';
const dropout = `
  let kept = bitcast<u32>(x(i) * bitcast<f32>(p.factor));
  set_out(i, select(kept, 0, word(i) < p.limit || p.factor == 0));`;

export const randomOps: Record<string, GpuOp> = {
  random: {
    dtypes: withBool,
    run: (call) => draw(call, streams.uniform, { arrays: {}, body: uniform }),
  },
  randomInt: { dtypes: withBool, run: randomInt },
  dropout: {
    dtypes: withBool,
    run(call) {
      const arrays = { x: numbers(storedAt(call, 0), 1, 'f32') };
      return draw(call, streams.dropout, { arrays, body: dropout }, 1);
    },
  },
};
