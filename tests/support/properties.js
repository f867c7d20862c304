// Seeded properties that every op must have on every device. Each takes the library, a `Device`,
// an op's name and `{ runs, elements, seed }`, and rejects with a shrunk counterexample.
// `elements` is about how large the tensors are; without it they are tiny, and often empty.

import fc from 'fast-check';
import { cast, isFloat } from '../reference/dtypes.js';
import { drawCall, referenceOutcome } from './calls.js';
import { assertClose, assertIdentical, assertOutcome, explaining } from './compare.js';
import { canRun, gradientsOf, mapTensors, outcomeOf, tensorsOf, withBench } from './device.js';
import { Draw, SEED } from './draw.js';

/** Ops that only move elements, and so must keep every bit. */
const MOVES = [
  'gather',
  'gatherNd',
  'gatherElements',
  'reshape',
  'transpose',
  'slice',
  'sort',
  'topk',
  'unique',
  'repeat',
];

async function forRandomCalls(strew, device, op, options, settings, check) {
  const { runs = 100, elements, seed = SEED } = options;
  const { dtypes, indexDtypes, finiteOnly } = device;
  const property = fc.asyncProperty(fc.gen(), (generate) => {
    const draw = new Draw((min, max) => generate(fc.integer, { min, max }), {
      ...{ dtypes, finiteOnly, elements, ...settings },
      ...(indexDtypes && { indexDtypes }),
    });
    const call = drawCall(op, draw);
    fc.pre(canRun(device, call));
    return explaining(call, () =>
      withBench(strew, device, async (bench) =>
        check({ call, draw, bench, placed: await bench.placeAll(call) }),
      ),
    );
  });
  // Each op gets its own stream, so that ops with one generator do not all see the same inputs.
  const stream = [...op].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) | 0, seed);
  const details = await fc.check(property, {
    seed: stream,
    numRuns: runs,
    unbiased: true,
    endOnFailure: elements !== undefined,
  });
  if (details.failed) throw details.errorInstance ?? new Error(`the device can run no ${op}`);
}

/** The op gives the reference's result or error, and leaves its inputs as they were. */
export function matchesReference(strew, device, op, options = {}) {
  const close = (label, actual, expected) => assertClose(label, actual, expected, device.slack);
  return forRandomCalls(strew, device, op, options, {}, async ({ call, bench, placed }) => {
    const outcome = await outcomeOf(strew, bench, call, placed);
    assertOutcome(outcome, referenceOutcome(call), MOVES.includes(op) ? assertIdentical : close);
    for (const { plain, slot } of tensorsOf(call)) {
      if (op === 'scatterInPlace' && slot === 0 && !outcome.error) continue;
      assertIdentical(`argument ${slot}`, await bench.read(placed.get(plain)), plain);
    }
  });
}

/** Index tensors cache their range and grouping; a second and third use must change no bit. */
export function repeatsExactly(strew, device, op, options = {}) {
  const settings = { style: 'rough' };
  return forRandomCalls(strew, device, op, options, settings, async ({ call, bench, placed }) => {
    const first = await outcomeOf(strew, bench, call, placed);
    for (let use = 2; use <= 3; use++) {
      if (op === 'scatterInPlace') placed.set(call.args[0], await bench.place(call.args[0]));
      assertOutcome(await outcomeOf(strew, bench, call, placed), first, assertIdentical);
    }
  });
}

const STEP = 2 ** -24;
const SLOPE_TOLERANCES = { float32: 1e-4, float64: 1e-6 };
/** Larger arguments are probed along random directions, not element by element. */
const MOST_ELEMENTS_PROBED = 24;

const { abs } = Math;
const { is } = Object;
const holdsFloats = ({ dtype }) => isFloat(dtype);
const dot = (a, b) => a.reduce((total, value, i) => total + value * b[i], 0);

/** The slope of `sum(op(...args) * weight)` along `direction`, by the reference in float64. */
function slopeAlong({ op, args }, weights, variable, direction) {
  const outputsAt = (step) => {
    const moved = mapTensors(args, (t) => {
      const data = t === variable ? t.data.map((value, i) => value + step * direction[i]) : t.data;
      return isFloat(t.dtype) ? { dtype: 'float64', shape: t.shape, data, isProbed: true } : t;
    });
    if (moved.at(-1).dtype && !moved.at(-1).data) moved.at(-1).dtype = 'float64';
    return referenceOutcome({
      op,
      args: op === 'cast' ? [moved[0], 'float64'] : moved,
    }).outputs.filter(holdsFloats);
  };
  const [above, below] = [outputsAt(STEP), outputsAt(-STEP)];
  // A statistic of an empty segment is NaN on both sides, and has no slope.
  const rise = (high, low) => (is(high, low) ? 0 : high - low);
  const rises = above.flatMap(({ data }, k) =>
    data.map((value, i) => rise(value, below[k].data[i])),
  );
  const factors = weights.flatMap((weight) => weight.data);
  return dot(rises, factors) / (2 * STEP);
}

function directionsFor({ data, shape }, draw) {
  if (data.length > MOST_ELEMENTS_PROBED) {
    return [draw.tensor('float64', shape).data, draw.tensor('float64', shape).data];
  }
  return data.map((_, moved) => data.map((_, i) => (i === moved ? 1 : 0)));
}

/** The gradient of every float argument agrees with central differences of the reference. */
export function matchesFiniteDifferences(strew, device, op, options = {}) {
  const dtypes = device.dtypes.filter((dtype) => dtype in SLOPE_TOLERANCES);
  const check = async ({ call, draw, bench, placed }) => {
    // A long product of factors other than 1 leaves the range of floats.
    fc.pre(!(draw.elements && call.args.at(-1).reduce === 'prod'));
    const weights = referenceOutcome(call)
      .outputs.filter(holdsFloats)
      .map((t) => draw.tensor(t.dtype, t.shape));
    const floats = tensorsOf(call).filter(({ plain }) => isFloat(plain.dtype));
    const variables = floats.map(({ plain }) => plain);
    const gradients = await gradientsOf(strew, bench, call, placed, variables, weights);
    const tolerance = Math.max(...[...variables, ...weights].map((t) => SLOPE_TOLERANCES[t.dtype]));

    for (const [i, { plain, slot }] of floats.entries()) {
      const label = `gradient of ${slot}`;
      const gradient = gradients[i].data;
      assertIdentical(label, gradients[i], cast({ ...plain, data: gradient }, plain.dtype));
      for (const direction of directionsFor(plain, draw)) {
        const expected = slopeAlong(call, weights, plain, direction);
        const actual = dot(gradient, direction);
        const scale =
          1 +
          Math.sqrt(
            dot(
              gradient.map((g) => g * g),
              direction.map(abs),
            ),
          );
        if (abs(actual - expected) <= tolerance * scale * (device.slack ?? 1)) continue;
        const along = direction.includes(1) ? `element ${direction.indexOf(1)}` : 'a direction';
        throw new Error(`${label} gives slope ${actual} along ${along}, not ${expected}`);
      }
    }
  };
  const settings = { dtypes, style: 'smooth', valid: true };
  return forRandomCalls(strew, device, op, options, settings, check);
}
