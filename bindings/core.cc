// Tensors, eager ops and start-up.
#include <emscripten/bind.h>

#include <cstddef>
#include <memory>
#include <string>

#include "core/threads.h"
#include "exchange.h"
#include "kernels/target.h"
#include "ops/map.h"
#include "ops/scatter.h"

namespace strew::bindings {

Exchange exchange;

static_assert(sizeof(Dims) == 72 && offsetof(Tensor, dtype) == 72);
static_assert(offsetof(Attrs, scalars) == 8 && offsetof(Attrs, lists) == 120);
static_assert(offsetof(Exchange, outputs) == 480 && offsetof(Exchange, inline_inputs) == 492);

namespace {

// Strings cross as addresses: Embind's own conversion allocates, which may be what just failed.
std::string failure_text;
const char* failure_message = "";

uintptr_t AddressOf(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

// A line "name kind slot" for each attribute, an empty line, then a line
// "name,signature,required,optional,outputs" for each op.
uintptr_t Schema() {
  static std::string text;
  text.clear();
  for (int attr = 0; attr < kAttrCount; ++attr) {
    const AttrInfo& info = InfoOf(static_cast<Attr>(attr));
    text += Format("{} {} {}\n", info.name, info.kind, info.slot);
  }
  for (const OpDef* op : AllOps()) {
    text += Format("\n{},{},{},{},{}", op->name, op->signature, op->required, op->optional,
                   op->outputs);
  }
  return AddressOf(text.c_str());
}

int Create(int dtype, bool with_storage) {
  return Guard([&] {
    Tensor tensor{exchange.attrs.List(Attr::kShape), static_cast<DType>(dtype), {}};
    CheckShape(tensor.shape);
    if (with_storage) tensor = Tensor::Allocate(tensor.dtype, tensor.shape);
    Publish(&tensor, 1);
  });
}

int Share(uintptr_t handle) {
  return Guard([&] {
    Tensor alias = FromHandle(handle);
    Publish(&alias, 1);
  });
}

int Convert(uintptr_t handle, int dtype) {
  return Guard([&] {
    Tensor converted = Cast(FromHandle(handle), static_cast<DType>(dtype));
    Publish(&converted, 1);
  });
}

int Run(size_t op_number, size_t input_count) {
  return Guard([&] {
    const OpDef& op = *AllOps()[op_number];
    const Call call = ExchangedCall(input_count);
    Plan plan;
    MakePlan(op, call, plan);
    Tensor outputs[kMaxOutputs];
    op.run(call, plan, outputs);
    Publish(outputs, op.outputs);
  });
}

int RunInPlace(uintptr_t target, size_t input_count) {
  return Guard([&] { ScatterInPlace(ExchangedCall(input_count), FromHandle(target)); });
}

}  // namespace

void Publish(Tensor* tensors, int count) {
  std::unique_ptr<Tensor> handles[kMaxOutputs];
  for (int i = 0; i < count; ++i) handles[i] = std::make_unique<Tensor>(std::move(tensors[i]));
  for (int i = 0; i < count; ++i) exchange.outputs[i] = handles[i].release();
}

int NoteFailure() noexcept {
  try {
    throw;
  } catch (Error& error) {
    failure_text = std::move(error.message);
    failure_message = failure_text.c_str();
    return static_cast<int>(error.code);
  } catch (...) {
    // The standard library throws only when a container cannot grow.
    failure_message = "out of memory: the heap is full (4 GiB at most)";
    return static_cast<int>(Code::kMemory);
  }
}

EMSCRIPTEN_BINDINGS(core) {
  using emscripten::function;
  function("exchangeAddress", +[] { return AddressOf(&exchange); });
  function("schema", Schema);
  function("failureMessage", +[] { return AddressOf(failure_message); });
  function("simdTarget", +[] { return AddressOf(SimdTargetName()); });
  function("startThreads", StartThreads);
  function("bytesInUse", +[] { return static_cast<double>(BytesInUse()); });
  function("setMemoryLimit", +[](double bytes) { SetMemoryLimit(static_cast<uint64_t>(bytes)); });
  function("create", Create);
  function("share", Share);
  function("convert", Convert);
  function("release", +[](uintptr_t handle) { delete &FromHandle(handle); });
  function("dataAddress", +[](uintptr_t handle) { return AddressOf(FromHandle(handle).data()); });
  function("run", Run);
  function("runInPlace", RunInPlace);
}

}  // namespace strew::bindings
