import { gather, mul, scope, sqrt, sub, sum, tensor } from 'strew';

const COUNT = 5;

export interface Neighbour {
  airport: number;
  distance: number;
}

/** The airports whose embeddings are nearest to that of `chosen`, in all their dimensions. */
export function neighboursOf(chosen: number, embeddings: Float32Array, rows: number): Neighbour[] {
  const distances = scope(() => {
    const table = tensor(embeddings, { shape: [rows, embeddings.length / rows] });
    const gaps = sub(table, gather(table, [chosen]));
    return sqrt(sum(mul(gaps, gaps), { axes: 1 })).data() as Float32Array;
  });
  return Array.from(distances, (distance, airport) => ({ airport, distance }))
    .filter(({ airport }) => airport !== chosen)
    .sort((a, b) => a.distance - b.distance)
    .slice(0, COUNT);
}
