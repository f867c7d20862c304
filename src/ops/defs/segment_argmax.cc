// segmentArgmax. Values become keys, which are unsigned integers in the same order, so that one
// kernel serves every dtype. The rows are visited from last to first, and a tie replaces the
// winner, so the first row wins. Its plan fills `index`.
#include "core/threads.h"
#include "indexing/addressing.h"
#include "indexing/rows.h"
#include "kernels/copy.h"
#include "kernels/keys.h"
#include "kernels/search.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using tuning::kStagedBlock;

DType SegmentArgmaxType(const Call& call) {
  SegmentedType(call);
  return DType::kInt32;
}

void PlanSegmentArgmax(const Call& call, Plan& plan) {
  plan.shape() = AddressByIds(CountOf(call.attrs), call[0].shape, call[1].shape, plan.index);
}

void RunSegmentArgmax(const Call& call, const Plan& plan, Tensor* outputs) {
  const Tensor& values = call[0];
  const Rows rows = ResolveRows(call[1], "ids", plan.index, call.attrs.bounds());
  const DType key_type = KeyType(values.dtype);
  const Tensor peaks = Filled(key_type, plan.shape(), 0);
  const Tensor& winners = outputs[0].Writable();
  Fill(winners, ~Element{0});
  const size_t width = plan.index.width;
  // Threads share the work by columns, but only if rows are so wide that they share no cache line.
  const bool splits = width * SizeOf(values.dtype) >= tuning::kLeastRowBytesToSplit;
  const auto search_columns = [&](size_t column, size_t end) {
    alignas(16) uint8_t keys[kStagedBlock * sizeof(uint64_t) + kReadSlack];
    for (; column < end; column += kStagedBlock) {
      const size_t columns = std::min(kStagedBlock, end - column);
      const size_t rows_at_once = columns == width ? kStagedBlock / width : 1;
      for (size_t first = rows.count; first > 0;) {
        const size_t count = std::min(rows_at_once, first);
        first -= count;
        if (values.rank() == 0) {
          FillElements(keys, 0, SizeOf(key_type), count);  // One value for all rows: all keys tie.
        } else {
          MakeKeys(values.data() + (first * width + column) * SizeOf(values.dtype), values.dtype,
                   count * columns, false, keys);
        }
        RaisePeaks({keys, rows.data + first, count, columns, static_cast<uint32_t>(first), width,
                    peaks.data() + column * SizeOf(key_type), winners.data<uint32_t>() + column},
                   key_type);
      }
    }
  };
  ParallelFor(width, splits ? rows.count * uint64_t{8} : 0, search_columns, 1);
}

constexpr OpDef kOps[] = {
    {.name = "segmentArgmax",
     .inputs = {{"values", Role::kExact}, {"ids", Role::kIndices}},
     .outputs = kResult<SegmentArgmaxType>,
     .required = SetOf(kCount),
     .optional = SetOf(kBounds),
     .plan = PlanSegmentArgmax,
     .run = RunSegmentArgmax},
};

}  // namespace

OpTable SegmentArgmaxOps() { return kOps; }

}  // namespace strew
