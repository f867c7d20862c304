// Ops that rearrange elements, and those that make new ones from nothing, such as fills.
import type { Stored } from '../job.js';
import { convert, map } from '../kernels/map.js';
import { fill, gatherUnits, unitAlong, writeStrided } from '../kernels/move.js';
import { transposeInTiles } from '../kernels/transpose.js';
import { type Call, fillPattern, type GpuOp, newOutput, numeric, storedAt } from './call.js';

/** The result shares its input's storage. */
const alias: GpuOp = { run: (call) => storedAt(call, 0) };

/** A strided copy, by the first operand's strides in the plan's walk. */
const strided: GpuOp = {
  run(call) {
    const { job, plan } = call;
    const x = storedAt(call, 0);
    const [axes] = plan.walks;
    const [length = 0, stride] = axes.at(-1) ?? [];
    if (axes.length === 1 && stride === 1 && length === x.size) return x;
    const out = newOutput(call);
    if (out.size === 0 || transposeInTiles(job, out, x, axes, plan.offset)) return out;
    const unit = unitAlong(x, axes, plan.offset);
    gatherUnits(job, out, x, unit, {
      params: { offset: plan.offset, unit },
      axes,
      source: 'return (p.offset + walk(i * p.unit, 0, p.rank).x) / p.unit;',
    });
    return out;
  },
};

function fullLike(call: Call): Stored {
  const out = newOutput(call);
  const [low = 0, high] = fillPattern(call, out.dtype);
  fill(call.job, out, low, high);
  return out;
}

/** Writes the inputs one after another along the middle of the plan's split. */
const join: GpuOp = {
  dtypes: numeric,
  run(call) {
    const [outer, length, inner] = call.plan.split;
    const out = newOutput(call);
    let offset = 0;
    for (const slot of call.inputs.keys()) {
      const part = convert(call.job, storedAt(call, slot), out.dtype);
      const run = part.size / outer;
      writeStrided(
        call.job,
        out,
        part,
        [
          [outer, length * inner],
          [run, 1],
        ],
        offset,
      );
      offset += run;
    }
    return out;
  },
};

export const layoutOps: Record<string, GpuOp> = {
  reshape: alias,
  expandDims: alias,
  stopGradient: alias,
  transpose: strided,
  slice: strided,
  broadcastTo: strided,
  fullLike: { run: fullLike },
  positions: {
    run(call) {
      const out = newOutput(call);
      map(call.job, out, { operands: [], result: 'first + vec4u(0, 1, 2, 3)' });
      return out;
    },
  },
  sliceGrad: {
    dtypes: numeric,
    run(call) {
      const out = newOutput(call);
      fill(call.job, out, 0);
      writeStrided(call.job, out, storedAt(call, 0), call.plan.walks[0], call.plan.offset);
      return out;
    },
  },
  concat: join,
  stack: join,
};
