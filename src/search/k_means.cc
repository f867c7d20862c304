#include "search/k_means.h"

#include <algorithm>
#include <cfloat>

#include "dense/fill.h"
#include "kernels/centroids.h"
#include "kernels/copy.h"
#include "kernels/matvec.h"
#include "kernels/normalize.h"

namespace strew {
namespace {

// A list is split if it has this many times the rows of the one that gives up its centroid.
constexpr double kImbalance = 8;
// The two halves start this share of the way to one of the list's vectors, and at its mean.
constexpr double kSplitStep = 0.05;

}  // namespace

KMeans::KMeans(const Tensor& seeds, Metric metric)
    : centroids_(seeds, metric),
      metric_(metric),
      width_(seeds.shape.Count(1)),
      totals_(Filled(DType::kFloat64, seeds.shape, 0)),
      members_(Tensor::Allocate(DType::kFloat32, seeds.shape)),
      weights_(centroids_.count(), 0) {
  CopyBytes(members_.data(), seeds.data(), seeds.bytes());
}

void KMeans::Take(const float* vectors, size_t count) {
  const Buffer lists = Buffer::Of<uint32_t>(count);
  centroids_.Assign(vectors, count, lists.data<uint32_t>());
  for (size_t at = 0; at < count; ++at, vectors += width_) {
    const size_t list = lists.data<uint32_t>()[at];
    AddRow(totals_.data<double>() + list * width_, vectors, width_);
    CopyBytes(members_.data<float>() + list * width_, vectors, width_ * sizeof(float));
    ++weights_[list];
  }
}

void KMeans::EndRound(bool balances, double memory) {
  const Tensor& old = centroids_.values();
  Tensor means = Tensor::Allocate(DType::kFloat32, old.shape);
  auto* const values = means.data<float>();
  auto* const totals = totals_.data<double>();
  for (size_t list = 0, at = 0; list < weights_.size(); ++list) {
    const double weight = weights_[list];
    for (const size_t end = at + width_; at < end; ++at) {
      values[at] = weight > 0 ? static_cast<float>(totals[at] / weight) : old.data<float>()[at];
      totals[at] *= memory;
    }
    weights_[list] *= memory;
  }
  if (balances) Balance(values);
  if (metric_ == Metric::kCosine) {
    const Tensor units = Tensor::Allocate(DType::kFloat32, old.shape);
    NormalizeRows(units.data<float>(), values, weights_.size(), width_, DBL_MIN);
    means = units;
  }
  centroids_ = Centroids(means, metric_);
}

bool KMeans::ExtendChain(size_t links) {
  const size_t count = centroids_.count();
  const Buffer room = Buffer::Of<float>(count);
  auto* const distances = room.data<float>();
  for (; links > 0 && chained_ < count; --links, ++chained_) {
    float* const rest = centroids_.values().data<float>() + chained_ * width_;
    const size_t left = count - chained_;
    CompareRows(distances, rest, DType::kFloat32, rest - width_, left, width_, true);
    const size_t nearest = std::min_element(distances, distances + left) - distances;
    if (nearest > 0) std::swap_ranges(rest, rest + width_, rest + nearest * width_);
  }
  if (chained_ < count) return false;
  centroids_ = Centroids(centroids_.values(), metric_);
  return true;
}

void KMeans::Balance(float* means) {
  // A list takes part once in a round, so these copies lose the lists that have.
  Array<double> sizes = weights_;
  Array<double> room = weights_;
  while (true) {
    const size_t large = std::max_element(sizes.begin(), sizes.end()) - sizes.begin();
    const size_t small = std::min_element(room.begin(), room.end()) - room.begin();
    if (!(sizes[large] > kImbalance * room[small])) return;
    for (size_t column = 0; column < width_; ++column) {
      const size_t from = large * width_ + column;
      const size_t to = small * width_ + column;
      means[to] = static_cast<float>((1 - kSplitStep) * means[from] +
                                     kSplitStep * members_.data<float>()[from]);
      totals_.data<double>()[from] = totals_.data<double>()[to] = 0;
    }
    weights_[large] = weights_[small] = sizes[large] = sizes[small] = 0;
    room[large] = room[small] = DBL_MAX / kImbalance;
  }
}

}  // namespace strew
