// Tables that may be quantised, and the search for their nearest rows.
import { Job, type Stored } from '../job.js';
import { floatKey, smallest } from '../kernels/select.js';
import { rowsOf } from '../rows.js';
import type { Storage } from '../storage.js';
import {
  bits,
  isNan,
  type Kernel,
  type Lanes,
  lanesFor,
  numbers,
  type Scalar,
  vectorOf,
} from '../wgsl.js';
import {
  type Call,
  fillWord,
  type GpuOp,
  inputAt,
  newOutput,
  storedAt,
  withNarrow,
} from './call.js';

/**
 * The arrays that let a kernel read input `slot` as `name(i)`. If the table is quantised, its
 * scales are input `factors` and its biases the next, and `name(i)` gives decoded values.
 */
export function table(
  call: Call,
  name: string,
  [slot, factors, codeBits]: [number, number, number | undefined],
  lanes: Lanes,
  scalar: Scalar = 'f32',
): Kernel['arrays'] {
  const codes = numbers(storedAt(call, slot), lanes, scalar, codeBits);
  const arrays = { [name]: codes };
  for (const [at, operator] of ['*', '+'].entries()) {
    const factor = call.inputs[factors + at];
    if (!factor) continue;
    const [type, value] = codes.decode as [string, string];
    const row = factor.size === 1 ? 0 : `i / ${name}Columns(0)`;
    Object.assign(codes, { decode: [type, `${value} ${operator} ${name + at}(${row})`] });
    arrays[name + at] = numbers(call.job.operand(factor), 1, 'f32');
    arrays[`${name}Columns`] = bits((inputAt(call, slot).dims[1] as number) / codes.bytes);
  }
  return arrays;
}

function dequantize(call: Call): Stored {
  const out = newOutput(call);
  const width = call.plan.shape.at(-1) as number;
  const lanes = lanesFor(width);
  const rows = call.inputs[3] && bits(rowsOf(call, 3).numbers);
  const words = vectorOf('u32', lanes);
  call.job.launch({
    threads: out.size / lanes,
    arrays: {
      ...table(call, 'x', [0, 1, call.attrs.bits], lanes),
      rows,
      out: bits(out.data, 4 * lanes, true),
    },
    params: { columns: width / lanes, fill: fillWord(call, out.dtype) },
    body: `
      let row = ${rows ? 'rows' : ''}(i / p.columns);
      if (row == SKIPPED) { set_out(i, ${words}(p.fill)); return; }
      set_out(i, bitcast<${words}>(x(row * p.columns + i % p.columns)));`,
  });
  return out;
}

/**
 * `nearest` goes through the table in rounds of about this many scores, which bounds its memory.
 */
const scoresAtOnce = 2 ** 20;

/**
 * `sumsOf` gives a row's dot product with a query, both squared lengths, and their squared
 * distance. It first multiplies the row by `scale.x`, the query by `scale.y` and the difference by
 * `scale.z`. `scaleFor` picks the powers of two that bring sums of squares back within the range of
 * float32.
 */
function scoreFunctions(lanes: Lanes): string {
  const terms = ['a * b', 'a * a', 'b * b', 'c * c'];
  return `
    fn sumsOf(id: u32, row: u32, scale: vec3f) -> vec4f {
      var sums = vec4f();
      var block = sums;
      for (var column = 0u; column < p.columns; column++) {
        let own = x(id * p.columns + column);
        let wanted = query(row * p.columns + column);
        let a = own * scale.x;
        let b = wanted * scale.y;
        let c = (own - wanted) * scale.z;
        block += vec4(${terms.map((term) => (lanes > 1 ? `dot(${term}, vec4f(1))` : term))});
        if (column % 64 == 63) { sums += block; block = vec4f(); }
      }
      return sums + block;
    }
    fn scaleFor(squares: vec3f) -> vec3f {
      let size = bitcast<vec3u>(squares);
      let up = select(vec3f(1), vec3f(0x1p90), size < vec3(bitcast<u32>(0x1p-80f)));
      return select(up, vec3f(0x1p-80), size > vec3(bitcast<u32>(0x1p100f)));
    }`;
}

/**
 * For each metric: when the sums must be taken again with `scale`, and the score that they give.
 */
const scores = {
  dot: ['false', 'sums.x'],
  cosine: [
    'any(scale.xy != vec2f(1))',
    'sums.x / max(sqrt(sums.y), 1e-30) / max(sqrt(sums.z), 1e-30)',
  ],
  l2: ['scale.z != 1', 'sqrt(sums.w) / scale.z'],
} as const;

function nearest(call: Call): Stored[] {
  const { job, attrs } = call;
  const { k = 0, metric = 'dot' } = attrs;
  const [queries, rows, width] = call.plan.split;
  const lanes = lanesFor(width);
  const flip = metric === 'l2' ? 0 : -1;
  const [isOutOfRange, scoreOfSums] = scores[metric];
  const arrays = {
    ...table(call, 'x', [0, 3, attrs.bits], lanes),
    query: numbers(storedAt(call, 1), lanes, 'f32'),
    mask: call.inputs[2] && numbers(storedAt(call, 2), 1, 'f32'),
  };
  const maskStride = call.inputs[2]?.dims.length === 1 ? 0 : rows;
  const count = Math.max(k, Math.ceil(scoresAtOnce / queries));
  let best: Storage | undefined;
  job.releaseAtEnd({ release: () => best?.release() });
  // The best so far come first in each round, so that they win ties.
  for (let first = 0; first < rows || !best; first += count) {
    const round = new Job(job.op, job.gpu);
    try {
      const kept = smallest(round, k && queries, k + Math.min(count, rows - first), k, {
        arrays: { ...arrays, best: best && bits(best, 8) },
        params: { k, first, flip, columns: width / lanes, maskStride },
        declarations: scoreFunctions(lanes),
        body: `
          let id = p.first + at - p.k;
          if (at < p.k) { ${best ? 'pair = best(row * p.k + at);' : ''} }
          else if (${arrays.mask ? 'bitcast<u32>(mask(row * p.maskStride + id)) << 1 != 0' : 'true'}) {
            var sums = sumsOf(id, row, vec3f(1));
            let scale = scaleFor(sums.yzw);
            if (${isOutOfRange}) { sums = sumsOf(id, row, scale); }
            let r = bitcast<u32>(${scoreOfSums});
            if (!${isNan('r', 1)} && !${isNan(metric === 'l2' ? 'sums.w' : 'sums.x', 1)}) { pair = vec2(${floatKey} ^ p.flip, id); }
          }`,
      });
      best?.release();
      best = kept.retain();
    } finally {
      round.end();
    }
  }
  // This turns a sort key back into its score. A place that no row filled gets the worst possible
  // score.
  const score =
    'select(select(0 - key, key - 0x80000000, key >= 0x80000000), 0x7f800000 | (p.flip << 31), pair.y == SKIPPED)';
  return [score, 'pair.y'].map((result, output) =>
    job.compute(newOutput(call, output), {
      arrays: { best: bits(best, 8) },
      params: { flip },
      body: `let pair = best(i); let key = pair.x ^ p.flip; set_out(i, ${result});`,
    }),
  );
}

export const tableOps: Record<string, GpuOp> = {
  dequantize: { dtypes: withNarrow, run: dequantize },
  nearest: {
    dtypes: [...withNarrow, 'bool'],
    results: ['float32'],
    refusedInputs: ['among', 'exclude'],
    run: nearest,
  },
};
