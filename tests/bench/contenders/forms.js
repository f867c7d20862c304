/** A bare call stands for the form that has nothing else. */
export const toForm = (call) => (typeof call === 'function' ? { call } : call);

/** Turns calls by name into formulations by name, each made by `make` when its turn comes. */
export function formsOf(calls, make = toForm) {
  return Object.fromEntries(Object.entries(calls).map(([name, call]) => [name, () => make(call)]));
}
