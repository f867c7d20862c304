// The loops of workloads/narrow/geometry.js. See ../jobs.js for the form that they share.

export function vertexNormals({ vertices }) {
  const outputs = { result: new Float32Array(3 * vertices) };
  return ({ positions }, { faces }) => {
    const normals = outputs.result.fill(0);
    for (let at = 0; at < faces.length; at += 3) {
      const a = 3 * faces[at];
      const b = 3 * faces[at + 1];
      const c = 3 * faces[at + 2];
      const ux = positions[b] - positions[a];
      const uy = positions[b + 1] - positions[a + 1];
      const uz = positions[b + 2] - positions[a + 2];
      const vx = positions[c] - positions[a];
      const vy = positions[c + 1] - positions[a + 1];
      const vz = positions[c + 2] - positions[a + 2];
      const x = uy * vz - uz * vy;
      const y = uz * vx - ux * vz;
      const z = ux * vy - uy * vx;
      normals[a] += x;
      normals[a + 1] += y;
      normals[a + 2] += z;
      normals[b] += x;
      normals[b + 1] += y;
      normals[b + 2] += z;
      normals[c] += x;
      normals[c + 1] += y;
      normals[c + 2] += z;
    }
    for (let at = 0; at < normals.length; at += 3) {
      const x = normals[at];
      const y = normals[at + 1];
      const z = normals[at + 2];
      const scale = 1 / Math.sqrt(x * x + y * y + z * z);
      normals[at] = x * scale;
      normals[at + 1] = y * scale;
      normals[at + 2] = z * scale;
    }
    return outputs;
  };
}

export function smoothing({ vertices }) {
  const outputs = { result: new Float32Array(3 * vertices) };
  const scratch = new Int32Array(vertices);
  return ({ positions }, { from, to }) => {
    const result = outputs.result.fill(0);
    const degrees = scratch.fill(0);
    for (let edge = 0; edge < from.length; edge++) {
      const source = 3 * from[edge];
      const vertex = to[edge];
      result[3 * vertex] += positions[source];
      result[3 * vertex + 1] += positions[source + 1];
      result[3 * vertex + 2] += positions[source + 2];
      degrees[vertex]++;
    }
    for (let vertex = 0, at = 0; vertex < degrees.length; vertex++, at += 3) {
      const share = 0.5 / degrees[vertex];
      result[at] = 0.5 * positions[at] + share * result[at];
      result[at + 1] = 0.5 * positions[at + 1] + share * result[at + 1];
      result[at + 2] = 0.5 * positions[at + 2] + share * result[at + 2];
    }
    return outputs;
  };
}

export function skinning({ vertices }) {
  const outputs = { result: new Float32Array(3 * vertices) };
  return ({ positions, weights, xAxes, yAxes, zAxes, origins }, { first, second }) => {
    const { result } = outputs;
    for (let vertex = 0, at = 0; vertex < weights.length; vertex++, at += 3) {
      const x = positions[at];
      const y = positions[at + 1];
      const z = positions[at + 2];
      const weight = weights[vertex];
      const a = 3 * first[vertex];
      const b = 3 * second[vertex];
      const ax = xAxes[a] * x + yAxes[a] * y + zAxes[a] * z + origins[a];
      const ay = xAxes[a + 1] * x + yAxes[a + 1] * y + zAxes[a + 1] * z + origins[a + 1];
      const az = xAxes[a + 2] * x + yAxes[a + 2] * y + zAxes[a + 2] * z + origins[a + 2];
      const bx = xAxes[b] * x + yAxes[b] * y + zAxes[b] * z + origins[b];
      const by = xAxes[b + 1] * x + yAxes[b + 1] * y + zAxes[b + 1] * z + origins[b + 1];
      const bz = xAxes[b + 2] * x + yAxes[b + 2] * y + zAxes[b + 2] * z + origins[b + 2];
      result[at] = ax + (bx - ax) * weight;
      result[at + 1] = ay + (by - ay) * weight;
      result[at + 2] = az + (bz - az) * weight;
    }
    return outputs;
  };
}

export function centroids({ clusters }) {
  const outputs = { result: new Float32Array(3 * clusters) };
  // Each cluster's three sums, and then its count.
  const scratch = new Float64Array(4 * clusters);
  return ({ points }, { cluster }) => {
    const { result } = outputs;
    const totals = scratch.fill(0);
    for (let i = 0, at = 0; i < cluster.length; i++, at += 3) {
      const start = 4 * cluster[i];
      totals[start] += points[at];
      totals[start + 1] += points[at + 1];
      totals[start + 2] += points[at + 2];
      totals[start + 3]++;
    }
    for (let start = 0, at = 0; start < totals.length; start += 4) {
      const count = totals[start + 3] || 1;
      for (let axis = 0; axis < 3; axis++) result[at++] = totals[start + axis] / count;
    }
    return outputs;
  };
}

export function deposit({ side }) {
  const outputs = { result: new Float32Array(side * side) };
  return ({ positions, charges }) => {
    const grid = outputs.result.fill(0);
    const width = side;
    for (let i = 0; i < charges.length; i++) {
      const x = positions[2 * i];
      const y = positions[2 * i + 1];
      const column = x | 0;
      const row = y | 0;
      const at = row * width + column;
      const right = x - column;
      const lower = charges[i] * (y - row);
      const upper = charges[i] - lower;
      grid[at] += upper * (1 - right);
      grid[at + 1] += upper * right;
      grid[at + width] += lower * (1 - right);
      grid[at + width + 1] += lower * right;
    }
    return outputs;
  };
}

export function bounce({ count }) {
  const outputs = {
    positions: new Float32Array(3 * count),
    velocities: new Float32Array(3 * count),
  };
  return ({ positions, velocities }) => {
    const { positions: newPositions, velocities: newVelocities } = outputs;
    for (let at = 0, axis = 0; at < positions.length; at++) {
      let velocity = axis === 1 ? velocities[at] - 0.25 : velocities[at];
      let position = positions[at] + velocity * 0.125;
      if (Math.abs(position) > 2) {
        position = position > 0 ? 2 : -2;
        velocity *= -0.5;
      }
      newPositions[at] = position;
      newVelocities[at] = velocity;
      axis = axis === 2 ? 0 : axis + 1;
    }
    return outputs;
  };
}
