import { beforeAll, expect, test } from '@jest/globals';
import * as strew from 'strew';
import { DTYPES } from '../reference/dtypes.js';
import { outputsIn } from '../reference/plain.js';
import { drawCall, OPS } from '../support/calls.js';
import { assertClose, assertIdentical, assertOutcome, explaining } from '../support/compare.js';
import { mapTensors, toTensor } from '../support/device.js';
import { Draw, SEED, seededChoices } from '../support/draw.js';
import { expectNoLeak, toPlain } from '../support/expect.js';
import { buildGraph, drawRecipe } from './random-graphs.js';
import { opsOf } from './support.js';

beforeAll(() => strew.init());

const FIRST_SEED = SEED * 1e6;

/** Gives the ops that ran, or `['failed']`. */
function checkRecipe(recipe) {
  const { failure, outputs, values } = recipe;
  const run = () => {
    const { graph, feeds } = buildGraph(recipe);
    const program = graph.compile({ outputs });
    return { graph, program, runs: [program.run(feeds), program.run(feeds)] };
  };
  if (failure !== undefined) {
    // A message names the shapes as far as they are known, so only one about an index is fixed.
    const { error, name } = failure;
    const message = `${name}_op_1: ${error.code === 'index' ? error.message : ''}`;
    expect(run).toThrow(expect.objectContaining({ code: error.code }));
    expect(run).toThrow(message);
    return ['failed'];
  }
  const { graph, program, runs } = run();
  for (const name of outputs) {
    assertClose(name, toPlain(runs[0][name]), toPlain(values.get(name)), 4);
    assertIdentical(name, toPlain(runs[1][name]), toPlain(runs[0][name]));
  }
  for (const { name, shape, dtype } of graph.nodes()) {
    const actual = values.get(name);
    const filled = shape?.map((size, axis) => size ?? actual.shape[axis]) ?? actual.shape;
    expect([name, dtype, filled]).toEqual([name, actual.dtype, actual.shape]);
  }
  return opsOf(program);
}

/** Checks `count` recipes, and counts how often each op ran. */
function checkRecipes(count, recipeFor) {
  const seen = {};
  for (let seed = FIRST_SEED; seed < FIRST_SEED + count; seed++) {
    expectNoLeak(() => {
      const recipe = recipeFor(seed, { dtypes: ['float32', ...DTYPES] });
      try {
        for (const op of checkRecipe(recipe)) seen[op] = (seen[op] ?? 0) + 1;
      } catch (error) {
        error.message += `\n  seed ${seed}: ${JSON.stringify(recipe.ops)}`;
        throw error;
      }
    });
  }
  return seen;
}

test('random graphs give the results, shapes and errors of eager calls', () => {
  const seen = checkRecipes(2400, (seed, settings) => drawRecipe(seed, settings, seed % 20 === 0));
  for (const op of ['gatherReduce', 'embeddingBag', 'gatherDot', 'fused', 'gather', 'failed']) {
    expect(seen[op]).toBeGreaterThan(20);
  }
});

test('so do sums of scatters, and several totals by the same groups', () => {
  const seen = checkRecipes(600, (seed, settings) =>
    drawRecipe(seed, settings, seed % 3 === 0, true),
  );
  expect(seen.fused).toBeGreaterThan(200);
  expect(seen.failed).toBeGreaterThan(20);
});

function outcomeOf(call) {
  try {
    return { outputs: outputsIn(call()).map(toPlain) };
  } catch (error) {
    if (!(error instanceof strew.StrewError)) throw error;
    return { error };
  }
}

const TRACED_OPS = OPS.filter((op) => op !== 'scatterInPlace');

test.each(TRACED_OPS)('%s and its gradient trace', async (op) => {
  for (let seed = FIRST_SEED; seed < FIRST_SEED + 25; seed++) {
    const call = drawCall(op, new Draw(seededChoices(seed), { dtypes: ['float32', ...DTYPES] }));
    await explaining(call, () =>
      expectNoLeak(() => {
        const tensors = new Map();
        mapTensors(call.args, (plain) => tensors.set(plain, toTensor(strew, plain)));
        const plains = [...tensors.keys()];
        const value = (...given) =>
          strew[op](...mapTensors(call.args, (plain) => given[plains.indexOf(plain)]));
        const loss = (...given) => strew.sum(strew.tanh(outputsIn(value(...given))[0]));
        for (const fn of [value, strew.valueAndGrad(loss)]) {
          assertOutcome(
            outcomeOf(() => strew.compile(fn)(...tensors.values())),
            outcomeOf(() => fn(...tensors.values())),
            assertClose,
          );
        }
      }),
    );
  }
});
