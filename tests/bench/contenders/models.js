// The training steps, written once over the few ops that every library with gradients has.
// A step gives `{ loss, state }`, where `state` holds the tensors that replace those of `data`.

export function recommenderStep(lib, data, { user, item }, { rate }) {
  const { mul, sub, sum } = lib;
  const halfSquaredError = (users, items) => {
    const error = sub(lib.sumRows(mul(users, items)), data.ratings);
    return mul(sum(mul(error, error)), 0.5);
  };
  const rows = [lib.gather(data.users, user), lib.gather(data.items, item)];
  const [loss, [dUsers, dItems]] = lib.valueAndGrad(halfSquaredError, rows);
  const users = lib.addRows(data.users, user, mul(dUsers, -rate));
  const items = lib.addRows(data.items, item, mul(dItems, -rate));
  return { loss, state: { users, items } };
}

function adam({ add, sub, mul, div, sqrt }, data, gradients, options) {
  const { rate, decay, beta1, beta2, epsilon } = options;
  const state = { power1: mul(data.power1, beta1), power2: mul(data.power2, beta2) };
  const stepSize = div(rate, sub(1, state.power1));
  const unbias = div(1, sub(1, state.power2));
  for (const [name, bare] of Object.entries(gradients)) {
    const gradient = add(bare, mul(data[name], decay));
    const mean = add(mul(data[`${name}Mean`], beta1), mul(gradient, 1 - beta1));
    const square = add(mul(data[`${name}Square`], beta2), mul(mul(gradient, gradient), 1 - beta2));
    const direction = div(mean, add(sqrt(mul(square, unbias)), epsilon));
    state[name] = sub(data[name], mul(direction, stepSize));
    state[`${name}Mean`] = mean;
    state[`${name}Square`] = square;
  }
  return state;
}

export function gcnEpoch(lib, data, { from, to }, options) {
  const { matmul, mul } = lib;
  const spread = (x) => lib.propagate(x, from, to, data.weights, options.nodes);
  const crossEntropy = (w1, w2) => {
    const hidden = mul(lib.relu(spread(matmul(data.x, w1))), data.mask);
    return lib.sum(mul(lib.logSoftmax(spread(matmul(hidden, w2))), data.targets));
  };
  const [loss, [w1, w2]] = lib.valueAndGrad(crossEntropy, [data.w1, data.w2]);
  return { loss, state: adam(lib, data, { w1, w2 }, options) };
}

/** Moves a step's state into `data`, freeing what it replaces, and gives the loss. */
export function advance(data, { loss, state }, free) {
  for (const [name, tensor] of Object.entries(state)) {
    if (tensor !== data[name]) free(data[name]);
    data[name] = tensor;
  }
  return loss;
}
