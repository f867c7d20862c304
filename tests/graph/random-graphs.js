// Random graphs, drawn by running them eagerly, so that each comes with its expected outcome.
import * as strew from 'strew';
import { toTensor } from '../support/device.js';
import { Draw, seededChoices } from '../support/draw.js';

const REDUCERS = ['replace', 'sum', 'sum', 'prod', 'min', 'max', 'mean'];

/** The non-tensor arguments of the eager functions. */
const POSITIONAL = {
  reshape: ['shape'],
  scatterNd: ['shape'],
  gatherGrad: ['xShape'],
  segmentReduce: ['count'],
  bincount: ['count'],
  cast: ['dtype'],
  slice: ['begin', 'end'],
  transpose: [],
};

function callEagerly(op, tensors, attrs) {
  const positional = POSITIONAL[op] ?? [];
  const options = Object.entries(attrs).filter(([name]) => !positional.includes(name));
  const rest = positional.map((name) => attrs[name]);
  if (options.length > 0) rest.push(Object.fromEntries(options));
  return strew[op](...(op === 'concat' ? [tensors] : tensors), ...rest);
}

class Recipe {
  /** `{ name, tensor, isConstant, shape }`; the shape is the declared one. */
  leaves = [];
  /** `{ op, inputs, name, attrs }` */
  ops = [];
  /** The eager tensor of each name. */
  values = new Map();
  /** The first eager error, with the name of its op's output. */
  failure;
  /** Names that must be outputs. */
  wanted = [];

  constructor(seed, settings, isLong) {
    this.isLong = isLong;
    this.draw = new Draw(seededChoices(seed), settings);
  }

  leaf(plain, isConstant = false) {
    const { draw } = this;
    const name = `leaf${this.leaves.length}`;
    const open = plain.shape.map((size) => (draw.onceIn(2) ? null : size));
    const tensor = toTensor(strew, plain);
    this.leaves.push({
      name,
      tensor,
      isConstant: draw.onceIn(4) || isConstant,
      shape: draw.onceIn(8) ? null : open,
    });
    this.values.set(name, tensor);
    return name;
  }

  data(dtype, shape) {
    return this.leaf(this.draw.tensor(dtype, shape, 'factors'));
  }

  op(op, inputs, attrs = {}) {
    const name = `node${this.ops.length}`;
    this.ops.push({ op, inputs, name, attrs });
    try {
      this.values.set(
        name,
        callEagerly(
          op,
          inputs.map((input) => this.values.get(input)),
          attrs,
        ),
      );
    } catch (error) {
      if (error instanceof strew.StrewError) this.failure = { error, name };
      throw error;
    }
    return name;
  }

  /** A gather, often weighted, and then one of the reductions that it can be fused with. */
  chain(table) {
    const { draw } = this;
    const { shape, dtype } = this.values.get(table);
    if (shape.length === 0 || shape.length > 4) return this.op('sum', [table]);
    const picks = [...draw.dims(0, 1), draw.onceIn(12) ? 300 : draw.length(1)];
    const [axis, depth] = draw.pick([
      [0, 1],
      [0, 1],
      [0, shape.length],
      [shape.length - 1, 1],
    ]);
    const bounds = draw.bounds(...shape);
    const byCoordinates = axis === 0 && (depth > 1 || draw.onceIn(4));
    const sizes = shape.slice(axis, axis + depth);
    const from = this.leaf(draw.indices(byCoordinates ? [...picks, depth] : picks, sizes, bounds));
    let rows = byCoordinates
      ? this.op('gatherNd', [table, from], { bounds })
      : this.op('gather', [table, from], { axis, bounds });
    rows = this.pass(rows);
    const gathered = this.values.get(rows).shape;
    if (draw.onceIn(2)) {
      const perRow = gathered.map((size, at) => (at < picks.length && !draw.onceIn(8) ? size : 1));
      const weightShape = draw.pick([
        perRow,
        perRow,
        perRow,
        [],
        gathered.slice(-1),
        [1, ...perRow],
      ]);
      const weights = this.data(draw.onceIn(6) ? draw.dtype() : dtype, weightShape);
      rows = this.op('mul', draw.shuffle([rows, weights]));
    }
    if (draw.onceIn(8)) rows = this.op('mul', [rows, this.data(dtype, [])]);
    rows = this.pass(rows);
    const { length: rank } = this.values.get(rows).shape;
    return this.reduction(rows, draw.onceIn(6) ? 1 : Math.min(rank, picks.length));
  }

