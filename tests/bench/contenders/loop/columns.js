// The loops of workloads/columns.js. See jobs.js for the form that they share. They find a variance
// in one pass, from sums of squares, which is accurate enough for these values and not for all.

function summaries(groups) {
  return {
    counts: new Int32Array(groups),
    means: new Float32Array(groups),
    deviations: new Float32Array(groups),
  };
}

function finish({ counts, means, deviations }, at, count, sum, squares) {
  counts[at] = count;
  means[at] = count > 0 ? sum / count : 0;
  deviations[at] = Math.sqrt((squares - (sum * sum) / count) / (count - 1));
}

export function oneKey({ airports }) {
  const outputs = summaries(airports);
  const scratch = new Float64Array(2 * airports);
  return ({ delay, valid }, { origin }) => {
    const counts = outputs.counts.fill(0);
    const sums = scratch.fill(0);
    for (let i = 0; i < origin.length; i++) {
      if (valid[i] === 0) continue;
      const id = origin[i];
      const value = delay[i];
      counts[id]++;
      sums[2 * id] += value;
      sums[2 * id + 1] += value * value;
    }
    for (let id = 0; id < airports; id++)
      finish(outputs, id, counts[id], sums[2 * id], sums[2 * id + 1]);
    return outputs;
  };
}

// It needs no hash table, since it has a slot for every pair of airports.
export function twoKeys({ airports }) {
  const pairs = airports * airports;
  const all = { routes: new Int32Array(pairs), ...summaries(pairs) };
  const scratch = { slots: new Int32Array(pairs), records: new Float64Array(3 * (pairs + 1)) };
  return ({ delay, valid }, { origin, destination }) => {
    const slots = scratch.slots.fill(0);
    const { records } = scratch;
    let end = 3;
    for (let i = 0; i < origin.length; i++) {
      const pair = origin[i] * airports + destination[i];
      let at = slots[pair];
      if (at === 0) {
        at = slots[pair] = end;
        end += 3;
        records[at] = records[at + 1] = records[at + 2] = 0;
      }
      if (valid[i] === 0) continue;
      const value = delay[i];
      records[at]++;
      records[at + 1] += value;
      records[at + 2] += value * value;
    }
    let found = 0;
    for (let pair = 0; pair < pairs; pair++) {
      const at = slots[pair];
      if (at === 0) continue;
      all.routes[found] = pair;
      finish(all, found++, records[at], records[at + 1], records[at + 2]);
    }
    return Object.fromEntries(Object.entries(all).map(([name, x]) => [name, x.subarray(0, found)]));
  };
}

// A counting sort puts each group's values together, and the engine's own sort orders them.
export function quantiles({ rows, airports, q }) {
  const outputs = { result: new Float32Array(airports * q.length) };
  const scratch = { ends: new Int32Array(airports + 1), grouped: new Int16Array(rows) };
  return ({ delay, valid }, { origin }) => {
    const { result } = outputs;
    const { grouped } = scratch;
    const ends = scratch.ends.fill(0);
    for (let i = 0; i < origin.length; i++) ends[origin[i] + 1] += valid[i];
    for (let id = 0; id < airports; id++) ends[id + 1] += ends[id];
    for (let i = 0; i < origin.length; i++)
      if (valid[i] !== 0) grouped[ends[origin[i]]++] = delay[i];
    for (let id = 0, start = 0; id < airports; start = ends[id++]) {
      const sorted = grouped.subarray(start, ends[id]).sort();
      for (let k = 0; k < q.length; k++) {
        const place = q[k] * (sorted.length - 1);
        const low = sorted[Math.floor(place)];
        result[id * q.length + k] = low + (sorted[Math.ceil(place)] - low) * (place % 1);
      }
    }
    return outputs;
  };
}

export function brush({ bins: [across, down], range: [[left, right], [low, high]], from, to }) {
  const outputs = { result: new Int32Array(across * down) };
  return ({ points, hour, valid }) => {
    const counts = outputs.result.fill(0);
    const [xScale, yScale] = [across / (right - left), down / (high - low)];
    for (let i = 0; i < hour.length; i++) {
      const time = hour[i];
      // One branch for the three tests is mispredicted less often than one for each.
      if (((time >= from) & (time < to) & valid[i]) === 0) continue;
      const x = points[2 * i];
      const y = points[2 * i + 1];
      if (x < left || x > right || y < low || y > high) continue;
      const column = Math.min(across - 1, ((x - left) * xScale) | 0);
      counts[column * down + Math.min(down - 1, ((y - low) * yScale) | 0)]++;
    }
    return outputs;
  };
}
