// A scatter spends most of its time on the overhead of each pick, so the commonest narrow widths
// have loops of their own, in which the width is a constant.
#include "kernels/scatter.h"

#include <algorithm>

#include "kernels/reducers.h"
#include "kernels/row_copier.h"
#include "kernels/totals.h"
#include "kernels/watched_sum.h"

namespace strew {
namespace {

// Calls `update(out_row, source_row, pick)` for each pick whose row is in range. If `kMayGather` is
// false, `from` must be null, and the test for it is compiled out.
template <bool kMayGather, size_t kUnroll = 1, class Update>
HWY_INLINE void ForEachPick(const RowScatter& scatter, size_t row_bytes, size_t source_row_bytes,
                            const Update& update) {
  // A local copy, so that its fields need not be reloaded after each store.
  const RowScatter job = scatter;
  uint8_t* out = job.out + job.first_row * row_bytes;
  const uint8_t* source = job.source;
  for (size_t plane = 0; plane < job.planes; ++plane) {
    const auto take = [&](size_t pick) __attribute__((always_inline)) {
      const uint32_t row = job.to[pick] - job.first_row;
      if (HWY_UNLIKELY(row >= job.row_count)) return;
      const size_t source_row = kMayGather && job.from != nullptr ? job.from[pick] : pick;
      update(out + row * row_bytes, source + source_row * source_row_bytes, pick);
    };
    size_t pick = 0;
    for (; kUnroll > 1 && pick + kUnroll <= job.count; pick += kUnroll) {
#pragma clang loop unroll(full)
      for (size_t ahead = 0; ahead < kUnroll; ++ahead) take(pick + ahead);
    }
    for (; pick < job.count; ++pick) take(pick);
    if (plane + 1 == job.planes) break;
    out += job.plane_bytes;
    source += job.count * source_row_bytes;
  }
}

// Reduces `kCount` elements: whole vectors first, then a pair, then a single one. `Out` may be
// wider than `T`.
template <size_t kCount, class Op, bool kWeighted, class Out, class T>
HWY_INLINE void ReduceElements(Out* out, const T* source, T weight) {
  if constexpr (kCount > 0) {
    constexpr size_t kStep = kCount >= kLanes<Out> ? kLanes<Out> : kCount >= 2 ? 2 : 1;
    const hn::FixedTag<T, kStep> d;
    const hn::FixedTag<Out, kStep> d_out;
    auto value = hn::LoadU(d, source);
    if constexpr (kWeighted) value = hn::Mul(value, hn::Set(d, weight));
    if constexpr (std::is_same_v<Out, T>) {
      hn::StoreU(Op{}(hn::LoadU(d, out), value), d, out);
    } else {
      hn::StoreU(Op{}(hn::LoadU(d_out, out), hn::PromoteTo(d_out, value)), d_out, out);
    }
    ReduceElements<kCount - kStep, Op, kWeighted>(out + kStep, source + kStep, weight);
  }
}

template <class Op, bool kWeighted, class Out, class T>
HWY_INLINE void ReduceRow(Out* out, const T* source, size_t width, T weight) {
  const Out* const end = out + width;
  const auto reduce_by = [&]<size_t kCount>() __attribute__((always_inline)) {
    for (; static_cast<size_t>(end - out) >= kCount; out += kCount, source += kCount) {
      ReduceElements<kCount, Op, kWeighted>(out, source, weight);
    }
  };
  if constexpr (std::is_same_v<Out, float>) reduce_by.template operator()<16>();
  reduce_by.template operator()<kLanes<Out>>();
  reduce_by.template operator()<1>();
}

// `kWidth` is the row's width, or 0 if that is known only at run time. `kPlain` means that the job
// has neither `from` nor weights.
template <class Out, class T, class Op, size_t kWidth, bool kPlain>
HWY_NOINLINE void ReducePicks(const RowScatter& scatter) {
  const size_t width = kWidth > 0 ? kWidth : scatter.width;
  const auto* weights = reinterpret_cast<const T*>(scatter.weights);
  const auto update = [=](uint8_t* out_row, const uint8_t* source_row, size_t pick)
                          __attribute__((always_inline)) {
                            auto* out = reinterpret_cast<Out*>(out_row);
                            const auto* source = reinterpret_cast<const T*>(source_row);
                            // A weight of 1 is exact, and saves compiling a third version of each
                            // loop.
                            const T weight = kPlain || weights == nullptr ? T{1} : weights[pick];
                            if constexpr (kWidth > 0) {
                              ReduceElements<kWidth, Op, !kPlain>(out, source, weight);
                            } else {
                              ReduceRow<Op, !kPlain>(out, source, width, weight);
                            }
                          };
  constexpr bool kUnrolls =
      kWidth == 1 && kPlain && std::is_same_v<Out, float> && std::is_same_v<Op, SumOf>;
  ForEachPick<!kPlain, kUnrolls ? 4 : 1>(scatter, width * sizeof(Out), width * sizeof(T), update);
}

template <class Out, class T, class Op, bool kPlain>
HWY_INLINE void ReduceByWidth(const RowScatter& scatter) {
  // Narrow float32 rows, such as points and colours, have loops for each width. So do single values
  // of any dtype.
  constexpr bool kWidens = !std::is_same_v<Out, T>;
  constexpr bool kIsCommon =
      std::is_same_v<T, float> && !std::is_same_v<Op, ProductOf> && (kPlain || !kWidens);
  if constexpr (kIsCommon || kPlain) {
    if (scatter.width == 1) return ReducePicks<Out, T, Op, 1, kPlain>(scatter);
  }
  if constexpr (kIsCommon && (kPlain || std::is_same_v<Op, SumOf>)) {
    if (scatter.width == 2) return ReducePicks<Out, T, Op, 2, kPlain>(scatter);
    if (scatter.width == 3) return ReducePicks<Out, T, Op, 3, kPlain>(scatter);
    if (scatter.width == 4) return ReducePicks<Out, T, Op, 4, kPlain>(scatter);
    if constexpr (!kWidens && kPlain && std::is_same_v<Op, SumOf>) {
      if (scatter.width == 5) return ReducePicks<Out, T, Op, 5, kPlain>(scatter);
    }
  }
  ReducePicks<Out, T, Op, 0, kPlain && !kWidens && (kIsCommon || std::is_same_v<Op, SumOf>)>(
      scatter);
}

template <class Out, class T, class Op>
void ReduceAnyPicks(const RowScatter& scatter) {
  if (scatter.from == nullptr && scatter.weights == nullptr) {
    ReduceByWidth<Out, T, Op, true>(scatter);
  } else {
    ReduceByWidth<Out, T, Op, false>(scatter);
  }
}

template <size_t kWidth, bool kPlain>
HWY_NOINLINE size_t SumAndCount(const RowScatter& scatter, size_t pick, uint8_t* counters) {
  const RowScatter job = scatter;
  auto* out = reinterpret_cast<float*>(job.out);
  const auto* source = reinterpret_cast<const float*>(job.source);
  const auto* weights = reinterpret_cast<const float*>(job.weights);
  const auto add_pick = [&]() __attribute__((always_inline)) {
    const uint32_t row = job.to[pick];
    if (HWY_UNLIKELY(row == kSkipped)) return false;
    const size_t source_row = kPlain ? pick : job.from[pick];
    ReduceElements<kWidth, SumOf, !kPlain>(out + row * kWidth, source + source_row * kWidth,
                                           kPlain || weights == nullptr ? 1 : weights[pick]);
    return CompletesBlock(counters[row]);
  };
  while (kWidth == 1 && kPlain && pick + 4 <= job.count) {
#pragma clang loop unroll(full)
    for (size_t ahead = 0; ahead < 4; ++ahead, ++pick) {
      if (HWY_UNLIKELY(add_pick())) return pick;
    }
  }
  while (pick < job.count && HWY_LIKELY(!add_pick())) ++pick;
  return pick;
}

// Adds one vector of a weighted or plain row. Besides the totals, it watches that no value is so
// large that its product with a weight could wrap.
template <class D, bool kSigned, bool kWeighted>
class WatchedRowSum {
 public:
  using T = hn::TFromD<D>;

