// The neighbours of each of many 3-D points, by a grid and by a k-d tree. Both copy the points into
// their own order, and search in that order, so that neighbouring queries read the same memory.

/** One query's hits, nearest first; of two that tie, the lower id. It keeps at most `limit`. */
class Hits {
  constructor(limit, bound) {
    this.limit = limit;
    this.initialBound = bound;
    this.squares = new Float64Array(limit + 1);
    this.ids = new Int32Array(limit + 1);
    this.clear();
  }

  clear() {
    this.count = 0;
    this.bound = this.initialBound;
  }

  /** Offers the points from `begin` to `end`. */
  scan({ xyz, order }, begin, end, x, y, z) {
    const { squares, ids, limit } = this;
    let { count, bound } = this;
    for (let point = begin; point < end; point++) {
      const dx = xyz[3 * point] - x;
      const dy = xyz[3 * point + 1] - y;
      const dz = xyz[3 * point + 2] - z;
      const square = dx * dx + dy * dy + dz * dz;
      if (square > bound) continue;
      const id = order[point];
      let at = count;
      for (; at > 0; at--) {
        const before = squares[at - 1];
        if (before < square || (before === square && ids[at - 1] < id)) break;
        squares[at] = before;
        ids[at] = ids[at - 1];
      }
      squares[at] = square;
      ids[at] = id;
      if (count < limit) count++;
      if (count === limit) bound = squares[limit - 1];
    }
    this.count = count;
    this.bound = bound;
  }
}

function boundsOf(xyz, begin, end) {
  const box = Float64Array.of(Infinity, Infinity, Infinity, -Infinity, -Infinity, -Infinity);
  for (let at = 3 * begin; at < 3 * end; at += 3) {
    for (let axis = 0; axis < 3; axis++) {
      const value = xyz[at + axis];
      if (value < box[axis]) box[axis] = value;
      if (value > box[3 + axis]) box[3 + axis] = value;
    }
  }
  return box;
}

/** The points are sorted by cell, so three cells in a row along x are one run of points. */
class Grid {
  /** Without a `radius`, the cells hold about `perCell` points. */
  constructor(points, { radius, perCell }) {
    const count = points.length / 3;
    const box = boundsOf(points, 0, count);
    const extents = [0, 1, 2].map((axis) => box[3 + axis] - box[axis]);
    this.box = box;
    this.side = radius ?? Math.cbrt((extents[0] * extents[1] * extents[2] * perCell) / count);
    [this.nx, this.ny, this.nz] = extents.map((extent) => Math.floor(extent / this.side) + 1);
    const { nx, ny, nz, side } = this;
    const starts = new Int32Array(nx * ny * nz + 1);
    const cells = new Int32Array(count);
    for (let point = 0; point < count; point++) {
      const x = ((points[3 * point] - box[0]) / side) | 0;
      const y = ((points[3 * point + 1] - box[1]) / side) | 0;
      const z = ((points[3 * point + 2] - box[2]) / side) | 0;
      cells[point] = (z * ny + y) * nx + x;
      starts[cells[point]]++;
    }
    for (let cell = 1; cell < starts.length; cell++) starts[cell] += starts[cell - 1];
    this.starts = starts;
    this.xyz = new Float32Array(3 * count);
    this.order = new Int32Array(count);
    for (let point = 0; point < count; point++) {
      const at = --starts[cells[point]];
      this.order[at] = point;
      for (let axis = 0; axis < 3; axis++) this.xyz[3 * at + axis] = points[3 * point + axis];
    }
  }

