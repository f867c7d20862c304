// Element-wise kernels, with broadcasting. Each op is one instruction, and a thread computes four
// adjacent results of it. An eager op is a kernel with one instruction. Within `fuse`, the
// instructions of several ops are collected into one kernel, whose intermediate values stay in
// registers.
import { bytesPerElement } from '../../dtypes.js';
import type { Job, Stored } from '../job.js';
import type { Axes } from '../plan.js';
import { Storage } from '../storage.js';
import {
  bits,
  type Kernel,
  type KernelArray,
  type Lanes,
  numbers,
  type Scalar,
  scalarOf,
  type Value,
  vectorOf,
} from '../wgsl.js';

export interface Mapping {
  /**
   * `result` knows these as `a`, `b`, `c` and `d`. `axes` has strides for only three, so `d` must
   * be a single element or have the output's size. Each is a vector of four elements, except that a
   * 64-bit operand, for which WGSL has no type, is an array of four `vec2u`.
   */
  readonly operands: readonly Value[];
  /** The type that each operand is converted to. By default it keeps its own. */
  readonly scalars?: readonly (Scalar | undefined)[];
  /** The operands' strides along the output's axes. Needed if an operand is broadcast. */
  readonly axes?: Axes | undefined;
  /** A WGSL expression for the four results that start at position `first`. */
  readonly result: string;
  readonly declarations?: string | undefined;
}

/**
 * Packs four floats as float16. It rounds to nearest even and overflows to infinity, which
 * `pack2x16float` need not.
 */
export const toHalves = `
fn toHalves(value: vec4f) -> vec2u {
  let raw = bitcast<vec4u>(value);
  let size = raw & vec4u(0x7fffffff);
  let rounded = (size - 0x37fff001 + ((size >> vec4u(13)) & vec4u(1))) >> vec4u(13);
  var h = select(min(rounded, vec4u(0x7c00)), vec4u(round(abs(value) * 16777216)), size < vec4u(0x38800000));
  h = select(h, vec4u(0x7e00), size > vec4u(0x7f800000)) | ((raw ^ size) >> vec4u(16));
  return h.xz | (h.yw << vec2u(16));
}`;

/** A WGSL expression for the bits that store the four results `y`. */
function encoded({ dtype }: Value): string {
  if (dtype === 'bool') return 'dot(vec4u(vec4<bool>(y)), vec4u(1, 0x100, 0x10000, 0x1000000))';
  if (dtype === 'float16') return 'toHalves(vec4f(y))';
  return `bitcast<vec4u>(${vectorOf(scalarOf(dtype), 4)}(y))`;
}

interface Instruction extends Mapping {
  out: Stored;
  /** For each operand, the earlier instruction of this kernel that computes it, if there is one. */
  readonly producers: readonly (Instruction | undefined)[];
}

/**
 * Prints `instructions`, whose outputs all have one size, as a kernel. It writes only the `stored`
 * ones to memory.
 */
