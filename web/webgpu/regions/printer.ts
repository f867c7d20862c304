// Prints the WGSL that gives four elements of a node. It starts from the positions that are wanted,
// works out those of each operand, and so on down to the loads. Within one loop, equal expressions
// are printed once.
import { bytesPerElement } from '../../dtypes.js';
import { productsPerLoad } from '../commands.js';
import { reportBadValue } from '../kernels/bad-values.js';
import { exactSumParams, exactSums } from '../kernels/exact-sum.js';
import { toHalves } from '../kernels/map.js';
import { canFail, indexFunctions, rulesOf, watchedIndices, widened } from '../kernels/resolve.js';
import { combine, type Lanes, scalarOf } from '../wgsl.js';
import { asElements, asNumbers, type Positions, unpacked } from './elements.js';
import { type Layout, termsOf } from './layout.js';
import { isComputed, type Node, type NodeOf, repeating, tiling, type View } from './nodes.js';

/** An array of the kernel, through which it reads a node that is in a buffer, or in the uniforms. */
export interface Read {
  readonly node: Node;
  readonly lanes: Lanes;
}

/** Dividing by a literal is quick, and widths up to this are few, so they make few pipelines. */
const largestLiteral = 16;
/** A function costs about as much as this many multiply-adds. */
const productsPerFunction = 16;

const lanes = [0, 1, 2, 3];
const divisible = (...numbers: number[]): boolean => numbers.every((number) => number % 4 === 0);

/** What the statements so far have computed: names by their expression, and by node and position. */
type Scope = Map<string | Node, string | Map<string, string>>;

export class Printer {
  readonly params: Record<string, number> = {};
  readonly reads = new Map<string, Read>();
  readonly declarations = new Set<string>();
  /** The nodes that report bad indices. Entry k takes the start of its pieces from `p.start<k>`. */
  readonly watched: NodeOf<'resolve'>[] = [];
  /** For each node that is in workgroup memory by now, where in `kept` its element 0 would be. */
  readonly kept = new Map<Node, string>();
  /** The kept nodes that have been read. */
  readonly keptReads = new Set<Node>();
  /** The loads of one thread, with its functions counted as parts of a load. */
  work = 0;
  #turns = 1;
  #text = '';
  #names = 0;
  #scope: Scope = new Map();

  constructor(private readonly layout: Layout) {}

