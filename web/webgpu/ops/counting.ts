// `bincount` and `histogram`. Each finds a cell for every item, and then scatters into the cells.
import type { DType } from '../../dtypes.js';
import { ops } from '../../runtime/schema.js';
import type { Stored } from '../job.js';
import { one } from '../kernels/accumulate.js';
import { convert } from '../kernels/map.js';
import { keys } from '../kernels/select.js';
import { ownRows } from '../rows.js';
import { wgsl } from '../text.js';
import { bits, floatBits, search } from '../wgsl.js';
import {
  type Call,
  checkOnWasm,
  fillWord,
  type GpuOp,
  inputAt,
  maskOf,
  newOutput,
  numeric,
  settingAt,
  storedAt,
  withBytes,
} from './call.js';
import { reducePicks } from './indexing.js';
import { overflowCheck } from './overflow.js';

/**
 * The sort key (see `keys`) of the smallest value of `dtype` that is past a bin's `edge`. A value
 * on an edge is past it, except at the last edge, since the last bin includes its upper end.
 */
function keyFrom(edge: number, dtype: DType, isLast: boolean): number {
  const isFloat = dtype === 'float32';
  const near = isFloat ? Math.fround(edge) : Math.round(edge);
  const rank = isFloat ? Math.sign(near) * floatBits(Math.abs(near)) : near;
  const isShort = near < edge || (isLast && near === edge);
  return Math.max(0, rank + (dtype === 'uint32' ? 0 : 2 ** 31) + Number(isShort));
}

/** The edges of each of `rank` axes, as src/ops/grids.h reads them from the call. */
function edgesOf(call: Call, rank: number): number[][] {
  const { bins = [], range = [] } = call.attrs;
  const slot = call.op.inputs.indexOf('edges');
  const given = call.inputs[slot];
  if (given === undefined) {
    return Array.from({ length: rank }, (_, axis) => {
      const size = bins[axis % bins.length] as number;
      const [low, high] = range.slice((2 * axis) % range.length) as [number, number];
      const step = (high - low) / size;
      return Array.from({ length: size + 1 }, (_, at) => (at < size ? at * step + low : high));
    });
  }
  // Placing no points at all has C++ check that the edges ascend.
  const attrs = bins.length > 0 ? { bins } : {};
  checkOnWasm(call, ops.histogramCells, [0, rank], (none) => [none, undefined, given], attrs);
  const all = settingAt(call, slot);
  let end = 0;
  return Array.from({ length: rank }, (_, axis) => {
    const first = end % all.length;
    end = first + (bins.length > 0 ? (bins[axis] as number) + 1 : (given.dims.at(-1) as number));
    return all.slice(first, end);
  });
}

/**
 * The cell of each point. The bins' edges are computed in float64, as in src/kernels/cells.h, and
 * rounded up to the points' dtype. Comparing a point with those gives the answer that float64
 * would.
 */
function cellsOf(call: Call): Stored {
  const { job } = call;
  const mask = maskOf(call);
  const input = storedAt(call, 0);
  const points = numeric.includes(input.dtype) ? input : convert(job, input, 'int32');
  const [count = 0, rank = 1] = inputAt(call, 0).dims;
  const edges: number[] = [];
  const axes = edgesOf(call, rank).map((ofAxis) => {
    const size = ofAxis.length - 1;
    const first = edges.length;
    for (const [at, edge] of ofAxis.entries()) {
      const key = keyFrom(edge, points.dtype, at === size);
      if (key < 2 ** 32) edges.push(key);
    }
    return [size, first, edges.length];
  });
  const table = new Uint8Array(Uint32Array.from(edges).buffer);
  return job.compute(job.allocate('int32', count), {
    arrays: { points: keys(points), edges: bits(job.scratch(table.length, table)), mask },
    axes,
    work: rank * (1 + Math.log2(edges.length + 1)),
    body: wgsl`
      ${mask ? 'if (!mask(i)) { set_out(i, SKIPPED); return; }' : ''}
      var cell = 0u;
      for (var k = 0u; k < p.rank; k++) {
        let axis = p.axes[k];
        let point = points(i * p.rank + k);
        ${search('axis.y', 'axis.z', 'key <= point', 'edges(middle)')}
        let bin = low - axis.y - 1;
        if (bin >= axis.x) { cell = SKIPPED; break; }
        cell = cell * axis.x + bin;
      }
      set_out(i, cell);`,
  });
}

export const countingOps: Record<string, GpuOp> = {
  bincount: {
    run: (call) => reducePicks(call, newOutput(call), 0, one, { reduce: 'sum', fill: 0 }),
  },
  histogramCells: { dtypes: withBytes, run: cellsOf },
  histogram: {
    dtypes: withBytes,
    results: numeric,
    run(call) {
      const { job, plan } = call;
      const { data, size: picks } = cellsOf(call);
      const out = newOutput(call);
      const addressing = { ...plan.index, batches: 1, planes: 1, rows: out.size, picks, width: 1 };
      const weights = call.inputs[1] ? storedAt(call, 1) : one;
      const overflow = overflowCheck(call, picks, 1);
      const options = { reduce: plan.reduce, fill: fillWord(call, out.dtype), overflow };
      return reducePicks(call, out, ownRows(job, data, addressing), weights, options);
    },
  },
};
