// These kernels read four rows at a time, one from each quarter of the matrix. That makes four long
// streams, which the processor's prefetcher can follow, and keeps more loads in flight than one
// stream would.
#include "kernels/matvec.h"

#include <algorithm>
#include <iterator>

#include "core/tuning.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/reducers.h"
#include "kernels/row_format.h"
#include "kernels/totals.h"

namespace strew {
namespace {

constexpr Full<float> kFloats;

enum class Sums : uint8_t { kDots, kDistances, kDotsAndSquares };

// Lane k of the result is the dot product of `vector` with the row at `first + k * gap`, or their
// squared distance. With kDotsAndSquares, lane k of `squares` gets that row's squared length.
template <Sums kSums, class Format>
HWY_INLINE Floats FourDots(Format& format, const typename Format::Stored* first, size_t gap,
                           const float* vector, size_t depth, Floats& squares) {
  const typename Format::Stored* const rows[] = {first, first + gap, first + 2 * gap,
                                                 first + 3 * gap};
  constexpr bool kSquares = kSums == Sums::kDotsAndSquares;
  Floats dots = squares = hn::Zero(kFloats);
  for (size_t i = 0; i < depth;) {
    const size_t end = std::min(depth, i + 4 * kTermsPerBlock);
    Floats sums[4];
    Floats square_sums[4];
#pragma clang loop unroll(full)
    for (size_t k = 0; k < 4; ++k) sums[k] = square_sums[k] = hn::Zero(kFloats);
    const auto load = [&](size_t k, size_t at) __attribute__((always_inline)) {
      const Floats x = format.Load(rows[k] + at);
      return Format::kScale != 1 ? hn::Mul(x, hn::Set(kFloats, Format::kScale)) : x;
    };
    const auto term = [&](Floats x, size_t at) __attribute__((always_inline)) {
      const Floats y = hn::LoadU(kFloats, vector + at);
      return kSums == Sums::kDistances ? (x - y) * (x - y) : x * y;
    };
    for (; i + 8 <= end; i += 8) {
#pragma clang loop unroll(full)
      for (size_t k = 0; k < 4; ++k) {
        const Floats x[] = {load(k, i), load(k, i + 4)};
        sums[k] += term(x[0], i) + term(x[1], i + 4);
        if constexpr (kSquares) square_sums[k] += x[0] * x[0] + x[1] * x[1];
      }
    }
    for (; i < end; i += 4) {
      const auto is_own = FirstLanes(kFloats, end - i);
#pragma clang loop unroll(full)
      for (size_t k = 0; k < 4; ++k) {
        const Floats x = load(k, i);
        sums[k] += hn::IfThenElseZero(is_own, term(x, i));
        if constexpr (kSquares) square_sums[k] += hn::IfThenElseZero(is_own, x * x);
      }
    }
    dots += ReduceEach<SumOf>(kFloats, sums);
    if constexpr (kSquares) squares += ReduceEach<SumOf>(kFloats, square_sums);
  }
  return dots;
}

// Adds the row at `row`, times `weight`, to `totals`.
HWY_NOINLINE void AddRow(float* totals, const float* row, float weight, size_t width) {
  for (size_t i = 0; i < width; i += 4) {
    const Floats term = hn::Mul(hn::LoadU(kFloats, row + i), hn::Set(kFloats, weight));
    hn::Store(hn::Add(hn::Load(kFloats, totals + i), term), kFloats, totals + i);
  }
}

template <class Format, Sums kSums>
HWY_NOINLINE bool DotEachRow(float* out, float* squares, const void* matrix, size_t stride,
                             const float* vector, size_t rows, size_t depth) {
  Format format;
  const size_t quarter = rows / 4;
  // The last `rows % 4` rows go one at a time, with a gap of 0, so all four lanes compute the same
  // row.
  for (size_t step = 0; step < quarter + rows % 4; ++step) {
    const size_t gap = step < quarter ? quarter : 0;
    const size_t row = step < quarter ? step : step + 3 * quarter;
    Floats lengths;
    const Floats dots =
        FourDots<kSums>(format, static_cast<const Format::Stored*>(matrix) + row * stride,
                        gap * stride, vector, depth, lengths);
#pragma clang loop unroll(full)
    for (size_t k = 0; k < 4; ++k) {
      out[row + k * gap] = hn::ExtractLane(dots, k);
      if (kSums == Sums::kDotsAndSquares) squares[row + k * gap] = hn::ExtractLane(lengths, k);
    }
  }
  return format.WasExact();
}

template <class Format>
auto KernelFor(bool subtracts, bool squares) {
  return subtracts ? DotEachRow<Format, Sums::kDistances>
         : squares ? DotEachRow<Format, Sums::kDotsAndSquares>
                   : DotEachRow<Format, Sums::kDots>;
}

}  // namespace

void MatrixTimesVector(float* out, const float* matrix, size_t stride, const float* vector,
                       size_t rows, size_t depth) {
  DotEachRow<Float32Rows, Sums::kDots>(out, nullptr, matrix, stride, vector, rows, depth);
}

bool CompareRows(float* out, const void* matrix, DType dtype, const float* vector, size_t rows,
                 size_t depth, bool subtracts, float* squares) {
  const auto kernel = dtype == DType::kFloat16
                          ? KernelFor<Float16Rows>(subtracts, squares != nullptr)
                          : KernelFor<Float32Rows>(subtracts, squares != nullptr);
  return kernel(out, squares, matrix, depth, vector, rows, depth);
}

void VectorTimesMatrix(float* out, const uint8_t* matrix, DType dtype, size_t stride,
                       const float* vector, size_t columns, size_t depth) {
  alignas(16) float block[tuning::kVectorTotalsPerBlock];
  alignas(16) float totals[tuning::kVectorTotalsPerBlock];
  const size_t quarter = depth / 4;
  alignas(16) float converted[4][tuning::kVectorTotalsPerBlock];
  const bool converts = dtype != DType::kFloat32;
  const size_t gap = converts ? std::size(totals) : quarter * stride;
  for (size_t first = 0; first < columns; first += std::size(totals)) {
    const size_t width = std::min(std::size(totals), columns - first);
    const size_t padded = (width + 3) & ~size_t{3};
    // Returns row k as float32. The same row of the next `count - 1` quarters follows, `gap`
    // elements apart.
    const auto rows_from = [&](size_t k, size_t count) {
      if (!converts) return reinterpret_cast<const float*>(matrix) + k * stride + first;
      for (size_t j = 0; j < count; ++j) {
        CastElements(matrix + ((k + j * quarter) * stride + first) * SizeOf(dtype), dtype,
                     converted[j], DType::kFloat32, width);
      }
      return static_cast<const float*>(converted[0]);
    };
    FillElements(totals, 0, sizeof(float), padded);
    for (size_t k = 0; k < quarter;) {
      FillElements(block, 0, sizeof(float), padded);
      for (const size_t end = std::min(quarter, k + kTermsPerBlock); k < end; ++k) {
        const float* row = rows_from(k, 4);
        Floats weights[4];
#pragma clang loop unroll(full)
        for (size_t j = 0; j < 4; ++j) weights[j] = hn::Set(kFloats, vector[k + j * quarter]);
        for (float* sum = block; sum != block + padded; sum += 4, row += 4) {
          const auto term = [&](size_t j) __attribute__((always_inline)) {
            return hn::Mul(hn::LoadU(kFloats, row + j * gap), weights[j]);
          };
          const Floats four = hn::Add(hn::Add(term(0), term(1)), hn::Add(term(2), term(3)));
          hn::Store(hn::Add(hn::Load(kFloats, sum), four), kFloats, sum);
        }
      }
      AddRow(totals, block, 1, width);
    }
    for (size_t k = 4 * quarter; k < depth; ++k) {
      AddRow(totals, rows_from(k, 1), vector[k], width);
    }
    CopyBytes(out + first, totals, width * sizeof(float));
  }
}

}  // namespace strew
