#include "kernels/accumulate.h"

#include <algorithm>
#include <utility>

#include "core/tuning.h"
#include "kernels/masks.h"
#include "kernels/reducers.h"

namespace strew {
namespace {

// Reduces `kCount` values into a record: whole vectors first, and then halves of one. With
// `kEndsInOne` the last value is 1, whatever `values` has there.
template <size_t kCount, bool kEndsInOne, class Op, class Total, class T>
HWY_INLINE void Update(Total* record, const T* values) {
  if constexpr (kCount == 1 && std::is_same_v<Op, SumOf>) {
    *record += kEndsInOne ? T{1} : *values;
  } else if constexpr (kCount > 0) {
    constexpr size_t kStep = kCount >= kLanes<Total> ? kLanes<Total> : kCount >= 2 ? 2 : 1;
    const hn::FixedTag<Total, kStep> d;
    auto given = hn::LoadU(hn::FixedTag<T, kStep>(), values);
    if constexpr (kEndsInOne && kStep == kCount) given = hn::InsertLane(given, kStep - 1, T{1});
    if constexpr (std::is_same_v<Total, T>) {
      hn::StoreU(Op{}(hn::LoadU(d, record), given), d, record);
    } else {
      hn::StoreU(Op{}(hn::LoadU(d, record), hn::PromoteTo(d, given)), d, record);
    }
    Update<kCount - kStep, kEndsInOne, Op>(record + kStep, values + kStep);
  }
}

// Reduces `kCount` columns, from `first` on, of every pick.
template <class Total, class T, class Op, size_t kCount, bool kEndsInOne>
HWY_NOINLINE void AccumulateColumns(const Accumulation& job, size_t first) {
  constexpr size_t kWidth = kCount - (kEndsInOne ? 1 : 0);
  auto* const table = reinterpret_cast<Total*>(job.table) + first;
  const auto* values = reinterpret_cast<const T*>(job.updates) + first;
  const size_t stride = job.stride;
  const size_t width = job.width;
  const uint32_t* rows = job.rows;
  const uint32_t* const end = rows + job.count;
  // The usual records are unrolled: those of 32-bit values and of float sums, in a single pass.
  constexpr bool kIsUsual =
      sizeof(T) == 4 || (std::is_same_v<T, double> && std::is_same_v<Op, SumOf>);
  if (kIsUsual && kWidth > 0 && width == kWidth && stride == kCount) {
    for (const uint32_t* const last = end - job.count % 4; rows != last;
         rows += 4, values += 4 * kWidth) {
#pragma clang loop unroll(full)
      for (size_t i = 0; i < 4; ++i)
        Update<kCount, kEndsInOne, Op>(table + rows[i] * kCount, values + i * kWidth);
    }
  }
  for (; rows != end; ++rows, values += width)
    Update<kCount, kEndsInOne, Op>(table + *rows * stride, values);
}

// Takes as many of the columns from `first` on as it has a loop for, and returns how many that is.
template <class Total, class T, class Op, size_t kCount>
HWY_INLINE size_t AccumulateUpTo(const Accumulation& job, size_t first, size_t left) {
  if constexpr (kCount > 1) {
    if (left < kCount) return AccumulateUpTo<Total, T, Op, kCount - 1>(job, first, left);
  }
  if (job.adds_ones && left == kCount) {
    AccumulateColumns<Total, T, Op, kCount, true>(job, first);
  } else {
    AccumulateColumns<Total, T, Op, kCount, false>(job, first);
  }
  return kCount;
}

// A record that is too wide for any loop takes several passes, while its picks are in cache.
template <class Total, class T, class Op>
void Accumulate(const Accumulation& job) {
  constexpr size_t kWidest = !std::is_same_v<T, float> ? 2 : std::is_same_v<Op, SumOf> ? 5 : 4;
  const size_t columns = job.width + (job.adds_ones ? 1 : 0);
  for (size_t first = 0; first < columns;)
    first += AccumulateUpTo<Total, T, Op, kWidest>(job, first, columns - first);
}

}  // namespace

AccumulateKernel AccumulateKernelFor(Reduce reduce, DType updates, DType table) {
  if (updates == DType::kFloat32 && table != updates) return Accumulate<double, float, SumOf>;
  if (updates == DType::kInt32 && table != updates) return Accumulate<int64_t, int32_t, SumOf>;
  if (table != updates) return Accumulate<uint64_t, uint32_t, SumOf>;
  return WithReducer(reduce, [table]<class Op>(Op /*op*/) {
    return WithWideLane<Op::kSigned>(table, []<class T>(T /*lane*/) -> AccumulateKernel {
      constexpr bool kWidens = std::is_same_v<T, float> && std::is_same_v<Op, SumOf>;
      return Accumulate<std::conditional_t<kWidens, double, T>, T, Op>;
    });
  });
}

void AccumulateWithSkips(AccumulateKernel kernel, Accumulation job, size_t update_bytes,
                         uint32_t spare_row) {
  alignas(16) uint32_t rows[tuning::kResolvedBlock];
  const uint32_t* given = std::exchange(job.rows, rows);
  for (size_t left = job.count; left > 0; left -= job.count) {
    job.count = std::min(left, tuning::kResolvedBlock);
    SendSkipsToSpares(given, job.count, spare_row, rows);
    kernel(job);
    given += job.count;
    job.updates += job.count * update_bytes;
  }
}

}  // namespace strew