  /** The statements that `print` adds, as the body of a loop with that many `turns`. */
  loop(turns: number, print: () => string): string {
    const outer = [this.#text, this.#scope, this.#turns] as const;
    [this.#text, this.#scope, this.#turns] = ['', new Map(), this.#turns * turns];
    const last = print();
    const body = `{ ${this.#text} ${last} }\n`;
    [this.#text, this.#scope, this.#turns] = outer;
    return body;
  }

  /** A size as a uniform, so that other sizes share the pipeline. */
  uniform(value: number): string {
    const name = Object.keys(this.params).find(
      (key) => key[0] === 'n' && this.params[key] === value,
    );
    return name ? `p.${name}` : this.#param('n', value);
  }

  width(value: number): string {
    return value <= largestLiteral ? `${value}u` : this.uniform(value);
  }

  /** The name of the elements of `node` at those positions. */
  elementsOf(node: Node, at: Positions): string {
    const known = (this.#scope.get(node) ?? new Map()) as Map<string, string>;
    this.#scope.set(node, known);
    const key = at.kind + at.text;
    if (!known.has(key)) known.set(key, this.#let(this.#expression(node, at)));
    return known.get(key) as string;
  }

  #param(prefix: string, value: number): string {
    const name = prefix + Object.keys(this.params).length;
    this.params[name] = value;
    return `p.${name}`;
  }

  /** A number of the program has a uniform to itself, so its value never changes the text. */
  readonly #words = new Map<Node, string>();
  #word(node: Node, value: number): string {
    if (!this.#words.has(node)) this.#words.set(node, this.#param('word', value));
    return `vec4(${this.#words.get(node)})`;
  }

  #let(expression: string): string {
    if (/^\w+$/.test(expression)) return expression;
    if (!this.#scope.has(expression)) {
      this.#scope.set(expression, `v${this.#names++}`);
      this.#text += `let ${this.#scope.get(expression)} = ${expression};\n`;
    }
    return this.#scope.get(expression) as string;
  }

  /** A vec4u of the positions, with the last element of the node in place of any past it. */
  #lanesOf({ kind, text }: Positions, { size }: Node): string {
    if (kind !== 'run') return kind === 'same' ? `vec4u(${text})` : text;
    return this.#let(`min(${text} + vec4u(0, 1, 2, 3), vec4(${this.uniform(size)} - 1))`);
  }

  /** `at`, in a form that arithmetic can go on with. A run stays one only if it `staysRun`. */
  #usable(at: Positions, node: Node, staysRun: boolean): Positions {
    return at.kind !== 'run' || staysRun ? at : { kind: 'lanes', text: this.#lanesOf(at, node) };
  }

  /** The positions in its operand that `view` gives for those positions of `node`. */
  #through({ period, stride, first, run }: View, at: Positions, node: Node): Positions {
    if (period === 1 && stride === 1 && first === 0) return at;
    if (run === 1 && stride === 0) return { kind: 'same', text: this.width(first) };
    const isOneElement = at.kind === 'run' && run === 1 && divisible(period);
    const { kind, text } = this.#usable(at, node, isOneElement || divisible(run, stride, first));
    const terms = [
      stride > 0 && `${text} / ${this.width(period)} * ${this.width(stride)}`,
      run > 1 && `${text} % ${this.width(run)}`,
      first > 0 && this.width(first),
    ];
    return {
      kind: isOneElement ? 'same' : kind,
      text: this.#let(terms.filter(Boolean).join(' + ')),
    };
  }

  #expression(node: Node, at: Positions): string {
    const [x] = node.operands as [Node];
    const start = this.kept.get(node);
    if (start !== undefined) {
      this.keptReads.add(node);
      const places = at.kind === 'run' ? `${at.text} + vec4u(0, 1, 2, 3)` : `vec4u(${at.text})`;
      const inBlock = this.#let(`${places} + ${start}`);
      return `vec4(${lanes.map((k) => `kept[${inBlock}[${k}]]`)})`;
    }
    if (isComputed(node) && !this.layout.nodes.has(node)) return this.#load(node, at);
    switch (node.kind) {
      case 'input':
      case 'hostRows':
        return this.#load(node, at);
      case 'constant':
        return this.#word(node, node.word);
      case 'positions':
        return this.#lanesOf(at, node);
      case 'view':
        return this.elementsOf(x, this.#through(node.view, at, node));
      case 'map':
        return this.#map(node, at);
      case 'join':
        return this.#join(node, at);
      case 'resolve':
        return this.#resolve(node, at);
      case 'pick':
        return this.#pick(node, at);
      case 'reduce':
        return this.#reduce(node, at);
    }
  }

  #load(node: Node, at: Positions): string {
    const isWide = bytesPerElement(node.dtype) === 8;
    const isRun = at.kind === 'run' && node.size > 1 && !isWide;
    const read = { node, lanes: isRun ? 4 : 1 } as const;
    // An input that is read both whole and by rows has two nodes.
    const sourceOf = (x: Node) => (x.kind === 'input' ? x.input : x);
    const isSame = ([, other]: [string, Read]) =>
      sourceOf(other.node) === sourceOf(node) && other.lanes === read.lanes;
    const [name = `in${this.reads.size}`] = [...this.reads].find(isSame) ?? [];
    this.reads.set(name, read);
    const isOne = at.kind === 'same' || node.size === 1;
    this.work += this.#turns * (isRun || isOne ? 1 : 4);
    if (isRun) return unpacked(node.dtype, `${name}(${at.text} / 4)`);
    const one = isOne && this.#let(`${name}(${node.size === 1 ? 0 : at.text})`);
    const each = lanes.map((k) => one || `${name}(${this.#lanesOf(at, node)}[${k}])`);
    return `${isWide ? 'array' : 'vec4'}(${each})`;
  }

