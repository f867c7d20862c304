// Turns a region's instructions into nodes, the few kinds of array that a kernel is printed from. A
// node says how to find any one of its elements from those of its operands. Tiles, repeats and
// columns all become views, and what reduces a row in several steps becomes a node for each.
import { bytesPerElement, type DType } from '../../dtypes.js';
import { binaryNames, mapKindNames, opcodeNames, unaryNames } from '../../generated/boundary.js';
import type { Formula } from '../kernels/map.js';
import { conversion } from '../ops/arithmetic.js';
import { quotient } from '../ops/division.js';
import { gpuOps } from '../ops/index.js';
import { combine, floatBits, isNan } from '../wgsl.js';
import type { Indices, Instruction, Words } from './description.js';

/** Element `i` of a view is element `i / period * stride + first + i % run` of its operand. */
export interface View {
  readonly period: number;
  readonly stride: number;
  readonly first: number;
  readonly run: number;
}

export type Operation =
  | { readonly kind: 'input'; readonly input: number }
  /** The row numbers of the indices in `input`, which are on wasm. Instruction `id` checks them. */
  | { readonly kind: 'hostRows'; readonly input: number; readonly id: number; readonly of: Indices }
  | { readonly kind: 'constant'; readonly word: number }
  /** Each element is its own position. */
  | { readonly kind: 'positions' }
  | { readonly kind: 'view'; readonly view: View }
  /** With no formula, it is a copy. */
  | { readonly kind: 'map'; readonly formula?: Formula }
  | { readonly kind: 'join' }
  | { readonly kind: 'resolve'; readonly of: Indices }
  | { readonly kind: 'pick'; readonly of: Indices; readonly fill: number }
  /**
   * Each run of `span` elements gives `inner` results, and every `inner`-th element is a term of the
   * same one. A mean is of `count` terms, which may be more if these are partial sums.
   */
  | {
      readonly kind: 'reduce';
      readonly reduce: string;
      readonly span: number;
      readonly inner: number;
      readonly count: number;
      readonly isCompensated: boolean;
    };

/** `rows` is as for an instruction. It is 0 too for what can be read anywhere, such as an input. */
export type Node = Operation & {
  readonly dtype: DType;
  readonly size: number;
  readonly rows: number;
  readonly operands: readonly Node[];
};

export type NodeOf<Kind extends Node['kind']> = Extract<Node, { kind: Kind }>;

export interface Lowered {
  /** Each comes after its operands. */
  readonly nodes: readonly Node[];
  /** The node of each of the region's outputs. */
  readonly outputs: readonly Node[];
}

/** Whether a node takes work of its own. The others are only read, wherever they are needed. */
export function isComputed({ kind }: Node): boolean {
  return !['input', 'hostRows', 'constant', 'positions', 'view'].includes(kind);
}

/** The node that a view, or a view of views, shows. */
export function shownBy(node: Node): Node {
  return node.kind === 'view' ? shownBy(node.operands[0] as Node) : node;
}

export function repeating(length: number, inner: number): View {
  return { period: length * inner, stride: inner, first: 0, run: inner };
}

export function tiling(size: number): View {
  return { period: size, stride: 0, first: 0, run: size };
}

/**
 * Formulas compute in 64 bits where 32 would lose precision on wasm. WGSL cannot, so such a value
 * stays in the dtype that it has, and each function gets the precision as its eager kernel does.
 */
function narrowed(dtype: DType): DType {
  return dtype.replace('64', '32') as DType;
}

function wordOf([low, high]: Words, dtype: DType): number {
  if (dtype !== 'float64') return low;
  return floatBits(new Float64Array(Uint32Array.of(low, high).buffer)[0] as number);
}

const fixed =
  (result: string): Formula =>
  () => ({ result });

/** Equal, or both NaN. */
const same: Formula = ([dtype]) => ({
  result: dtype === 'float32' ? `select(a == b, ${isNan('b', 4)}, ${isNan('a', 4)})` : 'a == b',
});

