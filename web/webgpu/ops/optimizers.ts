// The optimisers' WebGPU kernels. They follow the formulas in src/kernels/optimizer.h.
import type { Span } from '../checks.js';
import type { Stored } from '../job.js';
import { reduceGroups } from '../kernels/grouped.js';
import { toHalves } from '../kernels/map.js';
import { copy } from '../kernels/move.js';
import { groupedRowsOf, type Rows } from '../rows.js';
import { wgsl } from '../text.js';
import { bits, floatBits, type KernelArray, lanesFor, numbers, vectorOf } from '../wgsl.js';
import { type Call, type GpuOp, newOutput, storedAt } from './call.js';

/**
 * Increments Adam's step count, and gives a buffer with the rate and epsilon after bias correction.
 * This runs on the device, since the count lives there and reading it back would stall training.
 */
function corrections(
  { job, attrs }: Call,
  steps: Stored,
  isDense: boolean,
  unless?: Span,
): KernelArray {
  const { rate = 0, epsilon = 0, beta1 = 0, beta2 = 0 } = attrs;
  const factors = job.scratch(8);
  job.launch({
    threads: 1,
    arrays: {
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
    // This computes `filled`, which is 1 - beta^n, by repeated squaring. It carries 1 - beta^k all
    // the way, since subtracting beta^n from 1 at the end would cancel most of a float32's digits.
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

/** Steps a float32 parameter, which is the first of `targets`. The others are its state. */
function step(call: Call, targets: Stored[], rows: Rows | undefined, unless?: Span): void {
  const { job, attrs } = call;
  const { rate = 0, epsilon = 0, beta1 = 0, beta2, weightDecay = 0 } = attrs;
  const [parameter, squares, mean, steps] = targets as [Stored, Stored, Stored?, Stored?];
  const lanes = rows ? lanesFor(rows.addressing.width) : 4;
  const [floats, words] = [vectorOf('f32', lanes), vectorOf('u32', lanes)];
  const arrays = {
    gradient: numbers(storedAt(call, call.op.outputs.length), lanes),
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
    shrinkage: floatBits(mean ? rate * weightDecay : 0),
    penalty: floatBits(mean ? 0 : weightDecay),
  };
  // Updates the state and the parameter at `cell`, whose gradient is `y`.
  const store = wgsl`
    let weight = bitcast<${floats}>(out(cell));
    let g = select(y, y + weight * bitcast<f32>(p.penalty), p.penalty != 0);
    let square = squares(cell) * bitcast<f32>(p.squaresKept) + g * bitcast<f32>(p.squaresShare) * g;
    set_squares(cell, bitcast<${words}>(square));
    let direction = ${mean ? 'mean(cell) + (g - mean(cell)) * bitcast<f32>(p.meanShare)' : 'g'};
    ${mean ? wgsl`set_mean(cell, bitcast<${words}>(direction));` : ''}
    let settings = ${steps ? 'factors(0)' : 'bitcast<vec2f>(vec2(p.rate, p.epsilon))'};
    let change = direction * settings.x / (sqrt(square) + settings.y);
    let decayed = select(change, change + weight * bitcast<f32>(p.shrinkage), p.shrinkage != 0);
    set_out(cell, bitcast<${words}>(weight - decayed));`;
  if (rows) {
    const { addressing } = rows;
    const term = 'b = gradient(picked);';
    const groups = rows.groups();
    reduceGroups(job, parameter, {
      addressing,
      groups,
      reduce: 'sum',
      arrays,
      params,
      term,
      store,
      unless,
    });
    return;
  }
  job.launch({
    threads: Math.ceil(parameter.size / 4),
    arrays: { ...arrays, out: bits(parameter.data, 16, true) },
    unless,
    params,
    body: wgsl`
      let cell = i;
      let y = gradient(i);
      ${store}`,
  });
}

/**
 * Steps a float16 parameter in three passes: refresh the master where the user has changed the
 * parameter, step the master, and round the master back into the parameter.
 *
 * A shader cannot write a single float16, so the first and last passes work on aligned groups of
 * four elements. A group may reach into a neighbouring row, or be visited for several ids. Both
 * are harmless, since every visit writes the same values.
 */
function stepFloat16(call: Call, targets: Stored[], rows: Rows | undefined, unless?: Span): void {
  const [parameter, ...state] = targets as [Stored, ...Stored[]];
  const master = state.pop() as Stored;
  // A dense step treats the whole parameter as one row.
  const { picks = 1, width = parameter.size } = rows?.addressing ?? {};
  const groupsPerRow = Math.ceil(width / 4) + (rows && width % 4 > 0 ? 1 : 0);
  const forEachGroup = (statements: string): void =>
    call.job.launch({
      threads: picks * groupsPerRow,
      arrays: {
        rows: bits(rows?.numbers ?? 0),
        halves: bits(parameter.data, 8, true),
        master: bits(master.data, 16, true),
      },
      params: { width, groupsPerRow },
      declarations: toHalves,
      unless,
      body: wgsl`
        let row = rows(i / p.groupsPerRow);
        let at = row * p.width / 4 + i % p.groupsPerRow;
        if (row == SKIPPED || 4 * at >= (row + 1) * p.width) { return; }
        let rounded = toHalves(bitcast<vec4f>(master(at)));
        ${statements}`,
    });
  forEachGroup(`
    let stored = halves(at);
    let isStale = ((rounded ^ stored).xxyy & vec2u(0xffff, 0xffff0000).xyxy) != vec4u();
    let widened = vec4f(unpack2x16float(stored.x), unpack2x16float(stored.y));
    set_master(at, select(master(at), bitcast<vec4u>(widened), isStale));`);
  step(call, [master, ...state], rows, unless);
  forEachGroup('set_halves(at, rounded);');
}

function update(call: Call, targets: Stored[], stopFlag?: () => Span | undefined): void {
  const rows = call.inputs[targets.length + 1] && groupedRowsOf(call, targets.length + 1);
  if (call.attrs.dryRun) return;
  (targets[0]?.dtype === 'float16' ? stepFloat16 : step)(call, targets, rows, stopFlag?.());
}

const optimizer: GpuOp = {
  dtypes: ['float32', 'int32', 'float16'],
  results: ['float32', 'float16'],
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

export const optimizerOps: Record<string, GpuOp> = {
  adagrad: optimizer,
  adagradFloat16: optimizer,
  adam: optimizer,
  adamFloat16: optimizer,
};
