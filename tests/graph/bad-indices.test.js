// Under compile, a bad index has the very message that eager calls give it.
import { compile, init, tensor, zeros } from 'strew';
import { BAD_CALLS, BAD_IDS, TABLE_SHAPE } from '../support/bad-indices.js';
import { expectNoLeak } from '../support/expect.js';

beforeAll(() => init());

function failureOf(call) {
  try {
    return call();
  } catch ({ code, message }) {
    return { code, message };
  }
}

test.each(BAD_CALLS)('$name', ({ call, dtype }) =>
  expectNoLeak(() => {
    const [x, compiled] = [zeros(TABLE_SHAPE, { dtype }), compile(call)];
    const expected = failureOf(() => call(x, tensor(BAD_IDS)));
    expect(expected.code).toBe('index');
    for (const ids of [tensor(BAD_IDS), BAD_IDS])
      expect(failureOf(() => compiled(x, ids))).toEqual(expected);
  }),
);
