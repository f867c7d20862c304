// A block of searches goes in step, so that their reads overlap, and only what they read of
// `sorted` is ever converted.
#include "core/error.h"
#include "core/threads.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/keys.h"
#include "kernels/search.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using tuning::kSearchesInStep;

// As in NumPy, an integer meets a float in float64, which rounds it least.
DType ComparedType(const Call& call) {
  return IsFloat(call[0].dtype) == IsFloat(call[1].dtype) ? PromotedType(call) : DType::kFloat64;
}

DType SearchSortedType(const Call& call) {
  ComparedType(call);
  return DType::kInt32;
}

void PlanSearchSorted(const Call& call, Plan& plan) {
  if (call[0].rank() != 1) {
    Fail(Code::kShape, "sorted has shape {}, but must have one axis", call[0].shape);
  }
  plan.shape() = call[1].shape;
}

struct alignas(16) Stage {
  uint8_t bytes[kSearchesInStep * sizeof(uint64_t) + kReadSlack];
};

void RunSearchSorted(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  const Tensor& sorted = call[0];
  const Tensor& x = call[1];
  const DType dtype = ComputeType(ComparedType(call));
  const bool passes_equal = call.attrs.Choice(kSide, Side::kLeft) == Side::kRight;
  const size_t size = SizeOf(sorted.dtype);
  auto* out = outputs[0].Writable().data<uint32_t>();
  const auto make_keys = [&](const uint8_t* source, DType from, size_t count, Stage& keys) {
    Stage converted;
    if (from != dtype) CastElements(source, from, converted.bytes, dtype, count);
    MakeKeys(from != dtype ? converted.bytes : source, dtype, count, false, keys.bytes);
  };
  ParallelFor(x.size(), tuning::kBytesPerSearch, [&](size_t begin, size_t end) {
    Stage sought, picked, probed;
    alignas(16) uint32_t positions[kSearchesInStep];
    for (; begin < end; begin += kSearchesInStep) {
      const size_t count = std::min(kSearchesInStep, end - begin);
      make_keys(x.data() + begin * SizeOf(x.dtype), x.dtype, count, sought);
      FillElements(positions, 0, sizeof(uint32_t), count);
      // Each answer is one of the `open` places from its position on.
      for (size_t open = sorted.size() + 1; open > 1; open -= open / 2) {
        const auto step = static_cast<uint32_t>(open / 2);
        PickRows({.out = picked.bytes,
                  .source = sorted.data() + (step - 1) * size,
                  .from = positions,
                  .count = count,
                  .row_bytes = size});
        make_keys(picked.bytes, sorted.dtype, count, probed);
        AdvanceSearches(probed.bytes, sought.bytes, KeyType(dtype), passes_equal, step, count,
                        positions);
      }
      CopyBytes(out + begin, positions, count * sizeof(uint32_t));
    }
  });
}

constexpr OpDef kOps[] = {
    {.name = "searchSorted",
     .inputs = {{"sorted"}, {"x", Role::kPosition}},
     .outputs = kResult<SearchSortedType>,
     .optional = SetOf(kSide),
     .plan = PlanSearchSorted,
     .run = RunSearchSorted},
};

}  // namespace

OpTable SearchSortedOps() { return kOps; }

}  // namespace strew
