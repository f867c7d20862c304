// For checks that run unchanged on wasm and on WebGPU, eagerly and compiled. A check is a function
// of `{ s, put, run }`: the library; `await put(data, options)`, which makes a tensor on the device;
// and `run(fn, ...args)`, which calls `fn` eagerly or through `compile`.

/** Like `read()`, to a relative 1e-5. Zeros, infinities, NaN and bigints must match exactly. */
export async function assertNear(tensor, expected, what = 'the result') {
  const actual = [...(await tensor.read())];
  const wanted = [expected].flat(Infinity);
  const isNear = (value, i) =>
    value === wanted[i] ||
    Object.is(value, wanted[i]) ||
    (Number.isFinite(wanted[i]) && Math.abs(value - wanted[i]) <= 1e-5 * Math.abs(wanted[i]));
  if (actual.length !== wanted.length || !actual.every(isNear))
    throw new Error(`${what} is [${actual}], not [${wanted}]`);
}

/** Runs `check` eagerly, and then compiled. `s` must free what it makes, as a scenario's does. */
export async function eagerAndCompiled(s, check) {
  await check({ s, put: s.put, run: (fn, ...args) => s.scope(() => fn(...args)) });
  const run = (fn, ...args) => {
    const compiled = s.compile(fn);
    try {
      return s.own(compiled(...args));
    } finally {
      compiled.dispose();
    }
  };
  await check({ s, put: s.put, run });
}
