import { zipSync } from 'fflate';
import { init, scope, tensor } from 'strew';
import { writeNpy } from 'strew/io';

/** A file as NumPy saves it by default. */
export async function npy(rows, dtype = 'float64') {
  await init();
  return scope(() => writeNpy(tensor(rows, { dtype })));
}

export async function npz(arrays) {
  const members = Object.entries(arrays).map(async ([name, data]) => [
    `${name}.npy`,
    data instanceof Uint8Array ? data : await npy(data),
  ]);
  return zipSync(Object.fromEntries(await Promise.all(members)));
}
