// An op that picks elements, and the op that adds them back into zeros: each is the other's gradient.
import type { Role } from '../runtime/convert.js';
import { Op } from '../runtime/op.js';

/** The ops `name` and `nameGrad`, which differ in their attributes only by those of the sum. */
export function adjointPair(name: string, roles: readonly Role[]): [Op, Op] {
  const pick: Op = new Op(name, roles, ({ dy, inputs: [x, ...indices], attrs }) => [
    () => put.apply([dy, ...indices], { ...attrs, xShape: x.dims }),
  ]);
  const put: Op = new Op(
    `${name}Grad`,
    roles,
    ({ dy, inputs: [, ...indices], attrs: { xShape: _, deterministic: __, ...addressing } }) => [
      () => pick.apply([dy, ...indices], addressing),
    ],
  );
  return [pick, put];
}
