#include "kernels/centroids.h"

#include <algorithm>
#include <cmath>

#include "core/indexing.h"
#include "kernels/copy.h"
#include "kernels/simd.h"

namespace strew {
namespace {

constexpr Full<float> kFloats;
constexpr Full<int32_t> kIntegers;
constexpr Full<int16_t> kShorts;
using Floats = hn::Vec<Full<float>>;
using Integers = hn::Vec<Full<int32_t>>;

// A rounded row has this length, so the product of two fits int32.
constexpr float kRoundedLength = 32000;
// A squared distance must be this share of the row's own square to stand clear of the rounding.
constexpr float kLeastClearShare = 0x1p-10F;
// Below this, a sum of squares may have lost digits to underflow.
constexpr float kLeastSquare = 0x1p-80F;

// Rounds `row - centre` to whole multiples of its length / kRoundedLength, and returns that length.
HWY_NOINLINE float RoundRow(const float* row, const float* centre, size_t width, int16_t* out) {
  const auto load = [&](size_t i) __attribute__((always_inline)) {
    return hn::IfThenElseZero(FirstLanes(kFloats, width - i),
                              hn::Sub(hn::LoadU(kFloats, row + i), hn::LoadU(kFloats, centre + i)));
  };
  Floats squares = hn::Zero(kFloats);
  for (size_t i = 0; i < width; i += 4) squares = hn::Add(squares, hn::Mul(load(i), load(i)));
  const float square = hn::ReduceSum(kFloats, squares);
  const float length = std::sqrt(square);
  const Floats factor = hn::Set(kFloats, square >= kLeastSquare ? kRoundedLength / length : 0);
  const hn::Full64<int16_t> half;
  for (size_t i = 0; i < width; i += 4)
    hn::StoreU(hn::DemoteTo(half, hn::NearestInt(hn::Mul(load(i), factor))), half, out + i);
  return length;
}

// For one row, the best score that each lane has seen, and whose it was.
struct Best {
  Floats scores;
  Integers centroids;
  Floats unit;
};

// Four rows by eight centroids: the eight sums stay in registers.
HWY_INLINE void MeetPanel(const uint8_t* panel, int32_t first, const int16_t* rows, size_t stride,
                          Best* best) {
  const auto* columns = reinterpret_cast<const int16_t*>(panel + sizeof(CentroidPanel));
  Integers sums[8];
#pragma clang loop unroll(full)
  for (Integers& sum : sums) sum = hn::Zero(kIntegers);
  const int16_t* const end = rows + stride;
  do {
    const auto lower = hn::LoadU(kShorts, columns);
    const auto upper = hn::LoadU(kShorts, columns + 8);
#pragma clang loop unroll(full)
    for (size_t row = 0; row < 4; ++row) {
      const auto pair =
          hn::BitCast(kShorts, hn::Set(kIntegers, ReadUnaligned<int32_t>(rows + row * stride)));
      sums[2 * row] = hn::Add(sums[2 * row], hn::WidenMulPairwiseAdd(kIntegers, pair, lower));
      sums[2 * row + 1] =
          hn::Add(sums[2 * row + 1], hn::WidenMulPairwiseAdd(kIntegers, pair, upper));
    }
    columns += 16;
    rows += 2;
  } while (rows != end);

  const auto& head = *reinterpret_cast<const CentroidPanel*>(panel);
#pragma clang loop unroll(full)
  for (size_t i = 0; i < 8; ++i) {
    Best& own = best[i / 2];
    const size_t lane = i % 2 * 4;
    const Floats scores =
        hn::ConvertTo(kFloats, sums[i]) * own.unit * hn::LoadU(kFloats, head.units + lane) -
        hn::LoadU(kFloats, head.half_squares + lane);
    const auto is_better = hn::Gt(scores, own.scores);
    own.scores = hn::IfThenElse(is_better, scores, own.scores);
    own.centroids =
        hn::IfThenElse(hn::RebindMask(kIntegers, is_better),
                       Ramp(kIntegers, first + static_cast<int32_t>(lane)), own.centroids);
  }
}

}  // namespace

void PackCentroids(const float* centroids, size_t count, size_t width, const float* centre,
                   int16_t* rounded, uint8_t* panels) {
  constexpr size_t kEach = CentroidPanel::kCentroids;
  constexpr size_t kPair = 2 * sizeof(int16_t);
  for (size_t at = 0; at < count || at % kEach != 0; ++at) {
    const float length =
        RoundRow(centroids + std::min(at, count - 1) * width, centre, width, rounded);
    uint8_t* const panel = panels + at / kEach * PanelBytes(width);
    auto& head = *reinterpret_cast<CentroidPanel*>(panel);
    head.units[at % kEach] = length / kRoundedLength;
    head.half_squares[at % kEach] = at < count ? length * length / 2 : INFINITY;
    CopyPlane(panel + sizeof head + at % kEach * kPair, reinterpret_cast<uint8_t*>(rounded),
              {1, 0, 0}, {RoundedWidth(width) / 2, kPair, kEach * kPair}, kPair);
  }
}

void AssignRows(const Assignment& job, const float* rows, size_t count, int16_t* rounded,
                uint32_t* nearest) {
  const size_t width = job.width;
  const size_t stride = RoundedWidth(width);
  Best best[kRowsPerAssignment];
  float squares[kRowsPerAssignment];
  // The last row is repeated to fill a tile of four.
  for (size_t at = 0; at < count || at % 4 != 0; ++at) {
    const float length =
        RoundRow(rows + std::min(at, count - 1) * width, job.centre, width, rounded + at * stride);
    squares[at] = length * length;
    best[at] = {hn::Set(kFloats, -INFINITY), hn::Zero(kIntegers),
                hn::Set(kFloats, length / kRoundedLength)};
  }
  for (size_t panel = 0; panel < job.panel_count; ++panel) {
    for (size_t at = 0; at < count; at += 4) {
      MeetPanel(job.panels + panel * PanelBytes(width),
                static_cast<int32_t>(panel * CentroidPanel::kCentroids), rounded + at * stride,
                stride, best + at);
    }
  }
  for (size_t at = 0; at < count; ++at) {
    const Floats top = hn::MaxOfLanes(kFloats, best[at].scores);
    const auto is_top = hn::RebindMask(kIntegers, hn::Eq(best[at].scores, top));
    const int32_t winner = hn::ReduceMin(
        kIntegers, hn::IfThenElse(is_top, best[at].centroids, hn::Set(kIntegers, INT32_MAX)));
    const float distance = squares[at] - 2 * hn::GetLane(top);
    const bool is_clear = squares[at] >= kLeastSquare && std::isfinite(distance) &&
                          distance > squares[at] * kLeastClearShare;
    nearest[at] = is_clear ? static_cast<uint32_t>(winner) : kSkipped;
  }
}

void AddRow(double* total, const float* row, size_t width) {
  const Full<double> d;
  size_t i = 0;
  for (; i + 2 <= width; i += 2) {
    const auto pair = hn::PromoteTo(d, hn::LoadU(hn::Full64<float>(), row + i));
    hn::StoreU(hn::Add(hn::LoadU(d, total + i), pair), d, total + i);
  }
  if (i < width) total[i] += row[i];
}

}  // namespace strew
