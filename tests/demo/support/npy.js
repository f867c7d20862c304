import { init, scope, tensor } from 'strew';
import { writeNpy } from 'strew/io';

/** A file as NumPy saves it by default. */
export async function npy(rows, dtype = 'float64') {
  await init();
  return scope(() => writeNpy(tensor(rows, { dtype })));
}
