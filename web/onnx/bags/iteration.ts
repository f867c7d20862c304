// Evaluates one iteration of a loop on symbolic values, for one kind of bag. Any op or value that
// an embedding bag would not have throws `mismatch`.
import { addedBridge } from '../../graph/graph.js';
import { type GraphProto, keepsElements, type NodeProto, numberOf, typeOf } from '../model.js';
import { constant, isSame, type Linear, minus, numberIn, plus, unknown } from './linear.js';
import type { Outer } from './outer.js';
import { as, integer, must, type Symbolic } from './symbolic.js';

/** A kind of bag. Exported loops branch on these cases, so each must be evaluated. */
export interface Bag {
  content: 'ids' | 'padding' | 'nothing';
  /** Set only for the last bag: the total number of ids, which is where that bag ends. */
  endsAt?: Linear | undefined;
}

type Lookup = (name: string) => Symbolic;

const one = constant(1);
/** How many of the bag's ids are not padding. */
const kept = unknown('kept');
const reductions: Readonly<Record<string, string>> = {
  ReduceSum: 'sum',
  ReduceMean: 'mean',
  ReduceMax: 'max',
};

export class Iteration {
  /**
   * The vector whose elements `i` and `i + 1` bound bag `i`. It is set when the body first reads
   * it.
   */
  offsets: string | undefined;
  /** The loop's number of iterations. */
  count: Linear = constant(0);
  /** The vector in which an inner loop looks for padding, and the id that it looks for. */
  filter: { ids: string; padding?: number } | undefined;
  #index: Linear = unknown('bag');
  readonly #start: Linear;
  readonly #end: Linear;
  /** While an inner loop is evaluated: whether its current id is assumed to be padding. */
  #isAtPadding: boolean | undefined;

  constructor(
    readonly outer: Outer,
    readonly bag: Bag,
  ) {
    this.#end = bag.endsAt ?? unknown('end');
    this.#start = bag.content === 'nothing' ? this.#end : unknown('start');
  }

