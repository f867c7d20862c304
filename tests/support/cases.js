// Runs op cases whose answers come from other implementations: one JSON object a line.

import { storeAs } from '../reference/dtypes.js';
import { isPlainTensor, outputsIn } from '../reference/plain.js';
import { assertClose, assertOutcome, explaining } from './compare.js';
import { gradientsOf, outcomeOf, tensorsOf, withBench } from './device.js';

export const CASE_FILES = ['seed-ops.jsonl', 'index-ops.jsonl', 'tflite.jsonl', 'webnn.jsonl'];

export function parseCases(text) {
  const revive = (_, value) =>
    isPlainTensor(value) ? { ...value, data: value.data.map(storeAs(value.dtype)) } : value;
  return text
    .split('\n')
    .filter((line) => line.trim() !== '')
    .map((line) => JSON.parse(line, revive));
}

export const expectedOutcome = ({ error, expected }) =>
  error ? { error: { code: error } } : { outputs: outputsIn(expected) };

/** Throws unless the library gives the case's values and gradients. Filter with `canRun` first. */
export function runCase(strew, device, testCase) {
  const close = (label, actual, expected) => assertClose(label, actual, expected, device.slack);
  const check = async (bench) => {
    const placed = await bench.placeAll(testCase);
    const outcome = await outcomeOf(strew, bench, testCase, placed);
    assertOutcome(outcome, expectedOutcome(testCase), close);
    if (!testCase.grad) return;

    const { of, weight, expected } = testCase.grad;
    const variables = of.map((wanted) => tensorsOf(testCase).find((t) => t.slot === wanted).plain);
    const gradients = await gradientsOf(strew, bench, testCase, placed, variables, [weight]);
    for (const [i, slot] of of.entries()) close(`gradient of ${slot}`, gradients[i], expected[i]);
  };
  return explaining(testCase, () => withBench(strew, device, check));
}