/** The op with the formula of a function, where their names differ. */
const opNames: Record<string, string> = { min: 'minimum', max: 'maximum', select: 'where' };

function formulaOf([kind, unary, binary]: Instruction['function']): Formula {
  const kindName = mapKindNames[kind];
  const name = { unary: unaryNames[unary], binary: binaryNames[binary] }[kindName as string];
  if (name === 'same') return same;
  if (name === 'truncDiv') return quotient('trunc');
  const op = name ?? (kindName as string);
  const formula = gpuOps[opNames[op] ?? op]?.formula;
  if (formula === undefined) throw new Error(`${op} has no formula for a region on the GPU`);
  return formula;
}

/**
 * How many partial results a reduction along the last axis has. Four belong to a thread, so
 * neighbouring threads read neighbouring parts of the row. A short row needs none.
 */
function partialsFor(length: number): number {
  if (length >= 32) return length >= 256 ? 32 : 16;
  return length > 4 && length % 4 === 0 ? 4 : 0;
}

class Lowering {
  readonly nodes: Node[] = [];

  add(operation: Operation, dtype: DType, size: number, rows: number, ...operands: Node[]): Node {
    const node = { ...operation, dtype, size, rows, operands };
    this.nodes.push(node);
    return node;
  }

  map(formula: Formula, dtype: DType, x: Node, ...others: Node[]): Node {
    return this.add({ kind: 'map', formula }, dtype, x.size, x.size, x, ...others);
  }

  view(view: View, x: Node, size: number, rows: number): Node {
    return this.add({ kind: 'view', view }, x.dtype, size, rows, x);
  }

  filled(word: number, dtype: DType, size: number): Node {
    return this.add({ kind: 'constant', word }, dtype, size, 0);
  }

  /** Gives every element along the middle axis of `split` the one value that `x` has for it. */
  spread(x: Node, [outer, length, inner]: Instruction['split']): Node {
    return this.view(repeating(length, inner), x, x.size * length, outer);
  }

  reduce(
    reduce: string,
    dtype: DType,
    x: Node,
    [outer, length, inner]: Instruction['split'],
  ): Node {
    const common = { kind: 'reduce', count: length, isCompensated: reduce === 'mean' } as const;
    const step = (how: string, terms: Node, results: number): Node => {
      const operation = { ...common, reduce: how, span: terms.size / outer, inner: results };
      return this.add(operation, dtype, outer * results, outer, terms);
    };
    const partials = inner === 1 ? partialsFor(length) : 0;
    const terms = partials > 0 ? step(reduce === 'mean' ? 'sum' : reduce, x, partials) : x;
    return step(reduce, terms, inner);
  }

  /** The first position along the axis at which `x` is true, or has its maximum. */
  argmax(x: Node, { dtype, split }: Instruction): Node {
    const [outer, length, inner] = split;
    const isPeak =
      x.dtype === 'bool'
        ? x
        : this.map(same, 'bool', x, this.spread(this.reduce('max', x.dtype, x, split), split));
    const along = this.add({ kind: 'positions' }, dtype, length, 0);
    const inRow = this.view(repeating(inner, 1), along, length * inner, 0);
    const positions = this.view(tiling(inRow.size), inRow, x.size, outer);
    const ofPeaks = fixed('select(vec4i(0x7fffffff), b, vec4<bool>(a))');
    return this.reduce('min', dtype, this.map(ofPeaks, dtype, isPeak, positions), split);
  }

  /** Dividing by the peak before squaring keeps the squares from overflowing or underflowing. */
  normalize(x: Node, { dtype, split, leastNorm }: Instruction): Node {
    const least = this.filled(leastNorm, dtype, x.size);
    const overRow = (reduce: string, term: string, other: Node): Node =>
      this.spread(this.reduce(reduce, dtype, this.map(fixed(term), dtype, x, other), split), split);
    const peaks = overRow('max', 'max(abs(a), b)', least);
    const squares = overRow('sum', 'a / b * (a / b)', peaks);
    const scaled = `a / b / ${combine('max', 'f32', 4, 'sqrt(c)', 'd / b')}`;
    return this.map(fixed(scaled), dtype, x, peaks, squares, least);
  }
}

