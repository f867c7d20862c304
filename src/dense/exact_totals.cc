#include "dense/exact_totals.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/error.h"
#include "core/threads.h"
#include "dense/elementwise.h"
#include "dense/fill.h"
#include "dense/map.h"
#include "kernels/copy.h"
#include "kernels/overflow.h"

namespace strew {
namespace {

using enum DType;

[[noreturn]] void FailForOverflow(DType dtype) {
  Fail(Code::kDType, "{}", DescribeOverflow(dtype));
}

// An operand cut into digits of `digit_bits` bits, so that their sums cannot overflow int64. The
// highest digit carries the sign. An absent operand is a factor of 1, which has one digit.
class Digits {
 public:
  Digits(const Tensor* x, int magnitude_bits, int digit_bits)
      : x_(x), digit_bits_(digit_bits), count_(std::max(magnitude_bits - 1, 0) / digit_bits + 1) {}

  int count() const { return count_; }

  Tensor At(int place) const {
    if (x_ == nullptr) return {};
    const Tensor digits = Tensor::Allocate(kInt64, x_->shape);
    CastInto(*x_, digits);
    KeepBits(digits.data<uint64_t>(), digits.size(), x_->dtype != kUint64, place * digit_bits_,
             place + 1 < count_ ? (uint64_t{1} << digit_bits_) - 1 : ~uint64_t{0});
    return digits;
  }

 private:
  const Tensor* x_;
  int digit_bits_;
  int count_;
};

// Long multiplication, with one run of the op for each pair of digits. The totals are built up in
// 128 bits, from the highest place down. All the lower places together add less than 2^67 units of
// the current place. So a total beyond 2^70 can never come back into range, and is clamped there.
Tensor SumByDigits(WrappingOp op, const Digits& values, const Digits& factors, int digit_bits,
                   DType dtype) {
  constexpr Int128 kHopeless = Int128{1} << 70;
  Tensor sums;
  Buffer wide;
  for (int place = values.count() + factors.count() - 2; place >= 0; --place) {
    int shift = digit_bits;
    for (int i = std::max(place - factors.count() + 1, 0); i <= place && i < values.count(); ++i) {
      const Tensor factor = factors.At(place - i);
      sums = op(values.At(i), factor.storage ? &factor : nullptr, kInt64);
      const size_t size = sums.size();
      if (!wide) {
        wide = Buffer::Of<Int128>(size);
        FillElements(wide.data(), 0, 1, wide.bytes());
      }
      for (size_t at = 0; at < size; ++at) {
        Int128& total = wide.data<Int128>()[at];
        total = std::clamp((total << shift) + sums.data<int64_t>()[at], -kHopeless, kHopeless);
      }
      shift = 0;
    }
  }
  const Tensor totals = Tensor::Allocate(dtype, sums.shape);
  NarrowExactly(wide.data<Int128>(), totals);
  return totals;
}

void RequireNone(const Tensor& overflows, DType dtype) {
  if (std::memchr(overflows.data(), 1, overflows.size()) != nullptr) FailForOverflow(dtype);
}

}  // namespace

int MagnitudeBits(DType dtype) {
  return dtype == kBool ? 0
                        : 8 * static_cast<int>(SizeOf(dtype)) - (IsSignedInteger(dtype) ? 1 : 0);
}

int MagnitudeBits(const Tensor& x) {
  const size_t size = SizeOf(x.dtype);
  int most = 0;
  SpinLock lock;
  ParallelFor(x.size(), size, [&](size_t begin, size_t end) {
    const int bits = MagnitudeBits(x.data() + begin * size, x.dtype, end - begin);
    lock.Hold([&] { most = std::max(most, bits); });
  });
  return most;
}

bool HoldsSum(DType dtype, size_t count, int term_bits) {
  return std::bit_width(count) + term_bits <= MagnitudeBits(dtype);
}

Tensor ExactSums(WrappingOp op, const Tensor& values, const Tensor* factors, size_t count,
                 DType dtype) {
  const int value_bits = MagnitudeBits(values);
  const int factor_bits = factors != nullptr ? MagnitudeBits(*factors) : 0;
  const int total_bits = std::bit_width(count) + value_bits + factor_bits;
  if (total_bits <= MagnitudeBits(kInt64)) {
    // Float64 multiplies much faster than int64, and is exact up to 2^53.
    const DType wide = factors != nullptr && total_bits <= 53 ? kFloat64 : kInt64;
    return NarrowExactly(op(values, factors, wide), dtype);
  }
  // The cap leaves SumByDigits room to shift its totals by one digit.
  const int room = MagnitudeBits(kInt64) - std::bit_width(count);
  const int digit_bits = std::min(factors != nullptr ? room / 2 : room, 48);
  return SumByDigits(op, {&values, value_bits, digit_bits}, {factors, factor_bits, digit_bits},
                     digit_bits, dtype);
}

Tensor ExactProducts(WrappingOp op, const Tensor& values, const Tensor* factors, DType dtype) {
  // An estimate is NaN where a product that had become infinite met a factor of 0. It then passes
  // the test below, and casts to 0.
  const Tensor estimates = op(values, factors, kFloat64);
  const Tensor results = SizeOf(dtype) == 8 ? op(values, factors, dtype) : Cast(estimates, dtype);
  // A product that fits has been rounded at most 128 times.
  const Tensor tolerances = Copy(Cast(results, kFloat64));
  const Tensor errors = Combined(Binary::kSub, estimates, tolerances);
  Combine(Binary::kMul, tolerances, Filled(kFloat64, {}, ElementOf(0x1p-45, kFloat64)), tolerances);
  Transform(Unary::kAbs, tolerances, tolerances);
  Transform(Unary::kAbs, errors, errors);
  RequireNone(Combined(Binary::kLess, tolerances, errors), dtype);
  return results;
}

Tensor NarrowExactly(const Tensor& totals, DType dtype) {
  Tensor narrowed = Cast(totals, dtype);
  if (totals.dtype != dtype)
    RequireNone(Combined(Binary::kNotEqual, totals, Cast(narrowed, totals.dtype)), dtype);
  return narrowed;
}

void NarrowExactly(const Int128* totals, const Tensor& out) {
  const Int128 limit = Int128{1} << MagnitudeBits(out.dtype);
  const Int128 least = IsSignedInteger(out.dtype) ? -limit : 0;
  const size_t size = SizeOf(out.dtype);
  for (size_t at = 0, count = out.size(); at < count; ++at) {
    if (totals[at] < least || totals[at] >= limit) FailForOverflow(out.dtype);
    std::memcpy(out.data() + at * size, totals + at, size);
  }
}

String DescribeOverflow(DType dtype) {
  return Format(
      "a total does not fit {}; set the option dtype to a type that holds it, or to '{}' to let it "
      "wrap",
      dtype, dtype);
}

}  // namespace strew
