// What the WebGPU path takes from C++: each call's plan, and the checking of indices on the host.
#include <emscripten/bind.h>

#include <cstddef>

#include "exchange.h"
#include "ops/rows.h"

namespace strew::bindings {
namespace {

// web/webgpu/plan.ts reads this layout.
static_assert(sizeof(Walk) == 132 && offsetof(Addressing, base) == 92);
static_assert(offsetof(Plan, shapes) == 8 && offsetof(Plan, index) == 152);
static_assert(offsetof(Plan, reduce) == 600 && offsetof(Plan, split) == 872);

Plan last_plan;
Bounds last_bounds = Bounds::kError;

int PlanCall(size_t op_number, size_t input_count) {
  return Guard([&] {
    last_plan = {};
    last_bounds = exchange.attrs.bounds();
    MakePlan(*AllOps()[op_number], ExchangedCall(input_count), last_plan);
  });
}

// Publishes the row numbers under the last plan. A failure's message lacks the tensor's name.
int CheckedRows(uintptr_t handle, bool is_source) {
  return Guard([&] {
    const Tensor& indices = FromHandle(handle);
    const Rows rows =
        ResolveRows(indices, "", is_source ? last_plan.source : last_plan.index, last_bounds);
    Tensor numbers{{static_cast<int64_t>(rows.count)},
                   DType::kUint32,
                   rows.owned ? rows.owned : indices.storage};
    Publish(&numbers, 1);
  });
}

// Stands for the present contents of an index tensor; 0 if they are not being remembered.
uint32_t SerialOf(uintptr_t handle) {
  const auto& notes = FromHandle(handle).storage.notes();
  return notes ? notes->serial() : 0;
}

}  // namespace

EMSCRIPTEN_BINDINGS(plan) {
  using emscripten::function;
  function("plan", PlanCall);
  function("planAddress", +[] { return reinterpret_cast<uintptr_t>(&last_plan); });
  function("checkedRows", CheckedRows);
  function("serialOf", SerialOf);
  function("isSerialAlive", BufferNotes::IsAlive);
}

}  // namespace strew::bindings
