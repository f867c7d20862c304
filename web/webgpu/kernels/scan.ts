// Running totals (prefix sums) along an axis, which is cut into blocks of 64. A first pass totals
// each block, and those totals are scanned in the same way. A last pass then walks each block,
// starting from the total of the blocks before it.
import type { Job } from '../job.js';
import type { Plan } from '../plan.js';
import type { Storage } from '../storage.js';
import { bits, type KernelArray, type Scalar } from '../wgsl.js';
import { exactSumParams, exactSums } from './exact-sum.js';

const termsPerBlock = 64;

/** `hasPairs` is for the inner scans, whose items are pairs of a sum and its rounding error. */
export function scan(
  job: Job,
  out: Storage,
  x: KernelArray,
  [outer, length, inner]: Plan['split'],
  scalar: Scalar,
  isExclusive: boolean,
  hasPairs = false,
): void {
  const blocks = Math.ceil(length / termsPerBlock);
  const threads = outer * blocks * inner;
  const isExact = scalar === 'f32';
  const pair = `vec2<${scalar}>`;
  const pairsIn = (data: Storage): KernelArray => ({
    data,
    bytes: 8,
    decode: [pair, `bitcast<${pair}>(r)`],
  });
  const asPair = 'bitcast<vec2u>(vec2(sum, residual))';
  const write = `set_out(at, ${hasPairs ? asPair : `bitcast<u32>(${isExact ? 'total(sum, residual)' : 'sum'})`});`;
  const step = `let term = ${hasPairs ? 'x(at)' : `${pair}(x(at), 0)`};
    ${isExact ? 'addTo(&sum, &residual, term.x); residual += term.y;' : 'sum += term.x;'}`;
  const walkBlocks = (arrays: Record<string, KernelArray | undefined>, each: string, after = '') =>
    job.launch({
      threads,
      arrays: { x, ...arrays },
      params: { ...exactSumParams, length, inner, blocks },
      declarations: exactSums(1),
      body: `
        let start = ${arrays.starts ? 'starts(i)' : `${pair}()`};
        var sum = start.x;
        var residual = start.y;
        let first = i / p.inner % p.blocks * ${termsPerBlock};
        for (var k = first; k < min(p.length, first + ${termsPerBlock}); k++) {
          let at = (i / p.inner / p.blocks * p.length + k) * p.inner + i % p.inner;
          ${each}
        }
        ${after}`,
    });
  let starts: Storage | undefined;
  if (blocks > 1) {
    const totals = job.scratch(8 * threads);
    starts = job.scratch(8 * threads);
    walkBlocks({ out: bits(totals, 8, true) }, step, `set_out(i, ${asPair});`);
    scan(job, starts, pairsIn(totals), [outer, blocks, inner], scalar, true, true);
  }
  walkBlocks(
    { out: bits(out, hasPairs ? 8 : 4, true), starts: starts && pairsIn(starts) },
    isExclusive ? write + step : step + write,
  );
}
