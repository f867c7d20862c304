// The loops of workloads/narrow/integers.js. See ../jobs.js for the form that they share.

export function labels({ nodes }) {
  const outputs = { result: new Int32Array(nodes) };
  return ({ labels }, { from, to }) => {
    const { result } = outputs;
    result.set(labels);
    for (let edge = 0; edge < from.length; edge++) {
      const node = to[edge];
      result[node] = Math.min(result[node], labels[from[edge]]);
    }
    return outputs;
  };
}

export function groupBy({ groups }) {
  const outputs = {
    counts: new Int32Array(groups),
    totals: new Float32Array(groups),
    highest: new Float32Array(groups),
  };
  return ({ prices, quantities }, { group }) => {
    const counts = outputs.counts.fill(0);
    const totals = outputs.totals.fill(0);
    const highest = outputs.highest.fill(0);
    for (let i = 0; i < group.length; i++) {
      const price = prices[i];
      const quantity = quantities[i];
      if (price > 20 && quantity < 30) {
        const id = group[i];
        counts[id]++;
        totals[id] += price * quantity;
        if (price > highest[id]) highest[id] = price;
      }
    }
    return outputs;
  };
}

// It moves a colour's four bytes as one word.
export function palette({ count }) {
  const outputs = { result: new Uint8Array(4 * count) };
  return ({ values, colours }) => {
    const pixels = new Int32Array(outputs.result.buffer);
    const words = new Int32Array(colours.buffer);
    for (let i = 0; i < values.length; i++) {
      pixels[i] = words[Math.min(255, Math.max(0, (values[i] * 256) | 0))];
    }
    return outputs;
  };
}
