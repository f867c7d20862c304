// The optimisers' WebGPU kernels, after src/ops/defs/optimizers.cc. They are here so that only a
// page that trains loads them.
import type { Span } from '../webgpu/checks.js';
import type { Stored } from '../webgpu/job.js';
import { reduceGroups } from '../webgpu/kernels/grouped.js';
import { copy } from '../webgpu/kernels/move.js';
import { type Call, type GpuOp, newOutput, storedAt } from '../webgpu/ops/call.js';
import { gpuOps } from '../webgpu/ops/index.js';
import { rowsOf } from '../webgpu/rows.js';
import { bits, floatBits, lanesFor, numbers, type Port, vectorOf } from '../webgpu/wgsl.js';

/** Counts Adam's step on the device, and gives the step's size and epsilon with their corrections. */
function corrections({ job, attrs }: Call, steps: Stored, isDense: boolean, unless?: Span): Port {
  const { rate = 0, epsilon = 0, beta1 = 0, beta2 = 0 } = attrs;
  const factors = job.scratch(8);
  job.launch({
    threads: 1,
    ports: {
      steps: bits(steps.data, 4, true),
      factors: bits(factors, 8, true),
    },
    unless,
    params: {
      rate: floatBits(rate),
      epsilon: floatBits(epsilon),
      share1: floatBits(1 - beta1),
      share2: floatBits(1 - beta2),
      isDense,
    },
    // It works on 1 - beta^n itself, since the subtraction would cancel most of a float's digits.
    body: `
      set_steps(0, min(steps(0) + 1, 0x7fffffff));
      var share = bitcast<vec2f>(vec2(p.share1, p.share2));
      var filled = vec2f();
      for (var n = steps(0); n > 0; n >>= 1) {
        if ((n & 1) == 1) { filled += share - share * filled; }
        share *= 2 - share;
      }
      let spread = sqrt(filled.y);
      let scales = vec2(spread / filled.x, select(1, spread, p.isDense == 1));
      set_factors(0, bitcast<vec2u>(bitcast<vec2f>(vec2(p.rate, p.epsilon)) * scales));`,
  });
  return { data: factors, bytes: 8, decode: ['vec2f', 'bitcast<vec2f>(r)'] };
}

function update(call: Call, targets: Stored[], stopFlag?: () => Span | undefined): void {
  const { job, attrs } = call;
  const { rate = 0, epsilon = 0, beta1 = 0, beta2 } = attrs;
  const [parameter, squares, mean, steps] = targets as [Stored, Stored, Stored?, Stored?];
  const rows = call.inputs[targets.length + 1] && rowsOf(call, targets.length + 1);
  const unless = stopFlag?.();
  const lanes = rows ? lanesFor(rows.addressing.width) : 4;
  const [floats, words] = [vectorOf('f32', lanes), vectorOf('u32', lanes)];
  const ports = {
    gradient: numbers(storedAt(call, targets.length), lanes),
    squares: { ...numbers(squares, lanes), writes: true },
    mean: mean && { ...numbers(mean, lanes), writes: true },
    factors: steps && corrections(call, steps, !rows, unless),
  };
  const params = {
    rate: floatBits(rate),
    epsilon: floatBits(epsilon),
    meanShare: floatBits(1 - beta1),
    squaresKept: floatBits(beta2 ?? 1),
    squaresShare: floatBits(1 - (beta2 ?? 0)),
  };
  const store = `
    let square = squares(cell) * bitcast<f32>(p.squaresKept) + y * bitcast<f32>(p.squaresShare) * y;
    set_squares(cell, bitcast<${words}>(square));
    let direction = ${mean ? 'mean(cell) + (y - mean(cell)) * bitcast<f32>(p.meanShare)' : 'y'};
    ${mean ? `set_mean(cell, bitcast<${words}>(direction));` : ''}
    let given = ${steps ? 'factors(0)' : 'bitcast<vec2f>(vec2(p.rate, p.epsilon))'};
    let change = direction * given.x / (sqrt(square) + given.y);
    set_out(cell, bitcast<${words}>(bitcast<${floats}>(out(cell)) - change));`;
  if (rows) {
    const { addressing } = rows;
    const term = 'b = gradient(picked);';
    const groups = rows.groups();
    reduceGroups(job, parameter, {
      addressing,
      groups,
      reduce: 'sum',
      ports,
      params,
      term,
      store,
      unless,
    });
    return;
  }
  job.launch({
    threads: Math.ceil(parameter.size / 4),
    ports: { ...ports, out: bits(parameter.data, 16, true) },
    unless,
    params,
    body: `
      let cell = i;
      let y = gradient(i);
      ${store}`,
  });
}

const optimizer: GpuOp = {
  dtypes: ['float32', 'int32', 'float16'],
  results: ['float32'],
  update,
  run(call) {
    const targets = call.op.outputs.map((_, slot) => {
      const target = newOutput(call, slot);
      copy(call.job, target, storedAt(call, slot));
      return target;
    });
    update(call, targets);
    return targets;
  },
};

export function addGpuKernel(op: string): void {
  gpuOps[op] = optimizer;
}
