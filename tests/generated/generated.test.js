// Generated regions give the bits and the errors of interpreted ones, on every engine.
import { describe, expect, test } from '@jest/globals';
import { runForJson } from '../support/child.js';
import { describeIf } from '../support/describe-if.js';
import { SEED } from '../support/draw.js';
import { callInPage, ENGINES } from '../support/engines.js';

const TIMEOUT_MS = 240_000;
const firstSeed = SEED * 1e6;

const inNode = (script, options) =>
  runForJson(new URL(script, import.meta.url), [JSON.stringify(options)]);

function testsOn(compare, count) {
  async function expectAgreement(options) {
    const report = await compare({ firstSeed, ...options });
    expect(report.faults).toEqual([]);
    expect(report.generated).toBeGreaterThan(options.count / 2);
    expect(report.refusals).toBeGreaterThan(0);
    return report;
  }

  test(
    'on one thread and on two, while the heap grows',
    async () => {
      const one = await expectAgreement({ count, place: 'growing' });
      const two = await expectAgreement({ count, place: 'growing', threads: 2 });
      expect(two.digest).toBe(one.digest);
    },
    TIMEOUT_MS,
  );

  test(
    'with no write outside a buffer',
    () => expectAgreement({ firstSeed: firstSeed + 1000, count: count / 4, place: 'watched' }),
    TIMEOUT_MS,
  );

  test(
    'above 2 GiB',
    async () => {
      const options = { firstSeed: firstSeed + 2000, count: count / 4, place: 'high' };
      expect((await expectAgreement(options)).highestAddress).toBeGreaterThan(2 ** 31);
    },
    TIMEOUT_MS,
  );
}

describe('Node', () => {
  testsOn((options) => inNode('./report.js', options), 240);

  test('code is shared by structure, bounded, and not made for a small program', async () => {
    const seen = await inNode('./caching.js', { refuses: false });
    expect(seen.small).toEqual({ instances: 0, reason: expect.stringMatching('too little work') });
    expect(seen.shapes).toEqual({ instances: 1, reason: expect.stringMatching('generated code') });
    expect(seen.wide.reason).toMatch('would gain nothing');
    expect(seen.structures.instances).toBe(100);
    expect(seen.alive).toBeLessThan(50);
  });

  test('a host that refuses to compile is asked once, and the interpreter runs', async () => {
    const seen = await inNode('./caching.js', { refuses: true });
    expect(seen.shapes.reason).toMatch('this host compiles no code');
    expect([seen.refusals, seen.structures.instances]).toEqual([1, 0]);
  });
});

for (const [engine, { label, isInstalled, advice }] of Object.entries(ENGINES)) {
  describeIf(isInstalled, advice)(label, () => {
    const page = { module: '/tests/generated/compare.js', name: 'compareWithInterpreter' };
    const compare = async (options) =>
      (await callInPage(engine, { ...page, args: [options], timeoutMs: TIMEOUT_MS })).result;
    testsOn(compare, 80);
  });
}