  explicit WatchedRowSum(T value_limit) : value_limit_(value_limit) {}

  HWY_INLINE void Add(T* out, const T* source, T weight) {
    const D d;
    auto term = hn::LoadU(d, source);
    if constexpr (kWeighted) {
      values_ = hn::Or(values_, kSigned ? hn::Add(term, hn::Set(d, value_limit_)) : term);
      term = hn::Mul(term, hn::Set(d, weight));
    }
    hn::StoreU(add_(hn::LoadU(d, out), term), d, out);
  }

  HWY_INLINE bool is_exact() const {
    const D d;
    const auto excess = hn::AndNot(hn::Set(d, 2 * value_limit_ - 1), values_);
    return add_.is_exact() && hn::AllTrue(d, hn::Eq(excess, hn::Zero(d)));
  }

 private:
  T value_limit_;
  hn::Vec<D> values_ = hn::Zero(D());
  WatchedSum<D, kSigned> add_;
};

// `kWidth` is 1, or 0 for any width. A `kPlain` job has neither `from` nor weights.
template <class T, bool kSigned, size_t kWidth, bool kPlain>
HWY_NOINLINE bool SumWatchedPicks(const RowScatter& scatter, int weight_bits) {
  const size_t width = kWidth > 0 ? kWidth : scatter.width;
  const auto* weights = reinterpret_cast<const T*>(scatter.weights);
  const int value_bits = 8 * static_cast<int>(sizeof(T)) - 2 - weight_bits;
  const T value_limit = T{1} << std::max(value_bits, 0);
  WatchedRowSum<Full<T>, kSigned, !kPlain> vectors(value_limit);
  WatchedRowSum<hn::FixedTag<T, 1>, kSigned, !kPlain> singles(value_limit);
  const auto update = [&](uint8_t* out_row, const uint8_t* source_row, size_t pick)
                          __attribute__((always_inline)) {
                            auto* out = reinterpret_cast<T*>(out_row);
                            const auto* source = reinterpret_cast<const T*>(source_row);
                            const T weight = kPlain || weights == nullptr ? T{1} : weights[pick];
                            size_t i = 0;
                            for (; i + kLanes<T> <= width; i += kLanes<T>)
                              vectors.Add(out + i, source + i, weight);
                            for (; i < width; ++i) singles.Add(out + i, source + i, weight);
                          };
  ForEachPick<!kPlain, kWidth == 1 ? 2 : 1>(scatter, width * sizeof(T), width * sizeof(T), update);
  return value_bits >= 0 && vectors.is_exact() && singles.is_exact();
}

template <class T, bool kSigned>
bool SumAnyWatchedPicks(const RowScatter& scatter, int weight_bits) {
  if (scatter.from != nullptr || scatter.weights != nullptr)
    return SumWatchedPicks<T, kSigned, 0, false>(scatter, weight_bits);
  return scatter.width == 1 ? SumWatchedPicks<T, kSigned, 1, true>(scatter, 0)
                            : SumWatchedPicks<T, kSigned, 0, true>(scatter, 0);
}

template <class T>
void DivideEach(T* rows, const uint32_t* counts, uint32_t extra, size_t count, size_t width) {
  const Full<T> d;
  if (width == 1) {
    const hn::Rebind<uint32_t, Full<T>> du;
    for (size_t i = 0; i < count; i += kLanes<T>) {
      const auto picks = hn::LoadU(du, counts + i);
      const auto divisors = hn::Max(hn::Add(picks, hn::Set(du, extra)), hn::Set(du, 1));
      hn::Vec<Full<T>> divisor;
      if constexpr (sizeof(T) == 4) {
        divisor = hn::ConvertTo(d, divisors);
      } else {
        divisor = hn::PromoteTo(d, divisors);
      }
      StoreUpTo(hn::Div(hn::LoadU(d, rows + i), divisor), d, rows + i, count - i);
    }
    return;
  }
  const hn::FixedTag<T, 1> single;
  for (size_t row = 0; row < count; ++row, rows += width) {
    if (counts[row] == 0) continue;
    const auto divisor = static_cast<T>(counts[row] + extra);
    size_t i = 0;
    for (; i + kLanes<T> <= width; i += kLanes<T>) {
      hn::StoreU(hn::Div(hn::LoadU(d, rows + i), hn::Set(d, divisor)), d, rows + i);
    }
    for (; i < width; ++i) {
      hn::StoreU(hn::Div(hn::LoadU(single, rows + i), hn::Set(single, divisor)), single, rows + i);
    }
  }
}

}  // namespace

void PutRows(const RowScatter& scatter) {
  WithCopier(scatter.row_bytes, [&]<class Copier>(Copier copy) {
    const size_t bytes = Copier::kBytes > 0 ? Copier::kBytes : scatter.row_bytes;
    const auto put = [=](uint8_t* out, const uint8_t* source, size_t /*pick*/) {
      copy(out, source, bytes);
    };
    // For a single value, the loop's overhead would cost more than the copy.
    if constexpr (Copier::kBytes == 4 || Copier::kBytes == 8) {
      if (scatter.from == nullptr && scatter.source_row_bytes == bytes)
        return ForEachPick<false, 4>(scatter, bytes, bytes, put);
    }
    ForEachPick<true>(scatter, bytes, scatter.source_row_bytes, put);
  });
}

ScatterKernel ScatterKernelFor(Reduce reduce, DType source, DType target) {
  if (reduce == Reduce::kReplace) return PutRows;
  if (source != target) return ReduceAnyPicks<double, float, SumOf>;
  const auto kernel_for = [source]<class Op>(Op /*op*/) -> ScatterKernel {
    return WithLane<Op::kSigned>(
        source, []<class T>(T /*lane*/) -> ScatterKernel { return ReduceAnyPicks<T, T, Op>; });
  };
  if (reduce == Reduce::kProd) return kernel_for(ProductOf{});
  return WithReducer(source == DType::kBool && reduce == Reduce::kSum ? Reduce::kMax : reduce,
                     kernel_for);
}

WatchedScatterKernel WatchedScatterKernelFor(DType dtype) {
  return WithWatchedLane(dtype, []<class T, bool kSigned>() -> WatchedScatterKernel {
    return SumAnyWatchedPicks<T, kSigned>;
  });
}

size_t SumUntilBlockIsFull(const RowScatter& scatter, size_t first, uint8_t* counters) {
  static constexpr decltype(&SumAndCount<1, true>) kPlainSums[kWidestCountedSum] = {
      SumAndCount<1, true>, SumAndCount<2, true>, SumAndCount<3, true>, SumAndCount<4, true>};
  if (scatter.from != nullptr) return SumAndCount<1, false>(scatter, first, counters);
  return kPlainSums[scatter.width - 1](scatter, first, counters);
}

void DivideRows(uint8_t* rows, DType dtype, const uint32_t* counts, uint32_t extra, size_t count,
                size_t width) {
  if (dtype == DType::kFloat32) {
    DivideEach(reinterpret_cast<float*>(rows), counts, extra, count, width);
  } else {
    DivideEach(reinterpret_cast<double*>(rows), counts, extra, count, width);
  }
}

}  // namespace strew