  /** Searches shells of cells around the query's own, until no farther cell can hold a hit. */
  search(hits, x, y, z) {
    const { nx, ny, nz, side, starts, box } = this;
    const fx = (x - box[0]) / side;
    const fy = (y - box[1]) / side;
    const fz = (z - box[2]) / side;
    const cx = fx | 0;
    const cy = fy | 0;
    const cz = fz | 0;
    const margin = Math.min(fx - cx, cx + 1 - fx, fy - cy, cy + 1 - fy, fz - cz, cz + 1 - fz);
    for (let shell = 1; shell <= Math.max(nx, ny, nz); shell++) {
      const left = Math.max(cx - shell, 0);
      const right = Math.min(cx + shell, nx - 1) + 1;
      // The offsets go 0, -1, 1, -2 and so on, so that the nearest rows tighten the bound first.
      for (let stepZ = 0; stepZ <= 2 * shell; stepZ++) {
        const dz = (stepZ >> 1) ^ -(stepZ & 1);
        if (cz + dz < 0 || cz + dz >= nz) continue;
        const gapZ = dz < 0 ? fz - (cz + dz + 1) : dz > 0 ? cz + dz - fz : 0;
        for (let stepY = 0; stepY <= 2 * shell; stepY++) {
          const dy = (stepY >> 1) ^ -(stepY & 1);
          if (cy + dy < 0 || cy + dy >= ny) continue;
          const gapY = dy < 0 ? fy - (cy + dy + 1) : dy > 0 ? cy + dy - fy : 0;
          if ((gapY * gapY + gapZ * gapZ) * side * side > hits.bound) continue;
          const row = ((cz + dz) * ny + cy + dy) * nx;
          if (shell === 1 || Math.max(stepY, stepZ) >= 2 * shell - 1) {
            hits.scan(this, starts[row + left], starts[row + right], x, y, z);
            continue;
          }
          if (cx >= shell) hits.scan(this, starts[row + left], starts[row + left + 1], x, y, z);
          if (cx + shell < nx)
            hits.scan(this, starts[row + right - 1], starts[row + right], x, y, z);
        }
      }
      const reach = (shell + margin) * side;
      if (reach * reach >= hits.bound) return;
    }
  }
}

const LEAF_POINTS = 16;

/** Each node is cut at the median of its longest axis. Node n has the children 2n and 2n + 1. */
class Tree {
  constructor(points) {
    const count = points.length / 3;
    this.xyz = points.slice();
    this.order = new Int32Array(count);
    for (let point = 0; point < count; point++) this.order[point] = point;
    const nodes = 2 ** Math.ceil(Math.log2(count / LEAF_POINTS + 1));
    this.axes = new Uint8Array(nodes);
    this.cuts = new Float32Array(nodes);
    this.gaps = new Float64Array(3);
    this.#build(1, 0, count, boundsOf(points, 0, count));
  }

  #build(node, begin, end, box) {
    if (end - begin <= LEAF_POINTS) return;
    let axis = box[4] - box[1] > box[3] - box[0] ? 1 : 0;
    if (box[5] - box[2] > box[3 + axis] - box[axis]) axis = 2;
    const middle = (begin + end) >> 1;
    this.#select(begin, end - 1, middle, axis);
    const cut = this.xyz[3 * middle + axis];
    this.axes[node] = axis;
    this.cuts[node] = cut;
    const low = box[axis];
    const high = box[3 + axis];
    box[3 + axis] = cut;
    this.#build(2 * node, begin, middle, box);
    box[3 + axis] = high;
    box[axis] = cut;
    this.#build(2 * node + 1, middle, end, box);
    box[axis] = low;
  }

  /** Hoare's quickselect. */
  #select(first, last, wanted, axis) {
    const { xyz, order } = this;
    for (let low = first, high = last; low < high; ) {
      const pivot = xyz[3 * wanted + axis];
      let i = low;
      let j = high;
      while (i <= j) {
        while (xyz[3 * i + axis] < pivot) i++;
        while (xyz[3 * j + axis] > pivot) j--;
        if (i > j) break;
        for (let at = 0; at < 3; at++) {
          const value = xyz[3 * i + at];
          xyz[3 * i + at] = xyz[3 * j + at];
          xyz[3 * j + at] = value;
        }
        const id = order[i];
        order[i++] = order[j];
        order[j--] = id;
      }
      if (j < wanted) low = i;
      if (wanted < i) high = j;
    }
  }

  search(hits, x, y, z) {
    this.#visit(hits, 1, 0, this.order.length, x, y, z, 0);
  }

  /** `square` is the squared distance to the node's cell, and `gaps` has its part for each axis. */
  #visit(hits, node, begin, end, x, y, z, square) {
    if (end - begin <= LEAF_POINTS) {
      hits.scan(this, begin, end, x, y, z);
      return;
    }
    const axis = this.axes[node];
    const offset = (axis === 0 ? x : axis === 1 ? y : z) - this.cuts[node];
    const middle = (begin + end) >> 1;
    if (offset < 0) this.#visit(hits, 2 * node, begin, middle, x, y, z, square);
    else this.#visit(hits, 2 * node + 1, middle, end, x, y, z, square);
    const gap = this.gaps[axis];
    const beyond = square - gap + offset * offset;
    if (beyond > hits.bound) return;
    this.gaps[axis] = offset * offset;
    if (offset < 0) this.#visit(hits, 2 * node + 1, middle, end, x, y, z, beyond);
    else this.#visit(hits, 2 * node, begin, middle, x, y, z, beyond);
    this.gaps[axis] = gap;
  }
}

