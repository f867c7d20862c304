import { gather, nearest, scope, tensor } from 'strew';

const COUNT = 5;

export interface Neighbour {
  airport: number;
  distance: number;
}

/** The airports whose embeddings are nearest to that of `chosen`, in all their dimensions. */
export function neighboursOf(chosen: number, embeddings: Float32Array, rows: number): Neighbour[] {
  return scope(() => {
    const table = tensor(embeddings, { shape: [rows, embeddings.length / rows] });
    const mask = Array.from({ length: rows }, (_, airport) => airport !== chosen);
    // #region neighbours
    // The mask leaves out the chosen airport itself.
    const found = nearest(table, gather(table, chosen), COUNT, { metric: 'l2', mask });
    // #endregion
    const distances = found.values.data() as Float32Array;
    return Array.from(found.indices.data() as Int32Array, (airport, at) => ({
      airport,
      distance: distances[at],
    }));
  });
}
