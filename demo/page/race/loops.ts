// The plain loops, given every advantage: typed arrays, no intermediates, no index checks, and an output
// that is allocated once, outside the timing.

type Floats = Float32Array;
type Ints = Int32Array;

export function lookUp(out: Floats, table: Floats, ids: Ints, width: number): void {
  // #region gather loop
  for (let i = 0; i < ids.length; i++) {
    const start = ids[i] * width;
    out.set(table.subarray(start, start + width), i * width);
  }
  // #endregion
}

export function addRows(out: Floats, dy: Floats, ids: Ints, width: number): void {
  // #region gatherGrad loop
  out.fill(0);
  for (let i = 0, at = 0; i < ids.length; i++) {
    const row = ids[i] * width;
    for (let j = 0; j < width; j++) out[row + j] += dy[at++];
  }
  // #endregion
}

export function pass(out: Floats, x: Floats, from: Ints, to: Ints, weights: Floats, width: number) {
  // #region gatherReduce loop
  out.fill(0);
  for (let i = 0; i < from.length; i++) {
    const source = from[i] * width;
    const target = to[i] * width;
    const weight = weights[i];
    for (let j = 0; j < width; j++) {
      out[target + j] += x[source + j] * weight;
    }
  }
  // #endregion
}

export function sumBags(out: Floats, table: Floats, ids: Ints, length: number, width: number) {
  // #region embeddingBag loop
  out.fill(0);
  for (let i = 0, bag = 0; i < ids.length; bag += width) {
    for (const end = i + length; i < end; i++) {
      const row = ids[i] * width;
      for (let j = 0; j < width; j++) {
        out[bag + j] += table[row + j];
      }
    }
  }
  // #endregion
}

export function binPoints(out: Floats, values: Floats, cells: Ints, side: number): void {
  // #region scatterNd loop
  out.fill(0);
  for (let i = 0; i < values.length; i++) {
    out[cells[2 * i] * side + cells[2 * i + 1]] += values[i];
  }
  // #endregion
}

export function addBias(out: Floats, x: Floats, bias: Floats): void {
  // #region add loop
  const width = bias.length;
  for (let row = 0; row < x.length; row += width) {
    for (let j = 0; j < width; j++) {
      out[row + j] = x[row + j] + bias[j];
    }
  }
  // #endregion
}