function nearestPoints(index, k) {
  const { xyz, order } = index;
  const values = new Float32Array(order.length * k);
  const indices = new Int32Array(order.length * k);
  const hits = new Hits(k, Infinity);
  for (let point = 0; point < order.length; point++) {
    hits.clear();
    index.search(hits, xyz[3 * point], xyz[3 * point + 1], xyz[3 * point + 2]);
    for (let place = 0, at = order[point] * k; place < k; place++, at++) {
      values[at] = Math.sqrt(hits.squares[place]);
      indices[at] = hits.ids[place];
    }
  }
  return { values, indices };
}

/** Holds the edges in the index's order, and is kept from call to call. */
let found = { ids: new Int32Array(0), distances: new Float32Array(0) };

function radiusGraph(index, radius) {
  const { xyz, order } = index;
  const count = order.length;
  const hits = new Hits(count, radius * radius);
  const begins = new Int32Array(count);
  const ends = new Int32Array(count);
  let edges = 0;
  for (let point = 0; point < count; point++) {
    hits.clear();
    index.search(hits, xyz[3 * point], xyz[3 * point + 1], xyz[3 * point + 2]);
    if (edges + hits.count > found.ids.length) {
      const room = 2 * (edges + hits.count);
      const old = found;
      found = { ids: new Int32Array(room), distances: new Float32Array(room) };
      found.ids.set(old.ids);
      found.distances.set(old.distances);
    }
    const { ids, distances } = found;
    begins[order[point]] = edges;
    for (let place = 0; place < hits.count; place++, edges++) {
      ids[edges] = hits.ids[place];
      distances[edges] = Math.sqrt(hits.squares[place]);
    }
    ends[order[point]] = edges;
  }
  const { ids, distances } = found;
  const [from, to] = [new Int32Array(edges), new Int32Array(edges)];
  const values = new Float32Array(edges);
  for (let query = 0, edge = 0; query < count; query++) {
    for (let at = begins[query], end = ends[query]; at < end; at++, edge++) {
      from[edge] = ids[at];
      to[edge] = query;
      values[edge] = distances[at];
    }
  }
  return { from, to, values };
}

/** Each op has several formulations, of which the benchmark times the fastest. */
export const POINT_FORMS = {
  nearestPoints: ({ k }) => ({
    grid: ({ points }) => nearestPoints(new Grid(points, { perCell: k / 3 }), k),
    'fine grid': ({ points }) => nearestPoints(new Grid(points, { perCell: k / 50 }), k),
    'k-d tree': ({ points }) => nearestPoints(new Tree(points), k),
  }),
  radiusGraph: ({ radius }) => ({
    grid: ({ points }) => radiusGraph(new Grid(points, { radius }), radius),
    'k-d tree': ({ points }) => radiusGraph(new Tree(points), radius),
  }),
};
