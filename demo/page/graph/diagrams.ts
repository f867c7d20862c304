// A graph's nodes and a run's steps, as the boxes of two diagrams.
import type { Device, GraphNode, ProgramStep } from 'strew';
import { formatShape } from '../shared/format.js';

export interface Box {
  /** The names of the nodes that it makes and reads. */
  outputs: string[];
  inputs: string[];
  title: string;
  detail: string;
  /** A `'spared'` op is one that no run needs: it was computed when compiling, or is unused. */
  kind: 'input' | 'constant' | 'op' | 'fused' | 'spared';
  device?: Device;
}

/** The labels of the ops that a step stands for. A name may hold a plus sign too. */
const labelsOf = ({ label }: ProgramStep): string[] => label.split(/(?<=_op_\d+)\+/);

const kindOf = (step: ProgramStep): Box['kind'] => (labelsOf(step).length > 1 ? 'fused' : 'op');

const leaf = ({ name, shape, kind }: GraphNode): Box => ({
  outputs: [name],
  inputs: [],
  title: name,
  detail: formatShape(shape),
  kind: kind === 'input' ? 'input' : 'constant',
});

/** Without steps, as when a run has failed, there is only the diagram from before. */
export function diagramsOf(nodes: GraphNode[], steps?: ProgramStep[]) {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const fates = new Map<string | undefined, Box['kind']>();
  for (const step of steps ?? []) {
    for (const label of labelsOf(step)) fates.set(label, kindOf(step));
  }

  // A bridge turns some constants, such as a list of axes, into attributes.
  const used = new Set(nodes.flatMap(({ inputs }) => inputs ?? []));
  const before = nodes
    .filter(({ kind, name }) => kind !== 'constant' || used.has(name))
    .map((node): Box => {
      if (node.op === undefined) return leaf(node);
      const kind = fates.get(node.label) ?? (steps ? 'spared' : 'op');
      return { ...leaf(node), inputs: node.inputs ?? [], title: node.op, kind };
    });

  const made = new Set(steps?.flatMap(({ outputs }) => outputs));
  const read = new Set(steps?.flatMap(({ inputs }) => inputs));
  const after = [
    ...nodes.filter(({ name }) => read.has(name) && !made.has(name)).map(leaf),
    ...(steps ?? []).map(
      (step): Box => ({
        outputs: step.outputs,
        inputs: step.inputs,
        title: step.op,
        detail: formatShape(byName.get(step.outputs[0])?.shape ?? null),
        kind: kindOf(step),
        device: step.device,
      }),
    ),
  ];

  /** The results that fusion keeps from ever existing. */
  const skipped = nodes.filter(
    ({ name, label }) => fates.get(label) === 'fused' && !made.has(name),
  );
  return { before, after, skipped: skipped.map(({ name }) => name) };
}