  /** Now and then, an op that a fusion can sometimes see through. */
  pass(rows) {
    const { draw } = this;
    const { shape, dtype } = this.values.get(rows);
    if (!draw.onceIn(3) || shape.includes(0) || shape.length > 5) return rows;
    const shapes = [[-1, shape.at(-1)], [shape[0], -1], [shape[0], 1, ...shape.slice(1)], [-1]];
    return draw.pick([
      () => this.op('reshape', [rows], { shape: draw.pick(shapes) }),
      () => this.op('reshape', [rows], { shape: draw.pick(shapes) }),
      () => this.op('slice', [rows], { begin: [0], end: [draw.pick([1, 999])] }),
      () => this.op('cast', [rows], { dtype: draw.onceIn(3) ? draw.dtype() : dtype }),
    ])();
  }

  reduction(rows, leading) {
    const { draw } = this;
    const { shape, dtype } = this.values.get(rows);
    const count = draw.int(1, 5);
    const [picks, target] = [shape.slice(0, leading), [count, ...shape.slice(leading)]];
    const bounds = draw.bounds(count);
    const to = (...last) => this.leaf(draw.indices([...picks, ...last], [count], bounds));
    const each = () => this.leaf(draw.indices(shape, [count], bounds));
    const reduce = draw.pick(dtype.startsWith('float') ? REDUCERS : REDUCERS.slice(0, -1));
    const into = { bounds, reduce, includeSelf: !draw.onceIn(3) };
    const axes = shape.flatMap((_, at) => (at === leading - 1 || draw.onceIn(4) ? [at] : []));
    const fold = dtype.startsWith('float') && draw.onceIn(2) ? 'mean' : 'sum';
    return draw.pick([
      () => this.op('segmentReduce', [rows, to()], { count, bounds, reduce, fill: draw.int(0, 1) }),
      () => this.op('scatter', [this.data(dtype, target), to(), rows], into),
      () => this.op('scatterNdUpdate', [this.data(dtype, target), to(1), rows], into),
      () => this.op('scatterNd', [to(1), rows], { shape: target, bounds }),
      () =>
        this.op(
          'scatterElements',
          [this.data(dtype, [count, ...shape.slice(1)]), each(), rows],
          into,
        ),
      () => this.op('gatherGrad', [rows, to()], { xShape: target, bounds }),
      () => this.op(fold, [rows], { axes, keepDims: draw.onceIn(2) }),
      () => this.op(fold, [rows], { axes: leading - 1 }),
    ])();
  }

  /** One op that works within the rows of `from`, perhaps beside an earlier value of its shape. */
  withinRows(from) {
    const { draw } = this;
    const { shape, dtype } = this.values.get(from);
    const alike = [...this.values].filter(([, value]) => `${value.shape}` === `${shape}`);
    const operand = () =>
      draw.onceIn(2)
        ? draw.pick(alike)[0]
        : this.data(
            draw.onceIn(5) ? draw.dtype() : dtype,
            shape.map((size) => (draw.onceIn(2) ? 1 : size)).slice(draw.int(0, 1)),
          );
    const axis = draw.int(Math.min(1, shape.length - 1), shape.length - 1);
    const picked = () => {
      const bounds = draw.bounds(shape[axis]);
      const ids = this.leaf(draw.indices(draw.dims(0, 1), [shape[axis]], bounds));
      return this.op('gather', [from, ids], { axis, bounds });
    };
    const choices = [
      () => this.op(draw.pick(['add', 'sub', 'mul', 'minimum']), draw.shuffle([from, operand()])),
      () => this.op(draw.pick(['add', 'sub', 'mul', 'maximum']), draw.shuffle([from, operand()])),
      () => this.op(draw.pick(['neg', 'abs', 'relu', 'floor', 'round']), [from]),
      () => this.op('where', [this.op('less', [from, operand()]), from, operand()]),
      () => this.op('clip', [from, operand(), operand()]),
      () => this.op('cast', [from], { dtype: draw.dtype() }),
    ];
    const alongAxis = [
      () =>
        this.op(draw.pick(['sum', 'max', 'min']), [from], { axes: axis, keepDims: draw.onceIn(2) }),
      () => this.op('sum', [this.op('mul', [from, operand()])], { axes: -1 }),
      () => this.op('sub', [from, this.op('max', [from], { axes: axis, keepDims: true })]),
      () => this.op('argmax', [from], { axis }),
      () => this.op('slice', [from], { begin: [...Array(axis).fill(0), draw.int(0, 2)] }),
      () => this.op('concat', [from, draw.pick(alike)[0]], { axis }),
      picked,
    ];
    return draw.pick(shape.length > 0 && shape.length < 6 ? [...choices, ...alongAxis] : choices)();
  }

