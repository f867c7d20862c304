// The variances and quantiles of segments, from the kernels that scatter and sort.
import { ops } from '../../runtime/schema.js';
import type { Stored } from '../job.js';
import { one } from '../kernels/accumulate.js';
import { convert } from '../kernels/map.js';
import { keys, smallest } from '../kernels/select.js';
import { upperWord } from '../kernels/wide-integers.js';
import { type Rows, rowsOf } from '../rows.js';
import { wgsl } from '../text.js';
import { bits, floatBits, isNan, numbers, scalarFloat, search, type Value } from '../wgsl.js';
import {
  type Call,
  checkOnWasm,
  type GpuOp,
  inputAt,
  newOutput,
  numeric,
  settingAt,
  storedAt,
  withBytes,
} from './call.js';
import { reducePicks } from './indexing.js';

const nan = '0x7fc00000u';

/** The op's values, with at least 32 bits. */
function valuesOf(call: Call): Stored {
  const values = storedAt(call, 0);
  return numeric.includes(values.dtype) ? values : convert(call.job, values, 'int32');
}

/** WGSL for `b - a` as an f32, where the two have the dtype of `values`, and integers ascend. */
function gap({ dtype }: Value, a: string, b: string): string {
  return dtype === 'float32' ? wgsl`(${b} - ${a})` : wgsl`f32(u32(${b}) - u32(${a}))`;
}

/** Each of `values` less its segment's least or mean, as float32. */
function relativeTo(call: Call, rows: Rows, values: Stored, reduce: 'min' | 'mean'): Stored {
  const { job } = call;
  const { rows: segments, width } = rows.addressing;
  const centres = job.allocate(values.dtype, segments * width);
  reducePicks(call, centres, rows, values, { reduce, fill: 0 });
  return job.compute(job.allocate('float32', values.size), {
    arrays: { x: numbers(values, 1), centres: numbers(centres, 1), rows: bits(rows.numbers) },
    params: { width },
    body: wgsl`
      let row = rows(i / p.width);
      if (row == SKIPPED) { set_out(i, 0); return; }
      set_out(i, bitcast<u32>(${gap(values, 'centres(row * p.width + i % p.width)', 'x(i)')}));`,
  });
}

/**
 * There is no float64 here, so the values are centred before they are squared. Subtracting the least
 * comes first: it is exact for integers, and leaves a mean that float32 can hold closely enough.
 */
function segmentVariance(call: Call): Stored {
  const { job, attrs } = call;
  const rows = rowsOf(call, 1);
  const { addressing } = rows;
  const out = newOutput(call);
  if (out.size === 0) return out;
  const deviations = relativeTo(call, rows, relativeTo(call, rows, valuesOf(call), 'min'), 'mean');
  const squares = job.compute(job.allocate('float32', deviations.size), {
    arrays: { x: numbers(deviations, 1) },
    body: 'set_out(i, bitcast<u32>(x(i) * x(i)));',
  });
  const sum = { reduce: 'sum', fill: 0 };
  const totals = reducePicks(call, job.allocate('float32', out.size), rows, squares, sum);
  const counts = job.allocate('int32', addressing.rows);
  reducePicks(call, counts, { ...rows, addressing: { ...addressing, width: 1 } }, one, sum);
  return job.compute(out, {
    arrays: {
      totals: numbers(totals, 1),
      counts: bits(counts.data),
      correction: numbers(scalarFloat(attrs.correction ?? 1), 1),
    },
    params: { width: addressing.width },
    body: wgsl`
      let count = counts(i / p.width);
      let freedom = f32(count) - correction(0);
      set_out(i, select(${nan}, bitcast<u32>(totals(i) / freedom), count > 0 && freedom > 0));`,
  });
}

/**
 * Each quantile times 2^31, as a whole part and the bits of a float32 remainder. Together they find
 * a rank among 2^31 values, which one float32 could not.
 */
function fixedQuantiles(call: Call): Uint8Array {
  const q = inputAt(call, 2);
  checkOnWasm(call, ops.quantileNeighbours, [0], (none) => [none, none, q], { count: 0 });
  const words = settingAt(call, 2).flatMap((each) => {
    const whole = Math.floor(each * 2 ** 31);
    return [whole, floatBits(each * 2 ** 31 - whole)];
  });
  return new Uint8Array(Uint32Array.from(words).buffer);
}

