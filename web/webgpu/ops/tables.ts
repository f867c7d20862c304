// Tables that may be quantised, and the search for their nearest rows.
import type { Stored } from '../job.js';
import { flipFor, nearestRows } from '../kernels/nearest.js';
import { rowsOf } from '../rows.js';
import { wgsl } from '../text.js';
import {
  bits,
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
import { listedRows } from './listed-rows.js';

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
    const row = factor.size === 1 ? 0 : wgsl`i / ${name}Columns(0)`;
    Object.assign(codes, { decode: [type, wgsl`${value} ${operator} ${name + at}(${row})`] });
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
    body: wgsl`
      let row = ${rows ? 'rows' : ''}(i / p.columns);
      if (row == SKIPPED) { set_out(i, ${words}(p.fill)); return; }
      set_out(i, bitcast<${words}>(x(row * p.columns + i % p.columns)));`,
  });
  return out;
}

function nearest(call: Call): Stored[] {
  const { job, attrs } = call;
  const { k = 0, metric = 'dot' } = attrs;
  const [queries, rows, width] = call.plan.split;
  const [values, indices] = [newOutput(call, 0), newOutput(call, 1)];
  if (values.size === 0) return [values, indices];
  const lanes = lanesFor(width);
  const mask = call.inputs[2] && storedAt(call, 2);
  const best = nearestRows(job, {
    ...{ queries, rows, width, k, metric, lanes },
    arrays: {
      a: numbers(storedAt(call, 1), lanes, 'f32'),
      ...table(call, 'b', [0, 3, attrs.bits], lanes),
    },
    mask: mask && numbers(mask, 1, 'f32'),
    maskStride: mask && mask.size > rows ? rows : 0,
    tests: [...listedRows(call, 'among'), ...listedRows(call, 'exclude')],
  });
  // This turns a sort key back into its score. A place that no row filled gets the worst possible
  // score.
  job.compute(values, {
    arrays: { best: bits(best, 8), indices: bits(indices.data, 4, true) },
    params: { flip: flipFor(metric) },
    body: `
      let pair = best(i);
      let key = pair.x ^ p.flip;
      let score = select(0 - key, key - 0x80000000, key >= 0x80000000);
      set_out(i, select(score, 0x7f800000 | (p.flip << 31), pair.y == SKIPPED));
      set_indices(i, pair.y);`,
  });
  return [values, indices];
}

export const tableOps: Record<string, GpuOp> = {
  dequantize: { dtypes: withNarrow, run: dequantize },
  nearest: {
    dtypes: [...withNarrow, 'bool'],
    results: ['float32'],
    run: nearest,
  },
};
