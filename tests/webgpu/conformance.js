// The checks that WebGPU shares with wasm. This runs in Node and in a page alike.

import { DIFFERENTIABLE_OPS, INDEXING_OPS } from '../support/calls.js';
import { parseCases, runCase } from '../support/cases.js';
import { canRun, outcomeOf, withBench } from '../support/device.js';
import {
  matchesFiniteDifferences,
  matchesReference,
  repeatsExactly,
} from '../support/properties.js';
import { assertInBounds } from './bounds.js';
import { webgpuDevice } from './devices.js';

function placesOfIndices(op) {
  if (op === 'bincount') return ['webgpu'];
  return INDEXING_OPS.includes(op) ? ['wasm', 'webgpu'] : ['wasm'];
}

/** A call that WebGPU has no kernel for must be refused, unless it is wrong in any case. */
function expectRefusal(strew, device, testCase) {
  return withBench(strew, device, async (bench) => {
    const { error } = await outcomeOf(strew, bench, testCase, await bench.placeAll(testCase));
    if (error?.code === 'device' || (error && error.code === testCase.error)) return;
    throw new Error(`${testCase.name} gave ${error ?? 'a result'}, not a device error`);
  });
}

/** Gradients need arithmetic, which fewer dtypes have than a gather does. */
function withPossibleGradient(testCase) {
  const isPossible = testCase.grad?.weight.dtype === 'float32';
  return isPossible ? testCase : { ...testCase, grad: undefined };
}

/** Runs the cases of one file, and gives how many ran and how many were rightly refused. */
export async function checkCases(strew, text, stride) {
  const tally = { ran: 0, refused: 0 };
  for (const testCase of parseCases(text).filter((_, at) => at % stride === 0)) {
    const devices = placesOfIndices(testCase.op).map((place) => webgpuDevice(testCase.op, place));
    if (canRun(devices[0], testCase)) {
      for (const device of devices) await runCase(strew, device, withPossibleGradient(testCase));
      tally.ran++;
    } else {
      await expectRefusal(strew, devices[0], testCase);
      tally.refused++;
    }
  }
  await assertInBounds();
  return tally;
}

/** `effort` scales the number of random calls. */
export async function checkProperties(strew, op, effort = 1) {
  const runs = (count) => Math.ceil(count * effort);
  for (const place of placesOfIndices(op)) {
    const device = webgpuDevice(op, place);
    await matchesReference(strew, device, op, { runs: runs(60) });
    await matchesReference(strew, device, op, { runs: runs(6), elements: 20_000 });
    if (INDEXING_OPS.includes(op)) {
      await repeatsExactly(strew, device, op, { runs: runs(4), elements: 20_000 });
    }
    if (DIFFERENTIABLE_OPS.includes(op)) {
      const dtypes = device.dtypes.filter((dtype) => dtype !== 'float64');
      await matchesFiniteDifferences(strew, { ...device, dtypes }, op, { runs: runs(12) });
    }
  }
  await assertInBounds();
}
