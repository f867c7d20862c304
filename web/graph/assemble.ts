// Hands recorded instructions to C++: one at a time for their shapes, or all of them for a program.
import { dtypeNames } from '../dtypes.js';
import { writeAttrs } from '../runtime/attr-memory.js';
import { outputOf, writeCall } from '../runtime/dispatch.js';
import type { Flat } from '../runtime/flatten.js';
import type { Attrs, OpSchema } from '../runtime/schema.js';
import { bindings, checked } from '../runtime/wasm.js';
import { dimsAt, dtypeAt, type Inputs, type Tensor } from '../tensor.js';
import { Builder } from './builder.js';
import { Executable } from './executable.js';
import { ByNumber, storeNumber } from './feeds.js';
import type { Instruction, ValueType } from './recording.js';

const label = 'compile';

/** A C++ tensor with the dtype and shape of `tensor` but no storage, which is all that a plan reads. */
function describe({ dtype, dims }: Tensor): { handle: number } {
  writeAttrs({ shape: dims });
  return { handle: checked(label, bindings._strew_create(dtypeNames.indexOf(dtype), 0)) };
}

/** @internal The types of an op's results. It fails as the eager call would for its shapes and dtypes. */
export function planResults(name: string, op: OpSchema, inputs: Inputs, attrs: Attrs): ValueType[] {
  const device = inputs.some((input) => input?.device === 'webgpu') ? 'webgpu' : 'wasm';
  const described: ({ handle: number } | undefined)[] = [];
  let longList: Tensor | undefined;
  try {
    for (const input of inputs) described.push(input && describe(input));
    longList = writeCall(name, op, described, attrs);
    checked(name, bindings._strew_plan(op.number, inputs.length));
    return op.outputs.map((_, at) => {
      const planned = outputOf(inputs, at);
      return { dtype: dtypeAt(planned), dims: dimsAt(planned), device };
    });
  } finally {
    longList?.dispose();
    for (const input of described) if (input) bindings._strew_release(input.handle);
  }
}

/**
 * @internal Compiles a whole recording. `constants` has an entry for each instruction that takes a
 * value in: the number to build into the program, or undefined if each run feeds the value.
 */
export function assemble(
  instructions: readonly Instruction[],
  constants: readonly (Flat | undefined)[],
): Executable {
  const builder = new Builder(label);
  const graph = builder.handle;
  /** The graph's node for each value of the recording. Nodes count from 1, as handles are never 0. */
  const nodes: { handle: number }[] = [];
  let nodeCount = 0;
  const nextNode = () => ({ handle: ++nodeCount });

  /** Makes a call that reads the instruction from the exchange block. */
  function withInstruction<T>({ inputs, attrs }: Instruction, call: (count: number) => T): T {
    const handles = inputs.map((value) => (value < 0 ? undefined : nodes[value]));
    const longList = writeCall(label, { outputs: [] }, handles, attrs);
    try {
      return checked(undefined, call(inputs.length));
    } finally {
      longList?.dispose();
    }
  }

  function addConstant(number: Flat): { handle: number } {
    const tensor = storeNumber(number);
    try {
      checked(label, bindings._strew_add_constant(graph, tensor.handle));
      return nextNode();
    } finally {
      tensor.dispose();
    }
  }

  try {
    const constantNodes = new ByNumber<{ handle: number }>();
    let taken = 0;
    for (const instruction of instructions.slice(0, -1)) {
      const { opcode, outputs } = instruction;
      const constant = typeof opcode === 'object' ? undefined : constants[taken++];
      if (constant !== undefined) {
        nodes.push(constantNodes.get(constant, () => addConstant(constant)));
        continue;
      }
      if (typeof opcode === 'object') {
        withInstruction(instruction, (count) =>
          bindings._strew_add_call(graph, opcode.number, count),
        );
        instruction.blames?.forEach((blame, slot) => {
          if (blame) bindings._strew_blame(graph, slot, blame.op.number, blame.slot);
        });
      } else {
        const { dtype } = outputs[0] as ValueType;
        checked(label, bindings._strew_add_input(graph, dtypeNames.indexOf(dtype)));
      }
      nodes.push(...outputs.map(nextNode));
    }
    const last = instructions.at(-1) as Instruction;
    const program = withInstruction(last, (count) => bindings._strew_compile(graph, count));
    const feedCount = constants.filter((constant) => constant === undefined).length;
    return new Executable(program, feedCount, last.inputs.length);
  } finally {
    builder.free();
  }
}