  /** Evaluates the loop, and gives what one iteration adds to each of its outputs. */
  run(loop: NodeProto): Symbolic[] {
    return this.#follow(
      loop,
      (name) => ({ kind: 'outer', name }),
      (count) => {
        this.count = count;
        if (this.bag.endsAt) this.#index = minus(count, one);
        return this.#index;
      },
    );
  }

  /**
   * Evaluates the body once. `choose` gets the number of iterations, and returns the one to
   * evaluate. The loop may carry only counters, and lists that start empty, so that iterations are
   * independent.
   */
  #follow(loop: NodeProto, around: Lookup, choose: (count: Linear) => Linear): Symbolic[] {
    const body = loop.bodies.get('body');
    const [most, condition, ...carried] = loop.inputs;
    must(body?.inputs.length === 2 + carried.length && !carried.includes(''));
    must(body.outputs.length === 1 + loop.outputs.length);
    const margin = condition ? this.#margin(around(condition)) : one;
    const count = most ? this.#integer(around(most)) : margin;
    must(most ? isSame(margin, one) : condition);
    const iteration = choose(count);

    const state = carried.map((name): Symbolic => {
      const start = around(name);
      return this.#isEmpty(start)
        ? { kind: 'list', items: [] }
        : integer(plus(this.#integer(start), iteration));
    });
    const feeds = [integer(iteration), { kind: 'positive', value: one } as const, ...state];
    const [next, ...results] = this.#evaluate(body, around, feeds);
    must(isSame(this.#margin(next), most ? one : minus(count, plus(iteration, one))));
    state.forEach((before, at) => {
      if (before.kind !== 'integer') as('list', results[at]);
      else must(isSame(this.#integer(results[at]), plus(before.value, one)));
    });
    return results;
  }

  /**
   * Evaluates an inner loop, both at a real id and at padding. It must collect the positions of the
   * bag's ids that are not padding.
   */
  #positions(loop: NodeProto, around: Lookup): Symbolic[] {
    must(this.#isAtPadding === undefined);
    const [atId, atPadding] = [false, true].map((isAtPadding) => {
      this.#isAtPadding = isAtPadding;
      return this.#follow(loop, around, (count) => {
        must(isSame(count, minus(this.#end, this.#start)));
        return minus(unknown('position'), this.#start);
      });
    }) as [Symbolic[], Symbolic[]];
    this.#isAtPadding = undefined;
    const padding = this.filter?.padding;
    must(padding !== undefined);
    return atId.map((result, at) => {
      // A value that no op accepts, so any use of it is a mismatch.
      if (result.kind !== 'list') return { kind: 'list', items: [result] };
      must(result.items.length === 1 && as('list', atPadding[at]).items.length === 0);
      must(isSame(this.#integer(result.items[0]), unknown('position')));
      return { kind: 'positions', padding };
    });
  }

  #evaluate(graph: GraphProto, around: Lookup, feeds: readonly Symbolic[]): Symbolic[] {
    const { outer } = this;
    const symbolic = new Map<string, Symbolic | undefined>();
    graph.inputs.forEach(({ name }, at) => void symbolic.set(name, feeds[at]));
    for (const proto of graph.initializers) {
      symbolic.set(proto.name, {
        kind: 'constant',
        ...outer.step(() => outer.scope.contents(proto)),
      });
    }
    const lookup: Lookup = (name) => {
      const item = symbolic.has(name) ? symbolic.get(name) : around(name);
      must(item);
      return item;
    };
    for (const node of graph.nodes) {
      const results = outer.step(() => this.#results(node, lookup));
      node.outputs.forEach((name, at) => void symbolic.set(name, results[at]));
    }
    return graph.outputs.map(({ name }) => lookup(name));
  }

  #results(node: NodeProto, lookup: Lookup): Symbolic[] {
    must(!addedBridge('onnx', typeOf(node)));
    if (typeOf(node) === 'Loop') return this.#positions(node, lookup);
    const inputs = node.inputs.map((name) => (name ? lookup(name) : undefined));
    if (typeOf(node) !== 'If') return [this.#apply(node, inputs)];
    const branch = node.bodies.get(this.#holds(inputs[0]) ? 'then_branch' : 'else_branch');
    must(branch);
    return this.#evaluate(branch, lookup, []);
  }

  #apply(node: NodeProto, [a, b, ...rest]: readonly (Symbolic | undefined)[]): Symbolic {
    const type = typeOf(node);
    const difference = (): Linear => minus(this.#integer(a), this.#integer(b));
    const axes = (): string => String(node.attrs.get('axes') ?? this.#numbers(b));
    if (type === 'Constant') {
      const contents = this.outer.scope.attribute(node, String([...node.attrs.keys()][0]));
      must(contents);
      return { kind: 'constant', ...contents };
    }
    must(a);
    switch (type) {
      case 'Identity':
        return a;
      case 'Cast':
        if (numberOf(node, 'to', 0) === 9) return { kind: 'positive', value: this.#margin(a) };
        must([1, 7, 11].includes(numberOf(node, 'to', 0)));
        return integer(this.#integer(a));
      case 'CastLike':
        must(
          b?.kind === 'integer' ||
            (b?.kind === 'outer' && !/8|int16|bool/.test(this.outer.scope.info(b.name).dtype)),
        );
        return integer(this.#integer(a));
      case 'Add':
        return integer(plus(this.#integer(a), this.#integer(b)));
      case 'Sub':
        return integer(difference());
      case 'Greater':
        return { kind: 'positive', value: difference() };
      case 'Less':
        return { kind: 'positive', value: minus(this.#integer(b), this.#integer(a)) };
      case 'Equal':
        return { kind: 'zero', value: difference() };
      case 'Not':
        return { kind: 'positive', value: constant(this.#holds(a) ? 0 : 1) };
      case 'Size':
        if (a.kind === 'outer') return integer(this.outer.length(a.name));
        as('positions', a);
        return integer(this.bag.content === 'ids' ? kept : constant(0));
      case 'Shape':
        must(numberOf(node, 'start', 0) === 0 && numberOf(node, 'end', 1) > 0);
        return integer(this.outer.length(as('outer', a).name));
      case 'Concat':
      case 'SequenceInsert':
        must(b && !rest.some(Boolean));
        return { kind: 'list', items: [...as('list', a).items, b] };
      case 'Gather':
        must(numberOf(node, 'axis', 0) === 0);
        return this.#gather(as('outer', a).name, b);
      case 'Slice':
        must(
          (!rest[1] || `${this.#numbers(rest[1])}` === '0') &&
            (!rest[2] || `${this.#numbers(rest[2])}` === '1'),
        );
        return this.#slice(as('outer', a).name, this.#integer(b), this.#integer(rest[0]));
      case 'Mul': {
        const [{ rows }, column] = a.kind === 'rows' ? [a, b] : [as('rows', b), a];
        const { name, padding } = as('column', column);
        must(!rows.weights && padding === rows.padding);
        return { kind: 'rows', rows: { ...rows, weights: name } };
      }
      case 'Div': {
        const pooled = as('pooled', a);
        must(pooled.reduce === 'sum' && pooled.keepsAxis && pooled.rows.padding === undefined);
        must(isSame(this.#integer(b), minus(this.#end, this.#start)));
        return { ...pooled, reduce: 'mean' };
      }
    }
    if (type === 'Unsqueeze' && a.kind === 'part') {
      must(/^-?1$/.test(axes()));
      return { ...a, kind: 'column' };
    }
    if (keepsElements.test(type)) return integer(this.#integer(a));
    must(Object.hasOwn(reductions, type) && axes() === '0');
    const keepsAxis = numberOf(node, 'keepdims', 1) !== 0;
    return {
      kind: 'pooled',
      rows: as('rows', a).rows,
      reduce: reductions[type] as string,
      keepsAxis,
    };
  }

  #gather(name: string, index: Symbolic | undefined): Symbolic {
    if (index?.kind === 'positions') return this.#part(name, index.padding);
    if (index?.kind !== 'part') return this.#element(name, this.#integer(index));
    must(index.name && this.outer.rank(name) === 2);
    return { kind: 'rows', rows: { table: name, ids: index.name, padding: index.padding } };
  }

  #slice(name: string, begin: Linear, end: Linear): Symbolic {
    if (isSame(begin, this.#start) && isSame(end, this.#end)) return this.#part(name, undefined);
    must(isSame(plus(begin, one), end));
    return this.#element(name, begin);
  }

  /** An element of an outer vector: the bag's start or end, or an inner loop's current id. */
  #element(name: string, index: Linear): Symbolic {
    must(this.outer.rank(name) === 1);
    const { whole, skipped } = this.outer.tailOf(name);
    const position = plus(index, constant(skipped));
    if (isSame(position, unknown('position'))) {
      this.filter ??= { ids: whole };
      must(this.filter.ids === whole);
      return integer(unknown('id'));
    }
    this.offsets ??= whole;
    const ahead = numberIn(minus(position, this.#index));
    must(this.offsets === whole && (ahead === 0 || ahead === 1));
    return integer(ahead === 0 ? this.#start : this.#end);
  }

  /**
   * The bag's slice of an outer value. The exporter may have gathered and weighted all rows before
   * the loop, so the slice of such a result is worked out from the slices of its inputs.
   */
  #part(name: string, padding: number | undefined): Symbolic {
    const { outer } = this;
    const { shape } = outer.scope.info(name);
    const isVector = shape?.length === 1;
    const mayBeOnes =
      /float/.test(outer.scope.info(name).dtype) &&
      (isVector || (shape?.length === 2 && shape[1] === 1));
    if (mayBeOnes && outer.isAll(name, 1))
      return { kind: isVector ? 'part' : 'column', name: undefined, padding };
    if (isVector) return { kind: 'part', name, padding };
    const node = outer.scope.producer(name);
    must(node && /^(Identity|Mul|Unsqueeze|Gather)$/.test(node.type));
    const inputs = node.inputs.map((input, slot): Symbolic => {
      const isCut = node.type === 'Mul' || slot === Number(node.type === 'Gather');
      return isCut ? outer.step(() => this.#part(input, padding)) : { kind: 'outer', name: input };
    });
    return this.#apply(node, inputs);
  }

  #numbers(item: Symbolic | undefined): readonly number[] | undefined {
    return item?.kind === 'outer'
      ? this.outer.scope.numbers(item.name, 1)
      : as('constant', item).values;
  }

  #integer(item: Symbolic | undefined): Linear {
    if (item?.kind === 'integer') return item.value;
    if (item?.kind === 'outer') return this.outer.integer(item.name);
    const { values } = as('constant', item);
    must(values.length === 1 && Number.isSafeInteger(values[0]));
    return constant(values[0] as number);
  }

  #isEmpty(item: Symbolic): boolean {
    if (item.kind !== 'outer') return item.kind === 'constant' && `${item.shape}` === '0';
    return `${this.outer.scope.info(item.name).shape}` === '0';
  }

  /** Expresses a condition as an integer that is above 0 exactly when the condition holds. */
  #margin(item: Symbolic | undefined): Linear {
    if (item?.kind === 'positive') return item.value;
    const node = item?.kind === 'outer' ? this.outer.scope.producer(item.name) : undefined;
    if (node?.type === 'Less' || node?.type === 'Greater') {
      return this.#margin(
        this.#apply(
          node,
          node.inputs.map((name) => ({ kind: 'outer', name })),
        ),
      );
    }
    const values = this.#numbers(item);
    must(values?.length === 1);
    return constant(values[0] ? 1 : 0);
  }

  /**
   * Decides a condition for this kind of bag. A comparison with an id also reveals the padding id.
   */
  #holds(item: Symbolic | undefined): boolean {
    if (item?.kind !== 'zero') return this.#sign(this.#margin(item)) > 0;
    const [id, padding] = [item.value.get('id'), -(item.value.get('') ?? 0)];
    if (id === undefined) return this.#sign(item.value) === 0;
    must(this.filter && isSame(item.value, minus(unknown('id'), constant(padding))));
    this.filter.padding ??= padding + 0;
    must(this.filter.padding === padding && padding >= 0);
    return this.#isAtPadding === true;
  }

  /**
   * The sign of `value`. If it has unknowns, it must be one of a few quantities that are known to
   * be positive, or the negative of one.
   */
  #sign(value: Linear): number {
    const known = numberIn(value);
    if (known !== undefined) return Math.sign(known);
    const positives = [
      minus(this.#end, this.#start),
      minus(this.count, plus(this.#index, one)),
      kept,
    ];
    if (positives.some((positive) => isSame(value, positive))) return 1;
    must(positives.some((positive) => plus(value, positive).size === 0));
    return -1;
  }
}
