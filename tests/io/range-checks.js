// What the scenarios of remote reads share. They run outside Jest too, so they have no `expect`.
import { StrewError } from 'strew';

export const ROWS = 20_000;
export const WIDTH = 64;
export const ROW_BYTES = 4 * WIDTH;

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
/** Ids too far apart to share a request. */
export const scattered = (count, first = 0) =>
  Array.from({ length: count }, (_, i) => first + 100 * i);

export function check(holds, what, found) {
  if (!holds) throw new Error(`expected ${what}; found ${JSON.stringify(found)}`);
}

export async function checkRows(file, ids, { edition = 0, ...options } = {}) {
  const rows = await file.gather('table', ids, options);
  const values = rows.data();
  rows.dispose();
  const isRight = (value, i) =>
    value === ids[Math.floor(i / WIDTH)] * WIDTH + (i % WIDTH) + edition;
  check(values.length === ids.length * WIDTH && values.every(isRight), 'the rows of', ids);
}

export async function checkRefused(call, pattern) {
  const error = await call.catch((thrown) => thrown);
  const isClear =
    error instanceof StrewError && error.code === 'format' && pattern.test(error.message);
  check(isClear, `a format error like ${pattern}`, String(error));
}

export async function checkAllClosed(control) {
  for (let tries = 0; (await control()).open > 0; tries++) {
    check(tries < 200, 'no open request', await control());
    await pause(20);
  }
}

/** How many requests the server gets while `work` runs. */
export async function requestsOf(control, work) {
  const before = (await control()).requests;
  await work();
  return (await control()).requests - before;
}

export async function checkRequests(count, control, work) {
  const found = await requestsOf(control, work);
  check(found === count, `${count} requests`, found);
}

/** Checks that `work` takes about `ms` or longer, which no slow machine can upset. */
export async function checkWaits(ms, work) {
  const start = Date.now();
  await work();
  check(Date.now() - start > 0.95 * ms, `a wait of ${ms} ms`, Date.now() - start);
}
