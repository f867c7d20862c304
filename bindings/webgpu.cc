// What the WebGPU path takes from C++: each call's plan, the checking of indices on the host, and
// the words for the faults that its kernels find.
#include <emscripten/bind.h>

#include "dense/elementwise.h"
#include "dense/exact_totals.h"
#include "exchange.h"
#include "indexing/messages.h"
#include "indexing/rows.h"
#include "ops/registry.h"
#include "values.h"

namespace strew::bindings {
namespace {

Plan last_plan;
Bounds last_bounds = Bounds::kError;

// The row numbers under the last plan.
Handle CheckedRows(Handle handle, const Text& name, bool is_source) {
  const Tensor& indices = FromHandle(handle);
  const Rows rows = ResolveRows(indices, StringOf(name).c_str(),
                                is_source ? last_plan.source : last_plan.index, last_bounds);
  return Publish({{static_cast<int64_t>(rows.count)},
                  DType::kUint32,
                  rows.owned ? rows.owned : indices.storage});
}

// Stands for the present contents of an index tensor; 0 if they are not being remembered.
uint32_t SerialOf(Handle handle) {
  const auto& cache = FromHandle(handle).storage.cache();
  return cache ? cache->serial() : 0;
}

IntegerBits IntegerOf(uint32_t low, uint32_t high, int dtype) {
  return {static_cast<int64_t>(uint64_t{high} << 32 | low), static_cast<DType>(dtype)};
}

Text BadIndex(const NumberList& shape, size_t at, uint32_t low, uint32_t high, int dtype, int axis,
              uint32_t size) {
  return TextOf(DescribeBadIndex(DimsOf(shape), at, IntegerOf(low, high, dtype), axis, size));
}

Text BadOffset(size_t at, uint32_t low, uint32_t high, int dtype, uint32_t before, uint32_t ids) {
  return TextOf(DescribeBadOffset(at, IntegerOf(low, high, dtype), before, ids));
}

Text ZeroDivisor(size_t at) { return TextOf(DescribeZeroDivisor(at)); }

Text Overflow(int dtype) { return TextOf(DescribeOverflow(static_cast<DType>(dtype))); }

}  // namespace

// Gives the plan, which lasts until the next call, and leaves its outputs in the ports.
STREW_HOT_CALL Handle strew_plan(size_t op_number, size_t input_count) {
  return Guard([&] {
    last_plan = {};
    last_bounds = exchange.attrs.bounds();
    MakePlan(*AllOps()[op_number], ExchangedCall(input_count), last_plan);
    Tensor** port = exchange.ports + input_count;
    for (Tensor& output : last_plan.outputs) *port++ = &output;
    return HandleOf(&last_plan);
  });
}

EMSCRIPTEN_BINDINGS(webgpu) {
  using emscripten::function;
  function("checkedRows(indices, name, isSource)", Guarded<CheckedRows>::Call);
  function("serialOf(indices)", SerialOf);
  function("isSerialAlive(serial)", BufferCache::IsAlive);
  function("describeBadIndex(shape, at, low, high, dtype, axis, size)", Guarded<BadIndex>::Call);
  function("describeBadOffset(at, low, high, dtype, before, ids)", Guarded<BadOffset>::Call);
  function("describeOverflow(dtype)", Guarded<Overflow>::Call);
  function("describeZeroDivisor(at)", Guarded<ZeroDivisor>::Call);
}

}  // namespace strew::bindings
