#include "indexing/moments.h"

#include <algorithm>

#include "core/threads.h"
#include "dense/elementwise.h"
#include "dense/fill.h"
#include "dense/map.h"
#include "indexing/accumulators.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/map.h"
#include "kernels/masks.h"
#include "kernels/moments.h"

namespace strew {
namespace {

using enum DType;
using tuning::kStagedBlock;

// Roughly the bytes that could be copied in the time that adding one value takes.
constexpr uint64_t kBytesPerValue = 16;

// Writes `values` less the float64 `centres` to `out`, as float64.
void SubtractCentres(const uint8_t* values, DType dtype, const uint8_t* centres, size_t count,
                     uint8_t* out) {
  if (dtype == kInt64 || dtype == kUint64) {
    return CentreWideIntegers(values, dtype, reinterpret_cast<const double*>(centres), count,
                              reinterpret_cast<double*>(out));
  }
  if (dtype != kFloat64) CastElements(values, dtype, out, kFloat64, count);
  const MapSource sources[] = {{dtype == kFloat64 ? values : out, 1}, {centres, 1}};
  BinaryKernel(Binary::kSub, kFloat64)(out, sources, count);
}

// One pass over the values. As in accumulators.h, the picks are cut into parts that follow from the
// shapes alone. Each part has a table of its own, and the tables are added in order.
class MomentPass {
 public:
  // If there are `centres`, each segment's is subtracted from its values.
  MomentPass(const Tensor& values, RowStream& ids, const Tensor* centres);

  // Sets all three tensors of `moments`, and returns whether the variances are accurate.
  bool Solve(double correction, Precision precision, Moments& moments) const;

 private:
  MomentTable TableOf(size_t part) const {
    return {sums_.data<double>() + part * 2 * records_ * width_,
            counts_.data<uint32_t>() + part * records_, width_};
  }
  uint64_t StagedBytes() const {
    return uint64_t{rows_at_once_} * width_ * sizeof(double) + kReadSlack;
  }
  void AddBlock(size_t part, const Rows& block, size_t first) const;

  const Tensor& values_;
  const Tensor* centres_;
  size_t segments_;
  size_t width_;
  size_t records_;  // The segments, and the spare rows that take skipped picks.
  size_t rows_at_once_;
  Tensor sums_;
  Tensor counts_;
  Buffer staged_;  // For each part, room for `rows_at_once_` rows of values and as many centres.
};

MomentPass::MomentPass(const Tensor& values, RowStream& ids, const Tensor* centres)
    : values_(values),
      centres_(centres),
      segments_(ids.addressing().rows),
      width_(ids.addressing().width),
      records_(segments_ + kSpareRows),
      rows_at_once_(std::max<size_t>(kStagedBlock / std::max<size_t>(width_, 1), 1)) {
  const uint64_t picks = ids.addressing().picks;
  const size_t parts = CountParts(picks, segments_);
  const auto for_each_part = [&](DType dtype, size_t rows, size_t width, int64_t last) {
    const Shape shape{static_cast<int64_t>(parts), static_cast<int64_t>(rows),
                      static_cast<int64_t>(width), last};
    CheckShape(shape);
    return Filled(dtype, shape, 0);
  };
  sums_ = for_each_part(kFloat64, records_, width_, 2);
  counts_ = for_each_part(kUint32, records_, 1, 1);
  staged_ = Buffer::Allocate(2 * StagedBytes() * parts);
  ParallelFor(parts, picks / parts * width_ * kBytesPerValue, [&](size_t part, size_t end) {
    for (; part < end; ++part) {
      ids.Read(static_cast<size_t>(picks * part / parts),
               static_cast<size_t>(picks * (part + 1) / parts),
               [&](const Rows& block, size_t first) { AddBlock(part, block, first); });
    }
  });
  ids.Finish();

  const auto add = [](DType dtype, void* total, const void* terms, size_t count) {
    const MapSource sources[] = {{static_cast<const uint8_t*>(total), 1},
                                 {static_cast<const uint8_t*>(terms), 1}};
    BinaryKernel(Binary::kAdd, dtype)(total, sources, count);
  };
  for (size_t part = 1; part < parts; ++part) {
    add(kFloat64, TableOf(0).sums, TableOf(part).sums, 2 * segments_ * width_);
    add(kUint32, TableOf(0).counts, TableOf(part).counts, segments_);
  }
}

void MomentPass::AddBlock(size_t part, const Rows& block, size_t first) const {
  const DType given = values_.dtype;
  const bool fits_float32 = given == kFloat32 || SizeOf(given) < 4;
  const DType dtype = centres_ == nullptr && fits_float32 ? kFloat32 : kFloat64;
  uint8_t* const converted = staged_.data() + 2 * StagedBytes() * part;
  uint8_t* const centres = converted + StagedBytes();
  uint32_t with_spares[kStagedBlock + kReadSlack];
  for (size_t at = 0; at < block.count; at += rows_at_once_) {
    const size_t count = std::min(rows_at_once_, block.count - at);
    const uint32_t* rows = block.data + at;
    const uint8_t* terms = values_.data() + (first + at) * width_ * SizeOf(given);
    if (centres_ != nullptr) {
      PickRows({centres, centres_->data(), rows, count, width_ * sizeof(double), block.has_skips});
      SubtractCentres(terms, given, centres, count * width_, converted);
      terms = converted;
    } else if (given != dtype) {
      CastElements(terms, given, converted, dtype, count * width_);
      terms = converted;
    }
    if (block.has_skips) {
      SendSkipsToSpares(rows, count, static_cast<uint32_t>(segments_), with_spares);
      rows = with_spares;
    }
    AddMoments(TableOf(part), rows, terms, dtype, count);
  }
}

bool MomentPass::Solve(double correction, Precision precision, Moments& moments) const {
  const Shape shape{static_cast<int64_t>(segments_), static_cast<int64_t>(width_)};
  moments.counts = Copy({{shape[0], 1}, kUint32, counts_.storage});
  moments.means = Tensor::Allocate(kFloat64, shape);
  moments.variances = Filled(kFloat64, shape, 0);
  // This gives each column its segment's count, which the kernel then writes over.
  const Tensor& counts = moments.variances;
  Combine(Binary::kAdd, counts, moments.counts, counts);
  return SolveMoments(sums_.data<double>(), counts.data<double>(), shape.Count(), correction,
                      precision, moments.means.data<double>(), moments.variances.data<double>());
}

}  // namespace

Moments MomentsOf(const Tensor& values, RowStream& ids, double correction, DType result) {
  const Precision precision = result == kFloat64      ? Precision::kDouble
                              : IsFloat(values.dtype) ? Precision::kSingle
                                                      : Precision::kWhole;
  Moments moments;
  if (MomentPass(values, ids, nullptr).Solve(correction, precision, moments)) return moments;
  Moments centred;
  if (!MomentPass(values, ids, &moments.means).Solve(correction, precision, centred)) {
    // The rounding errors of a long sum have left a mean far from its values, compared with their
    // spread. The mean of the deviations corrects it.
    const Tensor centres = Combined(Binary::kAdd, moments.means, centred.means);
    MomentPass(values, ids, &centres).Solve(correction, precision, centred);
  }
  moments.variances = centred.variances;
  return moments;
}

}  // namespace strew
