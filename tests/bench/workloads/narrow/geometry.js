// Narrow jobs on meshes and particles.

const int32 = (values, shape = [values.length]) => ({
  data: Int32Array.from(values),
  shape,
  dtype: 'int32',
});

const MESH_COLUMNS = 400;
const meshSizes = (n) => ({ vertices: (n(399) + 1) * MESH_COLUMNS });

/** A bumpy sheet of triangles. As in a real mesh, neighbours lie close together in memory. */
function sheet(source, vertices) {
  const positions = source.floats([vertices, 3], (draw) => draw / 2);
  const corners = [];
  for (let vertex = 0; vertex < vertices; vertex++) {
    const [column, below] = [vertex % MESH_COLUMNS, vertex + MESH_COLUMNS];
    positions.data[3 * vertex] += column;
    positions.data[3 * vertex + 1] += (vertex - column) / MESH_COLUMNS;
    if (column + 1 === MESH_COLUMNS || below >= vertices) continue;
    corners.push(vertex, vertex + 1, below, vertex + 1, below + 1, below);
  }
  return { positions, corners };
}

export const vertexNormals = {
  sizes: meshSizes,
  name: ({ vertices }) => `vertex normals of a mesh of [${vertices}, 3]`,
  inputs(source, { vertices }) {
    const { positions, corners } = sheet(source, vertices);
    return { data: { positions }, indices: { faces: int32(corners, [corners.length / 3, 3]) } };
  },
  run({ add, gather, mul, normalize, segmentReduce, sub }, { positions, faces }, { vertices }) {
    const corners = [0, 1, 2].map((corner) => gather(faces, corner, { axis: 1 }));
    const [a, b, c] = corners.map((ids) => gather(positions, ids));
    const [u, v] = [sub(b, a), sub(c, a)];
    const yzx = (rows) => gather(rows, [1, 2, 0], { axis: 1 });
    const zxy = (rows) => gather(rows, [2, 0, 1], { axis: 1 });
    const normals = sub(mul(yzx(u), zxy(v)), mul(zxy(u), yzx(v)));
    const [atA, atB, atC] = corners.map((ids) => segmentReduce(normals, ids, vertices));
    return { result: normalize(add(add(atA, atB), atC)) };
  },
};

export const smoothing = {
  sizes: meshSizes,
  name: ({ vertices }) => `Laplacian smoothing of a mesh of [${vertices}, 3]`,
  // Each side of each triangle is an edge, from one corner to the next.
  inputs(source, { vertices }) {
    const { positions, corners } = sheet(source, vertices);
    const next = corners.map((_, at) => corners[at % 3 === 2 ? at - 2 : at + 1]);
    return { data: { positions }, indices: { from: int32(corners), to: int32(next) } };
  },
  run({ add, gather, mul, segmentReduce, sub }, { positions, from, to }, { vertices }) {
    const centres = segmentReduce(gather(positions, from), to, vertices, { reduce: 'mean' });
    return { result: add(positions, mul(sub(centres, positions), 0.5)) };
  },
};

export const skinning = {
  sizes: (n) => ({ vertices: n(250_000), bones: 64 }),
  name: ({ vertices }) => `skinning of [${vertices}, 3], two bones each`,
  // A bone's transform is its three axes and its origin.
  inputs: (source, { vertices, bones }) => ({
    data: {
      positions: source.values([vertices, 3]),
      weights: source.floats([vertices, 1], (draw) => draw),
      xAxes: source.values([bones, 3]),
      yAxes: source.values([bones, 3]),
      zAxes: source.values([bones, 3]),
      origins: source.values([bones, 3]),
    },
    indices: {
      first: source.indices([vertices], bones),
      second: source.indices([vertices], bones),
    },
  }),
  run({ add, gather, mul, slice, sub }, inputs) {
    const { positions, weights, xAxes, yAxes, zAxes, origins } = inputs;
    const [x, y, z] = [0, 1, 2].map((at) => slice(positions, [0, at], [Infinity, at + 1]));
    function movedBy(bone) {
      const along = (axes, distance) => mul(gather(axes, bone), distance);
      return add(
        add(along(xAxes, x), along(yAxes, y)),
        add(along(zAxes, z), gather(origins, bone)),
      );
    }
    const [a, b] = [movedBy(inputs.first), movedBy(inputs.second)];
    return { result: add(a, mul(sub(b, a), weights)) };
  },
};

export const centroids = {
  sizes: (n) => ({ count: n(1_000_000), clusters: n(2000) }),
  name: ({ count, clusters }) => `centroids of [${count}, 3] in ${clusters} clusters`,
  inputs: (source, { count, clusters }) => ({
    data: { points: source.values([count, 3]) },
    indices: { cluster: source.indices([count], clusters) },
  }),
  run: ({ segmentReduce }, { points, cluster }, { clusters }) => ({
    result: segmentReduce(points, cluster, clusters, { reduce: 'mean' }),
  }),
};

export const deposit = {
  sizes: (n) => ({ count: n(600_000), side: 256 }),
  name: ({ count, side }) => `deposit of ${count} particles to four corners of a ${side}² grid`,
  inputs: (source, { count, side }) => ({
    data: {
      positions: source.floats([count, 2], (draw) => draw * (side - 1.01)),
      charges: source.values([count]),
    },
  }),
  run(strew, { positions, charges }, { side }) {
    const { add, cast, floor, gather, mul, segmentReduce, sub } = strew;
    const [x, y] = [0, 1].map((at) => gather(positions, at, { axis: 1 }));
    const [column, row] = [floor(x), floor(y)];
    const cells = cast(add(mul(row, side), column), 'int32');
    const right = sub(x, column);
    const lower = mul(charges, sub(y, row));
    const [left, upper] = [sub(1, right), sub(charges, lower)];
    const onto = (ids, amounts) => segmentReduce(amounts, ids, side * side);
    const top = add(onto(cells, mul(upper, left)), onto(add(cells, 1), mul(upper, right)));
    const bottom = add(
      onto(add(cells, side), mul(lower, left)),
      onto(add(cells, side + 1), mul(lower, right)),
    );
    return { result: add(top, bottom) };
  },
};

export const bounce = {
  sizes: (n) => ({ count: n(400_000) }),
  name: ({ count }) => `particles that bounce in a box, [${count}, 3]`,
  outputs: ['positions', 'velocities'],
  // Every value is exact in float32, so the loop and strew agree on which particles hit a wall.
  inputs: (source, { count }) => ({
    data: { positions: source.values([count, 3]), velocities: source.values([count, 3]) },
  }),
  run({ abs, add, clip, greater, mul, where }, { positions, velocities }) {
    const falling = add(velocities, [0, -0.25, 0]);
    const moved = add(positions, mul(falling, 0.125));
    return {
      positions: clip(moved, -2, 2),
      velocities: where(greater(abs(moved), 2), mul(falling, -0.5), falling),
    };
  },
};
