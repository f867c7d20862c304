#include "graph/gpu_region.h"

#include <algorithm>
#include <bit>

#include "core/error.h"

namespace strew {
namespace {

using enum Opcode;

// Several threads share a reduction along the last axis. Along another, each thread walks the whole
// axis, and the results must fit in workgroup memory. Ops have kernels of their own for the rest.
bool IsShort(const AxisSplit& split) {
  return split.inner == 1 ? split.length <= 2048 : split.length <= 64 && split.inner <= 256;
}

// WGSL has no 64-bit types. Where a formula uses them for an exact sum, quotient or comparison, the
// kernel gets that precision in other ways. Any other function may need their range.
bool NeedsWideType(const Instruction& x) {
  return x.opcode == kMap && SizeOf(x.dtype) > 4 && x.function.binary != Binary::kDiv;
}

bool CanPrint(const Instruction& instruction) {
  if (instruction.IsSink() || instruction.is_exact || instruction.opcode == kDecode ||
      NeedsWideType(instruction)) {
    return false;
  }
  return !ReducesWithinRows(instruction) || IsShort(instruction.split);
}

String Describe(const Addressing& addressing) {
  Joined coordinates(",");
  for (int axis = 0; axis < addressing.depth; ++axis)
    coordinates.Add(Format("[{},{}]", addressing.sizes[axis], addressing.strides[axis]));
  Joined base(",");
  for (int axis = 0; axis < addressing.base.rank; ++axis)
    base.Add(Format("[{},{}]", addressing.base.dims[axis], addressing.base.strides[0][axis]));
  return Format(R"({"batches":1,"planes":{},"rows":{},"picks":{},"width":{},"depth":{},)"
                R"("firstAxis":{},"coordinates":[{}],"base":[{}]})",
                addressing.planes, addressing.rows, addressing.picks, addressing.width,
                addressing.depth, addressing.first_axis, coordinates.text(), base.text());
}

// The low word first. JSON's numbers cannot hold 64 bits.
String WordsOf(Element bits) {
  return Format("[{},{}]", static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32));
}

String Describe(const Instruction& x, const IndexOrigin* origin) {
  Joined operands(",");
  for (const InstructionId operand : x.operands) {
    if (operand != kNoInstruction) operands.Add(operand);
  }
  const auto number = [](auto enumerator) { return static_cast<int>(enumerator); };
  Joined fields(",");
  fields.Add(Format(R"("opcode":{},"dtype":"{}","size":{},"rows":{},"operands":[{}])",
                    number(x.opcode), x.dtype, x.size, x.rows, operands.text()));
  fields.Add(Format(R"("input":{},"output":{},"constant":{},"fill":{},"function":[{},{},{}])",
                    x.input, x.output, WordsOf(x.constant), WordsOf(x.fill),
                    number(x.function.kind), number(x.function.unary), number(x.function.binary)));
  fields.Add(Format(R"("split":[{},{},{}],"columns":[{},{},{}],"reduce":"{}","leastNorm":{})",
                    x.split.outer, x.split.length, x.split.inner, x.columns.first, x.columns.count,
                    x.columns.stride, kReduceNames[number(x.reduce)],
                    std::bit_cast<uint32_t>(static_cast<float>(x.least_norm))));
  if (origin != nullptr) {
    fields.Add(Format(
        R"("indices":{"op":"{}","name":"{}","dims":{},"bounds":"{}","addressing":{}})", origin->op,
        origin->input, origin->shape, kBoundsNames[number(x.bounds)], Describe(*x.addressing)));
  }
  return Format("{{}}", fields.text());
}

}  // namespace

bool ReducesWithinRows(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  return opcode == kReduce || opcode == kArgmax || opcode == kNormalize;
}

bool AdaptToGpu(Formula& formula, InstructionId result) {
  if (result == kNoInstruction) return false;
  Instruction& last = formula.instructions[result];
  if (last.opcode == kTotal) {
    last.opcode = kReduce;
    last.rows = 1;
  }
  return SizeOf(last.dtype) <= 4 && std::ranges::all_of(formula.instructions, CanPrint);
}

GpuRegion DescribeForGpu(std::span<const Instruction> instructions,
                         std::span<const IndexOrigin> origins) {
  GpuRegion region;
  region.instructions.Append(instructions);
  Joined list(",");
  for (InstructionId id = 0; const Instruction& instruction : instructions) {
    const auto origin = std::ranges::find(origins, id++, &IndexOrigin::resolve);
    list.Add(Describe(instruction, origin != origins.end() ? &*origin : nullptr));
  }
  region.description = Format("[{}]", list.text());
  return region;
}

}  // namespace strew
