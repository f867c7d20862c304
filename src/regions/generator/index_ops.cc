#include "regions/generator/index_ops.h"

#include <limits>

#include "indexing/accumulators.h"
#include "regions/generator/row_ops.h"

namespace strew::generator {

using enum DType;
using enum Op;

// Saturates to int32, so an index that was out of range stays so, on the same side.
Quad IndexOps::NarrowIndex(Quad index, DType dtype) {
  const NodeId most = loop_.Splat(std::numeric_limits<int32_t>::max());
  if (dtype == kUint32) return {loop_.Apply(kI32x4MinU, index.low, most)};
  if (!IsWide(dtype)) return index;
  const auto sign_of = [&](NodeId x) { return loop_.Apply(kI32x4ShrS, x, loop_.Integer(31)); };
  const NodeId low = arithmetic_.LowWords(index);
  const NodeId high = arithmetic_.HighWords(index);
  const NodeId sign = dtype == kInt64 ? sign_of(high) : loop_.Splat(0);
  const NodeId fits = loop_.Apply(kAnd, loop_.Apply(kI32x4Eq, high, sign),
                                  loop_.Apply(kI32x4Eq, sign_of(low), sign));
  return {loop_.Apply(kBitselect, low, loop_.Apply(kXor, most, sign), fits)};
}

FourRows IndexOps::Resolve(const Instruction& resolve, const FourRows& indices) {
  const Addressing& addressing = *resolve.addressing;
  const auto depth = static_cast<size_t>(addressing.depth);
  const auto splat = [&](uint32_t value) { return loop_.Apply(kSplat, loop_.Argument(value)); };
  Array<FourRows> coordinates;
  for (size_t axis = 0; axis < depth; ++axis)
    coordinates.push_back(depth == 1 ? indices : SliceAt(indices, {0, depth, 1}, axis));

  const auto resolve_four = [&](const Quad* given, bool wants_outside) -> Quad {
    NodeId row = kNoNode;
    NodeId is_outside = kNoNode;
    for (size_t axis = 0; axis < depth; ++axis) {
      const NodeId size = splat(addressing.sizes[axis]);
      // Unless negative indices have a meaning, any 32 bits can be checked as unsigned.
      const bool is_checked_as_is =
          indices.dtype == kUint32 && !Wraps(resolve.bounds) && !Clamps(resolve.bounds);
      NodeId index = (is_checked_as_is ? given[axis] : NarrowIndex(given[axis], indices.dtype)).low;
      if (Wraps(resolve.bounds)) {
        const NodeId is_negative = loop_.Apply(kI32x4ShrS, index, loop_.Integer(31));
        index = loop_.Apply(kI32x4Add, index, loop_.Apply(kAnd, is_negative, size));
      }
      if (Clamps(resolve.bounds)) {
        index = loop_.Apply(kI32x4MinS, loop_.Apply(kI32x4MaxS, index, loop_.Splat(0)),
                            splat(addressing.sizes[axis] - 1));
      }
      const NodeId is_beyond = loop_.Apply(kI32x4LeU, size, index);
      is_outside = axis == 0 ? is_beyond : loop_.Apply(kOr, is_outside, is_beyond);
      if (addressing.strides[axis] != 1)
        index = loop_.Apply(kI32x4Mul, index, splat(addressing.strides[axis]));
      row = axis == 0 ? index : loop_.Apply(kI32x4Add, row, index);
    }
    if (wants_outside) return {is_outside};
    return {resolve.bounds == Bounds::kSkip ? loop_.Apply(kOr, row, is_outside) : row};
  };

  if (resolve.bounds != Bounds::kSkip && !Clamps(resolve.bounds)) {
    const FourRows outside = lanes_.Map(
        kBool, coordinates, [&](const Quad* given) { return resolve_four(given, true); }, false);
    lanes_.FailIfAny(outside);
  }
  return lanes_.Map(
      kUint32, coordinates, [&](const Quad* given) { return resolve_four(given, false); }, false);
}

Array<NodeId> IndexOps::Addresses(const FourRows& row_numbers, NodeId table, size_t row_bytes) {
  const NodeId bytes = loop_.Integer(static_cast<uint32_t>(row_bytes));
  const auto advance = [&](NodeId address, NodeId rows, uint8_t lane) {
    const NodeId number = lanes_.Scalar({rows, lane}, kUint32);
    return loop_.Apply(kI32Add, address, loop_.Apply(kI32Mul, number, bytes));
  };
  Array<NodeId> addresses;
  for (const auto [rows, lane] : row_numbers.elements) {
    // The neighbours of a cell in a grid are `cell + 1`, `cell + width` and so on. Moving each
    // fixed step into the table's address lets them share the cell's offset. Addresses wrap as the
    // sum of the row numbers does, so this is the address of the very row that was checked.
    const Node sum = loop_[rows];
    const bool is_step = sum.op == kI32x4Add && loop_[sum.operands[1]].is_invariant;
    addresses.push_back(is_step
                            ? advance(advance(table, sum.operands[1], lane), sum.operands[0], lane)
                            : advance(table, rows, lane));
  }
  return addresses;
}

// Some engines take several instructions to load or store part of a vector, so a single total is
// added as a scalar.
void IndexOps::AddScalar(NodeId address, size_t offset, DType total, Lane update, DType dtype) {
  NodeId term = lanes_.Scalar(update, dtype);
  if (SizeOf(dtype) < SizeOf(total)) {
    term = loop_.Apply(dtype == kFloat32 ? kF64FromF32
                       : dtype == kInt32 ? kI64FromI32S
                                         : kI64FromI32U,
                       term);
  }
  const ScalarOps ops = ScalarOpsOf(total);
  const Op add = total == kFloat64 ? kF64Add : IsWide(total) ? kI64Add : kI32Add;
  loop_.Store(ops.store, address, offset,
              loop_.Apply(add, loop_.Reload(ops.load, address, offset), term));
}

// For each pick in turn, updates its record in the table: a vector of columns at a time, then
// halves of one.
void IndexOps::Accumulate(const Instruction& x, std::span<const NodeId> addresses,
                          const FourRows& updates) {
  const size_t size = SizeOf(x.dtype);
  const size_t picks = addresses.size() / 4;
  const size_t columns = updates.width / picks;
  const Op widen = updates.dtype == kFloat32 ? kPromote
                   : updates.dtype == kInt32 ? kExtend32To64S
                                             : kExtend32To64U;
  for (size_t pick = 0; pick < addresses.size(); ++pick) {
    for (size_t column = 0, bytes = 16; column < columns; column += bytes / size) {
      while (bytes > (columns - column) * size) bytes /= 2;
      const size_t row = pick / picks;
      const size_t first = pick % picks * columns + column;
      if (bytes == size && IsSum(x.reduce)) {
        AddScalar(addresses[pick], column * size, x.dtype, updates.At(row, first), updates.dtype);
        continue;
      }
      NodeId update = lanes_.Run(updates, row, first, bytes / size);
      if (SizeOf(updates.dtype) < size) update = loop_.Apply(widen, update);
      const NodeId old = loop_.Reload(LoadOf(bytes), addresses[pick], column * size);
      loop_.Store(StoreOf(bytes), addresses[pick], column * size,
                  arithmetic_.CombineVectors(BinaryOf(x.reduce), x.dtype, old, update));
    }
  }
}

}  // namespace strew::generator
