// Recognises a ScatterND that is really a scatter of whole slices along one axis.
//
// PyTorch exports `x[:, ids] = rows`, and at fixed sizes `index_add` too, as a ScatterND with full
// coordinates for every element. It builds those by concatenating one column for each axis: the
// ids, expanded, for the scattered axis, and 0, 1, 2, … for the others. A `scatter` of the ids
// gives the same result without building the coordinates.
import { onnxReductions } from '../generated/boundary.js';
import { sizeOf } from '../shapes.js';
import { type NodeProto, numberOf } from './model.js';
import type { Scope } from './scope.js';

type Sizes = readonly (number | null)[];

/** If `column` is an Expand, perhaps reshaped since, gives the Expand's input and result shape. */
function expansionOf(scope: Scope, column: string): { source: string; shape: Sizes } | undefined {
  let node = scope.producer(column);
  for (let steps = 0; steps < 4 && /^(Reshape|Unsqueeze)$/.test(node?.type ?? ''); steps++) {
    node = scope.producer(node?.inputs[0] as string);
  }
  const shape = node?.type === 'Expand' && scope.info(node.outputs[0] as string).shape;
  return shape ? { source: node?.inputs[0] as string, shape } : undefined;
}

const mayBeSame = (a: Sizes, b: Sizes): boolean =>
  a.length === b.length && a.every((size, at) => size === null || (b[at] ?? size) === size);

/** Whether `name`, broadcast to `rank` axes, can vary along `axis` alone. */
function liesAlong(scope: Scope, name: string, axis: number, rank: number): boolean {
  const { shape } = scope.info(name);
  const first = rank - (shape?.length ?? 0);
  return axis >= first && !!shape?.every((size, at) => size === 1 || first + at === axis);
}

/** Whether each element of `column`, seen with `shape`, is its own position along `axis`. */
function countsAlong(scope: Scope, column: string, axis: number, shape: Sizes): boolean {
  const length = shape[axis] as number;
  const expansion = expansionOf(scope, column);
  const isExpanded =
    expansion !== undefined &&
    mayBeSame(expansion.shape, shape) &&
    liesAlong(scope, expansion.source, axis, shape.length);
  if (!isExpanded && shape.includes(null)) return false;
  const sizes = shape as number[];
  const [count, run] = isExpanded ? [length, 1] : [sizeOf(sizes), sizeOf(sizes.slice(axis + 1))];
  const values = scope.numbers(isExpanded ? expansion.source : column, count);
  return values?.length === count && values.every((x, at) => x === Math.floor(at / run) % length);
}

export function addAlongAxis(scope: Scope, node: NodeProto): boolean {
  const [x = '', indices = '', updates = ''] = node.inputs;
  const reduction = String(node.attrs.get('reduction') ?? 'none');
  const concat = scope.producer(indices);
  const isPlain =
    node.inputs.length === 3 &&
    x &&
    updates &&
    node.outputs.length === 1 &&
    node.attrs.size === Number(node.attrs.has('reduction')) &&
    Object.hasOwn(onnxReductions, reduction);
  if (!isPlain || concat?.type !== 'Concat') return false;
  const columns = concat.inputs;
  const { shape: target, dtype } = scope.info(x);
  const coordinates = scope.info(indices);
  const rank = columns.length;
  const last = (coordinates.shape?.length ?? 0) - 1;
  const fits =
    target?.length === rank &&
    coordinates.shape?.[last] === rank &&
    coordinates.dtype === 'int64' &&
    [-1, last].includes(numberOf(concat, 'axis', 0)) &&
    scope.info(updates).dtype === dtype &&
    columns.every((column) => column && scope.info(column).shape?.[last] === 1);
  if (!fits) return false;

  for (const [axis, column] of columns.entries()) {
    const ids = expansionOf(scope, column);
    if (ids?.shape.length !== rank || !liesAlong(scope, ids.source, axis, rank)) continue;
    const count = scope.info(ids.source).shape?.at(axis - rank) ?? null;
    const slices = target.map((size, at) => (at === axis ? count : size));
    const isWhole = (other: string, at: number): boolean =>
      at === axis || (!!slices[at] && countsAlong(scope, other, at, slices));
    const isAsExpanded = slices.every((size, at) => (ids.shape[at] ?? size) === size);
    if (!isAsExpanded || !columns.every(isWhole)) continue;

    const { graph } = scope;
    const [flat, rows] = [scope.uniqueName(indices), scope.uniqueName(updates)];
    graph.op('reshape', scope.tensor(ids.source), flat, { shape: [-1] });
    graph.op('reshape', scope.tensor(updates), rows, {
      shape: target.map((size, at) => (at === axis ? -1 : size)),
    });
    // A single id may have been expanded along the scattered axis too, so the ids are expanded to
    // match the updates.
    const [length, each] = [scope.uniqueName(updates), scope.uniqueName(indices)];
    scope.addBuiltIn('Shape', [rows], length, { start: axis, end: axis + 1 });
    scope.addBuiltIn('Expand', [flat, length], each);
    const inputs = [scope.tensor(x), each, rows];
    const options = { axis, reduce: onnxReductions[reduction], bounds: 'fromEnd' };
    scope.asBridge(() =>
      graph.op('scatter', inputs, scope.define(node.outputs[0] as string), options),
    );
    return true;
  }
  return false;
}
