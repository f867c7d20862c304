#include "graph/plan_cache.h"

#include <algorithm>
#include <utility>

namespace strew {
namespace {

constexpr size_t kMostEntries = 8;
// Later steps are planned on every run, which bounds the memory of a long program.
constexpr size_t kMostPlans = 1024;

const Shape& ShapeOf(const Value& value) { return value.tensor.shape; }

}  // namespace

void PlanList::Record(size_t step, const Plan& plan, const Outputs& outputs) {
  if (step == steps_.size() && step < kMostPlans) {
    steps_.push_back({plan, std::vector<Shape>(outputs.size())});
  }
  if (step >= steps_.size()) return;
  std::vector<Shape>& shapes = steps_[step].shapes;
  if (std::ranges::equal(shapes, outputs, {}, {}, &Tensor::shape)) return;
  std::ranges::transform(outputs, shapes.begin(), &Tensor::shape);
  steps_.erase(steps_.begin() + static_cast<ptrdiff_t>(step) + 1, steps_.end());
}

PlanList& PlanCache::For(std::span<const Value> feeds) {
  auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return std::ranges::equal(entry.feed_shapes, feeds, {}, {}, ShapeOf);
  });
  if (found == entries_.end()) {
    Entry entry;
    for (const Value& feed : feeds) entry.feed_shapes.push_back(ShapeOf(feed));
    if (entries_.size() == kMostEntries) entries_.pop_back();
    entries_.push_back(std::move(entry));
    found = entries_.end() - 1;
  }
  for (; found != entries_.begin(); --found) std::iter_swap(found, found - 1);
  return found->plans;
}

}  // namespace strew