  /** Rows from `table`, through several ops, into a store, a total, a scatter or a gather. */
  region(table) {
    const { draw } = this;
    const { shape } = this.values.get(table);
    if (shape.length === 0 || shape.length > 4) return table;
    const count = this.isLong ? draw.int(700, 3000) : draw.length(1);
    const gathered = () => {
      const bounds = draw.bounds(shape[0]);
      const ids = this.leaf(draw.indices([count], [shape[0]], bounds));
      return this.op('gather', [table, ids], { bounds });
    };
    let rows = draw.onceIn(4) ? table : gathered();
    if (rows !== table && draw.onceIn(3)) {
      rows = this.op('mul', [rows, gathered()]);
      if (draw.onceIn(2)) rows = this.op('sum', [rows], { axes: -1 });
    }
    for (let left = draw.int(1, 4); left > 0; left--) rows = this.withinRows(rows);
    if (this.values.get(rows).shape.length === 0 || draw.onceIn(3)) return rows;
    if (!draw.onceIn(4)) return this.reduction(rows, 1);
    const ids = this.op('cast', [rows], { dtype: draw.pick(['int32', 'int64']) });
    const source = this.data(draw.dtype(), [draw.int(1, 9)]);
    return this.op('gather', [source, ids], { bounds: draw.bounds(1) });
  }

  /** Narrow rows, and a function that draws indices for them, often ones that it gave before. */
  narrowPicks() {
    const { draw } = this;
    const dtype = draw.onceIn(2) ? 'float32' : draw.dtype();
    const picks = this.isLong ? draw.int(1024, 2500) : draw.length(1);
    const [count, row] = [draw.int(1, this.isLong ? 400 : 9), draw.pick([[], [1], [2], [3], [5]])];
    const usual = draw.bounds(count);
    const drawn = [];
    const indices = () => {
      if (drawn.length > 0 && draw.onceIn(3)) return draw.pick(drawn);
      const bounds = draw.onceIn(6) ? draw.bounds(count) : usual;
      let ids = this.leaf(draw.indices([picks], [count], bounds));
      if (!draw.onceIn(4)) ids = this.op('cast', [ids], { dtype: 'int32' });
      drawn.push({ ids, bounds });
      return drawn.at(-1);
    };
    return { dtype, picks, count, row, indices };
  }

  /** A tree of sums and differences, most of whose terms are scatters. */
  scatterSum() {
    const { draw } = this;
    const { dtype, picks, count, row, indices } = this.narrowPicks();
    const shape = [count, ...row];
    const updates = () => this.data(dtype, [picks, ...row]);
    const term = (depth) => {
      const { ids, bounds } = indices();
      const leaves = [
        () => this.op('segmentReduce', [updates(), ids], { count, bounds, dtype }),
        () => this.op('gatherGrad', [updates(), ids], { xShape: shape, bounds }),
        () => {
          const coordinates = this.op('reshape', [ids], { shape: [picks, 1] });
          return this.op('scatterNd', [coordinates, updates()], { shape, bounds });
        },
        () => {
          const rows = this.op('concat', [updates(), updates()]);
          const both = this.op('concat', [ids, draw.onceIn(2) ? ids : indices().ids]);
          return this.op('gatherGrad', [rows, both], { xShape: shape, bounds });
        },
        () => this.data(dtype, shape),
      ];
      const below = () => term(depth - 1);
      const other = () => (draw.onceIn(6) ? this.data(dtype, row) : below());
      const branches = [
        () => this.op('add', draw.shuffle([below(), other()])),
        () => this.op('sub', draw.shuffle([below(), other()])),
        () => this.op('neg', [below()]),
        () => {
          const added = draw.onceIn(4) ? this.data(dtype, []) : updates();
          const options = { bounds, reduce: 'sum', includeSelf: !draw.onceIn(8) };
          return this.op('scatter', [below(), ids, added], options);
        },
      ];
      return draw.pick(depth > 0 ? branches : leaves)();
    };
    return term(draw.int(1, 3));
  }

