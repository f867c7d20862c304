// Plain arithmetic. Each function allocates its output.

export function addRow(x, y) {
  const out = new Float32Array(x.length);
  const width = y.length;
  for (let start = 0; start < x.length; start += width) {
    for (let j = 0; j < width; j++) out[start + j] = x[start + j] + y[j];
  }
  return out;
}

export function addOuter(x, y) {
  const out = new Float32Array(x.length * y.length);
  for (let i = 0, at = 0; i < x.length; i++) {
    const value = x[i];
    for (let j = 0; j < y.length; j++) out[at++] = value + y[j];
  }
  return out;
}

export function sumColumns(x, width) {
  const out = new Float32Array(width);
  for (let start = 0; start < x.length; start += width) {
    for (let j = 0; j < width; j++) out[j] += x[start + j];
  }
  return out;
}

export function sumRows(x, width) {
  const out = new Float32Array(x.length / width);
  for (let i = 0, at = 0; i < out.length; i++) {
    let total = 0;
    for (let j = 0; j < width; j++) total += x[at++];
    out[i] = total;
  }
  return out;
}

/** For a few columns, where a total is better kept in a register. */
export function thinMatmul(x, y, depth, columns) {
  const out = new Float32Array((x.length / depth) * columns);
  for (let start = 0, at = 0; start < x.length; start += depth) {
    for (let j = 0; j < columns; j++) {
      let total = 0;
      for (let k = 0; k < depth; k++) total += x[start + k] * y[k * columns + j];
      out[at++] = total;
    }
  }
  return out;
}

/** `[m, k] × [k, n]`; with `transposed`, `x` is stored as `[k, m]`. */
export function matmul(x, y, m, k, n, transposed = false) {
  const out = new Float32Array(m * n);
  const [rows, columns] = transposed ? [k, m] : [m, k];
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      const value = x[row * columns + column];
      const target = (transposed ? column : row) * n;
      const start = (transposed ? row : column) * n;
      for (let j = 0; j < n; j++) out[target + j] += value * y[start + j];
    }
  }
  return out;
}

export function transpose(x, rows, columns) {
  const out = new Float32Array(x.length);
  for (let i = 0; i < rows; i++) {
    for (let j = 0; j < columns; j++) out[j * rows + i] = x[i * columns + j];
  }
  return out;
}
