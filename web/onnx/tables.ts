// A Gather of rows next to a DequantizeLinear, in either order, or after a Cast from float16. Only
// the rows that are picked are widened.
import { addTableRows, canDecode } from '../models/table-rows.js';
import { type NodeProto, numberOf } from './model.js';
import type { Scope } from './scope.js';

/** Whether it is of `type`, as the library itself reads that, with no attribute but `only`. */
function isPlain(
  scope: Scope,
  node: NodeProto | undefined,
  type: string,
  only: string,
): node is NodeProto {
  return (
    node?.type === type &&
    scope.loading.handlers.has(type) &&
    node.outputs.length === 1 &&
    node.inputs.length >= 2 &&
    node.inputs.slice(0, 2).every(Boolean) &&
    node.attrs.size === Number(typeof node.attrs.get(only) === 'number')
  );
}

const gathersRows = (scope: Scope, node: NodeProto | undefined): node is NodeProto =>
  isPlain(scope, node, 'Gather', 'axis') &&
  node.inputs.length === 2 &&
  numberOf(node, 'axis', 0) === 0;

/** `last` is whichever of the two nodes gives the result. */
function addDecoded(
  scope: Scope,
  gather: NodeProto,
  dequantise: NodeProto | undefined,
  last: NodeProto,
): boolean {
  if (!isPlain(scope, dequantise, 'DequantizeLinear', 'axis')) return false;
  const codes = (last === gather ? dequantise : gather).inputs[0] as string;
  const indices = gather.inputs[1] as string;
  const [, scales = '', zeroPoints = '', ...more] = dequantise.inputs;
  const [table, scale] = [scope.info(codes), scope.info(scales)];
  const zero = zeroPoints ? scope.info(zeroPoints) : undefined;
  const isByRows = last === gather && [0, -2].includes(numberOf(dequantise, 'axis', 1));
  const [count = 1, ...otherSizes] = scale.shape ?? [null];
  const fits =
    canDecode(table, scope.info(indices)) &&
    scale.dtype === 'float32' &&
    more.length + otherSizes.length === 0 &&
    (count === 1 || (isByRows && count === table.shape?.[0])) &&
    (!zero || (zero.dtype === table.dtype && `${zero.shape}` === `${scale.shape}`));
  if (!fits) return false;
  const rows = {
    codes: scope.tensor(codes),
    scales: scope.tensor(scales),
    zeroPoints: scope.tensor(zeroPoints),
    indices: scope.tensor(indices),
  };
  const output = scope.define(last.outputs[0] as string);
  scope.asBridge(() =>
    addTableRows(scope.graph, rows, output, 'fromEnd', (hint) => scope.invent(hint)),
  );
  return true;
}

function addWidened(scope: Scope, gather: NodeProto, cast: NodeProto | undefined): boolean {
  const [table, indices] = gather.inputs as [string, string];
  const stored = cast?.type === 'Cast' && cast.inputs[0];
  if (!stored || scope.info(stored).dtype !== 'float16' || scope.info(table).dtype !== 'float32')
    return false;
  const rows = scope.invent(table);
  const inputs = [scope.tensor(stored), scope.tensor(indices)];
  scope.asBridge(() => {
    scope.graph.convert('onnx', { type: 'Gather', inputs, outputs: [rows] });
    scope.graph.op('cast', rows, scope.define(gather.outputs[0] as string), { dtype: 'float32' });
  });
  return true;
}

export function addNarrowGather(scope: Scope, node: NodeProto): boolean {
  if (!gathersRows(scope, node)) return false;
  const maker = scope.producer(node.inputs[0] as string);
  return addDecoded(scope, node, maker, node) || addWidened(scope, node, maker);
}

export function addDequantisedGather(scope: Scope, node: NodeProto): boolean {
  const maker = scope.producer(node.inputs[0] as string);
  return gathersRows(scope, maker) && addDecoded(scope, maker, node, node);
}
