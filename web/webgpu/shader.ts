// Turns a kernel into a shader. A kernel gives only a body and the buffers that it uses; the
// bindings, the uniforms and the entry point are added here. A buffer that is too long for one
// binding is bound as several windows, and the functions that read and write it choose among them.
import type { Span } from './checks.js';
import { serialOf } from './text.js';
import { bits, type Kernel, type KernelArray, mostAxes, vectorOf, workgroupSize } from './wgsl.js';

/** What a launch gives to the device. */
export interface Assembled {
  /** A short name for the shader's text. Its pipeline is cached under this. */
  readonly key: string;
  /** The shader's text. It is asked for only when there is no such pipeline yet. */
  readonly print: () => string;
  /** The words of `p`, from `axes` on. */
  readonly uniforms: readonly number[];
  readonly buffers: readonly GPUBufferBinding[];
}

/** An array's part in the shader. With no `windows`, its `data` is in the uniforms. */
interface ArrayLayout extends Omit<KernelArray, 'data'> {
  readonly name: string;
  readonly windows: number;
}

/** All that a shader's text depends on, apart from the device. */
interface Layout extends Pick<Kernel, 'body' | 'declarations' | 'cooperative' | 'subgroups'> {
  readonly arrays: readonly ArrayLayout[];
  readonly paramNames: readonly string[];
  readonly hasAtomics: boolean;
}

function windowsOf({ buffer, bytes }: Span, windowBytes: number): GPUBufferBinding[] {
  const windows: GPUBufferBinding[] = [];
  for (let offset = 0; offset < bytes; offset += windowBytes) {
    windows.push({ buffer, offset, size: Math.min(windowBytes, bytes - offset) });
  }
  return windows;
}

export function assemble(kernel: Kernel, windowBytes: number): Assembled {
  const { threads, axes = [], atomics, unless } = kernel;
  const params: Record<string, number | boolean> = { threads, rank: axes.length, ...kernel.params };
  const buffers: GPUBufferBinding[] = [];
  const arrays: ArrayLayout[] = [];
  const named = { ...kernel.arrays, stopped: unless && bits(unless) };
  for (const [name, array] of Object.entries<KernelArray | undefined>(named)) {
    if (array === undefined) continue;
    const { data, ...format } = array;
    const windows = typeof data === 'number' ? [] : windowsOf(data, windowBytes);
    if (typeof data === 'number') params[name] = data;
    buffers.push(...windows);
    arrays.push({ ...format, name, windows: windows.length });
  }
  if (atomics !== undefined) buffers.push({ buffer: atomics.buffer, size: atomics.bytes });

  const uniforms = new Array<number>(4 * mostAxes).fill(0);
  axes.forEach((axis, k) => {
    uniforms.splice(4 * k, axis.length, ...axis);
  });
  uniforms.push(...Object.values(params).map(Number));

  const { body, declarations = '', cooperative = false, subgroups = false } = kernel;
  const [paramNames, hasAtomics] = [Object.keys(params), atomics !== undefined];
  const layout = { body, declarations, cooperative, subgroups, arrays, paramNames, hasAtomics };
  return { key: keyOf(layout), print: () => print(layout, windowBytes), uniforms, buffers };
}

/** Every field of the layout must show in this, or two shaders would share a pipeline. */
function keyOf(layout: Layout): string {
  const { body, declarations, cooperative, subgroups, arrays, paramNames, hasAtomics } = layout;
  const key = [serialOf(body), serialOf(declarations), flagsOf(cooperative, subgroups, hasAtomics)];
  key.push(paramNames.length, ...paramNames.map(serialOf));
  for (const { name, windows, bytes, writes, repeatsFirst, isPacked, decode } of arrays) {
    key.push(serialOf(name), windows, bytes, flagsOf(writes, repeatsFirst, isPacked));
    key.push(serialOf(decode?.[0]), serialOf(decode?.[1]));
  }
  return key.join();
}

function flagsOf(...flags: (boolean | undefined)[]): number {
  return flags.reduce((all: number, flag) => 2 * all + (flag ? 1 : 0), 0);
}

const prelude = `
const SKIPPED = 0xffffffffu;
@group(0) @binding(0) var<uniform> p: Params;
fn walk(position: u32, first: u32, last: u32) -> vec3u {
  var rest = position;
  var offsets = vec3u();
  for (var k = last - 1; k > first; k--) {
    offsets += rest % p.axes[k].x * p.axes[k].yzw;
    rest /= p.axes[k].x;
  }
  return offsets + rest * p.axes[first].yzw;
}`;

