// Element-wise kernels with broadcasting. A thread computes four neighbouring results.
import { bytesPerElement } from '../../dtypes.js';
import type { Job, Stored } from '../job.js';
import type { Axes } from '../plan.js';
import { numbers, type Port, type Scalar, scalarOf, type Value, vectorOf } from '../wgsl.js';

export interface Mapping {
  /** Up to three, known to `result` as `a`, `b` and `c`. */
  readonly operands: readonly Value[];
  /** What each is converted to; by default nothing is. */
  readonly scalars?: readonly (Scalar | undefined)[];
  /** The operands' strides, where any is smaller than the output. */
  readonly axes?: Axes | undefined;
  /** An expression for the four results from position `first` on. */
  readonly result: string;
}

/** To nearest even, with overflow to infinity; `pack2x16float` promises neither. */
const toHalves = `
fn toHalves(value: vec4f) -> vec2u {
  let raw = bitcast<vec4u>(value);
  let size = raw & vec4u(0x7fffffff);
  let rounded = (size - 0x37fff001 + ((size >> vec4u(13)) & vec4u(1))) >> vec4u(13);
  var h = select(min(rounded, vec4u(0x7c00)), vec4u(round(abs(value) * 16777216)), size < vec4u(0x38800000));
  h = select(h, vec4u(0x7e00), size > vec4u(0x7f800000)) | ((raw ^ size) >> vec4u(16));
  return h.xz | (h.yw << vec2u(16));
}`;

function encoded({ dtype }: Value): string {
  if (dtype === 'bool') return 'dot(vec4u(vec4<bool>(y)), vec4u(1, 0x100, 0x10000, 0x1000000))';
  if (dtype === 'float16') return 'toHalves(vec4f(y))';
  return `bitcast<vec4u>(${vectorOf(scalarOf(dtype), 4)}(y))`;
}

export function map(job: Job, out: Stored, mapping: Mapping): void {
  const { operands, scalars = [], axes = [], result } = mapping;
  const [length = 0, ...lastStrides] = axes.at(-1) ?? [];
  const sharesRow = axes.length === 1 || length % 4 === 0;
  const ports: Record<string, Port> = {
    out: { data: out.data, bytes: 4 * bytesPerElement(out.dtype), writes: true },
  };
  const loads = operands.map((operand, slot) => {
    const name = `load${slot}`;
    const offset = (k: number): string => `walk(min(first + ${k}, p.last), 0, p.rank)[${slot}]`;
    let lanes: 1 | 4 = 1;
    let load = `vec4(${[0, 1, 2, 3].map((k) => `${name}(${offset(k)})`)})`;
    if (operand.size === 1) {
      load = `vec4(${name}(0))`;
    } else if (operand.size === out.size) {
      lanes = 4;
      load = `${name}(i)`;
    } else if (sharesRow) {
      lanes = lastStrides[slot] === 0 ? 1 : 4;
      load = `vec4(${name}(${offset(0)} / ${lanes}))`;
    }
    ports[name] = numbers(operand, lanes, scalars[slot]);
    return `let ${'abc'[slot]} = ${load};`;
  });
  job.launch({
    threads: Math.ceil(out.size / 4),
    ports,
    params: { last: out.size - 1 },
    axes,
    declarations: out.dtype === 'float16' ? toHalves : '',
    body: `
      let first = 4 * i;
      ${loads.join('')}
      let y = ${result};
      set_out(i, ${encoded(out)});`,
  });
}

/** `value` as `dtype`, which must be able to hold it. */
export function convert(job: Job, value: Stored, dtype: Value['dtype']): Stored {
  if (value.dtype === dtype) return value;
  const out = job.allocate(dtype, value.size);
  map(job, out, { operands: [value], result: 'a' });
  return out;
}
