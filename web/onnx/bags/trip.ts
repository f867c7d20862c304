// One trip of a loop, run on terms in place of tensors, for one kind of bag.
import { type GraphProto, keepsElements, type NodeProto, numberOf, typeOf } from '../model.js';
import { constant, isSame, type Linear, minus, numberIn, plus, unknown } from './linear.js';
import type { Outer } from './outer.js';
import { as, integer, must, type Term } from './terms.js';

/** The cases that exporters' branches tell apart. */
export interface Bag {
  content: 'ids' | 'padding' | 'nothing';
  /** For the last bag: how many ids there are in all, which is where it ends. */
  endsAt?: Linear | undefined;
}

type Lookup = (name: string) => Term;

const one = constant(1);
/** How many of the bag's ids are not padding. */
const kept = unknown('kept');
const reductions: Readonly<Record<string, string>> = {
  ReduceSum: 'sum',
  ReduceMean: 'mean',
  ReduceMax: 'max',
};

export class Trip {
  /** The vector whose elements `i` and `i + 1` bound bag `i`, once the trip has read it. */
  offsets: string | undefined;
  /** How many trips the loop makes. */
  count: Linear = constant(0);
  /** The vector in which an inner loop looks for padding, and the id that it looks for. */
  filter: { ids: string; padding?: number } | undefined;
  #index: Linear = unknown('bag');
  readonly #start: Linear;
  readonly #end: Linear;
  /** While an inner loop is followed: whether the id that it is at is padding. */
  #isAtPadding: boolean | undefined;

  constructor(
    readonly outer: Outer,
    readonly bag: Bag,
  ) {
    this.#end = bag.endsAt ?? unknown('end');
    this.#start = bag.content === 'nothing' ? this.#end : unknown('start');
  }

