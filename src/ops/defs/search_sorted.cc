// searchSorted. A block of binary searches advances together, one halving at a time, so that their
// cache misses overlap. Only the elements of `sorted` that a search reads are converted.
#include <cstring>

#include "core/error.h"
#include "core/threads.h"
#include "indexing/index_cache.h"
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

void PlanSearchSorted(const Call& call, Plan& plan) {
  if (call[0].rank() != 1) {
    Fail(Code::kShape, "sorted has shape {}, but must have one axis", call[0].shape);
  }
  plan.shape() = call[1].shape;
}

// Scratch space for one block of values of any dtype.
struct alignas(16) Block {
  uint8_t bytes[kSearchesInStep * sizeof(uint64_t) + kReadSlack];
};

// Fails unless `sorted` ascends. The index cache remembers a success until the values change.
void RequireAscending(const Tensor& sorted) {
  IndexCache* const cache = IndexCache::Of(sorted);
  if (cache != nullptr && cache->is_ascending) return;
  const DType key_type = KeyType(sorted.dtype);
  const MapKernel less = BinaryKernel(Binary::kLess, key_type);
  Block keys;
  uint8_t falls[kSearchesInStep];
  for (size_t first = 0; first + 1 < sorted.size(); first += kSearchesInStep - 1) {
    const size_t count = std::min(kSearchesInStep, sorted.size() - first);
    MakeKeys(sorted.data() + first * SizeOf(sorted.dtype), sorted.dtype, count, false, keys.bytes);
    const MapSource next_and_own[] = {{keys.bytes + SizeOf(key_type), 1}, {keys.bytes, 1}};
    less(falls, next_and_own, count - 1);
    if (const void* fall = std::memchr(falls, 1, count - 1)) {
      const size_t at = first + (static_cast<const uint8_t*>(fall) - falls);
      Fail(Code::kArgument, "sorted[{}] is less than sorted[{}], but it must ascend, with NaN last",
           at + 1, at);
    }
  }
  if (cache != nullptr) cache->is_ascending = true;
}

// Decides, for a block of searches, which of them move past the element that they have just read.
class Comparer {
 public:
  Comparer(DType sorted, DType x, bool passes_equal)
      : sorted_(sorted), x_(x), passes_equal_(passes_equal) {
    // Between float32 and a 32-bit integer, keys of float64 are exact and quicker than two dtypes.
    types_ = ComparedTypes(sorted, x);
    if (types_.a != types_.b && SizeOf(types_.a) == 4) types_ = {DType::kFloat64, DType::kFloat64};
  }

  void Seek(const uint8_t* values, size_t count) {
    count_ = count;
    Prepare(values, x_, types_.b, sought_);
  }

  void Advance(const uint8_t* elements, uint32_t step, uint32_t* positions) const {
    Block probed;
    Prepare(elements, sorted_, types_.a, probed);
    if (HasKeys()) {
      return AdvanceSearches(probed.bytes, sought_.bytes, KeyType(types_.a), passes_equal_, step,
                             count_, positions);
    }
    // A comparison with NaN is false, but NaN counts as the greatest value. So the float goes on
    // the left: a search stops at a NaN that it reads, and goes on to the end if it seeks one.
    const bool finds_stops = IsFloat(types_.b);
    const Binary op = passes_equal_ == finds_stops ? Binary::kLess : Binary::kLessEqual;
    const MapSource sources[] = {{probed.bytes, 1}, {sought_.bytes, 1}, {probed.bytes, 1}};
    Block answers, flags;
    const MapKernel compare = finds_stops ? ComparisonKernel(op, types_.b, types_.a)
                                          : ComparisonKernel(op, types_.a, types_.b);
    compare(answers.bytes, sources + (finds_stops ? 1 : 0), count_);
    CastElements(answers.bytes, DType::kBool, flags.bytes, DType::kUint32, count_);
    // AdvanceSearches compares two arrays, so the flags are compared with zeros. If a flag means
    // "stop", a search moves on where flag <= 0. Otherwise it moves on where 0 < flag.
    FillElements(answers.bytes, 0, sizeof(uint32_t), count_);
    AdvanceSearches(finds_stops ? flags.bytes : answers.bytes,
                    finds_stops ? answers.bytes : flags.bytes, DType::kUint32, finds_stops, step,
                    count_, positions);
  }

 private:
  // If one dtype holds both sides, they are compared as keys: unsigned integers in the same order.
  bool HasKeys() const { return types_.a == types_.b; }

  void Prepare(const uint8_t* values, DType from, DType to, Block& out) const {
    if (!HasKeys()) return CastElements(values, from, out.bytes, to, count_);
    Block converted;
    if (from != to) CastElements(values, from, converted.bytes, to, count_);
    MakeKeys(from != to ? converted.bytes : values, to, count_, false, out.bytes);
  }

  DType sorted_;
  DType x_;
  DTypePair types_;
  bool passes_equal_;
  size_t count_ = 0;
  Block sought_;
};

void RunSearchSorted(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  const Tensor& sorted = call[0];
  const Tensor& x = call[1];
  RequireAscending(sorted);
  const bool passes_equal = call.attrs.Choice(kSide, Side::kLeft) == Side::kRight;
  const size_t size = SizeOf(sorted.dtype);
  auto* out = outputs[0].Writable().data<uint32_t>();
  ParallelFor(x.size(), tuning::kBytesPerSearch, [&](size_t begin, size_t end) {
    Comparer comparer(sorted.dtype, x.dtype, passes_equal);
    Block picked;
    alignas(16) uint32_t positions[kSearchesInStep];
    for (; begin < end; begin += kSearchesInStep) {
      const size_t count = std::min(kSearchesInStep, end - begin);
      comparer.Seek(x.data() + begin * SizeOf(x.dtype), count);
      FillElements(positions, 0, sizeof(uint32_t), count);
      // Each search's answer lies in [position, position + open). Every round halves `open`.
      for (size_t open = sorted.size() + 1; open > 1; open -= open / 2) {
        const auto step = static_cast<uint32_t>(open / 2);
        PickRows({.out = picked.bytes,
                  .source = sorted.data() + (step - 1) * size,
                  .from = positions,
                  .count = count,
                  .row_bytes = size});
        comparer.Advance(picked.bytes, step, positions);
      }
      CopyBytes(out + begin, positions, count * sizeof(uint32_t));
    }
  });
}

constexpr OpDef kOps[] = {
    {.name = "searchSorted",
     .inputs = {{"sorted", Role::kExact}, {"x", Role::kExact}},
     .outputs = kResult<Int32Type>,
     .optional = SetOf(kSide),
     .plan = PlanSearchSorted,
     .run = RunSearchSorted},
};

}  // namespace

OpTable SearchSortedOps() { return kOps; }

}  // namespace strew
