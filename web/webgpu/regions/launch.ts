// Runs a region: as one kernel, or in parts if that would need more than a dispatch may have.
import { bytesPerElement } from '../../dtypes.js';
import { bindings } from '../../runtime/wasm.js';
import type { Tensor } from '../../tensor.js';
import type { Check } from '../checks.js';
import type { Job, Stored } from '../job.js';
import { mostWatched, watchValues } from '../kernels/bad-values.js';
import { watchedIndices } from '../kernels/resolve.js';
import { cachedRows } from '../rows.js';
import { Storage } from '../storage.js';
import { bits, type Kernel, type KernelArray, type Value } from '../wgsl.js';
import type { Region } from './description.js';
import { type Printed, printKernel } from './kernel.js';
import { layOut } from './layout.js';
import { isComputed, type Lowered, lower, type Node } from './nodes.js';

export interface RegionInputs {
  readonly count: number;
  /** An input that is on wasm stays there if it `isIndex` or a single number, and else is uploaded. */
  readonly at: (input: number, isIndex: boolean) => Tensor;
}

/** Some consecutive computed nodes of a region. */
interface Part {
  readonly nodes: readonly Node[];
  /** Undefined if they do not fit a workgroup. */
  readonly printed: Printed | undefined;
  /** They are printed once a launch has needed them. */
  halves?: readonly Part[];
}

interface Prepared extends Lowered {
  readonly whole: Part;
  /** For each output, the inputs and the indices that it is computed from, as eager calls meet them. */
  readonly sources: readonly (readonly Node[])[];
}

function partOf(region: Lowered, nodes: readonly Node[]): Part {
  const layout = layOut(region, nodes);
  return { nodes, printed: layout && printKernel(layout) };
}

function sourcesOf(output: Node): Node[] {
  const [seen, sources] = [new Set<Node>(), [] as Node[]];
  const visit = (node: Node): void => {
    if (seen.has(node)) return;
    seen.add(node);
    node.operands.forEach(visit);
    if (node.kind === 'input' || node.kind === 'resolve') sources.push(node);
  };
  visit(output);
  return sources;
}

/** The regions that ran last. One that is here is launched without printing any text. */
const cache = new Map<string, Prepared>();
const mostCached = 256;

function prepare({ description }: Region, inputs: readonly Tensor[]): Prepared {
  const isOnWasm = inputs.map((input) => input.backing === undefined);
  const key = isOnWasm.map(Number).join('') + description;
  let prepared = cache.get(key);
  if (prepared === undefined) {
    const region = lower(JSON.parse(description), isOnWasm);
    const whole = partOf(region, region.nodes.filter(isComputed));
    prepared = { ...region, whole, sources: region.outputs.map(sourcesOf) };
  }
  // Inserting it again moves it to the end of the map, so the least recently used goes first.
  cache.delete(key);
  cache.set(key, prepared);
  if (cache.size > mostCached) cache.delete(cache.keys().next().value as string);
  return prepared;
}

/** The outputs of `region`. Each depends on the checks of only what it is computed from. */
export function runRegion(job: Job, region: Region, { count, at }: RegionInputs): Stored[] {
  const inputs = Array.from({ length: count }, (_, input) => at(input, true));
  const prepared = prepare(region, inputs);
  const values = new Map<Node, Value>();
  const indexChecks = new Map<Node, Check>();
  for (const node of prepared.nodes) {
    if (node.kind === 'input') {
      const given = inputs[node.input] as Tensor;
      values.set(node, job.operand(given.backing ? given : at(node.input, false)));
    }
    if (node.kind !== 'hostRows') continue;
    const input = inputs[node.input] as Tensor;
    const checkOnWasm = () =>
      bindings.checkedRegionRows(input.handle, node.of.name, region.handle, node.id);
    const { numbers } = cachedRows(job, { ...node.of, indices: input, checkOnWasm });
    values.set(node, { dtype: node.dtype, size: node.size, data: numbers });
  }
  const arrayOf = (node: Node, lanes: number, writes = false): KernelArray => {
    if (!values.has(node)) values.set(node, job.allocate(node.dtype, node.size));
    return bits((values.get(node) as Value).data, lanes * bytesPerElement(node.dtype), writes);
  };

  function tryLaunch({ kernel, reads, stored, watched }: Printed, isLastResort: boolean): boolean {
    if (watched.length > mostWatched) return false;
    const arrays: Record<string, KernelArray> = {};
    for (const [name, { node, lanes }] of reads) arrays[name] = arrayOf(node, lanes);
    for (const [k, node] of stored.entries()) arrays[`out${k}`] = arrayOf(node, 4, true);
    const lists = watched.map(({ of, operands }) =>
      watchedIndices(of.dims, (operands[0] as Node).dtype, of.addressing),
    );
    const watch = lists.length > 0 ? watchValues(job, lists) : undefined;
    const starts = watch?.starts.map((start, k) => [`start${k}`, start]) ?? [];
    const params = { ...kernel.params, ...Object.fromEntries(starts) };
    const complete: Kernel = { ...kernel, arrays, params, atomics: watch?.flag };
    if (!isLastResort && !job.fits(complete)) return false;
    job.launch(complete);
    for (const [k, check] of watch?.checks().entries() ?? []) {
      const node = watched[k] as (typeof watched)[number];
      indexChecks.set(node, job.named(check, `${node.of.op}: ${node.of.name}`));
    }
    return true;
  }

  function launch(part: Part): void {
    const { nodes, printed } = part;
    if (printed && tryLaunch(printed, nodes.length === 1)) return;
    const middle = nodes.length >> 1;
    part.halves ??= [nodes.slice(0, middle), nodes.slice(middle)].map((half) =>
      partOf(prepared, half),
    );
    part.halves.forEach(launch);
  }

  launch(prepared.whole);
  // An upload of indices, from this batch or an earlier one, may be refused too.
  const uploads = job.dependencies();
  const checksOf = (node: Node): readonly Check[] | Check => {
    if (node.kind === 'resolve') return indexChecks.get(node) ?? [];
    const { data } = values.get(node) as Value;
    return data instanceof Storage ? data.checks : [];
  };
  return prepared.outputs.map((node, k) => {
    const output = values.get(node) as Stored;
    const sources = prepared.sources[k] as Node[];
    output.data.checks = job.compact(new Set([...sources.flatMap(checksOf), ...uploads]));
    return output;
  });
}
