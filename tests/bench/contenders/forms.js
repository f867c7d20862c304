/** Turns calls by name into formulations by name, each made by `toForm` when its turn comes. */
export function formsOf(calls, toForm = (call) => ({ call })) {
  return Object.fromEntries(
    Object.entries(calls).map(([name, call]) => [name, () => toForm(call)]),
  );
}