  /** Several results by the same groups, of values that were gathered, rearranged or multiplied. */
  groupBy() {
    const { draw } = this;
    const { dtype, picks, count, indices } = this.narrowPicks();
    const width = draw.int(2, 4);
    const from = indices();
    const points = draw.onceIn(2)
      ? this.data(dtype, [picks, width])
      : this.op('gather', [this.data(dtype, [count, width]), from.ids], { bounds: from.bounds });
    const columns = (shape, bounds) => this.leaf(draw.indices(shape, [width], bounds), true);
    const column = () => {
      const at = draw.int(0, width - 1);
      const transposed = this.op('transpose', [points]);
      if (draw.onceIn(2)) return this.op('slice', [transposed], { begin: [at], end: [at + 1] });
      return this.op('gather', [transposed, columns([1], 'fromEnd')], { bounds: 'fromEnd' });
    };
    const bounds = draw.bounds(width);
    const sources = [
      () => points,
      () => this.op('gather', [points, columns(draw.dims(0, 1), bounds)], { axis: 1, bounds }),
      () => {
        const options = { xShape: [picks, width], axis: 1, bounds };
        return this.op('gatherGrad', [points, columns([width], bounds)], options);
      },
      () => {
        const stacked = this.op('concat', Array.from({ length: draw.int(1, 6) }, column));
        return this.op('transpose', [stacked]);
      },
      () => this.op('matmul', [points, this.data(dtype, [width, ...draw.dims(0, 1)])]),
      () => {
        const rows = this.op('reshape', [points], { shape: [picks, 1, width] });
        return this.op('matmul', [rows, this.data(dtype, [picks, width, draw.int(1, 3)])]);
      },
    ];
    const totals = Array.from({ length: draw.int(2, 3) }, () => {
      const { ids, bounds } = indices();
      if (draw.onceIn(4)) return this.op('bincount', [ids], { count, bounds });
      const reduce = draw.pick(['sum', 'min', 'max', 'mean']);
      return this.op('segmentReduce', [draw.pick(sources)(), ids], { count, bounds, reduce });
    });
    this.wanted.push(...totals);
    return totals.at(-1);
  }

  grow(from) {
    const { draw } = this;
    const { shape, dtype } = this.values.get(from);
    const binary = draw.pick(['add', 'mul', 'maximum']);
    return draw.pick([
      () => this.chain(from),
      () => this.chain(from),
      () => this.chain(from),
      () => this.region(from),
      () => this.region(from),
      () => this.region(from),
      () => this.op(binary, [from, draw.onceIn(2) ? from : this.data(dtype, shape.slice(1))]),
      () => this.op('reshape', [from], { shape: draw.pick([[-1], [-1, 1], [1, -1]]) }),
      () => this.op('transpose', [from]),
      () => this.op('cast', [from], { dtype: draw.dtype() }),
      () => this.op('concat', [from, from], { axis: -1 }),
    ])();
  }
}

/**
 * `settings` are those of `Draw`. With `isLong`, regions have several blocks. With `isNarrow`, the
 * graph is a sum of scatters or a group-by. Call it in a scope.
 */
export function drawRecipe(seed, settings, isLong = false, isNarrow = false) {
  const recipe = new Recipe(seed, settings, isLong);
  const { draw } = recipe;
  const data = [recipe.data(draw.dtype(), [draw.length(1), ...draw.row()])];
  try {
    if (isNarrow) data.push(draw.onceIn(2) ? recipe.scatterSum() : recipe.groupBy());
    else if (isLong) data.push(recipe.region(data[0]));
    for (let left = isLong || isNarrow ? 0 : draw.int(1, 4); left > 0; left--) {
      data.push(recipe.grow(draw.onceIn(3) ? draw.pick(data) : data.at(-1)));
    }
  } catch (error) {
    if (recipe.failure === undefined) throw error;
  }
  // Now and then an intermediate is an output too, which must keep it from being fused away.
  if (recipe.ops.length === 0) recipe.op('relu', [data[0]]);
  const names = recipe.ops.map(({ name }) => name);
  recipe.outputs = names.filter(
    (name, at) =>
      at === names.length - 1 || recipe.wanted.includes(name) || draw.onceIn(isNarrow ? 24 : 8),
  );
  return recipe;
}

export function buildGraph({ leaves, ops }) {
  const graph = new strew.Graph();
  const feeds = {};
  for (const { name, tensor, isConstant, shape } of leaves) {
    if (isConstant) {
      graph.constant(name, tensor);
    } else {
      graph.input(name, { shape, dtype: tensor.dtype });
      feeds[name] = tensor;
    }
  }
  for (const { op, inputs, name, attrs } of ops) graph.op(op, inputs, name, attrs);
  return { graph, feeds };
}