const raise = `
fn raise(word: u32, value: u32) { atomicMax(&atomics[word], value); }`;

/**
 * WGSL does not say which threads share a subgroup. So each subgroup takes a ticket, and its
 * threads get consecutive numbers from that.
 */
const numberedBySubgroup = `
  var ticket = 0u;
  if (subgroupLane == 0) { ticket = atomicAdd(&ticketsTaken, subgroupSize); }
  let localId = subgroupBroadcast(ticket, 0) + subgroupLane;`;

/** The functions that read and write `array`, whose windows are the bindings named `buffers`. */
function accessors(array: ArrayLayout, buffers: readonly string[], windowBytes: number): string {
  const { name, bytes } = array;
  const itemBytes = Math.max(bytes, 4);
  const raw = vectorOf('u32', itemBytes / 4);
  const perWindow = windowBytes / itemBytes;
  let load = buffers.length === 0 ? `return p.${name};` : '';
  if (array.isPacked) load = `return raw_pack(p.${name} + i);`;
  let store = '';
  buffers.forEach((buffer, window) => {
    const item = `${buffer}[i - ${window * perWindow}]`;
    const guard = window + 1 < buffers.length ? `if (i < ${(window + 1) * perWindow})` : '';
    load += `${guard} { return ${item}; }`;
    store += `${guard} { ${item} = r; return; }`;
  });
  const [type, decoded] = array.decode ?? [raw, 'r'];
  const each = 4 / bytes;
  const item =
    each > 1
      ? `extractBits(raw_${name}(i / ${each}), i % ${each} * ${8 * bytes}, ${8 * bytes})`
      : `raw_${name}(${array.repeatsFirst ? 0 : 'i'})`;
  return `
fn raw_${name}(i: u32) -> ${raw} { ${load} }
fn ${name}(i: u32) -> ${type} { let r = ${item}; return ${decoded}; }
${array.writes ? `fn set_${name}(i: u32, r: ${raw}) { ${store} }` : ''}`;
}

function print(layout: Layout, windowBytes: number): string {
  const { arrays, subgroups } = layout;
  const bound: string[] = [];
  let code = subgroups ? 'enable subgroups; var<workgroup> ticketsTaken: atomic<u32>;' : '';
  const bind = (type: string, writes?: boolean, name = `buffer${bound.length}`): string => {
    code += `\n@group(0) @binding(${bound.push(name)})
      var<storage, read${writes ? '_write' : ''}> ${name}: array<${type}>;`;
    return name;
  };
  for (const array of arrays) {
    const raw = vectorOf('u32', array.bytes / 4);
    const buffers = Array.from({ length: array.windows }, () => bind(raw, array.writes));
    code += accessors(array, buffers, windowBytes);
  }
  if (layout.hasAtomics) bind('atomic<u32>', true, 'atomics');

  // An automatic layout leaves out any binding that the entry point does not use, and the bind
  // group would then not match. So `main` mentions each one.
  const mentions = bound.map((name) => `_ = &${name};`).join('');
  const threadInputs = subgroups
    ? '@builtin(subgroup_invocation_id) subgroupLane: u32, @builtin(subgroup_size) subgroupSize: u32'
    : '@builtin(local_invocation_index) localId: u32';
  return `${code}${prelude}${layout.hasAtomics ? raise : ''}
struct Params {
  firstGroup: u32,
  endGroup: u32,
  axes: array<vec4u, ${mostAxes}>,
  ${layout.paramNames.join(': u32, ')}: u32
}
${layout.declarations}
@compute @workgroup_size(${workgroupSize})
fn main(@builtin(workgroup_id) place: vec3u, @builtin(num_workgroups) grid: vec3u, ${threadInputs}) {
  ${mentions}
  let group = p.firstGroup + place.y * grid.x + place.x;
  if (group >= p.endGroup) { return; }
  ${subgroups ? numberedBySubgroup : ''}
  let i = group * ${workgroupSize} + localId;
  ${layout.cooperative ? '' : 'if (i >= p.threads) { return; }'}
  ${arrays.some(({ name }) => name === 'stopped') ? 'if (stopped(0) != 0) { return; }' : ''}
  ${layout.body}
}`;
}
