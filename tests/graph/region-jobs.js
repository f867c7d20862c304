// A function for each kind of region. None gives a result as large as the gathered rows.
import * as strew from 'strew';

const { add, cast, div, gather, max, mean, mul, reshape, segmentReduce, sub, sum, tanh } = strew;

export const NODES = 97;

export function regionInputs(edges, width) {
  const [from, to] = [1, 2].map((seed) => strew.randomInt([edges], NODES, { seed }));
  const [x, y] = [3, 4].map((seed) => strew.randomNormal([NODES, width], { seed }));
  return { x, y, from, to, scale: strew.random([edges, 1], { seed: 5 }) };
}

const offsets = ({ x, y, from, to }) => sub(gather(x, from), gather(y, to));
const perRow = { axes: -1, keepDims: true };
const into = (how) => (inputs) => segmentReduce(tanh(offsets(inputs)), inputs.to, NODES + 1, how);
const onto = (how) => (inputs) => strew.scatter(inputs.x, inputs.to, offsets(inputs), how);

export const REGIONS = {
  'a value used twice': (inputs) => {
    const rows = offsets(inputs);
    return strew.sqrt(sum(mul(rows, rows), { axes: 1 }));
  },
  'several results': (inputs) => {
    const rows = mul(offsets(inputs), inputs.scale);
    return [max(rows, { axes: 1 }), mean(rows, { axes: 0 }), sum(strew.abs(rows)), strew.min(rows)];
  },
  'a row broadcast': (inputs) => sum(mul(offsets(inputs), gather(inputs.x, 0)), { axes: 1 }),
  'a reduction that is spread again': (inputs) => {
    const rows = offsets(inputs);
    return sum(strew.relu(sub(rows, mean(rows, perRow))), { axes: 0 });
  },
  'softmax and normalize': (inputs) => {
    const rows = offsets(inputs);
    return max(add(strew.logSoftmax(rows), strew.normalize(strew.softmax(rows))), { axes: 1 });
  },
  'the nearest of several rows': ({ x, y, from }) => {
    const rows = sub(reshape(gather(x, from), [from.size, 1, -1]), strew.slice(y, [0], [3]));
    return strew.argmax(strew.neg(sum(strew.abs(rows), { axes: -1 })));
  },
  columns: (inputs) => {
    const rows = offsets(inputs);
    const parts = [strew.slice(rows, [0, -1]), gather(rows, [0, 0], { axis: 1 }), rows];
    return max(strew.concat(parts, { axis: 1 }), { axes: 1 });
  },
  'computed indices': (inputs) => {
    const cells = cast(strew.floor(mul(strew.sigmoid(offsets(inputs)), 8)), 'int32');
    return strew.scatterNd(reshape(cells, [-1, 1]), 1, [9]);
  },
  'other dtypes': ({ x, from, scale }) => {
    const bytes = gather(cast(mul(x, 20), 'int8'), from);
    return [
      sum(cast(bytes, 'int64')),
      max(div(bytes, cast(add(scale, 1), 'float16')), { axes: 1 }),
    ];
  },
  'a segment sum': into({}),
  'a segment mean': into({ reduce: 'mean', fill: 7 }),
  'a segment maximum': into({ reduce: 'max' }),
  'a scatter that replaces': onto({}),
  'a scatter that forgets': onto({ reduce: 'min', includeSelf: false }),
  'a backward pass': (inputs) =>
    strew
      .valueAndGrad((x, y) => {
        const rows = offsets({ ...inputs, x, y });
        return mean(strew.logSigmoid(sum(mul(rows, tanh(rows)), { axes: 1 })));
      })(inputs.x, inputs.y)
      .flat(),
};
