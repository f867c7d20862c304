/** The library has no way to do a row, which is not a failure. */
export class Unsupported extends Error {}

export function unsupported(reason) {
  throw new Unsupported(reason);
}

export function requireDtypes({ data, indices }, dtypes) {
  for (const { dtype } of [...Object.values(data), ...Object.values(indices)]) {
    if (!dtypes.includes(dtype)) unsupported(`no ${dtype}`);
  }
}

/** A peer's entry for an op. A peer that has none is absent from that op's rows. */
export function peerEntry(entries, op) {
  return entries[op] ?? unsupported(`no formulation of ${op} is written`);
}
