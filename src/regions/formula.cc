#include "regions/formula.h"

#include <algorithm>

#include "dense/elementwise.h"

namespace strew {

using enum Opcode;
using enum MapFunction::Kind;

InstructionId Formula::Add(const Instruction& instruction) {
  instructions.push_back(instruction);
  return static_cast<InstructionId>(instructions.size() - 1);
}

InstructionId Formula::Whole(size_t slot) {
  const Tensor& x = *inputs_[slot];
  Instruction input{kInput, x.dtype, x.size(), 0};
  input.input = static_cast<int32_t>(slot);
  return Add(input);
}

InstructionId Formula::ByRows(size_t slot) {
  const InstructionId x = Whole(slot);
  instructions[x].rows = instructions[x].size;
  return x;
}

InstructionId Formula::Broadcast(size_t slot, const Shape& shape, DType dtype) {
  if (inputs_[slot]->size() == shape.Count()) return Cast(ByRows(slot), dtype);
  const Walk walk = BroadcastWalk(shape, inputs_.subspan(slot, 1));
  // An input that is broadcast along the first axis is the same for every row.
  const bool varies_by_row = walk.strides[0][0] != 0;
  InstructionId x = Cast(varies_by_row ? ByRows(slot) : Whole(slot), dtype);
  size_t inner = 1;
  for (int axis = walk.rank - 1; axis > 0; inner *= walk.dims[axis--]) {
    if (walk.strides[0][axis] == 0)
      x = Repeat(x, {instructions[x].size / inner, walk.dims[axis], inner});
  }
  return varies_by_row ? x : Tile(x, walk.dims[0]);
}

InstructionId Formula::Tile(InstructionId x, size_t times) {
  Instruction tile{kTile, instructions[x].dtype, instructions[x].size * times, times};
  tile.operands[0] = x;
  return Add(tile);
}

InstructionId Formula::Constant(Element value, DType dtype, size_t size) {
  Instruction constant{kConstant, dtype, 1, 0};
  constant.constant = value;
  return Tile(Add(constant), size);
}

InstructionId Formula::Cast(InstructionId x, DType dtype) {
  const Instruction& from = instructions[x];
  if (from.dtype == dtype) return x;
  Instruction cast{kCast, dtype, from.size, from.IsInvariant() ? 0 : from.size};
  cast.operands[0] = x;
  return Add(cast);
}

InstructionId Formula::Map(MapFunction function, MapKernel kernel, DType dtype,
                           std::initializer_list<InstructionId> operands) {
  const size_t size = instructions[*operands.begin()].size;
  Instruction map{kMap, dtype, size, size};
  map.function = function;
  map.kernel = kernel;
  std::ranges::copy(operands, map.operands);
  return Add(map);
}

InstructionId Formula::Combine(Binary op, InstructionId a, InstructionId b, DType dtype) {
  const TypedKernel chosen = ChooseKernel(op, instructions[a].dtype, instructions[b].dtype, dtype);
  return Cast(Apply(op, chosen, Cast(a, chosen.operands.a), Cast(b, chosen.operands.b)), dtype);
}

InstructionId Formula::Apply(Binary op, const TypedKernel& chosen, InstructionId a,
                             InstructionId b) {
  return Map({.kind = kBinary, .binary = op}, chosen.kernel, chosen.result, {a, b});
}

InstructionId Formula::Transform(Unary op, InstructionId x, DType dtype) {
  const DType read_as = ComputeType(dtype);
  return Cast(Map({kUnary, op}, UnaryKernel(op, read_as), read_as, {Cast(x, read_as)}), dtype);
}

InstructionId Formula::Select(InstructionId condition, InstructionId a, InstructionId b) {
  const DType dtype = instructions[a].dtype;
  return Map({kSelect}, SelectKernel(SizeOf(dtype)), dtype, {condition, a, b});
}

InstructionId Formula::Clip(InstructionId x, InstructionId least, InstructionId most) {
  const DType dtype = instructions[x].dtype;
  return Map({kClip}, ClipKernel(dtype), dtype, {x, least, most});
}

InstructionId Formula::Repeat(InstructionId x, const AxisSplit& split) {
  const Instruction& from = instructions[x];
  Instruction repeat{kRepeat, from.dtype, from.size * split.length,
                     from.IsInvariant() ? 0 : split.outer};
  repeat.operands[0] = x;
  repeat.split = split;
  return Add(repeat);
}

InstructionId Formula::ReduceRows(InstructionId x, const AxisSplit& split, Reduce reduce) {
  Instruction reduction{kReduce, WideComputeType(instructions[x].dtype), split.outer * split.inner,
                        split.outer};
  reduction.operands[0] = Cast(x, reduction.dtype);
  reduction.split = split;
  reduction.reduce = reduce;
  return Add(reduction);
}

InstructionId Formula::Resolve(size_t slot, const Addressing& addressing, Bounds bounds) {
  // With several planes, the region's rows are the planes, and all of them use the same picks.
  return RowNumbers(addressing.planes > 1 ? Whole(slot) : ByRows(slot), addressing, bounds);
}

InstructionId Formula::ResolveMasked(size_t slot, size_t mask_slot, const Addressing& addressing,
                                     Bounds bounds) {
  const InstructionId mask = Cast(ByRows(mask_slot), DType::kBool);
  const auto unless_masked = [&](InstructionId x, Element otherwise) {
    return Select(mask, x, Constant(otherwise, instructions[x].dtype, addressing.picks));
  };
  // An id that is left out must not fail the check, so 0 takes its place there.
  const InstructionId ids = Cast(ByRows(slot), WideComputeType(inputs_[slot]->dtype));
  const InstructionId checked = RowNumbers(unless_masked(ids, 0), addressing, bounds);
  return RowNumbers(unless_masked(checked, kSkipped), addressing, Bounds::kSkip);
}

InstructionId Formula::RowNumbers(InstructionId indices, const Addressing& addressing,
                                  Bounds bounds) {
  const bool is_invariant = instructions[indices].IsInvariant();
  Instruction resolve{kResolve, DType::kUint32, addressing.picks,
                      is_invariant ? 0 : addressing.picks};
  resolve.operands[0] = indices;
  resolve.bounds = bounds;
  resolve.addressing = {Shared<const Addressing>::Make(addressing)};
  return Add(resolve);
}

}  // namespace strew