  #map({ formula, operands, dtype }: NodeOf<'map'>, at: Positions): string {
    const elements = operands.map((operand) => this.elementsOf(operand, at));
    if (!formula) return elements[0] as string;
    const dtypes = operands.map((operand) => operand.dtype);
    const { result, scalars = [], declarations = '' } = formula(dtypes, dtype);
    this.declarations.add(declarations).add(dtype === 'float16' ? toHalves : '');
    this.work += (this.#turns * productsPerFunction) / productsPerLoad;
    const named = dtypes.map(
      (own, k) => `let ${'abcd'[k]} = ${asNumbers(own, elements[k] as string, scalars[k])};`,
    );
    const name = `v${this.#names++}`;
    this.#text += `var ${name}: vec4u; { ${named.join('')} ${name} = ${asElements(dtype, result)}; }\n`;
    return name;
  }

  /** Both sides are read, each at the nearest column that it has, and one is then chosen. */
  #join(node: NodeOf<'join'>, at: Positions): string {
    const [left, right] = node.operands as [Node, Node];
    const widths = [left.size / node.rows, right.size / node.rows] as const;
    const { kind, text } = this.#usable(at, node, divisible(...widths));
    const type = kind === 'lanes' ? 'vec4u' : 'u32';
    const [leftWidth, rightWidth] = widths.map((width) => `${type}(${this.width(width)})`);
    const row = this.#let(`${text} / (${leftWidth} + ${rightWidth})`);
    const column = this.#let(`${text} - ${row} * (${leftWidth} + ${rightWidth})`);
    const inLeft = `${row} * ${leftWidth} + min(${column}, ${leftWidth} - ${kind === 'run' ? 4 : 1})`;
    const inRight = `${row} * ${rightWidth} + max(${column}, ${leftWidth}) - ${leftWidth}`;
    const fromLeft = this.elementsOf(left, { kind, text: this.#let(inLeft) });
    const fromRight = this.elementsOf(right, { kind, text: this.#let(inRight) });
    return `select(${fromRight}, ${fromLeft}, ${column} < ${leftWidth})`;
  }

  /** Declares the function that gives the row number of one pick, from its coordinates. */
  readonly #rowFunctions = new Map<Node, string>();
  #declareRowFunction(node: NodeOf<'resolve'>): string {
    const { dims, bounds, addressing } = node.of;
    const { picks, depth, base, coordinates } = addressing;
    const { dtype } = node.operands[0] as Node;
    const name = `rowOf${this.#rowFunctions.size}`;
    this.#rowFunctions.set(node, name);
    const list = canFail(bounds, addressing)
      ? this.watched.push(node as NodeOf<'resolve'>) - 1
      : -1;
    const { count, words } = watchedIndices(dims, dtype, addressing);
    let inner = picks;
    const offsets = base.map(([length, stride = 0]) => {
      inner /= length;
      return stride > 0
        ? `+ pick / ${this.width(inner)} % ${this.width(length)} * ${this.width(stride)}`
        : '';
    });
    const steps = coordinates.map(([size, stride = 0], k) => {
      // A run's last picks may lie past the end, and have any indices.
      const report = () => `if (pick < ${this.uniform(picks)}) {
        reportBadValue(${list}, p.start${list}, ${this.uniform(count)}, ${words}, pick * ${depth} + ${k}, vec3(index${k}, 0));
      }`;
      return `let place${k} = placeOn(${this.uniform(size)}, index${k}, ${rulesOf(dtype, bounds)});
        if (place${k} == SKIPPED) { ${list < 0 ? '' : report()} return SKIPPED; }
        row += place${k} * ${this.width(stride)};`;
    });
    const parameters = coordinates.map((_, k) => `index${k}: vec2u`);
    this.declarations.add(indexFunctions).add(list < 0 ? '' : reportBadValue);
    this.declarations.add(`fn ${name}(pick: u32, ${parameters}) -> u32 {
      var row = 0u ${offsets.join('')};
      ${steps.join('')}
      return row;
    }`);
    return name;
  }

  #resolve(node: NodeOf<'resolve'>, at: Positions): string {
    const [x] = node.operands as [Node];
    const { depth, coordinates } = node.of.addressing;
    const name = this.#rowFunctions.get(node) ?? this.#declareRowFunction(node);
    const indices = coordinates.map((_, first) =>
      this.elementsOf(x, this.#through({ period: 1, stride: depth, first, run: 1 }, at, node)),
    );
    const rowOf = (k: number): string => {
      const pick = { run: `${at.text} + ${k}`, same: at.text, lanes: `${at.text}[${k}]` }[at.kind];
      return `${name}(${[pick, ...indices.map((index) => widened(x.dtype, `${index}[${k}]`))]})`;
    };
    return `vec4(${at.kind === 'same' ? rowOf(0) : lanes.map(rowOf)})`;
  }

  #pick(node: NodeOf<'pick'>, at: Positions): string {
    const [table, numbers] = node.operands as [Node, Node];
    const { planes, rows, picks, width } = node.of.addressing;
    let ofPick = this.#through(repeating(width, 1), at, node);
    if (planes > 1)
      ofPick = this.#through(tiling(picks), ofPick, { ...node, size: planes * picks });
    const row = this.elementsOf(numbers, ofPick);
    const { kind, text } = this.#usable(at, node, divisible(width));
    // A skipped pick reads the last row, and then drops it.
    const present = `min(${row}, vec4(${this.uniform(rows)} - 1))${kind === 'lanes' ? '' : '.x'}`;
    let position = present;
    if (planes > 1)
      position = `(${text} / ${this.uniform(picks * width)} * ${this.uniform(rows)} + ${present})`;
    if (width > 1) position += ` * ${this.width(width)} + ${text} % ${this.width(width)}`;
    const picked = this.elementsOf(table, { kind, text: this.#let(position) });
    if (node.of.bounds !== 'skip') return picked;
    return `select(${picked}, ${this.#word(node, node.fill)}, ${row} == vec4(SKIPPED))`;
  }

  #reduce(node: NodeOf<'reduce'>, at: Positions): string {
    const [x] = node.operands as [Node];
    const { reduce, span, inner, isCompensated } = node;
    const scalar = scalarOf(node.dtype);
    const { kind, text } = this.#usable(at, node, divisible(span, inner));
    const type = kind === 'lanes' ? 'vec4u' : 'u32';
    const [terms, results] = [span, inner].map((size) => this.width(size));
    const start = this.#let(`${text} / ${results} * ${terms}`);
    const column = this.#let(`${text} % ${results}`);
    const id = this.#names++;
    const [total, residual, k] = [`total${id}`, `residual${id}`, `k${id}`];
    const body = this.loop(termsOf(node), () => {
      const inSpan = this.#let(`${column} + ${k}`);
      // If the terms do not divide evenly, the last is read again. Only a sum minds that.
      const isRagged = span % inner > 0;
      const last = `${type}(${terms} - ${kind === 'run' ? 4 : 1})`;
      const position = this.#let(`${start} + ${isRagged ? `min(${inSpan}, ${last})` : inSpan}`);
      const term = asNumbers(x.dtype, this.elementsOf(x, { kind, text: position }), scalar);
      if (reduce === 'min' || reduce === 'max') {
        const both = combine(reduce, scalar, 4, total, 'b');
        return `let b = ${term}; ${total} = select(${both}, b, ${k} == 0);`;
      }
      const b = isRagged ? `select(vec4<${scalar}>(), ${term}, ${inSpan} <= ${last})` : term;
      return isCompensated ? `addTo(&${total}, &${residual}, ${b});` : `${total} += ${b};`;
    });
    this.#text += `var ${total} = vec4<${scalar}>(); var ${residual} = vec4f();
      for (var ${k} = 0u; ${k} < ${terms}; ${k} += ${results}) ${body}`;
    if (!isCompensated) return asElements(node.dtype, total);
    this.declarations.add(exactSums(4));
    Object.assign(this.params, exactSumParams);
    const mean = () => `average(${total}, ${residual}, ${this.uniform(node.count)})`;
    return asElements(node.dtype, reduce === 'mean' ? mean() : `total(${total}, ${residual})`);
  }
}