/** A mean that wasm computes as a sum divided by its length. WGSL's division is not exact enough. */
function asMean(instructions: readonly Instruction[], id: number): Instruction | undefined {
  const {
    function: [, , binary],
    operands,
  } = instructions[id] as Instruction;
  const [sum, divisor] = operands.map((operand) => instructions[operand] as Instruction);
  const count = instructions[divisor?.operands[0] ?? -1];
  if (binaryNames[binary] !== 'div' || !sum || !count) return undefined;
  const isMean =
    opcodeNames[sum.opcode] === 'reduce' &&
    sum.reduce === 'sum' &&
    narrowed(sum.dtype) === 'float32' &&
    opcodeNames[count.opcode] === 'constant' &&
    wordOf(count.constant, count.dtype) === floatBits(sum.split[1]);
  return isMean ? sum : undefined;
}

/** `isOnWasm` has a flag for each of the region's inputs. */
export function lower(instructions: readonly Instruction[], isOnWasm: readonly boolean[]): Lowered {
  const lowering = new Lowering();
  const results: Node[] = [];
  const outputs: Node[] = [];

  function nodeOf(instruction: Instruction, id: number): Node {
    const { size, rows, split, indices } = instruction;
    const dtype = narrowed(instruction.dtype);
    const operands = instruction.operands.map((operand) => results[operand] as Node);
    const [x, y] = operands as [Node, Node];
    const add = (operation: Operation) => lowering.add(operation, dtype, size, rows, ...operands);
    const opcode = opcodeNames[instruction.opcode];
    switch (opcode) {
      case 'input':
        return lowering.add(
          { kind: 'input', input: instruction.input },
          instruction.dtype,
          size,
          0,
        );
      case 'constant':
        return lowering.filled(wordOf(instruction.constant, instruction.dtype), dtype, size);
      case 'tile':
        return lowering.view(tiling(x.size), x, size, rows);
      case 'repeat':
        return lowering.view(repeating(split[1], split[2]), x, size, rows);
      case 'columns': {
        const [first, count, stride] = instruction.columns;
        return lowering.view({ period: count, stride, first, run: count }, x, size, rows);
      }
      case 'cast':
        return bytesPerElement(instruction.dtype) === 8 || x.dtype === dtype
          ? x
          : add({ kind: 'map', formula: conversion });
      case 'map': {
        const sum = asMean(instructions, id);
        if (!sum) return add({ kind: 'map', formula: formulaOf(instruction.function) });
        return lowering.reduce('mean', dtype, results[sum.operands[0] ?? -1] as Node, sum.split);
      }
      case 'join':
        return add({ kind: 'join' });
      case 'resolve': {
        const of = indices as Indices;
        if (x.kind !== 'input' || !isOnWasm[x.input]) return add({ kind: 'resolve', of });
        return lowering.add({ kind: 'hostRows', input: x.input, id, of }, dtype, size, 0);
      }
      case 'pick':
      case 'pickInRows':
        return add({ kind: 'pick', of: (y as NodeOf<'resolve'>).of, fill: instruction.fill[0] });
      case 'reduce':
        return lowering.reduce(instruction.reduce, dtype, x, split);
      case 'argmax':
        return lowering.argmax(x, instruction);
      case 'normalize':
        return lowering.normalize(x, instruction);
      case 'store': {
        const output = isComputed(x) && !outputs.includes(x) ? x : add({ kind: 'map' });
        outputs[instruction.output] = output;
        return output;
      }
      default:
        throw new Error(`a region on the GPU has the opcode ${opcode}`);
    }
  }

  for (const [id, instruction] of instructions.entries()) results.push(nodeOf(instruction, id));
  const live = new Set(outputs);
  for (const node of [...lowering.nodes].reverse()) {
    if (live.has(node)) for (const operand of node.operands) live.add(operand);
  }
  return { nodes: lowering.nodes.filter((node) => live.has(node)), outputs };
}
