#include "kernels/reduce.h"

#include "kernels/reducers.h"
#include "kernels/short_axis.h"

namespace strew {
namespace {

// Reduces four vectors, `stride` elements apart, as a tree. The caller's running total then has one
// operation to wait for instead of four.
template <class Op, class T>
HWY_INLINE hn::Vec<Full<T>> ReduceFour(const T* at, size_t stride) {
  const Full<T> d;
  const Op op;
  return op(op(hn::LoadU(d, at), hn::LoadU(d, at + stride)),
            op(hn::LoadU(d, at + 2 * stride), hn::LoadU(d, at + 3 * stride)));
}

template <class T, class Op>
void Across(void* results, const void* source, size_t runs, size_t length, uint64_t identity_bits) {
  if (std::is_same_v<T, float> && length > 0 && length <= kLongestShortRun) {
    constexpr Reduce kReduce = std::is_same_v<Op, SumOf>   ? Reduce::kSum
                               : std::is_same_v<Op, MaxOf> ? Reduce::kMax
                                                           : Reduce::kMin;
    return ReduceShortAxis(kReduce, static_cast<float*>(results), static_cast<const float*>(source),
                           {runs, length, 1});
  }
  constexpr size_t kStep = kLanes<T>;
  const Full<T> d;
  const Op op;
  const auto identity = hn::Set(d, ReadUnaligned<T>(&identity_bits));
  const auto in_tail = FirstLanes(d, length % kStep);
  auto* out = static_cast<T*>(results);
  const auto* at = static_cast<const T*>(source);
  for (size_t run = 0; run < runs; ++run) {
    auto total = identity;
    size_t left = length;
    for (; left >= 4 * kStep; left -= 4 * kStep, at += 4 * kStep)
      total = op(total, ReduceFour<Op>(at, kStep));
    for (; left >= kStep; left -= kStep, at += kStep) total = op(total, hn::LoadU(d, at));
    total = op(total, hn::IfThenElse(in_tail, hn::LoadU(d, at), identity));
    at += left;
    total = op(total, hn::Reverse(d, total));
    if constexpr (kStep == 4) total = op(total, hn::Reverse2(d, total));
    out[run] = hn::GetLane(total);
  }
}

template <class T, class Op>
void Down(void* results, const void* source, size_t stride, size_t rows, size_t width) {
  const Full<T> d;
  const Op op;
  auto* totals = static_cast<T*>(results);
  const auto* first = static_cast<const T*>(source);
  // Taking a row from each quarter makes four long streams, which the processor's prefetcher can
  // follow.
  const size_t quarter = rows / 4;
  const auto four_at = [&](size_t row, size_t i) __attribute__((always_inline)) {
    return ReduceFour<Op>(first + row * stride + i, quarter * stride);
  };
  if (width <= kLanes<T>) {
    // In memory, a lone total would make each row wait for the store of the row before.
    auto total = hn::Load(d, totals);
    for (size_t row = 0; row < quarter; ++row) total = op(total, four_at(row, 0));
    hn::Store(total, d, totals);
  } else {
    for (size_t row = 0; row < quarter; ++row) {
      for (size_t i = 0; i < width; i += kLanes<T>)
        hn::Store(op(hn::Load(d, totals + i), four_at(row, i)), d, totals + i);
    }
  }
  for (size_t row = 4 * quarter; row < rows; ++row) {
    for (size_t i = 0; i < width; i += kLanes<T>) {
      hn::Store(op(hn::Load(d, totals + i), hn::LoadU(d, first + row * stride + i)), d, totals + i);
    }
  }
}

int32_t FirstSetInRun(const uint8_t* flags) {
  const Full<uint8_t> d;
  for (size_t i = 0;; i += 16) {
    const intptr_t lane = hn::FindFirstTrue(d, hn::Ne(hn::LoadU(d, flags + i), hn::Zero(d)));
    if (lane >= 0) return static_cast<int32_t>(i + static_cast<size_t>(lane));
  }
}

}  // namespace

ReduceKernels ReduceKernelsFor(Reduce reduce, DType dtype) {
  return WithReducer(reduce, [dtype]<class Op>(Op /*op*/) {
    return WithWideLane<Op::kSigned>(
        dtype, []<class T>(T /*lane*/) { return ReduceKernels{Across<T, Op>, Down<T, Op>}; });
  });
}

void FindFirstSet(int32_t* out, const uint8_t* flags, size_t outer, size_t length, size_t inner) {
  const Full<int32_t> d;
  const hn::Rebind<uint8_t, Full<int32_t>> bools;
  for (size_t plane = 0; plane < outer; ++plane, flags += length * inner, out += inner) {
    if (inner == 1) {
      *out = FirstSetInRun(flags);
      continue;
    }
    for (size_t i = 0; i < inner; i += 4) {
      // Going from the last row to the first leaves the earliest true flag in `first`.
      auto first = hn::Zero(d);
      for (size_t row = length; row-- > 0;) {
        const auto set = hn::PromoteTo(d, hn::LoadU(bools, flags + row * inner + i));
        first =
            hn::IfThenElse(hn::Gt(set, hn::Zero(d)), hn::Set(d, static_cast<int32_t>(row)), first);
      }
      StoreUpTo(first, d, out + i, inner - i);
    }
  }
}

}  // namespace strew
