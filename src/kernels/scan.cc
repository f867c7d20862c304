#include "kernels/scan.h"

#include "kernels/simd.h"

namespace strew {
namespace {

// A vector store may run past the end of its row. Columns are done from last to first, so those
// lanes are overwritten with the right values later.
template <class T>
void ScanAs(Scan scan) {
  constexpr size_t kStep = kLanes<T>;
  const Full<T> d;
  auto* totals = static_cast<T*>(scan.totals);
  const size_t size = scan.rows * scan.width;
  for (size_t plane = 0; plane < scan.planes; ++plane) {
    const T* source = static_cast<const T*>(scan.source) + plane * size;
    T* out = static_cast<T*>(scan.out) + plane * size;
    for (size_t vector = (scan.width + kStep - 1) / kStep; vector-- > 0;) {
      auto total = plane == 0 ? hn::Load(d, totals + vector * kStep) : hn::Zero(d);
      size_t at = vector * kStep;
      if (scan.width == 1) {
        total = hn::Broadcast<0>(total);
        for (; at + kStep <= size; at += kStep) {
          auto sums = hn::LoadU(d, source + at);
          sums = hn::Add(sums, hn::ShiftLeftLanes<1>(d, sums));
          if constexpr (kStep == 4) sums = hn::Add(sums, hn::ShiftLeftLanes<2>(d, sums));
          hn::StoreU(hn::Add(total, scan.is_exclusive ? hn::ShiftLeftLanes<1>(d, sums) : sums), d,
                     out + at);
          total = hn::Add(total, hn::Broadcast<kStep - 1>(sums));
        }
      }
      for (; at < size; at += scan.width) {
        const auto next = hn::Add(total, hn::LoadU(d, source + at));
        hn::StoreU(scan.is_exclusive ? total : next, d, out + at);
        total = next;
      }
      hn::Store(total, d, totals + vector * kStep);
    }
  }
}

}  // namespace

void ScanRows(const Scan& scan, DType dtype) {
  if (IsFloat(dtype)) return ScanAs<double>(scan);
  SizeOf(dtype) == 8 ? ScanAs<uint64_t>(scan) : ScanAs<uint32_t>(scan);
}

}  // namespace strew
