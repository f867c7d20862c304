// Element-wise kernels with broadcasting, for one op or a region of them. A thread computes four
// neighbouring results of each.
import { bytesPerElement } from '../../dtypes.js';
import type { Job, Stored } from '../job.js';
import type { Axes } from '../plan.js';
import { Storage } from '../storage.js';
import {
  bits,
  type Kernel,
  type Lanes,
  numbers,
  type Port,
  type Scalar,
  scalarOf,
  type Value,
  vectorOf,
} from '../wgsl.js';

export interface Mapping {
  /**
   * Known to `result` as `a`, `b`, `c` and `d`, of which the last cannot have `axes`. Each is a
   * vector of four; but a 64-bit operand, for which WGSL has no type, is an array of four `vec2u`.
   */
  readonly operands: readonly Value[];
  /** What each is converted to; by default nothing is. */
  readonly scalars?: readonly (Scalar | undefined)[];
  /** The operands' strides, where any is smaller than the output. */
  readonly axes?: Axes | undefined;
  /** An expression for the four results from position `first` on. */
  readonly result: string;
  readonly declarations?: string | undefined;
}

/** To nearest even, with overflow to infinity; `pack2x16float` promises neither. */
export const toHalves = `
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

interface Term extends Mapping {
  out: Stored;
  /** For each operand, the earlier term that gives it, if any does. */
  readonly makers: readonly (Term | undefined)[];
}

/** Gives the kernel of `terms`, which have one size. Only those that are `stored` reach memory. */
function print(terms: readonly Term[], stored: readonly Term[]): Kernel {
  const { size } = (terms[0] as Term).out;
  const ports: Record<string, Port> = {};
  const params: Record<string, number> = { last: size - 1 };
  const allAxes: Axes[number][] = [];
  let body = 'let first = 4 * i;';

  /** Each buffer is bound once for each width that it is read at. */
  function read(value: Value, lanes: Lanes): string {
    const port = bytesPerElement(value.dtype) === 8 ? bits(value.data, 8) : numbers(value, lanes);
    const isSame = ({ data, bytes }: Port) =>
      data instanceof Storage && data === port.data && bytes === port.bytes;
    const known = Object.values(ports).findIndex(isSame);
    const names = Object.keys(ports);
    const name = names[known] ?? `in${names.length}`;
    ports[name] = port;
    return name;
  }

  terms.forEach((term, at) => {
    const { operands, makers, scalars = [], axes = [], out } = term;
    const [length = 0, ...lastStrides] = axes.at(-1) ?? [];
    const sharesRow = axes.length === 1 || length % 4 === 0;
    const loads = operands.map((given, slot) => {
      const maker = terms.indexOf(makers[slot] as Term);
      const operand = makers[slot]?.out ?? given;
      const offset = (k: number): string => {
        params[`from${at}`] ??= allAxes.length;
        params[`to${at}`] ??= allAxes.push(...axes);
        return `walk(min(first + ${k}, p.last), p.from${at}, p.to${at})[${slot}]`;
      };
      if (bytesPerElement(operand.dtype) === 8) {
        const loadLane = (k: number) =>
          `${read(operand, 1)}(${operand.size === 1 ? 0 : offset(k)})`;
        return `let ${'abcd'[slot]} = array(${[0, 1, 2, 3].map(loadLane)});`;
      }
      const lanes = lastStrides[slot] === 0 ? 1 : 4;
      let load: string;
      if (maker >= 0) load = `term${maker}`;
      else if (operand.size === 1) load = `${read(operand, 1)}(0)`;
      else if (operand.size === size) load = `${read(operand, 4)}(i)`;
      else if (sharesRow) load = `${read(operand, lanes)}(${offset(0)} / ${lanes})`;
      else load = `${[0, 1, 2, 3].map((k) => `${read(operand, 1)}(${offset(k)})`)}`;
      return `let ${'abcd'[slot]} = vec4<${scalars[slot] ?? scalarOf(operand.dtype)}>(vec4(${load}));`;
    });
    // Going through its bits rounds a term as storing it would.
    const { bytes, decode } = numbers(out, 4);
    const [type, decoded] = decode as [string, string];
    if (stored.includes(term)) ports[`out${at}`] = bits(out.data, bytes, true);
    body += `var term${at}: ${type}; {
      ${loads.join('')}
      let y = ${term.result};
      let r = ${encoded(out)};
      term${at} = ${decoded};
      ${stored.includes(term) ? `set_out${at}(i, r);` : ''}
    }`;
  });
  const declarations = new Set(
    terms.map((term) => (term.out.dtype === 'float16' ? toHalves : term.declarations)),
  );
  return {
    threads: Math.ceil(size / 4),
    ports,
    params,
    axes: allAxes,
    declarations: [...declarations].join(''),
    body,
  };
}

/** One dispatch; or, past what the device lets one have, one for each half. */
function launch(job: Job, terms: readonly Term[], stored: readonly Term[]): void {
  const kernel = print(terms, stored);
  if (terms.length === 1 || job.fits(kernel)) {
    job.launch(kernel);
    return;
  }
  const early = terms.slice(0, terms.length / 2);
  const late = terms.slice(early.length);
  const handedOver = early.filter(
    (term) => !stored.includes(term) && late.some(({ makers }) => makers.includes(term)),
  );
  for (const term of handedOver) term.out = job.allocate(term.out.dtype, term.out.size);
  launch(job, early, [...stored, ...handedOver]);
  launch(job, late, stored);
}

/** While {@link fuse} runs, its job and the terms so far. */
let region: [Job, Term[]] | undefined;

export function map(job: Job, out: Stored, mapping: Mapping): void {
  const [owner, terms = []] = region ?? [];
  const makers = mapping.operands.map(({ data }) => {
    const maker = terms.find((term) => term.out.data === data);
    if (!maker && data instanceof Storage) owner?.releaseAtEnd(data.retain());
    return maker;
  });
  terms.push({ ...mapping, out, makers });
  if (!owner) launch(job, terms, terms);
}

/**
 * Launches as one kernel all the maps that `calls` makes, which must have one size and be its only
 * work. A result that is freed by then is never written.
 */
export function fuse(job: Job, calls: () => void): void {
  const terms: Term[] = [];
  region = [job, terms];
  try {
    calls();
    const stored = terms.filter(({ out }) => out.data.references > 0);
    if (stored.length > 0) launch(job, terms, stored);
    for (const { out } of stored) job.use(out.data).checks = job.dependencies();
  } finally {
    region = undefined;
    job.end();
  }
}

/** `value` as `dtype`, which must be able to hold it. */
export function convert(job: Job, value: Stored, dtype: Value['dtype']): Stored {
  if (value.dtype === dtype) return value;
  const out = job.allocate(dtype, value.size);
  map(job, out, { operands: [value], result: 'a' });
  return out;
}
