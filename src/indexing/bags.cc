#include "indexing/bags.h"

#include "core/error.h"
#include "indexing/addressing.h"
#include "indexing/messages.h"
#include "kernels/copy.h"

namespace strew {

void RequireBagTypes(const Tensor& ids, const Tensor* offsets) {
  RequireIndices(ids, "ids");
  if (offsets != nullptr) RequireIndices(*offsets, "offsets");
}

int64_t CountBags(const Tensor& ids, const Tensor* offsets, bool has_last_offset) {
  if (offsets == nullptr) {
    if (ids.rank() == 2) return ids.shape[0];
    Fail(Code::kShape, "ids has shape {}, but must be [bags, length], or flat with offsets",
         ids.shape);
  }
  if (ids.rank() != 1 || offsets->rank() != 1) {
    Fail(Code::kShape, "ids has shape {} and offsets {}, but with offsets both must be flat",
         ids.shape, offsets->shape);
  }
  const int64_t count = offsets->shape[0];
  if (!has_last_offset || count == kUnknown) return count;
  if (count == 0)
    Fail(Code::kShape,
         "offsets is empty, but with includeLastOffset it must end with the number of ids");
  return count - 1;
}

Rows BagsOf(const Tensor& ids, const Tensor* offsets, bool has_last_offset) {
  Rows bags = Rows::Allocate(ids.size());
  const auto count = static_cast<size_t>(CountBags(ids, offsets, has_last_offset));
  const auto length = static_cast<int64_t>(ids.size());
  // A matrix with no columns can have billions of empty bags, so the loop below must not see it.
  if (offsets == nullptr && length == 0) return bags;
  const auto start_of = [&](size_t bag) {
    if (bag == count && !(has_last_offset && offsets != nullptr)) return length;
    return offsets != nullptr ? offsets->IntegerAt(bag) : static_cast<int64_t>(bag) * ids.shape[1];
  };
  const auto fail_at = [&](size_t bag, int64_t before) {
    const DType dtype = offsets->dtype;
    const int64_t bits = dtype == DType::kUint64 ? offsets->data<int64_t>()[bag] : start_of(bag);
    Fail(Code::kIndex, "{}", DescribeBadOffset(bag, {bits, dtype}, before, length));
  };
  bags.groups_cheaply = true;
  bags.has_skips = count == 0;
  if (count == 0) {
    FillElements(bags.owned.data(), kSkipped, sizeof(uint32_t), bags.count);
  }
  if (offsets != nullptr && offsets->size() > 0 && start_of(0) != 0) fail_at(0, 0);
  int64_t start = 0;
  for (size_t bag = 0; bag < count; ++bag) {
    const int64_t end = start_of(bag + 1);
    if (end < start || end > length) fail_at(bag + 1, start);
    FillElements(bags.owned.data<uint32_t>() + start, bag, sizeof(uint32_t),
                 static_cast<size_t>(end - start));
    start = end;
  }
  if (start_of(count) != length) fail_at(count, start);
  return bags;
}

}  // namespace strew
