// The steps of ../models.js with their gradients derived by hand. They update `data` in place.
import { matmul, transpose } from './arithmetic.js';
import { checked, gatherRows } from './indexing.js';

export function recommenderStep({ users, items, ratings }, { user, item }, width, { rate }) {
  const userRows = gatherRows(users, user, width);
  const itemRows = gatherRows(items, item, width);
  let loss = 0;
  for (let i = 0; i < ratings.length; i++) {
    const start = i * width;
    let error = -ratings[i];
    for (let j = 0; j < width; j++) error += userRows[start + j] * itemRows[start + j];
    loss += (error * error) / 2;
    const step = rate * error;
    const userStart = user[i] * width;
    const itemStart = item[i] * width;
    for (let j = 0; j < width; j++) {
      users[userStart + j] -= step * itemRows[start + j];
      items[itemStart + j] -= step * userRows[start + j];
    }
  }
  return Float32Array.of(loss);
}

function propagate(x, from, to, weights, nodes) {
  const width = x.length / nodes;
  const out = new Float32Array(x.length);
  for (let edge = 0; edge < from.length; edge++) {
    const start = checked(from[edge], nodes) * width;
    const target = checked(to[edge], nodes) * width;
    const weight = weights[edge];
    for (let j = 0; j < width; j++) out[target + j] += weight * x[start + j];
  }
  return out;
}

/** Gives the loss, and turns `logits` into its gradient. */
function crossEntropy(logits, targets, classes) {
  let loss = 0;
  for (let start = 0; start < logits.length; start += classes) {
    const end = start + classes;
    let largest = logits[start];
    for (let i = start; i < end; i++) largest = Math.max(largest, logits[i]);
    let total = 0;
    let weight = 0;
    for (let i = start; i < end; i++) {
      total += Math.exp(logits[i] - largest);
      weight += targets[i];
    }
    const shift = largest + Math.log(total);
    for (let i = start; i < end; i++) {
      loss += targets[i] * (logits[i] - shift);
      logits[i] = targets[i] - weight * Math.exp(logits[i] - shift);
    }
  }
  return loss;
}

function adam(data, name, gradients, { rate, decay, beta1, beta2, epsilon }) {
  const [weights, mean, square] = ['', 'Mean', 'Square'].map((part) => data[name + part]);
  const stepSize = rate / (1 - data.power1[0]);
  const unbias = 1 / (1 - data.power2[0]);
  for (let i = 0; i < weights.length; i++) {
    const gradient = gradients[i] + decay * weights[i];
    mean[i] = beta1 * mean[i] + (1 - beta1) * gradient;
    square[i] = beta2 * square[i] + (1 - beta2) * gradient * gradient;
    weights[i] -= (stepSize * mean[i]) / (Math.sqrt(square[i] * unbias) + epsilon);
  }
}

export function gcnEpoch(data, { from, to }, options) {
  const { x, w1, w2, weights, mask, targets } = data;
  const { nodes } = options;
  const [features, width, classes] = [x, mask, targets].map(({ length }) => length / nodes);
  const forward = (rows) => propagate(rows, from, to, weights, nodes);
  const backward = (rows) => propagate(rows, to, from, weights, nodes);

  const hidden = forward(matmul(x, w1, nodes, features, width));
  for (let i = 0; i < hidden.length; i++) hidden[i] = Math.max(hidden[i], 0) * mask[i];
  const logits = forward(matmul(hidden, w2, nodes, width, classes));
  const loss = crossEntropy(logits, targets, classes);

  const dScores = backward(logits);
  const dHidden = matmul(dScores, transpose(w2, width, classes), nodes, classes, width);
  for (let i = 0; i < hidden.length; i++) dHidden[i] *= hidden[i] > 0 ? mask[i] : 0;
  data.power1[0] *= options.beta1;
  data.power2[0] *= options.beta2;
  adam(data, 'w1', matmul(x, backward(dHidden), features, nodes, width, true), options);
  adam(data, 'w2', matmul(hidden, dScores, width, nodes, classes, true), options);
  return Float32Array.of(loss);
}
