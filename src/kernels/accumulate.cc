#include "kernels/accumulate.h"

#include <algorithm>
#include <utility>

#include "core/tuning.h"
#include "kernels/reducers.h"

namespace strew {
namespace {

// Reduces `kCount` values into a record: whole vectors first, and then halves of one.
template <size_t kCount, class Op, class Total, class T>
HWY_INLINE void Update(Total* record, const T* values) {
  if constexpr (kCount > 0) {
    constexpr size_t kStep = kCount >= kLanes<Total> ? kLanes<Total> : kCount >= 2 ? 2 : 1;
    const hn::FixedTag<Total, kStep> d;
    const auto given = hn::LoadU(hn::FixedTag<T, kStep>(), values);
    if constexpr (kStep == 1 && std::is_same_v<Op, SumOf>) {
      *record += *values;  // Engines address a scalar more cheaply than one lane of a vector.
    } else if constexpr (std::is_same_v<Total, T>) {
      hn::StoreU(Op{}(hn::LoadU(d, record), given), d, record);
    } else {
      hn::StoreU(Op{}(hn::LoadU(d, record), hn::PromoteTo(d, given)), d, record);
    }
    Update<kCount - kStep, Op>(record + kStep, values + kStep);
  }
}

// Reduces `kWidth` columns, from `first` on, of every pick.
template <class Total, class T, class Op, size_t kWidth>
HWY_NOINLINE void AccumulateColumns(const Accumulation& job, size_t first) {
  auto* const table = reinterpret_cast<Total*>(job.table) + first;
  const auto* values = reinterpret_cast<const T*>(job.updates) + first;
  const size_t stride = job.stride;
  const size_t width = job.width;
  const uint32_t* rows = job.rows;
  const uint32_t* const end = rows + job.count;
  if (width == kWidth) {
    for (const uint32_t* const last = end - job.count % 4; rows != last;
         rows += 4, values += 4 * kWidth) {
#pragma clang loop unroll(full)
      for (size_t i = 0; i < 4; ++i)
        Update<kWidth, Op>(table + rows[i] * stride, values + i * kWidth);
    }
  }
  for (; rows != end; ++rows, values += width) Update<kWidth, Op>(table + *rows * stride, values);
}

// A record that has no loop of its own takes several passes, of up to four columns each.
template <class Total, class T, class Op>
void Accumulate(const Accumulation& job) {
  constexpr bool kIsCommon = std::is_same_v<T, float>;
  for (size_t first = 0; first < job.width;) {
    const size_t left = job.width - first;
    const auto take = [&]<size_t kWidth>() {
      AccumulateColumns<Total, T, Op, kWidth>(job, first);
      first += kWidth;
    };
    if (kIsCommon && left >= 3) {
      if constexpr (kIsCommon) {
        left == 3 ? take.template operator()<3>() : take.template operator()<4>();
      }
    } else {
      left == 1 ? take.template operator()<1>() : take.template operator()<2>();
    }
  }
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
  const Full<uint32_t> d;
  const auto spare = hn::Set(d, spare_row);
  alignas(16) uint32_t rows[tuning::kResolvedBlock];
  const uint32_t* given = std::exchange(job.rows, rows);
  for (size_t left = job.count; left > 0; left -= job.count) {
    job.count = std::min(left, tuning::kResolvedBlock);
    for (size_t i = 0; i < job.count; i += 8) {
      hn::Store(hn::Min(hn::LoadU(d, given + i), spare), d, rows + i);
      hn::Store(hn::Min(hn::LoadU(d, given + i + 4), spare), d, rows + i + 4);
    }
    kernel(job);
    given += job.count;
    job.updates += job.count * update_bytes;
  }
}

}  // namespace strew
