// The counting loops are scalar, because wasm's vectors have no scatter instruction.
#include "kernels/totals.h"

#include "core/indexing.h"
#include "kernels/simd.h"

namespace strew {
namespace {

// Calls `visit(double_tag, float_tag, i)` for each pair of columns, and with one-lane tags for an
// odd last column.
template <class Visit>
HWY_INLINE void ForEachPair(size_t width, const Visit& visit) {
  size_t i = 0;
  for (; i + 2 <= width; i += 2) visit(hn::FixedTag<double, 2>(), hn::FixedTag<float, 2>(), i);
  if (i < width) visit(hn::FixedTag<double, 1>(), hn::FixedTag<float, 1>(), i);
}

}  // namespace

void MoveToTotals(float* block, double* totals, size_t width) {
  ForEachPair(width, [&](auto wide, auto narrow, size_t i) {
    const auto part = hn::PromoteTo(wide, hn::LoadU(narrow, block + i));
    hn::StoreU(hn::Add(hn::LoadU(wide, totals + i), part), wide, totals + i);
    hn::StoreU(hn::Zero(narrow), narrow, block + i);
  });
}

void AddTotals(float* block, const double* totals, size_t width) {
  ForEachPair(width, [&](auto wide, auto narrow, size_t i) {
    const auto part = hn::PromoteTo(wide, hn::LoadU(narrow, block + i));
    hn::StoreU(hn::DemoteTo(narrow, hn::Add(hn::LoadU(wide, totals + i), part)), narrow, block + i);
  });
}

size_t FindFullBlocks(const uint32_t* rows, size_t count, uint8_t* counters, uint32_t* positions) {
  size_t found = 0;
  const auto take = [&](size_t pick) __attribute__((always_inline)) {
    const uint32_t row = rows[pick];
    if (HWY_LIKELY(row != kSkipped) && HWY_UNLIKELY(CompletesBlock(counters[row]))) {
      positions[found++] = static_cast<uint32_t>(pick);
    }
  };
  size_t pick = 0;
  for (; pick + 4 <= count; pick += 4) {
#pragma clang loop unroll(full)
    for (size_t ahead = 0; ahead < 4; ++ahead) take(pick + ahead);
  }
  for (; pick < count; ++pick) take(pick);
  return found;
}

bool MayFillBlock(const uint32_t* rows, size_t count, uint8_t* counters, int bits) {
  for (const uint32_t* const end = rows + count; rows != end; ++rows) {
    if (*rows != kSkipped && CompletesBlock(counters[HashOfRow(*rows, bits)])) return true;
  }
  return false;
}

}  // namespace strew
