// A formula is one op written as instructions. An op that has one can be fused: formulas whose
// results can be divided into the same rows are joined into a region.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>

#include "core/array.h"
#include "core/tensor.h"
#include "regions/instruction.h"

namespace strew {

struct TypedKernel;

// Each method appends the instructions that it needs, and returns the one that has the result.
class Formula {
 public:
  // `inputs` are the op's. None may be empty, and they must stay alive while the formula is built.
  explicit Formula(std::span<const Tensor* const> inputs = {}) : inputs_(inputs) {}

  InstructionId Add(const Instruction& instruction);
  const Instruction& operator[](InstructionId id) const { return instructions[id]; }

  // An input that is read a block at a time, so another op of the same region may produce it.
  InstructionId ByRows(size_t slot);
  // An input that any block may read anywhere, such as a gather's table. It is invariant.
  InstructionId Whole(size_t slot);
  // An input converted to `dtype` and broadcast to `shape`.
  InstructionId Broadcast(size_t slot, const Shape& shape, DType dtype);
  // `size` copies of one value.
  InstructionId Constant(Element value, DType dtype, size_t size);

  InstructionId Cast(InstructionId x, DType dtype);
  // These two match the eager ops: they convert their operands, and give a result of `dtype`. Like
  // all element-wise instructions, they take operands of equal size.
  InstructionId Combine(Binary op, InstructionId a, InstructionId b, DType dtype);
  // The step of Combine that runs the kernel. `a` and `b` have the dtypes that it reads.
  InstructionId Apply(Binary op, const TypedKernel& chosen, InstructionId a, InstructionId b);
  InstructionId Transform(Unary op, InstructionId x, DType dtype);
  // These two convert nothing, so the values must already share a dtype.
  InstructionId Select(InstructionId condition, InstructionId a, InstructionId b);
  InstructionId Clip(InstructionId x, InstructionId least, InstructionId most);

  InstructionId Repeat(InstructionId x, const AxisSplit& split);
  // Reduces along the middle axis of `split`. The result's dtype is at least 32 bits wide.
  InstructionId ReduceRows(InstructionId x, const AxisSplit& split, Reduce reduce);
  // The row numbers that the indices in input `slot` pick.
  InstructionId Resolve(size_t slot, const Addressing& addressing, Bounds bounds);
  // The same for ids of a single table, with those left out where the input `mask_slot` is false.
  // The result has Bounds::kSkip.
  InstructionId ResolveMasked(size_t slot, size_t mask_slot, const Addressing& addressing,
                              Bounds bounds);

  Array<Instruction> instructions;

 private:
  InstructionId Map(MapFunction function, MapKernel kernel, DType dtype,
                    std::initializer_list<InstructionId> operands);
  InstructionId RowNumbers(InstructionId indices, const Addressing& addressing, Bounds bounds);
  InstructionId Tile(InstructionId x, size_t times);

  std::span<const Tensor* const> inputs_;
};

}  // namespace strew
