// The jobs that other libraries run too, written once for all. `lib` has strew's basic ops, with an
// axis for their options. The rest of it is what another library has to spell out for itself.
import { unsupported } from './unsupported.js';

const dotsOf = (lib, a, b) => lib.sum(lib.mul(a, b), -1);
const lengthsOf = (lib, rows) => lib.sqrt(dotsOf(lib, rows, rows));
const column = (lib, x) => lib.reshape(x, [...x.shape, 1]);

/** For a library that cannot differentiate a gather. */
function rankingByHand(lib, { users, items }, { user, liked, other }) {
  const { gather, mul, segmentSum, sub } = lib;
  const [rows, difference] = [gather(users, user), sub(gather(items, liked), gather(items, other))];
  const slopes = column(lib, sub(lib.sigmoid(dotsOf(lib, rows, difference)), 1));
  const pulls = mul(rows, slopes);
  const count = items.shape[0];
  return {
    result: segmentSum(mul(difference, slopes), user, users.shape[0]),
    dItems: sub(segmentSum(pulls, liked, count), segmentSum(pulls, other, count)),
  };
}

export const JOBS = {
  grid(lib, { points }, _, { side }) {
    const cells = lib.toInt(lib.floor(lib.mul(lib.add(points, 1), side / 2)));
    return { result: lib.countCells(cells, side) };
  },

  pageRank(lib, { ranks, degrees }, { from, to }, { nodes, damping }) {
    const arriving = lib.segmentSum(lib.gather(lib.div(ranks, degrees), from), to, nodes);
    return { result: lib.add(lib.mul(arriving, damping), 1 - damping) };
  },

  edgeDots: (lib, { x }, { from, to }) => ({
    result: dotsOf(lib, lib.gather(x, from), lib.gather(x, to)),
  }),

  attention(lib, { h, asSource, asTarget }, { from, to }, { nodes }) {
    const { gather } = lib;
    const scores = lib.add(
      gather(dotsOf(lib, h, asSource), from),
      gather(dotsOf(lib, h, asTarget), to),
    );
    const shares = lib.segmentSoftmax(lib.maximum(scores, lib.mul(scores, 0.2)), to, nodes);
    return { result: lib.segmentSum(lib.mul(gather(h, from), column(lib, shares)), to, nodes) };
  },

  adam({ add, div, mul, sqrt, sub }, data, _, { rate, beta1, beta2, epsilon }) {
    const { gradient } = data;
    const mean = add(mul(data.mean, beta1), mul(gradient, 1 - beta1));
    const square = add(mul(data.square, beta2), mul(mul(gradient, gradient), 1 - beta2));
    const step = div(mul(mean, rate), add(sqrt(square), epsilon));
    return { result: sub(data.parameter, step), mean, square };
  },

  rankingGradient(lib, data, indices) {
    if (!lib.grad) return rankingByHand(lib, data, indices);
    const { gather } = lib;
    const loss = (users, items) => {
      const difference = lib.sub(gather(items, indices.liked), gather(items, indices.other));
      const margins = dotsOf(lib, gather(users, indices.user), difference);
      return lib.neg(lib.sum(lib.logSigmoid(margins), 0));
    };
    const [result, dItems] = lib.grad(loss)(data.users, data.items);
    return { result, dItems };
  },

  sentences(lib, { table, mask }, { ids }) {
    const sums = lib.sum(lib.mul(lib.gather(table, ids), column(lib, mask)), 1);
    const means = lib.div(sums, column(lib, lib.sum(mask, 1)));
    return { result: lib.div(means, column(lib, lengthsOf(lib, means))) };
  },

  similarity: (lib, { table, query }) => ({
    result: lib.div(
      dotsOf(lib, table, query),
      lib.mul(lengthsOf(lib, table), lengthsOf(lib, query)),
    ),
  }),

  kMeans(lib, { points, means }, _, { width, centres }) {
    const offsets = lib.sub(lib.reshape(points, [points.shape[0], 1, width]), means);
    const nearest = lib.argmax(lib.neg(dotsOf(lib, offsets, offsets)));
    return { result: lib.segmentMean(points, nearest, centres) };
  },
};

/** Takes a peer out of a job that is written for strew alone. */
export function requirePortableJob({ op, options }) {
  if (op === 'job' && !JOBS[options.kind]) unsupported('the job is written for strew alone');
}

/** Adds what a library with only `segmentSum` lacks. Its softmax spares itself the maximum. */
export function completed(lib) {
  const { div, gather, segmentSum } = lib;
  const ones = (count) => lib.ones([count, 1]);
  return {
    ...lib,
    countCells(cells, side) {
      const flat = lib.add(lib.mulInt(lib.columnOf(cells, 0), side), lib.columnOf(cells, 1));
      return segmentSum(ones(cells.shape[0]), flat, side * side);
    },
    segmentSoftmax(scores, ids, count) {
      const powers = lib.exp(scores);
      return div(powers, gather(segmentSum(powers, ids, count), ids));
    },
    segmentMean: (rows, ids, count) =>
      div(segmentSum(rows, ids, count), lib.maximum(segmentSum(ones(ids.shape[0]), ids, count), 1)),
  };
}
