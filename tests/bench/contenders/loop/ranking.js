// A ranking step with its gradient derived by hand. No row is copied: each triple adds its gradient
// to the totals of its three rows, and Adam then visits each of those once.
import { checked } from './indexing.js';

const BETA1 = 0.9;
const BETA2 = 0.999;
const EPSILON = 1e-8;

class SparseAdam {
  constructor(table, width, mostRows) {
    this.table = table;
    this.width = width;
    this.mean = new Float32Array(table.length);
    this.square = new Float32Array(table.length);
    this.totals = new Float32Array(mostRows * width);
    this.rows = new Int32Array(mostRows);
    this.slots = new Int32Array(table.length / width).fill(-1);
    this.count = 0;
    this.steps = 0;
  }

  /** Where the total of `row` starts. */
  totalOf(row) {
    if (this.slots[checked(row, this.slots.length)] < 0) {
      this.slots[row] = this.count;
      this.rows[this.count++] = row;
    }
    return this.slots[row] * this.width;
  }

  step(rate) {
    const { table, mean, square, totals, rows, slots, width, count } = this;
    const steps = ++this.steps;
    const size = (rate * Math.sqrt(1 - BETA2 ** steps)) / (1 - BETA1 ** steps);
    for (let slot = 0, from = 0; slot < count; slot++) {
      slots[rows[slot]] = -1;
      for (let at = rows[slot] * width, end = at + width; at < end; at++) {
        const gradient = totals[from++];
        const m = BETA1 * mean[at] + (1 - BETA1) * gradient;
        const v = BETA2 * square[at] + (1 - BETA2) * gradient * gradient;
        mean[at] = m;
        square[at] = v;
        table[at] -= (size * m) / (Math.sqrt(v) + EPSILON);
      }
    }
    totals.fill(0, 0, count * width);
    this.count = 0;
  }
}

function addGradients(forUsers, forItems, user, liked, other) {
  const { table: users, totals: userTotals, width } = forUsers;
  const { table: items, totals: itemTotals } = forItems;
  const batch = user.length;
  let loss = 0;
  for (let i = 0; i < batch; i++) {
    const du = forUsers.totalOf(user[i]);
    const dp = forItems.totalOf(liked[i]);
    const dn = forItems.totalOf(other[i]);
    const u = user[i] * width;
    const p = liked[i] * width;
    const n = other[i] * width;
    let margin = 0;
    for (let j = 0; j < width; j++) margin += users[u + j] * (items[p + j] - items[n + j]);
    loss += Math.log1p(Math.exp(-Math.abs(margin))) - Math.min(margin, 0);
    const slope = -1 / (1 + Math.exp(margin)) / batch;
    for (let j = 0; j < width; j++) {
      const share = slope * users[u + j];
      userTotals[du + j] += slope * (items[p + j] - items[n + j]);
      itemTotals[dp + j] += share;
      itemTotals[dn + j] -= share;
    }
  }
  return loss / batch;
}

/** The loop is spared drawing the negative samples: `other` holds those that strew draws. */
export function rankingStep({ data, indices, options: { rate } }) {
  const [batches, batch] = indices.user.shape;
  const width = data.users.shape[1];
  let [forUsers, forItems, step] = [undefined, undefined, 0];
  return ({ users, items }, { user, liked }) => {
    forUsers ??= new SparseAdam(users, width, batch);
    forItems ??= new SparseAdam(items, width, 2 * batch);
    const first = (step++ % batches) * batch;
    const triples = [user, liked, indices.other.data].map((ids) =>
      ids.subarray(first, first + batch),
    );
    const loss = addGradients(forUsers, forItems, ...triples);
    forUsers.step(rate);
    forItems.step(rate);
    return Float32Array.of(loss);
  };
}
