#include "kernels/overflow.h"

#include <bit>

#include "kernels/watched_sum.h"

namespace strew {
namespace {

// A signed value's bits differ from their lower neighbours only up to its magnitude, so both signs
// can be merged with one OR.
template <class T, bool kSigned>
int MergedMagnitudeBits(const T* values, size_t count) {
  constexpr size_t kStep = kLanes<T>;
  const Full<T> d;
  auto merged = hn::Zero(d);
  const auto merge = [&](auto x) __attribute__((always_inline)) {
    merged = hn::Or(merged, kSigned ? hn::Xor(x, hn::Add(x, x)) : x);
  };
  for (; count >= 4 * kStep; count -= 4 * kStep, values += 4 * kStep) {
#pragma clang loop unroll(full)
    for (size_t k = 0; k < 4; ++k) merge(hn::LoadU(d, values + k * kStep));
  }
  for (; count >= kStep; count -= kStep, values += kStep) merge(hn::LoadU(d, values));
  merge(hn::IfThenElseZero(FirstLanes(d, count), hn::LoadU(d, values)));
  T lanes[kStep];
  hn::StoreU(merged, d, lanes);
  uint64_t bits = 0;
  for (const T lane : lanes) bits |= lane;
  return std::bit_width(kSigned ? bits >> 1 : bits);
}

template <class T, bool kSigned>
bool Across(void* results, const void* source, size_t runs, size_t length) {
  constexpr size_t kStep = kLanes<T>;
  const Full<T> d;
  WatchedSum<Full<T>, kSigned> add;
  const auto bias = hn::Set(d, add.kBias);
  const auto in_tail = FirstLanes(d, length % kStep);
  const auto* at = static_cast<const T*>(source);
  for (size_t run = 0; run < runs; ++run) {
    auto total = bias;
    size_t left = length;
    for (; left >= 8 * kStep; left -= 8 * kStep, at += 8 * kStep) {
#pragma clang loop unroll(full)
      for (size_t k = 0; k < 8; ++k) total = add.AddToBiased(total, hn::LoadU(d, at + k * kStep));
    }
    for (; left >= kStep; left -= kStep, at += kStep)
      total = add.AddToBiased(total, hn::LoadU(d, at));
    total = add(hn::Sub(total, bias), hn::IfThenElseZero(in_tail, hn::LoadU(d, at)));
    at += left;
    total = add(total, hn::Reverse(d, total));
    if constexpr (kStep == 4) total = add(total, hn::Reverse2(d, total));
    static_cast<T*>(results)[run] = hn::GetLane(total);
  }
  return add.is_exact();
}

template <class T, bool kSigned>
bool Down(void* results, const void* source, size_t stride, size_t rows, size_t width) {
  const Full<T> d;
  WatchedSum<Full<T>, kSigned> add;
  auto* totals = static_cast<T*>(results);
  const size_t whole = width - width % kLanes<T>;
  const auto in_tail = FirstLanes(d, width - whole);
  // Adds `kRows` rows that are `gap` elements apart. Lanes past the end of a row hold anything,
  // which would raise a false alarm, so they are cleared. Several rows go onto biased totals.
  const auto add_rows = [&]<size_t kRows>(const T* row, size_t gap) __attribute__((always_inline)) {
    const auto add_vector = [&](size_t i, bool is_tail) __attribute__((always_inline)) {
      auto total = hn::Load(d, totals + i);
#pragma clang loop unroll(full)
      for (size_t k = 0; k < kRows; ++k) {
        const auto term = hn::LoadU(d, row + k * gap + i);
        const auto kept = is_tail ? hn::IfThenElseZero(in_tail, term) : term;
        total = kRows > 1 ? add.AddToBiased(total, kept) : add(total, kept);
      }
      hn::Store(total, d, totals + i);
    };
    for (size_t i = 0; i < whole; i += kLanes<T>) add_vector(i, false);
    if (whole < width) add_vector(whole, true);
  };
  // A row from each quarter makes four long streams, which the processor's prefetcher can follow.
  const auto* first = static_cast<const T*>(source);
  const size_t quarter = rows / 4;
  const auto shift_totals = [&](T by) {
    for (size_t i = 0; kSigned && quarter > 0 && i < width; i += kLanes<T>)
      hn::Store(hn::Add(hn::Load(d, totals + i), hn::Set(d, by)), d, totals + i);
  };
  shift_totals(add.kBias);
  for (size_t row = 0; row < quarter; ++row)
    add_rows.template operator()<4>(first + row * stride, quarter * stride);
  shift_totals(0 - add.kBias);
  for (size_t row = 4 * quarter; row < rows; ++row)
    add_rows.template operator()<1>(first + row * stride, 0);
  return add.is_exact();
}

template <class T, bool kSigned>
bool Running(const void* totals, const void* terms, size_t count) {
  constexpr size_t kStep = kLanes<T>;
  const Full<T> d;
  WatchedSum<Full<T>, kSigned> sum;
  const auto load = [d](const void* from, size_t i) __attribute__((always_inline)) {
    return hn::LoadU(d, static_cast<const T*>(from) + i);
  };
  size_t i = 0;
  for (; i + 4 * kStep <= count; i += 4 * kStep) {
#pragma clang loop unroll(full)
    for (size_t k = 0; k < 4; ++k)
      sum.Watch(load(totals, i + k * kStep), load(terms, i + k * kStep));
  }
  for (; i < count; i += kStep) {
    const auto is_given = FirstLanes(d, count - i);
    sum.Watch(hn::IfThenElseZero(is_given, load(totals, i)),
              hn::IfThenElseZero(is_given, load(terms, i)));
  }
  return sum.is_exact();
}

}  // namespace

int MagnitudeBits(const void* values, DType dtype, size_t count) {
  if (dtype == DType::kBool) return 0;
  return WithBits(SizeOf(dtype), [&]<class T>(T /*lane*/) {
    const auto* const first = static_cast<const T*>(values);
    return IsSignedInteger(dtype) ? MergedMagnitudeBits<T, true>(first, count)
                                  : MergedMagnitudeBits<T, false>(first, count);
  });
}

void KeepBits(uint64_t* values, size_t count, bool is_signed, int shift, uint64_t mask) {
  const Full<uint64_t> d;
  // The sign bit is flipped so that a logical shift serves, and its weight is then taken off again.
  const uint64_t sign = is_signed ? uint64_t{1} << 63 : 0;
  for (size_t i = 0; i < count; i += kLanes<uint64_t>) {
    const auto biased = hn::Xor(hn::LoadU(d, values + i), hn::Set(d, sign));
    const auto shifted = hn::Sub(hn::ShiftRightSame(biased, shift), hn::Set(d, sign >> shift));
    StoreUpTo(hn::And(shifted, hn::Set(d, mask)), d, values + i, count - i);
  }
}

WatchedSumKernels WatchedSumKernelsFor(DType dtype) {
  return WithWatchedLane(dtype, []<class T, bool kSigned>() {
    return WatchedSumKernels{Across<T, kSigned>, Down<T, kSigned>, Running<T, kSigned>};
  });
}

}  // namespace strew