function print(instructions: readonly Instruction[], stored: readonly Instruction[]): Kernel {
  const { size } = (instructions[0] as Instruction).out;
  const arrays: Record<string, KernelArray> = {};
  const params: Record<string, number> = { last: size - 1 };
  const allAxes: Axes[number][] = [];
  let body = 'let first = 4 * i;';

  /** The name of the array to read `value` through. A buffer is bound once for each item size. */
  function read(value: Value, lanes: Lanes): string {
    const array = bytesPerElement(value.dtype) === 8 ? bits(value.data, 8) : numbers(value, lanes);
    const isSame = ({ data, bytes }: KernelArray) =>
      data instanceof Storage && data === array.data && bytes === array.bytes;
    const known = Object.values(arrays).findIndex(isSame);
    const names = Object.keys(arrays);
    const name = names[known] ?? `in${names.length}`;
    arrays[name] = array;
    return name;
  }

  instructions.forEach((instruction, at) => {
    const { operands, producers, scalars = [], axes = [], out } = instruction;
    const [length = 0, ...lastStrides] = axes.at(-1) ?? [];
    // Whether a thread's four results always lie in one row, so that one offset serves for all
    // four.
    const sharesRow = axes.length === 1 || length % 4 === 0;
    const loads = operands.map((input, slot) => {
      const producer = instructions.indexOf(producers[slot] as Instruction);
      const operand = producers[slot]?.out ?? input;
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
      if (producer >= 0) load = `value${producer}`;
      else if (operand.size === 1) load = `${read(operand, 1)}(0)`;
      else if (operand.size === size) load = `${read(operand, 4)}(i)`;
      else if (sharesRow) load = `${read(operand, lanes)}(${offset(0)} / ${lanes})`;
      else load = `${[0, 1, 2, 3].map((k) => `${read(operand, 1)}(${offset(k)})`)}`;
      return `let ${'abcd'[slot]} = vec4<${scalars[slot] ?? scalarOf(operand.dtype)}>(vec4(${load}));`;
    });
    // Each result is encoded and decoded again, so it is rounded just as if it had been stored.
    const { bytes, decode } = numbers(out, 4);
    const [type, decoded] = decode as [string, string];
    if (stored.includes(instruction)) arrays[`out${at}`] = bits(out.data, bytes, true);
    body += `var value${at}: ${type}; {
      ${loads.join('')}
      let y = ${instruction.result};
      let r = ${encoded(out)};
      value${at} = ${decoded};
      ${stored.includes(instruction) ? `set_out${at}(i, r);` : ''}
    }`;
  });
  const declarations = new Set(
    instructions.map((instruction) =>
      instruction.out.dtype === 'float16' ? toHalves : instruction.declarations,
    ),
  );
  return {
    threads: Math.ceil(size / 4),
    arrays,
    params,
    axes: allAxes,
    declarations: [...declarations].join(''),
    body,
  };
}

/**
 * Launches `instructions` as one dispatch. If that needs too many bindings or uniforms, they are
 * split in two.
 */
function launch(
  job: Job,
  instructions: readonly Instruction[],
  stored: readonly Instruction[],
): void {
  const kernel = print(instructions, stored);
  if (instructions.length === 1 || job.fits(kernel)) {
    job.launch(kernel);
    return;
  }
  const early = instructions.slice(0, instructions.length / 2);
  const late = instructions.slice(early.length);
  const handedOver = early.filter(
    (instruction) =>
      !stored.includes(instruction) &&
      late.some(({ producers }) => producers.includes(instruction)),
  );
  for (const instruction of handedOver)
    instruction.out = job.allocate(instruction.out.dtype, instruction.out.size);
  launch(job, early, [...stored, ...handedOver]);
  launch(job, late, stored);
}

/** While {@link fuse} runs, its job and the instructions that it has collected. */
let region: [Job, Instruction[]] | undefined;

/** Computes `out` element-wise. Within {@link fuse}, this only adds an instruction. */
export function map(job: Job, out: Stored, mapping: Mapping): void {
  const [owner, instructions = []] = region ?? [];
  const producers = mapping.operands.map(({ data }) => {
    const producer = instructions.find((instruction) => instruction.out.data === data);
    // The launch comes later, so an input must stay alive even if its tensor is freed meanwhile.
    if (!producer && data instanceof Storage) owner?.releaseAtEnd(data.retain());
    return producer;
  });
  instructions.push({ ...mapping, out, producers });
  if (!owner) launch(job, instructions, instructions);
}

/**
 * Runs `calls`, and launches all its calls of {@link map} as one kernel. Their outputs must have
 * one size, and `calls` must launch nothing else. An output that `calls` has freed is never
 * written.
 */
export function fuse(job: Job, calls: () => void): void {
  const instructions: Instruction[] = [];
  region = [job, instructions];
  try {
    calls();
    const stored = instructions.filter(({ out }) => out.data.references > 0);
    if (stored.length > 0) launch(job, instructions, stored);
    for (const { out } of stored) job.use(out.data).checks = job.dependencies();
  } finally {
    region = undefined;
    job.end();
  }
}

/** Converts `value` to `dtype`, with no check: `dtype` must be able to hold it. */
export function convert(job: Job, value: Stored, dtype: Value['dtype']): Stored {
  if (value.dtype === dtype) return value;
  const out = job.allocate(dtype, value.size);
  map(job, out, { operands: [value], result: 'a' });
  return out;
}
