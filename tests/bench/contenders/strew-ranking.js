// The two ranking steps of docs/training.md.
import { optim, strew } from './build.js';

const { concat, gather, logSigmoid, mean, mul, neg, sub, sum, unique, valueAndGrad } = strew;

const lossOf = (margins) => neg(mean(logSigmoid(margins)));

const rowGradients = strew.compile((users, items, user, liked, other) => {
  const loss = (u, p, n) => lossOf(sum(mul(u, sub(p, n)), { axes: 1 }));
  const rows = [gather(users, user), gather(items, liked), gather(items, other)];
  const [value, [du, dp, dn]] = valueAndGrad(loss)(...rows);
  return [value, du, concat([dp, dn])];
});

function onEachRow({ users, items }, [forUsers, forItems], user, liked, other) {
  const [value, du, dv] = rowGradients(users, items, user, liked, other);
  forUsers.stepRows(user, du);
  forItems.stepRows(concat([liked, other]), dv);
  return value;
}

function onDistinctRows({ users, items }, [forUsers, forItems], user, liked, other) {
  const [who, what] = [unique(user), unique(strew.reshape(concat([liked, other]), [2, -1]))];
  const loss = (u, v) => {
    const scores = strew.gatherDot(u, who.inverse, v, what.inverse);
    return lossOf(sub(gather(scores, 0), gather(scores, 1)));
  };
  const [value, [du, dv]] = valueAndGrad(loss)(
    gather(users, who.values),
    gather(items, what.values),
  );
  forUsers.stepRows(who.values, du);
  forItems.stepRows(what.values, dv);
  return value;
}

export function rankingStep({ rate, distinct }) {
  let [optimizers, step] = [undefined, 0];
  function call(tables, indices) {
    optimizers ??= [tables.users, tables.items].map((table) => new optim.Adam(table, { rate }));
    return strew.scope(() => {
      const seed = step++ % indices.user.shape[0];
      const [user, liked] = [gather(indices.user, seed), gather(indices.liked, seed)];
      const other = strew.randomInt(user.shape, tables.items.shape[0], { seed });
      return (distinct ? onDistinctRows : onEachRow)(tables, optimizers, user, liked, other);
    });
  }
  function close() {
    for (const optimizer of optimizers ?? []) optimizer.dispose();
  }
  return { call, close };
}
