// The check of integer totals against bigints, which wasm and WebGPU share.

import { referenceOutcome } from './calls.js';
import { assertIdentical, assertOutcome, explaining } from './compare.js';
import { canRun, outcomeOf, withBench } from './device.js';
import { Draw, SEED, seededChoices } from './draw.js';
import { drawTotal } from './total-calls.js';

/** Gives how many of the calls had a result, and how many a total that does not fit. */
export async function checkTotals(strew, device, op, { runs, dtypes, counts }) {
  const draw = new Draw(seededChoices(SEED + op.length), { dtypes });
  const tally = { fitted: 0, overflowed: 0 };
  for (let run = 0; run < runs; run++) {
    const call = drawTotal(op, draw, dtypes, counts);
    if (!canRun(device, call)) continue;
    await explaining(call, () =>
      withBench(strew, device, async (bench) => {
        const outcome = await outcomeOf(strew, bench, call, await bench.placeAll(call));
        assertOutcome(outcome, referenceOutcome(call), assertIdentical);
        if (outcome.error && !outcome.error.message.includes('the option dtype'))
          throw outcome.error;
        tally[outcome.error ? 'overflowed' : 'fitted']++;
      }),
    );
  }
  return tally;
}
