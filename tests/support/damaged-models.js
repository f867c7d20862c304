// Seeded damage to model files. Set STREW_SEED for other inputs, and STREW_FUZZ_RUNS for more.
import { expect } from '@jest/globals';
import { memory, StrewError, scope, zeros } from 'strew';
import { SEED, seededChoices } from './draw.js';

const RUNS = Number(process.env.STREW_FUZZ_RUNS ?? 2000);

/** `'ran'`, or the code of the error. */
function outcomeOf(load, bytes) {
  try {
    scope(() => {
      const graph = load(bytes);
      const feeds = graph.inputs.map((name) => {
        const { shape, dtype } = graph.node(name);
        return [name, zeros(shape?.map((size) => size ?? 3) ?? [], { dtype })];
      });
      graph.compile().run(Object.fromEntries(feeds));
    });
    return 'ran';
  } catch (error) {
    if (error instanceof StrewError) return error.code;
    error.message += `\n  for the file ${Buffer.from(bytes).toString('hex')}`;
    throw error;
  }
}

/** Each `mutated(file, int)` runs or is a StrewError, and leaks nothing. */
export function expectDamageHandled(load, file, mutated) {
  const int = seededChoices(SEED);
  const { tensors, bytes } = memory();
  const outcomes = new Set();
  for (let run = 0; run < RUNS; run++) outcomes.add(outcomeOf(load, mutated(file, int)));
  expect([...outcomes]).toEqual(expect.arrayContaining(['ran', 'format', 'graph', 'shape']));
  expect(outcomeOf(load, file)).toBe('ran');
  expect(memory()).toMatchObject({ tensors, bytes });
}
