// Decides how one kernel computes some of a region's nodes.
//
// Most nodes never reach memory: a thread works out the elements that it needs, where it needs them.
// A node that would be worked out many times over is *kept* instead. A workgroup then takes a block
// of the region's rows, as a thread of the interpreter does, computes that node's part of the block
// into workgroup memory, and waits at a barrier before it reads that.
import { isComputed, type Lowered, type Node, shownBy } from './nodes.js';

export interface Layout {
  /** The computed nodes that are this kernel's. Any others are in buffers by the time it runs. */
  readonly nodes: ReadonlySet<Node>;
  /** Those that it writes to buffers, as outputs or for later kernels. */
  readonly stored: readonly Node[];
  readonly kept: readonly Node[];
  /** The rows that all its nodes can be divided into. */
  readonly rows: number;
  /** The rows of a workgroup, a multiple of 4. It is 0 if nothing is kept, so that rows do not matter. */
  readonly blockRows: number;
}

/** The 16 KB of workgroup memory that every device has. */
const mostKeptWords = 4096;
/** The widest node of a block has about this many elements, which is 16 for each thread. */
const elementsPerBlock = 2048;
const mostBlockRows = 512;
/** Wider rows would give a workgroup too much to do, and the device too few workgroups. */
const widestRow = 16384;
/** An element may take up to this many steps that another has taken already. */
const mostRepeatedSteps = 64;
/** A reduction of more terms than this is always kept. */
const mostInlineTerms = 4;

const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));

export function termsOf(node: Node): number {
  return node.kind === 'reduce' ? Math.ceil(node.span / node.inner) : 1;
}

/**
 * Keeps each reduction whose results are the terms of another. Otherwise the few threads that the
 * second needs would do the work of both, while the rest of the workgroup waited.
 */
function keepInnerReductions(reached: readonly Node[], keep: (node: Node) => void): void {
  const nearest = new Map<Node, Set<Node>>();
  for (const node of reached) {
    const below = new Set(node.operands.flatMap((operand) => [...(nearest.get(operand) ?? [])]));
    if (node.kind === 'reduce') below.forEach(keep);
    nearest.set(node, node.kind === 'reduce' ? new Set([node]) : below);
  }
}

/** Keeps the long reductions, and the costly nodes whose elements a view repeats. */
function keepCostly(reached: readonly Node[], keep: (node: Node) => void, kept: Set<Node>): void {
  const steps = new Map<Node, number>();
  const stepsOf = (node: Node): number => (kept.has(node) ? 1 : (steps.get(node) ?? 1));
  for (const node of reached) {
    if (node.kind === 'view') {
      const shown = shownBy(node);
      if (stepsOf(shown) * (node.size / shown.size - 1) > mostRepeatedSteps) keep(shown);
      steps.set(node, stepsOf(shown));
    } else {
      if (termsOf(node) > mostInlineTerms) keep(node);
      steps.set(node, termsOf(node) * node.operands.reduce((sum, x) => sum + stepsOf(x), 1));
    }
  }
}

/**
 * Keeps the nodes that are read at more than two kinds of position, such as three columns. Each is
 * printed once for each kind, so without this the text could double with every step of the region.
 */
function keepShared(
  reached: readonly Node[],
  roots: readonly Node[],
  keep: (node: Node) => void,
  kept: Set<Node>,
): void {
  const readings = new Map(reached.map((node) => [node, new Set<string>()]));
  for (const root of roots) readings.get(root)?.add(`all ${root.size}`);
  for (const [at, node] of [...reached.entries()].reverse()) {
    const own = readings.get(node) as Set<string>;
    if (own.size > 2) keep(node);
    for (const reading of kept.has(node) ? [`kept ${at}`] : own) {
      node.operands.forEach((operand, slot) => {
        readings.get(operand)?.add(node.kind === 'map' ? reading : `${reading}, ${at}.${slot}`);
      });
    }
  }
}

/** Undefined if what must be kept does not fit a workgroup. That never holds for a single node. */
export function layOut(region: Lowered, own: readonly Node[]): Layout | undefined {
  const nodes = new Set(own);
  const readLater = region.nodes
    .filter((node) => isComputed(node) && !nodes.has(node))
    .flatMap((node) => node.operands.map(shownBy));
  const stored = own.filter((node) => region.outputs.includes(node) || readLater.includes(node));
  // Its own nodes, and the views that they read through.
  const seen = new Set(own);
  for (const node of seen) {
    for (const operand of node.operands) if (operand.kind === 'view') seen.add(operand);
  }
  const reached = region.nodes.filter((node) => seen.has(node));

  const kept = new Set<Node>();
  const keep = (node: Node): void => {
    if (nodes.has(node) && node.rows > 0 && own.length > 1) kept.add(node);
  };
  keepInnerReductions(reached, keep);
  keepCostly(reached, keep, kept);
  keepShared(reached, [...stored, ...own.filter(({ kind }) => kind === 'resolve')], keep, kept);
  const rows = reached.reduce((all, node) => gcd(all, node.rows), 0);
  const layout = { nodes, stored, kept: own.filter((node) => kept.has(node)), rows, blockRows: 0 };
  if (kept.size === 0) return layout;

  const keptWords = layout.kept.reduce((sum, node) => sum + node.size / rows, 0);
  // The terms of a reduction count, since they may be all that a block reads.
  const widths = own.map((node) => (node.size * termsOf(node)) / (node.rows > 0 ? rows : 1));
  const widest = Math.max(...widths);
  const wanted = Math.min(4 * Math.ceil(elementsPerBlock / widest / 4), mostBlockRows);
  const blockRows = Math.min(wanted, 4 * Math.floor(mostKeptWords / keptWords / 4));
  return blockRows > 0 && widest <= widestRow ? { ...layout, blockRows } : undefined;
}