  /** What a trip of the outermost loop adds to each of the loop's outputs. */
  run(loop: NodeProto): Term[] {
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
   * Runs the body for the trip that `choose` picks from the count. The loop may carry only counters,
   * and lists that start empty, so that no trip depends on another.
   */
  #follow(loop: NodeProto, around: Lookup, choose: (count: Linear) => Linear): Term[] {
    const body = loop.bodies.get('body');
    const [most, condition, ...carried] = loop.inputs;
    must(body?.inputs.length === 2 + carried.length && !carried.includes(''));
    must(body.outputs.length === 1 + loop.outputs.length);
    const margin = condition ? this.#margin(around(condition)) : one;
    const count = most ? this.#integer(around(most)) : margin;
    must(most ? isSame(margin, one) : condition);
    const trip = choose(count);

    const state = carried.map((name): Term => {
      const start = around(name);
      return this.#isEmpty(start)
        ? { kind: 'list', items: [] }
        : integer(plus(this.#integer(start), trip));
    });
    const feeds = [integer(trip), { kind: 'positive', value: one } as const, ...state];
    const [next, ...results] = this.#evaluate(body, around, feeds);
    must(isSame(this.#margin(next), most ? one : minus(count, plus(trip, one))));
    state.forEach((before, at) => {
      if (before.kind !== 'integer') as('list', results[at]);
      else must(isSame(this.#integer(results[at]), plus(before.value, one)));
    });
    return results;
  }

  /** An inner loop, which must list the positions of the bag's ids that are not padding. */
  #positions(loop: NodeProto, around: Lookup): Term[] {
    must(this.#isAtPadding === undefined);
    const [atId, atPadding] = [false, true].map((isAtPadding) => {
      this.#isAtPadding = isAtPadding;
      return this.#follow(loop, around, (count) => {
        must(isSame(count, minus(this.#end, this.#start)));
        return minus(unknown('position'), this.#start);
      });
    }) as [Term[], Term[]];
    this.#isAtPadding = undefined;
    const padding = this.filter?.padding;
    must(padding !== undefined);
    return atId.map((result, at) => {
      if (result.kind !== 'list') return { kind: 'list', items: [result] }; // Of no use to any op.
      must(result.items.length === 1 && as('list', atPadding[at]).items.length === 0);
      must(isSame(this.#integer(result.items[0]), unknown('position')));
      return { kind: 'positions', padding };
    });
  }

  #evaluate(graph: GraphProto, around: Lookup, feeds: readonly Term[]): Term[] {
    const { outer } = this;
    const terms = new Map<string, Term | undefined>();
    graph.inputs.forEach(({ name }, at) => void terms.set(name, feeds[at]));
    for (const proto of graph.initializers) {
      terms.set(proto.name, { kind: 'constant', ...outer.step(() => outer.scope.contents(proto)) });
    }
    const lookup: Lookup = (name) => {
      const term = terms.has(name) ? terms.get(name) : around(name);
      must(term);
      return term;
    };
    for (const node of graph.nodes) {
      const results = outer.step(() => this.#results(node, lookup));
      node.outputs.forEach((name, at) => void terms.set(name, results[at]));
    }
    return graph.outputs.map(({ name }) => lookup(name));
  }

  #results(node: NodeProto, lookup: Lookup): Term[] {
    if (typeOf(node) === 'Loop') return this.#positions(node, lookup);
    const inputs = node.inputs.map((name) => (name ? lookup(name) : undefined));
    if (typeOf(node) !== 'If') return [this.#apply(node, inputs)];
    const branch = node.bodies.get(this.#holds(inputs[0]) ? 'then_branch' : 'else_branch');
    must(branch);
    return this.#evaluate(branch, lookup, []);
  }

  #apply(node: NodeProto, [a, b, ...rest]: readonly (Term | undefined)[]): Term {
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

  #gather(name: string, index: Term | undefined): Term {
    if (index?.kind === 'positions') return this.#part(name, index.padding);
    if (index?.kind !== 'part') return this.#element(name, this.#integer(index));
    must(index.name && this.outer.rank(name) === 2);
    return { kind: 'rows', rows: { table: name, ids: index.name, padding: index.padding } };
  }

  #slice(name: string, begin: Linear, end: Linear): Term {
    if (isSame(begin, this.#start) && isSame(end, this.#end)) return this.#part(name, undefined);
    must(isSame(plus(begin, one), end));
    return this.#element(name, begin);
  }

  /** One of the bag's two bounds, or the id that an inner loop is at. */
  #element(name: string, index: Linear): Term {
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

  /** The bag's part of an outer value. That of a product or a gather is made from parts too. */
  #part(name: string, padding: number | undefined): Term {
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
    const inputs = node.inputs.map((input, slot): Term => {
      const isCut = node.type === 'Mul' || slot === Number(node.type === 'Gather');
      return isCut ? outer.step(() => this.#part(input, padding)) : { kind: 'outer', name: input };
    });
    return this.#apply(node, inputs);
  }

  #numbers(term: Term | undefined): readonly number[] | undefined {
    return term?.kind === 'outer'
      ? this.outer.scope.numbers(term.name, 1)
      : as('constant', term).values;
  }

  #integer(term: Term | undefined): Linear {
    if (term?.kind === 'integer') return term.value;
    if (term?.kind === 'outer') return this.outer.integer(term.name);
    const { values } = as('constant', term);
    must(values.length === 1 && Number.isSafeInteger(values[0]));
    return constant(values[0] as number);
  }

  #isEmpty(term: Term): boolean {
    if (term.kind !== 'outer') return term.kind === 'constant' && `${term.shape}` === '0';
    return `${this.outer.scope.info(term.name).shape}` === '0';
  }

  /** A number that is above 0 just where the condition holds. */
  #margin(term: Term | undefined): Linear {
    if (term?.kind === 'positive') return term.value;
    const node = term?.kind === 'outer' ? this.outer.scope.producer(term.name) : undefined;
    if (node?.type === 'Less' || node?.type === 'Greater') {
      return this.#margin(
        this.#apply(
          node,
          node.inputs.map((name) => ({ kind: 'outer', name })),
        ),
      );
    }
    const values = this.#numbers(term);
    must(values?.length === 1);
    return constant(values[0] ? 1 : 0);
  }

  #holds(term: Term | undefined): boolean {
    if (term?.kind !== 'zero') return this.#sign(this.#margin(term)) > 0;
    const [id, padding] = [term.value.get('id'), -(term.value.get('') ?? 0)];
    if (id === undefined) return this.#sign(term.value) === 0;
    must(this.filter && isSame(term.value, minus(unknown('id'), constant(padding))));
    this.filter.padding ??= padding + 0;
    must(this.filter.padding === padding && padding >= 0);
    return this.#isAtPadding === true;
  }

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
