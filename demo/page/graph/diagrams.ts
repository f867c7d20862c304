// A model's ops and a run's steps, as the boxes of two diagrams.
import type { GraphNode, ProgramStep } from 'strew';
import type { ModelGraph, ModelOp } from 'strew/onnx';
import { formatShape } from '../shared/format.js';

export interface Box {
  /** The names of the nodes that it makes and reads. */
  outputs: string[];
  inputs: string[];
  title: string;
  detail: string;
  /** A `'spared'` op has no step: it is unused, moves no data, or was done when compiling. */
  kind: 'input' | 'constant' | 'op' | 'fused' | 'spared';
  /** The numbers of the fused steps that it is, or is part of. */
  regions: number[];
}

export interface Step extends ProgramStep {
  /** The types of the file's ops that it does, in whole or in part. */
  types: string[];
  /** Its number, if it is fused. */
  region: number | undefined;
}

type Nodes = Map<string, GraphNode>;

/** The labels of the ops that a step stands for. A name may hold a plus sign too. */
const labelsOf = ({ label }: ProgramStep): string[] => label.split(/(?<=_op_\d+(?:\.\d+)?)\+/);

/** The ops that a bridge adds on the way to a node have that node's label, a dot and a number. */
const wholeOf = (label: string): string => label.replace(/\.\d+$/, '');

const isConstantOp = ({ type }: ModelOp): boolean => type === 'Constant';

const leaf = ({ name, shape, kind }: GraphNode): Box => ({
  outputs: [name],
  inputs: [],
  title: name,
  detail: formatShape(shape),
  kind: kind === 'input' ? 'input' : 'constant',
  regions: [],
});

/** By label, the file's op that each node came from. A loader's own nodes go with their reader. */
function originsOf(ops: readonly ModelOp[], nodes: Nodes): Map<string | undefined, ModelOp> {
  const origins = new Map<string | undefined, ModelOp>();
  for (const op of ops) {
    const names = [...op.outputs];
    for (const name of names) {
      const { label, inputs } = nodes.get(name) ?? {};
      if (inputs === undefined || origins.has(label)) continue;
      origins.set(label, op);
      names.push(...inputs);
    }
  }
  return origins;
}

/**
 * The file's ops on the way from the value `from` to the op `last`. The loader makes one
 * `embeddingBag` of all those between a table and its pooled rows, such as a gather and a loop.
 */
function opsBetween(ops: readonly ModelOp[], from: string, last: ModelOp): ModelOp[] {
  const reached = new Set([from]);
  const after = ops.filter(({ inputs, outputs }) => {
    const isReached = inputs.some((name) => reached.has(name));
    if (isReached) for (const name of outputs) reached.add(name);
    return isReached;
  });
  const between = [last];
  for (const op of after.toReversed()) {
    const isRead = between.some(({ inputs }) => op.outputs.some((name) => inputs.includes(name)));
    if (isRead) between.unshift(op);
  }
  return between;
}

/** The inputs, and the constants but for axes and sizes, which would crowd out the ops. */
function leavesOf(ops: readonly ModelOp[], nodes: Nodes): GraphNode[] {
  const inline = new Set(ops.filter(isConstantOp).flatMap(({ outputs }) => outputs));
  const named = new Set(ops.flatMap(({ inputs }) => inputs));
  const read = new Set([...nodes.values()].flatMap(({ inputs }) => inputs ?? []));
  return [...nodes.values()].filter(({ kind, name, shape }) => {
    if (kind !== 'constant') return kind === 'input';
    const isBookkeeping = inline.has(name) && shape?.every((size) => Number(size) <= 8);
    return named.has(name) && read.has(name) && !isBookkeeping;
  });
}

/** Where each node's data comes from, past the ops that have no step, such as reshapes. */
function sourcesOf(nodes: Nodes, made: Set<string>): (name: string) => string[] {
  const sources = new Map<string, string[]>();
  const labelled = new Map<string | undefined, string[]>();
  const find = (name: string): string[] =>
    made.has(name) ? [name] : (sources.get(name) ?? labelled.get(wholeOf(name)) ?? [name]);
  for (const { name, op, label, inputs } of nodes.values()) {
    if (inputs === undefined) continue;
    const found = op === 'shapeOf' ? [] : [...new Set(inputs.flatMap(find))];
    sources.set(name, found);
    labelled.set(label, found);
  }
  return find;
}

/** Without `ran`, as when a run has failed, there is only the diagram from before. */
export function diagramsOf(graph: ModelGraph, ran?: ProgramStep[]) {
  const nodes: Nodes = new Map(graph.nodes().map((node) => [node.name, node]));
  const ops = graph.modelOps.filter((op) => !isConstantOp(op));
  const origins = originsOf(ops, nodes);
  const leaves = leavesOf(graph.modelOps, nodes);

  const bags = [...nodes.values()].filter(({ op }) => op === 'embeddingBag');
  const tables = new Map(bags.map(({ label, inputs }) => [label, inputs?.[0]]));
  function opsOf(label: string): ModelOp[] {
    const [origin, table] = [origins.get(label), tables.get(label)];
    if (origin === undefined) return [];
    return table === undefined ? [origin] : opsBetween(ops, table, origin);
  }

  const regionsOf = new Map<ModelOp, number[]>();
  let regions = 0;
  const steps = (ran ?? []).map((step): Step => {
    const labels = labelsOf(step);
    const own = [...new Set(labels.map(wholeOf).flatMap(opsOf))];
    const region = labels.length > 1 || own.length > 1 ? ++regions : undefined;
    for (const op of own) regionsOf.set(op, (regionsOf.get(op) ?? []).concat(region ?? []));
    return { ...step, types: own.map(({ type }) => type), region };
  });

  const before = ops.map((op): Box => {
    const regions = regionsOf.get(op);
    const kind = regions?.length ? 'fused' : regions || !ran ? 'op' : 'spared';
    const detail = formatShape(nodes.get(op.outputs[0])?.shape ?? null);
    return { ...op, title: op.type, detail, kind, regions: regions ?? [] };
  });

  const made = new Set(steps.flatMap(({ outputs }) => outputs).filter(Boolean));
  const sources = sourcesOf(nodes, made);
  const after = steps.map(
    ({ op, inputs, outputs, types, region }): Box => ({
      outputs,
      inputs: inputs.filter(Boolean).flatMap(sources),
      title: op,
      detail: types.join(' + '),
      kind: region ? 'fused' : 'op',
      regions: region ? [region] : [],
    }),
  );
  const read = new Set(after.flatMap(({ inputs }) => inputs));

  const fused = new Set(steps.flatMap((step) => (step.region ? labelsOf(step) : [])));
  return {
    opCount: ops.length,
    before: [...leaves.map(leaf), ...before],
    after: [...leaves.filter(({ name }) => read.has(name)).map(leaf), ...after],
    steps,
    /** The results that fusion keeps from ever existing. A view would take no room anyway. */
    skipped: [...nodes.values()].flatMap(({ name, label = '', op = '' }) =>
      fused.has(label) && !made.has(name) && !/^(reshape|(un)?squeeze)$/.test(op) ? name : [],
    ),
  };
}
