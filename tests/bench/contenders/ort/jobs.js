// Writes a job as an ONNX graph. A value is `{ name, shape }`.
import { filled, widened } from '../../workloads/arrays.js';
import { completed, JOBS } from '../jobs.js';

const [INT32, INT64] = [6, 7];

function broadcast(a, b) {
  const rank = Math.max(a.length, b.length);
  return Array.from({ length: rank }, (_, at) =>
    Math.max(a.at(at - rank) ?? 1, b.at(at - rank) ?? 1),
  );
}

export function jobGraph({ data, indices, options }) {
  const [nodes, constants] = [[], {}];
  function constant(array) {
    const name = `constant${Object.keys(constants).length}`;
    constants[name] = array;
    return { name, shape: array.shape };
  }
  function node(type, inputs, shape, attributes) {
    const name = `node${nodes.length}`;
    nodes.push([type, inputs.map((input) => input.name), name, attributes]);
    return { name, shape };
  }
  const integers = (values, shape = [values.length]) => constant(widened({ data: values, shape }));
  const unary = (type, attributes) => (x) => node(type, [x], x.shape, attributes);
  const binary = (type) => (x, y) => {
    const other = typeof y === 'number' ? constant(filled([], y)) : y;
    return node(type, [x, other], broadcast(x.shape, other.shape));
  };
  const reshape = (x, shape) => node('Reshape', [x, integers(shape)], shape);
  const lib = completed({
    add: binary('Add'),
    sub: binary('Sub'),
    mul: binary('Mul'),
    div: binary('Div'),
    maximum: binary('Max'),
    neg: unary('Neg'),
    exp: unary('Exp'),
    sqrt: unary('Sqrt'),
    floor: unary('Floor'),
    sigmoid: unary('Sigmoid'),
    toInt: unary('Cast', { to: INT32 }),
    reshape,
    ones: (shape) => constant(filled(shape, 1)),
    mulInt: (x, factor) =>
      binary('Mul')(x, constant({ data: Int32Array.of(factor), shape: [], dtype: 'int32' })),
    columnOf: (x, at) => node('Gather', [x, integers([at], [])], [x.shape[0]], { axis: 1 }),
    gather: (x, ids) => node('Gather', [x, ids], [...ids.shape, ...x.shape.slice(1)]),
    sum: (x, axis) =>
      node('ReduceSum', [x, integers([axis])], x.shape.toSpliced(axis, 1), { keepdims: 0 }),
    argmax: (x) => node('ArgMax', [x], x.shape.slice(0, -1), { axis: -1, keepdims: 0 }),
    segmentSum(rows, ids, count) {
      const shape = [count, ...rows.shape.slice(1)];
      const column = reshape(unary('Cast', { to: INT64 })(ids), [ids.shape[0], 1]);
      return node('ScatterND', [constant(filled(shape, 0)), column, rows], shape, {
        reduction: 'add',
      });
    },
  });

  const named = (arrays) =>
    Object.fromEntries(Object.entries(arrays).map(([name, { shape }]) => [name, { name, shape }]));
  const results = JOBS[options.kind](lib, named(data), named(indices), options);
  const outputs = Object.entries(results).map(([name, value]) => {
    nodes.push(['Identity', [value.name], `out_${name}`]);
    return `out_${name}`;
  });
  // It would fold whatever follows from initializers, so only tables that are gathered from stay so.
  const isFed = (name) =>
    nodes.some(([type, inputs]) => type !== 'Gather' && inputs.includes(name));
  const fed = Object.entries(data).filter(([name]) => isFed(name));
  return { nodes, constants, outputs, feeds: Object.fromEntries(fed) };
}
