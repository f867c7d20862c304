// Finds out what is known of the values that a loop reads from the graph around it, by following
// them back to the nodes that produced them.
import { keepsElements, type NodeProto, numberOf } from '../model.js';
import type { Scope } from '../scope.js';
import { constant, type Linear, plus, unknown } from './linear.js';
import { must } from './symbolic.js';

/**
 * At most this many nodes are visited for one loop, so load time stays linear in the file's size.
 */
const mostSteps = 5000;

export class Outer {
  #steps = 0;
  #depth = 0;

  constructor(readonly scope: Scope) {}

  /** Runs `take` as one step of the analysis, which gives up if it gets too long or too deep. */
  step<T>(take: () => T): T {
    must(++this.#steps <= mostSteps && ++this.#depth <= 100);
    const result = take();
    this.#depth--;
    return result;
  }

  rank(name: string): number | undefined {
    return this.scope.info(name).shape?.length;
  }

  /** The value of a known scalar, or `fallback` for an input that is left out. */
  #scalar(name: string | undefined, fallback?: number): number | undefined {
    return name ? this.scope.numbers(name, 1)?.[0] : fallback;
  }

  /**
   * Traces the vector `name` back through slices that only drop leading elements. The result says
   * that `name` is `whole` without its first `skipped` elements.
   */
  tailOf(name: string): { whole: string; skipped: number } {
    const node = this.scope.producer(name);
    const [source = '', begin, end, , step] = node?.inputs ?? [];
    let skipped = -1;
    if (node && this.rank(name) === 1 && source && this.rank(source) === 1) {
      if (keepsElements.test(node.type)) skipped = 0;
      const isOpenEnded = node.type === 'Slice' && (this.#scalar(end) ?? 0) >= 2 ** 31 - 1;
      if (isOpenEnded && this.#scalar(step, 1) === 1) skipped = this.#scalar(begin) ?? -1;
    }
    if (skipped < 0) return { whole: name, skipped: 0 };
    const further = this.step(() => this.tailOf(source));
    return { whole: further.whole, skipped: further.skipped + skipped };
  }

  /** The length of a vector. */
  length(name: string): Linear {
    must(this.rank(name) === 1);
    const known = this.scope.info(name).shape?.[0];
    if (typeof known === 'number') return constant(known);
    const { whole, skipped } = this.tailOf(name);
    const node = this.scope.producer(whole);
    const parts =
      node?.type === 'Concat'
        ? node.inputs.map((part) => this.step(() => this.length(part)))
        : [unknown(`length of ${whole}`)];
    return parts.reduce((sum, part) => plus(sum, part), constant(-skipped));
  }

  /** The value of a tensor of one integer. */
  integer(name: string): Linear {
    const { dtype, shape } = this.scope.info(name);
    must(/^(int32|int64)$/.test(dtype) && shape?.every((size) => size === 1));
    const known = this.#scalar(name);
    if (known !== undefined) return constant(known);
    const node = this.scope.producer(name);
    return (node && this.step(() => this.#result(node))) ?? unknown(`value of ${name}`);
  }

  #result(node: NodeProto): Linear | undefined {
    const { type } = node;
    const [a = '', b = ''] = node.inputs;
    if (type === 'Add' || type === 'Sub') {
      return plus(this.integer(a), this.integer(b), type === 'Add' ? 1 : -1);
    }
    if (type === 'Size' || type === 'Shape') return this.rank(a) === 1 ? this.length(a) : undefined;
    const isOnlyElement = type === 'Gather' && this.scope.info(a).shape?.join() === '1';
    const isWidening = type === 'CastLike' || (type === 'Cast' && numberOf(node, 'to', 0) === 7);
    return isOnlyElement || isWidening || keepsElements.test(type) ? this.integer(a) : undefined;
  }

  /** Whether every element of `name` is `value`. */
  isAll(name: string, value: number): boolean {
    const node = this.scope.producer(name);
    const [source = ''] = node?.inputs ?? [];
    if (node?.type === 'Expand' || keepsElements.test(node?.type ?? '')) {
      return this.step(() => this.isAll(source, value));
    }
    if (node?.type === 'ConstantOfShape') {
      return (this.scope.attribute(node, 'value')?.values[0] ?? 0) === value;
    }
    return this.scope.uniform(name) === value;
  }
}