/** `rankOf(q, last)` gives the rank at `q * last`, and the fraction of a rank beyond it, times 2^31. */
const rankOf = `${upperWord}
  fn rankOf(q: vec2u, last: u32) -> vec2u {
    let rest = u32(round(bitcast<f32>(q.y) * f32(last)));
    let low = q.x * last + rest;
    let high = upperWord(q.x, last) + u32(low < rest);
    return vec2((high << 1) | (low >> 31), low & 0x7fffffff);
  }`;

/**
 * An op that sorts each column by value and then by segment, and finds the two values around each
 * quantile. `results` has WGSL for each output, which sets `result` from their positions `below`
 * and `above`, and the `fraction` between them. An empty segment gives the bits `ofEmpty`.
 */
function quantileOp(results: (values: Stored) => { body: string; ofEmpty: string }[]): GpuOp {
  return {
    dtypes: withBytes,
    run(call) {
      const { job } = call;
      const q = fixedQuantiles(call);
      const rows = rowsOf(call, 1);
      const { picks, width } = rows.addressing;
      const values = valuesOf(call);
      const byValue = smallest(job, width, picks, picks, {
        arrays: { x: keys(values) },
        params: { width },
        body: 'pair = vec2(x(at * p.width + row), at);',
      });
      const sorted = smallest(job, width, picks, picks, {
        arrays: { byValue: bits(byValue, 8), segments: bits(rows.numbers) },
        params: { picks },
        body: `
          let pick = byValue(row * p.picks + at).y;
          pair = vec2(segments(pick), pick);`,
      });
      const quantiles = bits(job.scratch(q.length, q), 8);
      const isNanAt = (at: string) =>
        values.dtype === 'float32' ? isNan(wgsl`x(${at})`, 1) : 'false';
      return results(values).map(({ body, ofEmpty }, output) =>
        job.compute(newOutput(call, output), {
          arrays: { x: numbers(values, 1), sorted: bits(sorted, 8), quantiles },
          params: { picks, width, quantileCount: q.length / 8 },
          work: 8 + 2 * Math.log2(picks + 1),
          declarations: wgsl`${rankOf}
            fn startOf(segment: u32, first: u32) -> u32 {
              ${search('first', 'first + p.picks', 'key < segment', 'sorted(middle).x')}
              return low;
            }`,
          body: wgsl`
            let column = i / p.quantileCount % p.width;
            let segment = i / p.quantileCount / p.width;
            let first = startOf(segment, column * p.picks);
            let end = startOf(segment + 1, column * p.picks);
            if (first == end) { set_out(i, ${ofEmpty}); return; }
            let found = rankOf(quantiles(i % p.quantileCount), end - first - 1);
            let hasNan = ${isNanAt('sorted(end - 1).y * p.width + column')};
            let at = select(min(first + found.x, end - 1), end - 1, hasNan);
            let below = sorted(at).y * p.width + column;
            let above = sorted(min(at + 1, end - 1)).y * p.width + column;
            let fraction = f32(found.y) * 0x1p-31f;
            ${body}
            set_out(i, bitcast<u32>(result));`,
        }),
      );
    },
  };
}

/** As src/kernels/interpolate.cc. Infinities are told by their bits, as in `isNan`. */
const interpolation = (values: Stored): string => wgsl`
  let low = f32(x(below));
  let high = f32(x(above));
  let step = ${gap(values, 'x(below)', 'x(above)')};
  var result = select(high - step * (1 - fraction), low + step * fraction, fraction < 0.5);
  if ((bitcast<u32>(step) << 1) >= 0xff000000) { result = low * (1 - fraction) + high * fraction; }
  if (found.y == 0 || below == above) { result = low; }`;

export const statisticOps: Record<string, GpuOp> = {
  segmentVariance: { dtypes: withBytes, run: segmentVariance },
  segmentQuantile: quantileOp((values) => [{ body: interpolation(values), ofEmpty: nan }]),
  quantileNeighbours: quantileOp(() => [
    { body: 'let result = fraction;', ofEmpty: '0' },
    { body: 'let result = below;', ofEmpty: 'SKIPPED' },
    { body: 'let result = above;', ofEmpty: 'SKIPPED' },
  ]),
};
