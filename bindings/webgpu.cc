// What the WebGPU path asks of C++, so that no rule or message has to be written twice: each call's
// plan, the checking of indices that are on wasm, and the messages for faults that GPU kernels
// find.
#include <emscripten/bind.h>

#include <memory>

#include "dense/elementwise.h"
#include "dense/exact_totals.h"
#include "exchange.h"
#include "graph/gpu_region.h"
#include "indexing/index_cache.h"
#include "indexing/messages.h"
#include "indexing/rows.h"
#include "ops/registry.h"
#include "values.h"

namespace strew::bindings {
namespace {

Plan last_plan;
Bounds last_bounds = Bounds::kError;

Handle PublishRows(Handle handle, const Text& name, const Addressing& addressing, Bounds bounds) {
  const Tensor& indices = FromHandle(handle);
  const Rows rows = ResolveRows(indices, StringOf(name).c_str(), addressing, bounds);
  return Publish({{static_cast<int64_t>(rows.count)},
                  DType::kUint32,
                  rows.owned ? rows.owned : indices.storage});
}

// Checks indices against the plan of the last `strew_plan`, and returns their row numbers.
// `is_source` chooses the plan's second addressing, which an op such as gatherReduce reads through.
Handle CheckedRows(Handle indices, const Text& name, bool is_source) {
  return PublishRows(indices, name, is_source ? last_plan.source : last_plan.index, last_bounds);
}

// Likewise for a kResolve of a region on the GPU.
Handle CheckedRegionRows(Handle indices, const Text& name, Handle region, InstructionId id) {
  const Instruction& resolve = FromHandle<GpuRegion>(region).instructions[id];
  return PublishRows(indices, name, *resolve.addressing, resolve.bounds);
}

// A number that identifies a tensor's present contents, for use as a cache key. Writing to the
// tensor or freeing it retires the number. It is 0 if the contents are not being tracked.
uint32_t SerialOf(Handle handle) {
  const auto& cache = FromHandle(handle).storage.cache();
  return cache ? cache->serial() : 0;
}

// Like SerialOf, but starts tracking the contents if nothing has yet, so it is never 0.
uint32_t TrackContents(Handle handle) {
  auto& cache = FromHandle(handle).storage.cache();
  if (!cache) cache = std::make_unique<IndexCache>();  // The one kind of cache that a buffer has.
  return cache->serial();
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

// Plans the exchanged call without running it. Returns the plan, and leaves the handles of its
// outputs, which have no storage, after the inputs. They are valid until the next call of this.
STREW_HOT_CALL Handle strew_plan(size_t op_number, size_t input_count) {
  return CatchErrors([&] {
    last_plan = {};
    last_bounds = exchange.attrs.bounds();
    MakePlan(*AllOps()[op_number], ExchangedCall(input_count), last_plan);
    Tensor** handle = exchange.handles + input_count;
    for (Tensor& output : last_plan.outputs) *handle++ = &output;
    return HandleOf(&last_plan);
  });
}

EMSCRIPTEN_BINDINGS(webgpu) {
  using emscripten::function;
  function("checkedRows(indices, name, isSource)", Catching<CheckedRows>::Call);
  function("checkedRegionRows(indices, name, region, id)", Catching<CheckedRegionRows>::Call);
  function("serialOf(indices)", SerialOf);
  function("trackContents(tensor)", Catching<TrackContents>::Call);
  function("isSerialAlive(serial)", BufferCache::IsAlive);
  function("describeBadIndex(shape, at, low, high, dtype, axis, size)", Catching<BadIndex>::Call);
  function("describeBadOffset(at, low, high, dtype, before, ids)", Catching<BadOffset>::Call);
  function("describeOverflow(dtype)", Catching<Overflow>::Call);
  function("describeZeroDivisor(at)", Catching<ZeroDivisor>::Call);
}

}  // namespace strew::bindings
