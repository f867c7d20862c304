#include "indexing/messages.h"

#include "core/error.h"

namespace strew {
namespace {

Piece PieceOf(IntegerBits integer) {
  if (integer.dtype == DType::kUint64) return static_cast<uint64_t>(integer.bits);
  return integer.bits;
}

}  // namespace

String DescribeBadIndex(const Shape& shape, size_t at, IntegerBits index, int axis, int64_t size) {
  Dims position = shape;
  for (int other = 0; other < shape.rank(); ++other) {
    position[other] = static_cast<int64_t>(at / shape.Count(other + 1)) % shape[other];
  }
  const bool could_wrap = IsSignedInteger(index.dtype) && index.bits < 0 && index.bits >= -size;
  return Format("{} is {}, outside axis {} of size {}{}",
                position.rank() > 0 ? Piece(position) : Piece(""), PieceOf(index), axis, size,
                could_wrap ? " (bounds: 'fromEnd' counts from the end)" : "");
}

String DescribeBadOffset(size_t at, IntegerBits offset, int64_t before, int64_t id_count) {
  const bool is_in_order = offset.bits >= before && offset.bits <= (at == 0 ? 0 : id_count);
  if (is_in_order) {
    return Format("offsets[{}] is {}, but with includeLastOffset the last must be the {} ids", at,
                  PieceOf(offset), id_count);
  }
  if (at == 0)
    return Format("offsets[0] is {}, but the first bag must start at 0", PieceOf(offset));
  return Format("offsets[{}] is {}, but must be from the offset before it, {}, to the {} ids", at,
                PieceOf(offset), before, id_count);
}

}  // namespace strew
