#include "kernels/moments.h"

#include <limits>

#include "kernels/simd.h"

namespace strew {
namespace {

constexpr Full<double> kDoubles;
using Doubles = hn::Vec<Full<double>>;

HWY_INLINE Doubles LoadTwo(const double* values) { return hn::LoadU(kDoubles, values); }
HWY_INLINE Doubles LoadTwo(const float* values) {
  return hn::PromoteTo(kDoubles, hn::LoadU(hn::Half<Full<float>>(), values));
}

HWY_INLINE void AddPair(double* pair, Doubles terms) {
  hn::StoreU(hn::Add(hn::LoadU(kDoubles, pair), terms), kDoubles, pair);
}

// Adds the first lane of `x` and its square to one pair of sums, and the second lane to another.
HWY_INLINE void AddTwo(Doubles x, double* first, double* second) {
  const Doubles squares = hn::Mul(x, x);
  AddPair(first, hn::InterleaveLower(kDoubles, x, squares));
  AddPair(second, hn::InterleaveUpper(kDoubles, x, squares));
}

template <class T>
void Add(MomentTable table, const uint32_t* rows, const T* values, size_t count) {
  const auto [sums, counts, width] = table;
  for (; width == 1 && count >= 4; count -= 4, rows += 4, values += 4) {
#pragma clang loop unroll(full)
    for (size_t i = 0; i < 4; i += 2) {
      const size_t first = rows[i];
      const size_t second = rows[i + 1];
      AddTwo(LoadTwo(values + i), sums + 2 * first, sums + 2 * second);
      ++counts[first];
      ++counts[second];
    }
  }
  for (; count > 0; --count, ++rows, values += width) {
    double* const record = sums + 2 * width * *rows;
    size_t i = 0;
    for (; i + 2 <= width; i += 2) AddTwo(LoadTwo(values + i), record + 2 * i, record + 2 * i + 2);
    if (i < width) {
      const Doubles x = hn::Set(kDoubles, values[i]);
      AddPair(record + 2 * i, hn::InterleaveLower(kDoubles, x, hn::Mul(x, x)));
    }
    ++counts[*rows];
  }
}

// Each value is split into its upper and lower 32 bits, both of which a double holds exactly.
template <class T>
void Centre(const T* values, const double* centres, size_t count, double* out) {
  const Full<T> d;
  const auto lower_bits = hn::Set(d, 0xFFFFFFFF);
  for (size_t i = 0; i < count; i += 2) {
    const auto x = hn::LoadU(d, values + i);
    const Doubles upper = hn::ConvertTo(kDoubles, hn::AndNot(lower_bits, x));
    const Doubles lower = hn::ConvertTo(kDoubles, hn::And(lower_bits, x));
    StoreUpTo(hn::Add(hn::Sub(upper, LoadTwo(centres + i)), lower), kDoubles, out + i, count - i);
  }
}

}  // namespace

void CentreWideIntegers(const void* values, DType dtype, const double* centres, size_t count,
                        double* out) {
  if (dtype == DType::kInt64)
    return Centre(static_cast<const int64_t*>(values), centres, count, out);
  Centre(static_cast<const uint64_t*>(values), centres, count, out);
}

void AddMoments(const MomentTable& table, const uint32_t* rows, const void* values, DType dtype,
                size_t count) {
  if (dtype == DType::kFloat32) return Add(table, rows, static_cast<const float*>(values), count);
  Add(table, rows, static_cast<const double*>(values), count);
}

// A sum of n squares may be wrong by n * 2^-53 of itself, and the sum of squared deviations, which
// is a difference, inherits that error. So for float32's 24 bits it must be at least n * 2^-28 of
// the sum of squares. At 1/16, so little has cancelled that centred values would do no better.
bool SolveMoments(const double* sums, const double* counts, size_t size, double correction,
                  Precision precision, double* means, double* variances) {
  const Full<double> d;
  const Doubles zero = hn::Zero(d);
  const Doubles one = hn::Set(d, 1);
  const Doubles share_per_term = hn::Set(d, precision == Precision::kDouble ? 1 : 0x1p-28);
  const Doubles exact_below = hn::Set(d, precision == Precision::kWhole ? 0x1p50 : 0);
  const Doubles nan = hn::Set(d, std::numeric_limits<double>::quiet_NaN());
  auto is_in_doubt = hn::MaskFalse(d);
  for (size_t i = 0; i < size; i += 2) {
    Doubles sum;
    Doubles squares;
    hn::LoadInterleaved2(d, sums + 2 * i, sum, squares);
    const Doubles count = hn::LoadU(d, counts + i);
    const Doubles mean = hn::Div(sum, hn::Max(count, one));
    const Doubles deviations = hn::Sub(squares, hn::Mul(sum, mean));

    // If the sums are exact, only the last two steps have rounded, and they give 0 only where all
    // the values are equal.
    const auto is_exact = hn::Lt(squares, exact_below);
    const Doubles terms = hn::IfThenElse(is_exact, hn::Add(one, one), count);
    const Doubles share = hn::Min(hn::Mul(terms, share_per_term), hn::Set(d, 1.0 / 16));
    const auto is_constant =
        hn::Or(hn::Eq(count, one), hn::And(is_exact, hn::Eq(deviations, zero)));
    const auto has_cancelled = hn::AndNot(is_constant, hn::Lt(deviations, hn::Mul(squares, share)));
    const auto has_overflowed = hn::And(hn::IsInf(squares), hn::IsFinite(sum));
    is_in_doubt = hn::Or(is_in_doubt,
                         hn::And(hn::Or(has_cancelled, has_overflowed), FirstLanes(d, size - i)));

    const Doubles freedom = hn::Sub(count, hn::Set(d, correction));
    const Doubles variance =
        hn::Div(hn::IfThenZeroElse(hn::Lt(deviations, zero), deviations), freedom);
    const auto has_enough = hn::And(hn::Gt(freedom, zero), hn::Gt(count, zero));
    StoreUpTo(mean, d, means + i, size - i);
    StoreUpTo(hn::IfThenElse(has_enough, variance, nan), d, variances + i, size - i);
  }
  return hn::AllFalse(d, is_in_doubt);
}

}  // namespace strew
