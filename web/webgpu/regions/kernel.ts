// Puts a region's kernel together. It has a loop for each kept node, and then one for each size of
// node that it stores or checks. In each, neighbouring threads take neighbouring runs of four
// elements, whatever the width of the rows.
import { type Kernel, workgroupSize } from '../wgsl.js';
import { type Positions, packed } from './elements.js';
import type { Layout } from './layout.js';
import type { Node, NodeOf } from './nodes.js';
import { Printer, type Read } from './printer.js';

/** A kernel without its buffers. It writes `stored[k]` through the array `out<k>`. */
export interface Printed {
  readonly kernel: Omit<Kernel, 'arrays'>;
  readonly reads: ReadonlyMap<string, Read>;
  readonly stored: readonly Node[];
  readonly watched: readonly NodeOf<'resolve'>[];
}

/** Workgroup memory is declared in a few sizes, since less of it lets more workgroups run at once. */
const leastKeptWords = 512;

const run: Positions = { kind: 'run', text: 'first' };

export function printKernel(layout: Layout): Printed {
  const { stored, kept, rows, blockRows } = layout;
  const printer = new Printer(layout);
  // Every index is checked, even one whose row nothing reads, since an eager call would fail.
  const roots = [...new Set([...stored, ...[...layout.nodes].filter((x) => x.kind === 'resolve')])];
  const threads =
    blockRows > 0
      ? Math.ceil(rows / blockRows) * workgroupSize
      : Math.ceil(Math.max(...roots.map(({ size }) => size)) / 4);
  const isInBlocks = (node: Node): boolean => blockRows > 0 && node.rows > 0;
  let body = '';
  if (blockRows > 0) {
    body = `let firstRow = group * p.blockRows;
      let endRow = min(firstRow + p.blockRows, p.rows);`;
  }

  /** The kept nodes that have been written since the last barrier. */
  let unsynced: Node[] = [];
  function loopOver(node: Node, print: () => string): void {
    const { size } = node;
    printer.keptReads.clear();
    let loop: string;
    if (isInBlocks(node)) {
      const width = printer.width(size / rows);
      const turns = Math.ceil((blockRows * size) / rows / (4 * workgroupSize));
      loop = `for (var first = firstRow * ${width} + 4 * localId; first < endRow * ${width}; first += ${4 * workgroupSize})
        ${printer.loop(turns, print)}`;
    } else if (blockRows > 0) {
      loop = `for (var first = 4 * i; first < ${printer.uniform(size)}; first += 4 * p.threads)
        ${printer.loop(Math.ceil(size / 4 / threads), print)}`;
    } else {
      loop = `if (first < ${printer.uniform(size)}) ${printer.loop(1, print)}`;
    }
    if (unsynced.some((other) => printer.keptReads.has(other))) {
      body += 'workgroupBarrier();';
      unsynced = [];
    }
    body += loop;
  }

  let keptWords = 0;
  kept.forEach((node, k) => {
    // This wraps below zero, and wraps back once a position within the block is added.
    body += `let keptAt${k} = p.blockRows * ${printer.width(keptWords)} - firstRow * ${printer.width(node.size / rows)};`;
    loopOver(node, () => {
      const elements = printer.elementsOf(node, run);
      return `for (var k = 0u; k < 4; k++) { kept[keptAt${k} + first + k] = ${elements}[k]; }`;
    });
    printer.kept.set(node, `keptAt${k}`);
    unsynced.push(node);
    keptWords += node.size / rows;
  });

  const finish = (node: Node): string => {
    const [elements, k] = [printer.elementsOf(node, run), stored.indexOf(node)];
    return k < 0 ? '' : `set_out${k}(first / 4, ${packed(node.dtype, elements)});`;
  };
  for (let rest = roots; rest[0]; ) {
    const [lead] = rest;
    const isAlike = (node: Node) =>
      node.size === lead.size && isInBlocks(node) === isInBlocks(lead);
    loopOver(lead, () => rest.filter(isAlike).map(finish).join(''));
    rest = rest.filter((node) => !isAlike(node));
  }

  const words = Math.max(2 ** Math.ceil(Math.log2(keptWords * blockRows)), leastKeptWords);
  const memory = blockRows > 0 ? `var<workgroup> kept: array<u32, ${words}>;` : '';
  const kernel = {
    threads,
    work: printer.work + stored.length,
    cooperative: blockRows > 0,
    params: { ...printer.params, rows, blockRows },
    declarations: memory + [...printer.declarations].join('\n'),
    body: blockRows > 0 ? body : `let first = 4 * i; ${body}`,
  };
  return { kernel, reads: printer.reads, stored, watched: printer.watched };
}
